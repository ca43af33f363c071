"""Taking what a command wrote into the draft: the project's text files, and never half of a change."""

import contextlib
import filecmp
import os
import stat
import sys
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.lines import Lines, split_lines
from kognisant_lsp.core.workspace import disk
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.draft_view import DraftView, Writes
from kognisant_lsp.core.workspace.execution.other_halves import carried_off
from kognisant_lsp.core.workspace.file_draft import FileDraft
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.project_files import belonging_among
from kognisant_lsp.core.workspace.secret_files import is_secret

MOST_FILES_TAKEN = 500


@dataclass
class Harvest:
    taken: list[Path] = field(default_factory=list)
    dropped: list[Path] = field(default_factory=list)
    """Ignored, binary, too large, a link, a secrets file, a change of mode alone, or saved by the user meanwhile."""
    not_deleted: list[Path] = field(default_factory=list)
    """What the command deleted, but may have put into a file that is dropped."""
    refusal: str | None = None
    """Why nothing at all was taken."""
    unusable: list[Path] = field(default_factory=list)
    """Those of `dropped` that are the project's own, and not just ignored."""
    overtaken: list[Path] = field(default_factory=list)
    """Those of `unusable` that were saved meanwhile."""
    has_committed: bool = False
    """It changed git's branches, which stay as they were."""


@dataclass(frozen=True)
class _Change:
    before: Lines | None
    after: Lines | None
    mode: int | None


class Harvester:
    """For one command. It blocks on the disk."""

    def __init__(self, view: DraftView, folders: Folders, started_ns: int, restored: Callable[[str], str]) -> None:
        """`restored` puts the project's real path in place of its copy's."""
        self._view = view
        self._folders = folders
        self._started_ns = started_ns
        self._restored = restored
        self._overtaken: list[Path] = []

    def take(self, command: str, writes: Writes, private: Path, draft: Draft, *, may_commit: bool) -> Harvest:
        """`private` is the folder that holds what the command wrote outside the project.

        With `may_commit`, the files are taken although a branch has moved. They never are while a stash holds others.
        """
        removed = {file for path in writes.removed for file in self._files_at(path)} - writes.written.keys()
        touched = {path for path in (*writes.written, *removed) if ".git" not in path.parts}
        wanted = self._projects_own(touched, writes.written)
        changes, unusable = self._changes(wanted, writes.written)
        if len(changes) > MOST_FILES_TAKEN:
            return Harvest(refusal=f"it changed {len(changes):,} files, over the limit of {MOST_FILES_TAKEN}")
        references = {path.name for path, location in writes.written.items() if _moves_a_git_reference(path, location)}
        if changes and may_commit and "stash" in references:
            return Harvest(refusal="it left changes in git's stash, which is not kept")
        if changes and references and not may_commit:
            return Harvest(refusal="it also changed git's branches or stash, which needs in_project")
        moves = _moves(changes)
        deleted = {
            path: each.before or () for path, each in changes.items() if each.after is None and path not in moves
        }
        if unusable.isdisjoint(writes.written):
            elsewhere = (writes.written[path] for path in touched - wanted if path in writes.written)
            held_back = carried_off(deleted, [*elsewhere, *(_own_files(private) if deleted else ())], command)
        else:
            held_back = set(deleted)
        for path in sorted(changes.keys() - held_back - set(moves.values())):
            _draft(draft, path, changes[path], moves.get(path))
        return Harvest(
            taken=sorted(changes.keys() - held_back),
            dropped=sorted(touched - wanted | unusable),
            not_deleted=sorted(held_back),
            unusable=sorted(unusable),
            overtaken=sorted(unusable.intersection(self._overtaken)),
            has_committed=bool(references),
        )

    def _projects_own(self, paths: set[Path], written: Mapping[Path, Path]) -> set[Path]:
        rules: dict[Path, bytes | None] = {}
        for path in (path for path in (*self._view.texts, *paths) if path.name == ".gitignore"):
            with contextlib.suppress(Refusal):
                lines = self._as_written(written.get(path)) if path in paths else self._view.texts[path]
                rules[path] = None if lines is None else "".join(lines).encode(errors="replace")
        return {
            path
            for root in self._folders.roots
            for path in belonging_among(root, [path for path in paths if self._folders.root_of(path) == root], rules)
        }

    def _changes(self, paths: set[Path], written: Mapping[Path, Path]) -> tuple[dict[Path, _Change], set[Path]]:
        """Give the changes that a draft can hold, and the paths of those that it cannot."""
        changes, unusable = {}, set()
        for path in paths:
            location = written.get(path)
            try:
                before, after = self._as_shown(path), self._as_written(location)
            except Refusal:
                if not (location and _is_only_touched(path, location)):
                    unusable.add(path)
                continue
            mode = stat.S_IMODE(location.stat().st_mode) & 0o777 if location else None
            is_new = after is not None and not path.exists()
            if after != before or (is_new and _is_program(mode) != _is_program(self._view.modes.get(path))):
                changes[path] = _Change(before, after, mode if is_new else None)
            elif location and not is_new and _is_program(mode) != _is_program(path.stat().st_mode):
                unusable.add(path)
        return changes, unusable

    def _as_shown(self, path: Path) -> Lines | None:
        if is_secret(path) or self._folders.resolve(path) != path:
            raise Refusal(f"{path.name} is a secrets file or a link.")
        if path in self._view.texts:
            return self._view.texts[path]
        with contextlib.suppress(FileNotFoundError, NotADirectoryError):
            status = path.stat()
            if (status.st_mtime_ns if sys.platform == "win32" else status.st_ctime_ns) > self._started_ns:
                self._overtaken.append(path)
                raise Refusal(f"{path.name} was saved meanwhile, and the command's version would undo that.")
        return disk.read_lines(path)

    def _as_written(self, location: Path | None) -> Lines | None:
        if location and location.is_symlink():
            raise Refusal(f"{location.name} is a link, which could lead anywhere.")
        lines = disk.read_lines(location) if location else None
        return None if lines is None else split_lines(self._restored("".join(lines)))

    def _files_at(self, path: Path) -> set[Path]:
        if path in self._view.texts or (os.path.lexists(path) and (path.is_symlink() or not path.is_dir())):
            return {path}
        drafted = (each for each in self._view.texts if each.is_relative_to(path))
        return {*_files_below(path), *drafted}.difference(self._view.secrets)


