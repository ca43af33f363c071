"""The draft: a private layer of changes over the user's buffers, or over another draft.

It keeps hunks, not texts, and places them on what lies beneath at every read. So it is always rebased.
"""

import os
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Protocol

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.hunks import Hunk, apply_hunks, diff
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.text.merge import place, with_history
from kognisant_lsp.core.workspace import disk
from kognisant_lsp.core.workspace.file_draft import FileDraft, HunkIndex

MOST_HUNKS = 20_000


class Layer(Protocol):
    """A view of the project's files that a draft can lie on."""

    def read(self, path: Path) -> Lines | None:
        """The file's lines. None if there is no such file. Raises `Refusal` for one that is not text."""

    def paths(self) -> set[Path]:
        """The files that may differ from the disk."""

    def mode(self, path: Path) -> int | None:
        """The permission bits that the file has or will have, if they are known."""


class _Still:
    """A layer as it was when each file was first read. The user types while a worker thread changes a draft."""

    def __init__(self, layer: Layer) -> None:
        self._read = cache(layer.read)
        self._paths = cache(layer.paths)
        self._mode = cache(layer.mode)

    def read(self, path: Path) -> Lines | None:
        return self._read(path)

    def paths(self) -> set[Path]:
        return self._paths()

    def mode(self, path: Path) -> int | None:
        return self._mode(path)


