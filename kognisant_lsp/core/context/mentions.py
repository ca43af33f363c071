"""The files and definitions that a message names."""

import contextlib
import os
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import chain, islice
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.failures import places_in
from kognisant_lsp.core.text.fences import without_blocks
from kognisant_lsp.core.workspace.draft import Draft, exists_in
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.hidden_files import refuse_hidden
from kognisant_lsp.core.workspace.index.code_index import CodeIndex
from kognisant_lsp.core.workspace.visible_files import files_named, has_name

_FILE = re.compile(
    r'(?<![A-Za-z0-9_@])@(?:"(?P<quoted>[^"\n]{1,300})"|(?P<marked>[^\s"\'`,;:()，。；：、（）]{1,300}))'
    r"|(?<![\w./@:-])(?P<bare>[\w./-]{1,200}\.[A-Za-z][A-Za-z0-9_]{0,9})(?![A-Za-z0-9_])"
)
_IDENTIFIER = re.compile(
    r"[`@](\w{1,80})(?:`|\b(?![./]\w))|\b(\w{1,80})\(|\b([A-Za-z][a-z0-9]{0,40}(?:_|[A-Z])\w{1,60})\b", re.ASCII
)
_SOURCE_SUFFIX = re.compile(
    r"\.(?:py|[jt]sx?|go|rs|java|kt|rb|php|lua|sh|[ch](?:pp)?|cs|swift|md|txt|toml|ya?ml|json|css|html|sql)"
)
_PLACE = re.compile(r"([\w./-]*[\w-]\.[A-Za-z]\w*)(?::(\d{1,9}))?")
KEYWORDS = {
    "diff": "Your uncommitted changes",
    "problems": "The editor's errors and warnings",
    "terminal": "The terminal's last output",
}
"""After `@`, they name no file or symbol."""
_SYMBOL = re.compile(r"[^\W\d]\w*(?:\.\w+)*")
_UP_TO_THE_SUFFIX = re.compile(r".*\.[A-Za-z0-9]+")
_MOST_MENTIONS, _MOST_NAMESAKES, _NEAR_LEVELS = 20, 5, 3
_MOST_TRACE_CHARACTERS = 100_000
_MOST_WALK_SECONDS = 0.5


@dataclass(frozen=True)
class Mention:
    """A file that a message names."""

    path: Path
    exists: bool
    is_explicit: bool
    """It was written with `@`."""
    frames: tuple[int, ...] = ()
    """The lines, from 0, that the message points at, as a stack trace does."""
    span: range | None = None
    """The lines of the definition that it names with `@`."""
    symbol: str = ""


def mentioned_files(message: str, draft: Draft, folders: Folders) -> list[Mention]:
    """The files that a message names.

    A name that is not in the project counts only if it looks like a file that could be made.
    """
    found: dict[Path, Mention] = {}
    frames: dict[str, list[int]] = {}
    for place in places_in(message[:_MOST_TRACE_CHARACTERS]):
        frames.setdefault(re.sub(r"^//(?=/)", "", place.name), []).append(place.line)  # As in file:///a.js.
    matches = list(islice(_FILE.finditer(message), _MOST_MENTIONS))
    marked = [each["quoted"] or _without_words(each["marked"], draft, folders) for each in matches if not each["bare"]]
    bare = [_without_words(each["bare"], draft, folders) for each in matches if each["bare"]]
    names = list(dict.fromkeys([*marked, *islice(frames, _MOST_MENTIONS), *bare]))

    @cache
    def candidates(depth: int | None) -> list[Path]:
        """The project's files that have one of the names. One walk serves them all."""
        sought = [name for name in names if Path(name).suffix]
        walks = (files_named(root, sought, depth=depth, seconds=_MOST_WALK_SECONDS) for root in folders.roots)
        return list(chain.from_iterable(walks))

    for name in names:
        is_explicit = name in marked
        with contextlib.suppress(Refusal, OSError):
            path = folders.resolve(name)
            if not exists_in(draft, path) and path.suffix:
                fitting = [each for each in candidates(_NEAR_LEVELS) if has_name(each, name)]
                if not fitting and (is_explicit or _SOURCE_SUFFIX.fullmatch(path.suffix)):  # Not `json.dumps`.
                    fitting = [each for each in candidates(None) if has_name(each, name)]
                if len(fitting) > 1:
                    continue
                path = folders.resolve(fitting[0]) if fitting else path
            if not is_explicit:  # With `@`, the user hands the file over.
                refuse_hidden(folders, str(path))
            exists = exists_in(draft, path)
            if not path.is_dir() and (exists or _SOURCE_SUFFIX.fullmatch(path.suffix)):
                earlier = found.get(path) or Mention(path, exists, is_explicit)
                found[path] = replace(earlier, frames=(*earlier.frames, *frames.get(name, ())))
    return list(found.values())


def place_named(text: str, drafts: Sequence[Draft], folders: Folders) -> tuple[Path, int | None] | None:
    """The file, in any of the drafts, and the line from 0 that a text such as `cart.py:16` names."""
    if not (found := _PLACE.search(text[:1000])):
        return None
    mentions = (each for draft in drafts for each in mentioned_files(f'@"{found[1]}"', draft, folders) if each.exists)
    return next(((each.path, max(int(found[2]) - 1, 0) if found[2] else None) for each in mentions), None)


def marked_names(message: str) -> list[str]:
    """What a message names with `@`, outside its code blocks."""
    matches = islice(_FILE.finditer(without_blocks(message)), _MOST_MENTIONS)
    return [*dict.fromkeys(each["quoted"] or each["marked"].rstrip(".?!") for each in matches if not each["bare"])]


def _without_words(name: str, draft: Draft, folders: Folders) -> str:
    """Chinese and Japanese put no space around a name, so the words beside it are dropped unless the file has them."""
    name = name.rstrip(".?!？！")
    if name.isascii() or not (found := _UP_TO_THE_SUFFIX.match(name)):
        return name
    choices = [name, found[0], re.sub(r"^[^\x00-\u2e7f]+(?=\w)", "", found[0])]
    for choice in choices:
        with contextlib.suppress(Refusal, OSError):
            if exists_in(draft, folders.resolve(choice)):
                return choice
    return found[0]


def mentioned_symbols(message: str, draft: Draft, folders: Folders, index: CodeIndex) -> list[Mention]:
    """The definitions that a message names as in `@subtotal` or `@Cart.subtotal`, where no file has that name."""
    names = {each for each in marked_names(message) if _SYMBOL.fullmatch(each) and each not in KEYWORDS}
    names = {each for each in names if not _SOURCE_SUFFIX.fullmatch(Path(each).suffix)}
    names = {each for each in names if not os.path.lexists(folders.first / each)}
    hits = index.named(draft, names, _MOST_WALK_SECONDS) if names else []
    return [
        Mention(hit.path, True, False, span=hit.entry.span, symbol=hit.entry.name) for hit in hits[:_MOST_NAMESAKES]
    ]


def defining_file(message: str, draft: Draft, index: CodeIndex) -> Path | None:
    """The one file that defines the functions or classes that the message names, if there is just one."""
    names = {name for match in islice(_IDENTIFIER.finditer(message), _MOST_MENTIONS) for name in match.groups() if name}
    hits = index.named(draft, names, _MOST_WALK_SECONDS) if names else []
    paths = {hit.path for hit in hits if hit.entry.kind != "value"}
    return paths.pop() if len(paths) == 1 else None
