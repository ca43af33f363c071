"""The files and definitions that a message names."""

import contextlib
import re
from dataclasses import dataclass
from functools import cache
from itertools import chain, islice
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.workspace.draft import Draft, exists_in
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.hidden_files import refuse_hidden
from kognisant_lsp.core.workspace.search import search
from kognisant_lsp.core.workspace.visible_files import can_be_named, files_named, has_name

_FILE = re.compile(
    r'(?<![\w@])@(?:"(?P<quoted>[^"\n]{1,300})"|(?P<marked>[^\s"\'`,;:()]{1,300}))'
    r"|(?<![\w./@:-])(?P<bare>[\w./-]{1,200}\.[A-Za-z]\w{0,9})\b"
)
_IDENTIFIER = re.compile(r"`(\w{1,80})`|\b(\w{1,80})\(|\b([A-Za-z][a-z0-9]{0,40}(?:_|[A-Z])\w{1,60})\b", re.ASCII)
_SOURCE_SUFFIX = re.compile(
    r"\.(?:py|[jt]sx?|go|rs|java|kt|rb|php|lua|sh|[ch](?:pp)?|cs|swift|md|txt|toml|ya?ml|json|css|html|sql)"
)
_MOST_MENTIONS, _NEAR_LEVELS = 20, 3
_MOST_SEARCH_SECONDS, _MOST_WALK_SECONDS = 2.0, 0.5


@dataclass(frozen=True)
class Mention:
    """A file that a message names."""

    path: Path
    exists: bool
    is_explicit: bool
    """It was written with `@`."""


def mentioned_files(message: str, draft: Draft, folders: Folders) -> list[Mention]:
    """The files that a message names.

    A name that is not in the project counts only if it looks like a file that could be made.
    """
    found: dict[Path, Mention] = {}
    matches = list(islice(_FILE.finditer(message), _MOST_MENTIONS))
    names = [match["quoted"] or (match["marked"] or match["bare"]).rstrip(".?!") for match in matches]

    @cache
    def candidates(depth: int | None) -> list[Path]:
        """The project's files that have one of the names. One walk serves them all."""
        sought = [name for name in names if Path(name).suffix]
        walks = (files_named(root, sought, depth=depth, seconds=_MOST_WALK_SECONDS) for root in folders.roots)
        return list(chain.from_iterable(walks))

    for match, name in zip(matches, names, strict=True):
        with contextlib.suppress(Refusal, OSError):
            path = folders.resolve(name)
            if not exists_in(draft, path) and path.suffix:
                fitting = [each for each in candidates(_NEAR_LEVELS) if has_name(each, name)]
                if not fitting and (not match["bare"] or _SOURCE_SUFFIX.fullmatch(path.suffix)):  # Not `json.dumps`.
                    fitting = [each for each in candidates(None) if has_name(each, name)]
                if len(fitting) > 1:
                    continue
                path = folders.resolve(fitting[0]) if fitting else path
            if match["bare"]:  # With `@`, the user hands the file over.
                refuse_hidden(folders, str(path))
            exists = exists_in(draft, path)
            if not path.is_dir() and (exists or _SOURCE_SUFFIX.fullmatch(path.suffix)):
                found[path] = Mention(path, exists, not match["bare"] or (path in found and found[path].is_explicit))
    return list(found.values())


def defining_file(message: str, draft: Draft, folders: Folders) -> Path | None:
    """The one file that defines the functions or classes that the message names, if there is just one."""
    names = {name for match in islice(_IDENTIFIER.finditer(message), _MOST_MENTIONS) for name in match.groups() if name}
    pattern = rf"\b(?:def|class|function|fn|func|struct|interface)\s+(?:{'|'.join(sorted(names))})\b"
    try:
        matches = (
            match for root in folders.roots for match in search(draft, root, root, pattern, _MOST_SEARCH_SECONDS)
        )
        paths = {match.path for match in islice(matches, _MOST_MENTIONS)} if names else set()
    except Refusal:
        return None
    return paths.pop() if len(paths) == 1 and can_be_named(folders.name(*paths)) else None