class Draft:
    """A private layer of changes over another layer."""

    def __init__(self, beneath: Layer, files: Iterable[FileDraft] = ()) -> None:
        self._beneath = beneath
        self._files = {file.path: file for file in files}
        self._last_placed: dict[Path, tuple[FileDraft, bool, FileDraft]] = {}

    @property
    def files(self) -> list[FileDraft]:
        """The files' drafts as they were drafted, for storing."""
        return list(self._files.values())

    def restore(self, files: Iterable[FileDraft]) -> None:
        """Replace the content in place, so that forks stay on top of it."""
        self._files = {file.path: file for file in files}

    def fork(self) -> "Draft":
        return Draft(self)

    def copy(self) -> "Draft":
        """A twin over the same layer, which later changes to this draft do not reach."""
        return Draft(self._beneath, self.files)

    def paths(self) -> set[Path]:
        return self._beneath.paths() | self.own_paths()

    def drafted_paths(self) -> set[Path]:
        """The paths that this draft and the drafts beneath it change."""
        return self.own_paths() | (self._beneath.drafted_paths() if isinstance(self._beneath, Draft) else set())

    def hunk_ids(self) -> set[str]:
        return {hunk.id for file in self.files for hunk in file.all_hunks}

    def own_paths(self) -> set[Path]:
        return {path for file in self.files for path in (file.path, file.to) if path}

    def changes(self) -> list[FileDraft]:
        """What is pending, placed on the current text."""
        placed = map(self.change, sorted(self._files))
        return [change for change in placed if change]

    def change(self, path: Path) -> FileDraft | None:
        if (file := self._files.get(path)) is None:
            return None
        try:
            current = self._beneath.read(path)
            blocked = file.to is not None and self._is_taken(file.to)
        except Refusal:
            current, blocked = None, True
        last = self._last_placed.get(path)
        if not (last and last[0] is file and last[1] == blocked and last[2].base == current):
            last = self._last_placed[path] = file, blocked, file.rebased(current, blocked=blocked)
        return last[2] if last[2].all_hunks else None

    def read(self, path: Path) -> Lines | None:
        origin = self._origin(path)
        change = self.change(origin)
        if change is None or (change.base is None and change.effect != "create"):
            return self._beneath.read(path)
        return None if change.effect == "move" and origin == path else change.text

    def mode(self, path: Path) -> int | None:
        """The permission bits that the draft's file should have, if they are known. A moved file keeps its own."""
        origin = self._origin(path)
        change = self.change(origin) or self._mode_changes().get(origin)
        return change.mode if change and change.mode is not None else self._beneath.mode(origin)

    def write(
        self,
        path: Path,
        lines: Lines,
        conflicts: Sequence[Hunk] = (),
        mode: int | None = None,
        sources: Sequence[Hunk] = (),
    ) -> None:
        """Make `lines` the file's text. `conflicts`, which count in `lines`, are kept beside it.

        `sources` are the hunks that made `lines`, if any did.
        """
        self._split_move_from(path)
        origin = self._origin(path)
        current = self._beneath.read(origin)
        earlier = self.change(origin)
        if mode is None and earlier:
            mode = earlier.mode
        if current is None:
            self._store(replace(FileDraft.creating(origin, lines, mode), has_bom=bool(earlier and earlier.has_bom)))
            return
        earlier_hunks = earlier.hunks if earlier else ()
        ids = {replace(hunk, id=""): hunk.id for hunk in earlier_hunks}
        hunks = [replace(hunk, id=ids.get(hunk, "")) for hunk in diff(current, lines)]
        hunks = with_history(hunks, [*earlier_hunks, *sources])
        fresh = HunkIndex(hunk for hunk in hunks if not hunk.id)
        unresolved = [hunk for hunk in earlier_hunks if hunk.conflict and not fresh.meeting(hunk)]
        file = FileDraft.editing(origin, current, [*hunks, *unresolved, *place(lines, conflicts, current)])
        if earlier and earlier.to:
            file = replace(file, kind="move", whole=earlier.whole, to=earlier.to)
        self._store(replace(file, mode=None if mode == self._beneath.mode(origin) else mode))

    def revise(self, path: Path, seen: Lines | None, lines: Lines, mode: int | None = None) -> None:
        """Draft the change from `seen`, or from no file, to `lines`. What the user typed since is not undone.

        `mode` counts for a file that this draft or one beneath it creates, now or earlier.
        """
        hunks = [] if seen is None else diff(seen, lines)
        _refuse_too_many(len(hunks))
        file = FileDraft.creating(path, lines, mode) if seen is None else FileDraft.editing(path, seen, hunks)
        revised = self.copy()
        revised.absorb(Draft(revised, [file]))
        if mode is not None:
            revised._set_mode_of_new_file(path, mode)
        if revised._hunks_in_all_layers() > MOST_HUNKS:  # Those of two layers may be the same hunks.
            _refuse_too_many(revised._flattened()._hunks_in_all_layers())
        self.restore(revised.files)

    def delete(self, path: Path) -> None:
        origin = self._origin(path)
        current = self._beneath.read(origin)
        self._store(FileDraft.editing(origin, (), ()) if current is None else FileDraft.deleting(origin, current))

    def move(self, path: Path, to: Path) -> None:
        """Draft a file's move. `path` must exist in the draft, and `to` must not."""
        origin = self._origin(path)
        current = self._beneath.read(origin)
        if current is None or (to != origin and self._is_taken(to)):
            # No rename does this: the file is new, or it takes the place of one that the draft removes.
            still = self._held_still()
            lines, mode, has_bom = still.read(path) or (), still.mode(path), self._has_bom(path)
            still.delete(path)
            still.write(to, lines, mode=mode)
            still._give_bom(to, has_bom)
            self.restore(still.files)
            return
        earlier = self.change(origin)
        file = FileDraft.editing(origin, current, earlier.hunks if earlier else ())
        file = replace(file, mode=earlier.mode if earlier else None)
        self._store(file if to == origin else file.moving(to))

    def absorb(self, fork: "Draft") -> None:
        """Merge a fork of this draft back in."""
        still = self._held_still()
        drafted = self.own_paths()
        for change in Draft(still, fork.files).changes():
            if drafted.isdisjoint((change.path, change.to)):
                still._store(fork._files[change.path])
            else:
                origin = still._origin(change.path)
                earlier = still.change(origin)
                still._redo(change)
                if change.tasks or (earlier and earlier.tasks):
                    for path in still._files.keys() & {origin, change.path, change.to}:
                        still._store(still._files[path].crediting(earlier, change))
        for file in fork._mode_changes().values():
            still._set_mode_of_new_file(file.path, file.mode)
        self.restore(still.files)

    def has_changes(self) -> bool:
        return bool(self.changes() or self._mode_changes())

    def reject(self, ids: Collection[str]) -> None:
        for file in self.files:
            self._store(file.without(ids))

    def settle(self, path: Path, ids: Collection[str]) -> None:
        """Record that these hunks are now in the text beneath."""
        if file := self._files.get(path):
            left = file.after_applying(ids)
            self._store(left)
            if left.path != path:
                self._store(FileDraft.editing(path, (), ()))

    def prune(self) -> None:
        """Forget hunks that the user has made by hand, so that later typing cannot bring them back."""
        for file in self.files:
            change = self.change(file.path)
            pending = {hunk.id for hunk in change.all_hunks} if change else set()
            if made := {hunk.id for hunk in file.all_hunks} - pending:
                self.settle(file.path, made)

    def _set_mode_of_new_file(self, path: Path, mode: int | None) -> None:
        if file := self._files.get(path):
            self._files[path] = replace(file, mode=mode)
        elif (lines := self._beneath.read(path)) is not None and not os.path.lexists(path):
            self._files[path] = replace(FileDraft.editing(path, lines, ()), mode=mode)

    def _mode_changes(self) -> dict[Path, FileDraft]:
        """The files' drafts with no hunks, by which a fork changes only the mode of a file that is new beneath it."""
        return {file.path: file for file in self.files if not file.all_hunks}

    def _hunks_in_all_layers(self) -> int:
        beneath = self._beneath._hunks_in_all_layers() if isinstance(self._beneath, Draft) else 0
        return beneath + sum(len(file.all_hunks) for file in self.files)

    def _flattened(self) -> "Draft":
        """The one draft that this and those beneath it will become."""
        if not isinstance(self._beneath, Draft):
            return self.copy()
        whole = self._beneath._flattened()
        whole.absorb(self)
        return whole

    def _held_still(self) -> "Draft":
        """A copy for a change in several steps, which would take typing between two of them for text to undo."""
        return Draft(_Still(self._beneath), self.files)

    def _redo(self, change: FileDraft) -> None:
        """Make a fork's change on a file that this draft has changed too."""
        if change.base is not None and change.hunks:
            lines = apply_hunks(change.base, change.hunks)
            conflicts = [hunk for hunk in change.hunks if hunk.conflict]
            self.write(change.path, lines, place(change.base, conflicts, lines), change.mode, change.hunks)
        if change.whole is None:
            return
        if change.effect == "create":
            self.write(change.path, change.whole.new, mode=change.mode)
            self._give_bom(change.path, change.has_bom)
        elif change.effect == "delete":
            self.delete(change.path)
        elif change.effect == "move" and change.to:
            self.move(change.path, change.to)
        elif change.to and (file := self.change(change.path)) and file.kind == "edit":
            self._store(replace(file, kind="move", whole=change.whole, to=change.to))
        elif change.base is not None and not change.to:
            self.write(change.path, change.base, [replace(change.whole, start=0, end=len(change.base))])

    def _origin(self, path: Path) -> Path:
        """Where the file that the draft has at `path` lies beneath."""
        for file in self.files:
            if file.to and file.to == path and (change := self.change(file.path)) and change.effect == "move":
                return file.path
        return path

    def _split_move_from(self, path: Path) -> None:
        """Turn a move away from `path` into a new file, because `path` is being written again."""
        change = self.change(path)
        if change and change.to and change.effect == "move":
            created = FileDraft.creating(change.to, change.text or (), self.mode(change.to))
            self._store(replace(created, has_bom=self._has_bom(change.to)))
            self._store(FileDraft.deleting(path, change.base or ()))

    def _has_bom(self, path: Path) -> bool:
        origin = self._origin(path)
        if (file := self._files.get(origin)) and file.kind == "create":
            return file.has_bom
        return self._beneath._has_bom(origin) if isinstance(self._beneath, Draft) else disk.has_bom(origin)

    def _give_bom(self, path: Path, has_bom: bool) -> None:
        """Give a BOM to a file that is created. No editor can be asked to give one to a file that exists."""
        if has_bom and (file := self._files.get(path)) and file.kind == "create":
            self._store(replace(file, has_bom=True))

    def _is_taken(self, path: Path) -> bool:
        return self._beneath.read(path) is not None if path in self._beneath.paths() else os.path.lexists(path)

    def _store(self, file: FileDraft) -> None:
        if file.all_hunks:
            self._files[file.path] = file
        else:
            self._files.pop(file.path, None)
            self._last_placed.pop(file.path, None)


def _refuse_too_many(hunks: int) -> None:
    if hunks > MOST_HUNKS:
        raise Refusal(
            f"That would make {hunks:,} hunks, over a proposal's limit of {MOST_HUNKS:,}: change less at once."
        )


def exists_in(layer: Layer, path: Path) -> bool:
    """Whether the layer has something at `path`, be it text or not."""
    try:
        return layer.read(path) is not None
    except Refusal:
        return True
