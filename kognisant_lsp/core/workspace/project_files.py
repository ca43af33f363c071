"""Which files are the project's: git's answer, or without a repository that of the `.gitignore` files in the folder.

All of it blocks. Paths are real and absolute. Names are as in `rule_files`: a folder's ends in `/`.
"""

import contextlib
import math
import os
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cached_property
from pathlib import Path

from kognisant_lsp.core.workspace.git import git_names
from kognisant_lsp.core.workspace.repository import (
    Repository,
    has_git_entry,
    ignored_names,
    repository_of,
    tracked_names,
)
from kognisant_lsp.core.workspace.rule_files import GITIGNORE, RuleTree, folder_of, folders_above, read_rule_file

__all__ = [
    "NEVER_UNTRACKED",
    "Project",
    "Repository",
    "belonging_among",
    "entries_in",
    "names_of",
    "project_files",
    "repository_of",
    "tracked_among",
]

NEVER_UNTRACKED = ("node_modules", "__pycache__", ".venv")
"""What has such a name, or lies below one, is the project's only if it is tracked."""
_ENVIRONMENT_MARKS = ("pyvenv.cfg", "conda-meta/history")


def project_files(folder: Path) -> list[str]:
    """The sorted names of the tracked, and the untracked but unignored, files and links, through inner repositories."""
    return sorted(Project(folder).files())


def tracked_among(folder: Path, paths: Collection[Path]) -> set[Path]:
    names = names_of(folder, paths)
    return {names[name] for name in Project(folder).tracked(names)} if names else set()


def belonging_among(folder: Path, paths: Collection[Path], rule_files: Mapping[Path, bytes | None]) -> set[Path]:
    """Those of these files that are the project's, or would be if they existed.

    The `.gitignore` files in `rule_files` stand in place of those on disk, and None stands for a removed one.
    """
    names = names_of(folder, paths)
    return {names[name] for name in Project(folder, rule_files).belonging(names)} if names else set()


def names_of(folder: Path, paths: Iterable[Path]) -> dict[str, Path]:
    """Those of `paths` that lie below `folder`, by name. `relative_to` would take five times as long."""
    start = folder.as_posix().removesuffix("/") + "/"
    return {name[len(start) :]: path for path in paths if (name := path.as_posix()).startswith(start)}


def entries_in(root: Path, folder: str) -> Iterator[str]:
    """The names of a folder's files, links and folders on disk. One that cannot be read hides only itself."""
    with contextlib.suppress(OSError), os.scandir(f"{root}/{folder}") as entries:
        for entry in entries:
            if entry.is_file(follow_symlinks=False) or entry.is_symlink():
                yield folder + entry.name
            elif entry.is_dir():
                yield f"{folder}{entry.name}/"


