"""Getting accepted hunks into the user's files, and making sure that they arrived."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.front_door import FrontDoor
from kognisant_lsp.core.base.operations import CreateFile, DeleteUnchanged, EditFile, LineEdit, MoveFile
from kognisant_lsp.core.text.hunks import Hunk, apply_hunks, reverse
from kognisant_lsp.core.text.lines import Lines, split_lines
from kognisant_lsp.core.text.merge import were_applied
from kognisant_lsp.core.workspace import disk
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.file_draft import FileDraft, same_text
from kognisant_lsp.core.workspace.folders import Folders

# Editors batch their change notifications, eglot for half a second.
_CONFIRM_SECONDS = 3.0


class Applier:
    def __init__(self, buffers: Buffers, folders: Folders, door: FrontDoor) -> None:
        self._buffers = buffers
        self._folders = folders
        self._door = door

    async def apply(self, change: FileDraft, ids: Collection[str]) -> AsyncIterator[tuple[list[Hunk], FileDraft]]:
        """Apply the chosen hunks that are not in conflict. Yields each batch that arrived, with what would undo it."""
        for path in filter(None, (change.path, change.to)):
            if self._folders.resolve(path) != path:
                raise Refusal(f"{path.name} has become a link to another file.")
        lines = change.base or ()
        if hunks := [hunk for hunk in change.hunks if hunk.id in ids and not hunk.conflict]:
            earlier_mode = None if change.mode is None else disk.mode(change.path)
            with _with_mode(change.path, change.mode):
                await self._door.apply(EditFile(change.path, lines, line_edits(hunks)))
                await self._confirm(change.path, lines, hunks)
            lines = apply_hunks(lines, hunks)
            yield hunks, replace(FileDraft.editing(change.path, lines, reverse(hunks)), mode=earlier_mode)
        if change.whole and change.whole.id in ids and not change.whole.conflict:
            yield [change.whole], await self._apply_whole(change, change.whole, lines)

    async def _apply_whole(self, change: FileDraft, whole: Hunk, lines: Lines) -> FileDraft:
        path = change.path
        if not same_text(self._buffers.read(path), None if change.kind == "create" else lines):
            raise Refusal(f"{path.name} changed just now.")
        if change.kind == "create":
            await self._create(path, whole.new, change.mode)
            return FileDraft.deleting(path, whole.new)
        if change.to:
            await self._door.apply(MoveFile(path, change.to))
            _expect(path, exists=False)
            self._buffers.update(path, None)
            if self._buffers.get(change.to) is None:
                self._buffers.assume(change.to, lines)
            return FileDraft.editing(change.to, lines, ()).moving(path)
        mode = disk.mode(path)
        return FileDraft.creating(path, await self._delete(path, lines, mode), mode)

    async def _create(self, path: Path, lines: Lines, mode: int | None) -> None:
        await self._door.apply(CreateFile(path, "".join(lines), mode))
        _expect(path, exists=True)
        await self._confirm(path, (), [Hunk(0, 0, (), tuple(lines))])

    async def _delete(self, path: Path, lines: Lines, mode: int | None) -> Lines:
        """Gives the lines that would bring the file back."""
        mark = "\ufeff" if disk.has_bom(path) else ""
        with self._watching(path) as texts:
            await self._door.apply(DeleteUnchanged(path, lines))
        _expect(path, exists=False)
        self._buffers.update(path, None)
        last = lines
        while not texts.empty():
            last = texts.get_nowait() or last
        whole = split_lines(mark + "".join(last))
        if not same_text(last, lines):  # A deletion has no version, so the editor could not refuse it.
            await self._create(path, whole, mode)
            raise Refusal(f"{path.name} was typed in as it was being deleted, so it has been put back.")
        return whole

    async def _confirm(self, path: Path, before: Lines, hunks: Sequence[Hunk]) -> None:
        """Editors say yes to edits that they skipped, so only the buffer's own text counts."""
        expected = apply_hunks(before, hunks)
        if self._buffers.get(path) is None:
            self._buffers.assume(path, split_lines("".join(expected).removeprefix("\ufeff")))
            return
        with self._watching(path) as texts, contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CONFIRM_SECONDS):
                while True:
                    now = await texts.get()
                    if same_text(now, expected) or await asyncio.to_thread(were_applied, before, hunks, now):
                        return
        raise Refusal(f"The editor did not apply the edit to {path.name}: accept it again.")

    @contextlib.contextmanager
    def _watching(self, path: Path) -> Iterator[asyncio.Queue[Lines]]:
        """Every text that the file's buffer holds, from now on."""
        texts: asyncio.Queue[Lines] = asyncio.Queue()

        def watch(changed: Path) -> None:
            if changed == path and (buffer := self._buffers.get(path)):
                texts.put_nowait(buffer.lines)

        watch(path)
        self._buffers.watchers.append(watch)
        try:
            yield texts
        finally:
            self._buffers.watchers.remove(watch)


def line_edits(hunks: Sequence[Hunk]) -> list[LineEdit]:
    """One edit for hunks that touch, since editors disagree on the order of two edits at one place."""
    edits: list[LineEdit] = []
    for hunk in hunks:
        earlier = edits.pop() if edits and edits[-1].end == hunk.start else LineEdit(hunk.start, hunk.start, "")
        edits.append(LineEdit(earlier.start, hunk.end, earlier.text + "".join(hunk.new)))
    return edits


@contextlib.contextmanager
def _with_mode(path: Path, mode: int | None) -> Iterator[None]:
    """Gives the file its new mode around an edit. While either text may be in it, it has what both modes allow."""
    if mode is None or (earlier := disk.mode(path)) is None:
        yield
        return
    disk.set_mode(path, earlier & (mode | 0o700))
    try:
        yield
    except Refusal:
        disk.set_mode(path, earlier)
        raise
    disk.set_mode(path, mode)


def _expect(path: Path, *, exists: bool) -> None:
    if path.exists() != exists:
        raise Refusal(f"The editor did not {'create' if exists else 'remove'} {path.name}.")
