"""The workspace folders, and the rule that file tools stay inside them."""

import os
from collections.abc import Sequence
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.file_kinds import belongs_to_tests
from kognisant_lsp.core.workspace.spelling import as_on_disk, is_valid


def real_path(path: Path) -> Path:
    return as_on_disk(Path(os.path.realpath(path)))


class Folders:
    """The workspace folders, which turn names into paths and paths into names."""

    def __init__(self, paths: Sequence[Path]) -> None:
        self.set(paths)

    def set(self, paths: Sequence[Path]) -> None:
        # Files are known by their real path, but an editor knows only the spelling that it opened.
        self._spellings = {real_path(path): path for path in paths}

    @property
    def spelled(self) -> list[Path]:
        return list(self._spellings.values())

    @property
    def roots(self) -> list[Path]:
        return list(self._spellings)

    @property
    def first(self) -> Path:
        return self.roots[0]

    def root_of(self, path: Path) -> Path | None:
        """The innermost workspace folder that holds `path`."""
        return max((root for root in self._spellings if path.is_relative_to(root)), default=None)

    def resolve(self, name: str | Path) -> Path:
        """The real path of a name that a model or a client gave."""
        if not is_valid(given := self.first / name):
            raise Refusal("That is not a valid path.")
        # Before resolving, for which Windows would log in to any \\host that a model names.
        if given.drive.lower() not in (folder.drive.lower() for folder in (*self.roots, *self.spelled)):
            raise Refusal(f"{name} is outside the workspace.")
        path = real_path(given)
        if real_path(path) != path:  # At a loop, resolving gives up and leaves the links after it as they are.
            raise Refusal(f"{name} leads through a loop of symbolic links.")
        if (root := self.root_of(path)) is None:
            raise Refusal(f"{name} is outside the workspace.")
        if any(part.lower().rstrip(". ") == ".git" for part in path.relative_to(root).parts):
            raise Refusal(f"{name} belongs to git and is closed to the agent.")
        return path

    def resolve_entry(self, name: str) -> Path:
        """The path of a name to move or delete. Unlike `resolve`, it does not reach through a link to another file."""
        path = self.resolve(name)
        if (self.first / name).is_symlink():
            raise Refusal(f"{name} is a symbolic link, which the agent does not move or delete.")
        return path

    def name(self, path: Path) -> str:
        return (path.relative_to(self.first) if path.is_relative_to(self.first) else path).as_posix()

    def as_spelled(self, path: Path) -> Path:
        """The path by which the editor knows a file."""
        root = self.root_of(path)
        return self._spellings[root] / path.relative_to(root) if root else path

    def uri(self, path: Path) -> str:
        return self.as_spelled(path).as_uri()

    def belongs_to_tests(self, path: Path) -> bool:
        """The folders above the project do not count."""
        return belongs_to_tests(path.relative_to(self.root_of(path) or path.parent).as_posix())

    def is_ours(self, path: Path) -> bool:
        """Whether the file is under `.kognisant/`, where a change always waits for review."""
        return any(part.lower() == ".kognisant" for part in path.relative_to(self.root_of(path) or path).parts)