class Project:
    """A folder's files, for one request: it keeps what it has learned, and does not notice later changes."""

    def __init__(
        self, root: Path, rule_files: Mapping[Path, bytes | None] | None = None, *, deadline: float = math.inf
    ) -> None:
        self.root = root
        self._deadline = deadline
        self._rule_files = {path: rules for path, rules in (rule_files or {}).items() if path.name == GITIGNORE}
        self._replaced_rules = {name: self._rule_files[path] for name, path in names_of(root, self._rule_files).items()}
        self._own_rules = RuleTree(self._gitignore_in)
        self._inner: dict[str, Project | None] = {"": None}
        self._foreign = {"": False}

    @cached_property
    def repository(self) -> Repository | None:
        return repository_of(self.root)

    def files(self, below: str = "") -> list[str]:
        """The project's files, or those below one folder, in no order."""
        if folder := self._inner_folder_of(below):
            return self._inner_files(folder, below) if self._admits(folder) else []
        listed = self._listed_by_git(below) if self.repository else None
        return self._walked(below) if listed is None else listed

    def tracked(self, names: Collection[str]) -> set[str]:
        own, inner = self._by_repository(names)
        found = tracked_names(self.root, own) if self.repository else set()
        for folder, (project, within) in inner.items():
            found.update(folder + name for name in project.tracked(within))
        return found

    def belonging(self, names: Collection[str]) -> set[str]:
        """The files that are or would be the project's, and the folders that may hold such files."""
        names = [name for name in names if not _is_gits(name)]
        for mark in _ENVIRONMENT_MARKS:  # Of an environment that is not on disk yet.
            self._foreign.update({name.removesuffix(mark): True for name in names if name.endswith(f"/{mark}")})
        own, inner = self._by_repository(names)
        found = self._belonging_here(own)
        for folder, (project, within) in inner.items():
            if self._admits(folder):
                found.update(folder + name for name in project.belonging([name for name in within if name]))
                if "" in within:
                    found.add(folder)
        return found

    def _belonging_here(self, names: Collection[str]) -> set[str]:
        candidates = [name for name in names if not self._is_foreign(name)]
        if not names or self.repository is None:
            return {name for name in candidates if not self._own_rules.ignores(name)}
        passed = set(candidates) - ignored_names(self.repository, self.root, candidates, self._rule_files)
        return passed | tracked_names(self.root, set(names) - passed)

    def _is_foreign(self, name: str) -> bool:
        """Whether it is, or lies in, installed packages, a cache of compiled code or a virtual environment."""
        if name in self._foreign:
            return self._foreign[name]
        folder = folder_of(name)
        is_foreign = self._is_foreign(folder) or name[len(folder) :].removesuffix("/") in NEVER_UNTRACKED
        if name.endswith("/"):
            marks = (f"{self.root}/{name}{mark}" for mark in _ENVIRONMENT_MARKS)
            is_foreign = self._foreign[name] = is_foreign or any(map(os.path.lexists, marks))
        return is_foreign

    def _gitignore_in(self, folder: str) -> bytes | None:
        name = folder + GITIGNORE
        return self._replaced_rules[name] if name in self._replaced_rules else read_rule_file(f"{self.root}/{name}")

    def _walked(self, below: str) -> list[str]:
        files: list[str] = []
        waiting = [below]
        for folder in waiting:
            if time.monotonic() > self._deadline:
                break
            if self._inner_project(folder):
                files += self._inner_files(folder, folder)
                continue
            for name in entries_in(self.root, folder):
                if not (_is_gits(name) or self._is_foreign(name) or self._own_rules.ignores(name)):
                    (waiting if name[-1] == "/" else files).append(name)
        return files

    def _listed_by_git(self, below: str) -> list[str] | None:
        excluded = [f"--exclude={name}" for name in NEVER_UNTRACKED if name not in self.root.parts]
        options = ["-z", "-t", "--cached", "--others", "--exclude-standard", *excluded]
        rows = git_names(self.root, "ls-files", *options, "--", *([f":(literal){below}"] if below else []))
        if rows is None:
            return None
        tracked = {row[2:] for row in rows if row[0] != "?"}
        untracked = [row[2:] for row in rows if row[0] == "?" and not self._is_foreign(row[2:])]
        on_disk = self._entries_on_disk(folders_above(tracked))
        files = [*(tracked & on_disk), *(name for name in untracked if name[-1] != "/")]
        inner_folders = [name for name in untracked if name[-1] == "/"]
        for name in tracked - on_disk:
            if f"{name}/" in on_disk:
                inner_folders.append(f"{name}/")
            elif (path := self.root / name).is_file() and path.resolve() == path:
                files.append(name)  # The disk ignores case or accents, and spells it otherwise than the index.
        for folder in inner_folders:
            files += self._inner_files(folder, folder)
        return files

    def _entries_on_disk(self, folders: Collection[str]) -> set[str]:
        """The index also names deleted files, and those whose folder has become a link to another place."""
        found = {""}
        for folder in sorted(folders):
            if folder in found:
                found.update(entries_in(self.root, folder))
        return found

    def _inner_files(self, folder: str, below: str) -> list[str]:
        project = self._inner_project(folder)
        return [folder + name for name in project.files(below[len(folder) :])] if project else []

    def _inner_project(self, folder: str) -> "Project | None":
        """The project of a submodule or a nested repository. To git, a folder with tracked files is neither."""
        if folder not in self._inner:
            self._inner[folder] = None
            if has_git_entry(f"{self.root}/{folder}") and (path := self.root / folder).resolve() == path:
                project = Project(path, self._rule_files, deadline=self._deadline)
                is_own = project.repository is None or project.repository.top == path
                if is_own and not (self.repository and tracked_names(self.root, [folder])):
                    self._inner[folder] = project
        return self._inner[folder]

    def _inner_folder_of(self, folder: str) -> str:
        """The outermost inner repository at or above a folder. Empty if there is none."""
        return folder and (self._inner_folder_of(folder_of(folder)) or (folder if self._inner_project(folder) else ""))

    def _admits(self, inner_folder: str) -> bool:
        """Whether an inner repository is unignored, or a submodule."""
        return bool(
            self._belonging_here([inner_folder]) or (self.repository and tracked_names(self.root, [inner_folder[:-1]]))
        )

    def _by_repository(self, names: Iterable[str]) -> tuple[list[str], dict[str, tuple["Project", list[str]]]]:
        """The names that this repository judges, and for each inner one its own names of the others."""
        by_folder = defaultdict(list)
        for name in names:
            by_folder[name[: name.rfind("/") + 1]].append(name)
        own: list[str] = []
        inner: dict[str, tuple[Project, list[str]]] = {}
        for folder, group in by_folder.items():
            inner_folder = self._inner_folder_of(folder)
            if project := self._inner_project(inner_folder):
                inner.setdefault(inner_folder, (project, []))[1].extend(name[len(inner_folder) :] for name in group)
            else:
                own += group
        return own, inner


def _is_gits(name: str) -> bool:
    return "/.git/" in f"/{name.lower()}/"