def _draft(draft: Draft, path: Path, change: _Change, moved_to: Path | None) -> None:
    if moved_to and draft.read(path) is not None and draft.read(moved_to) is None:
        draft.move(path, moved_to)
    elif change.after is not None:
        draft.revise(path, change.before, change.after, change.mode)
    elif change.before is not None and not moved_to:
        draft.absorb(Draft(draft, [FileDraft.deleting(path, change.before)]))


def _moves(changes: Mapping[Path, _Change]) -> dict[Path, Path]:
    """Pair each deleted file with a new one of the same text, first with one of the same name."""
    new = sorted(path for path, change in changes.items() if change.before is None)
    moves: dict[Path, Path] = {}
    for needs_the_name in (True, False):
        for path in sorted(path for path, change in changes.items() if change.after is None and path not in moves):
            twins = (each for each in new if changes[each].after == changes[path].before)
            if twin := next((each for each in twins if each.name == path.name or not needs_the_name), None):
                moves[path] = twin
                new.remove(twin)
    return moves


def _moves_a_git_reference(path: Path, location: Path) -> bool:
    """Tell a commit, checkout or stash, whose changes to the files are only half of what it did."""
    inside = path.parts[path.parts.index(".git") :] if ".git" in path.parts else ()
    is_reference = "logs" not in inside and (inside[-1:] in (("HEAD",), ("stash",)) or "heads" in inside)
    is_old_repository = bool(inside) and Path(*path.parts[: -len(inside) + 1]).exists()
    return is_reference and is_old_repository and not _is_only_touched(path, location)


def _is_only_touched(path: Path, location: Path) -> bool:
    with contextlib.suppress(OSError):
        return not location.is_symlink() and filecmp.cmp(path, location, shallow=False)
    return False


def _is_program(mode: int | None) -> bool:
    return bool((mode or 0) & stat.S_IXUSR)


def _own_files(private: Path) -> Iterable[Path]:
    """Give what the command wrote outside the project, without what it was given there."""
    given = (private / "python", private / "home" / ".config" / "git")
    return (
        path
        for path in _files_below(private)
        if path.parent not in given and not path.is_symlink() and path.stat().st_size
    )


def _files_below(folder: Path) -> Iterable[Path]:
    return (Path(parent, name) for parent, _, names in os.walk(folder) for name in names)
