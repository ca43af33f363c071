"""The files that an ignore file hides from the model, or from search. They are still the project's."""

import os
import re
from functools import partial
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.workspace.branch import repository_root
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.repository import repository_of
from kognisant_lsp.core.workspace.rule_files import RuleTree, folder_of, read_rule_file

AGENTS_IGNORE_FILES = frozenset(
    {
        ".aiderignore",
        ".aiexclude",
        ".aiignore",
        ".augmentignore",
        ".claudeignore",
        ".clineignore",
        ".codeiumignore",
        ".continueignore",
        ".copilotignore",
        ".crushignore",
        ".cursorignore",
        ".geminiignore",
        ".gooseignore",
        ".kilocodeignore",
        ".kiroignore",
        ".qwenignore",
        ".rooignore",
        ".tabnineignore",
        ".windsurfignore",
    }
)
_SEARCH_IGNORE_FILES = (".ignore", ".rgignore")
_ALL_IGNORE_FILES = AGENTS_IGNORE_FILES.union(_SEARCH_IGNORE_FILES)
_CLINE_INCLUDE = re.compile(rb"^(?:\xef\xbb\xbf)?!include +([^\r\n\0]*[^\s\0])[ \t]*", re.MULTILINE)


class HiddenFiles:
    """Says which files an ignore file hides.

    It serves one request, and blocks on the disk. Names are relative to `root`, as in `rule_files`.

    The rules are those on disk, so that the model cannot lift one by an edit in its draft.
    """

    def __init__(self, root: Path) -> None:
        self._top = _top_of_rules(root)
        self._below_top = "".join(f"{part}/" for part in root.relative_to(self._top).parts)
        self._kinds_in_force: dict[str, list[str]] = {}
        # A tree for each kind, so that one agent's `!` takes back nothing that another's file hides.
        self._agents_rules = {
            kind: RuleTree(partial(self._read, kind), ignore_case=True) for kind in AGENTS_IGNORE_FILES
        }
        self._search_rules = {kind: RuleTree(partial(self._read, kind)) for kind in _SEARCH_IGNORE_FILES}

    def hidden_by(self, name: str) -> str | None:
        """The name of the ignore file that hides it from the model."""
        name = self._below_top + name
        kinds = (kind for kind in self._kinds(folder_of(name)) if kind in self._agents_rules)
        return next((kind for kind in kinds if self._agents_rules[kind].ignores(name)), None)

    def is_unsearched(self, name: str) -> bool:
        name = self._below_top + name
        kinds = (kind for kind in self._kinds(folder_of(name)) if kind in self._search_rules)
        return any(self._search_rules[kind].ignores(name) for kind in kinds)

    def _kinds(self, folder: str) -> list[str]:
        if folder not in self._kinds_in_force:
            above = self._kinds(folder_of(folder)) if folder else []
            self._kinds_in_force[folder] = sorted({*above, *_ignore_files_in(f"{self._top}/{folder}")})
        return self._kinds_in_force[folder]

    def _read(self, kind: str, folder: str) -> bytes | None:
        def read(name: str) -> bytes:
            return read_rule_file(f"{self._top}/{folder}{name}", follow_link=True) or b""

        if kind == ".clineignore":
            return _CLINE_INCLUDE.sub(lambda line: read(line[1].decode(errors="replace")), read(kind))
        return read(kind)


def hidden_by(folders: Folders, path: Path) -> str | None:
    """The name of the ignore file that hides a file or folder from the model."""
    root = folders.root_of(path)
    if root is None or root == path:
        return None
    name = path.relative_to(root).as_posix()
    return HiddenFiles(root).hidden_by(f"{name}/" if os.path.isdir(path) else name)  # noqa: PTH112 - it never raises.


def refuse_hidden(folders: Folders, name: str) -> None:
    """Refuse a name that an ignore file hides. A link is refused if it is hidden, or if what it leads to is."""
    for path in dict.fromkeys([folders.resolve(name), Path(os.path.normpath(folders.first / name))]):
        if ignore_file := hidden_by(folders, path):
            raise Refusal(f"The user's {ignore_file} hides {name} from you.")


def _top_of_rules(root: Path) -> Path:
    """The repository's top, if an ignore file lies on the way up to it. Git is asked only then."""
    top = repository_root(root) or root
    above = (folder for folder in root.parents if folder.is_relative_to(top))
    repository = repository_of(root) if any(_ignore_files_in(str(folder)) for folder in above) else None
    return repository.top if repository else root


def _ignore_files_in(folder: str) -> frozenset[str]:
    try:
        return _ALL_IGNORE_FILES.intersection(os.listdir(folder))  # noqa: PTH208 - for speed.
    except OSError:
        return frozenset()
