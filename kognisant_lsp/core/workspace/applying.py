"""Getting accepted hunks into the user's files, and making sure that they arrived."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Collection, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.host import Host
from kognisant_lsp.core.base.operations import CreateFile, DeleteUnchanged, EditFile, LineEdit, MoveFile
from kognisant_lsp.core.text.hunks import Hunk, apply_hunks, diff
from kognisant_lsp.core.text.lines import Lines, split_lines
from kognisant_lsp.core.text.merge import place, undoing, were_applied
from kognisant_lsp.core.workspace import disk
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.file_draft import FileDraft, same_text
from kognisant_lsp.core.workspace.folders import Folders

# Editors batch their change notifications, eglot for half a second.
_CONFIRM_SECONDS = 3.0


class Applier:
    """Applies accepted changes through the host, and confirms that they arrived."""

    def __init__(self, buffers: Buffers, folders: Folders, door: Host) -> None:
        self._buffers = buffers
        self._folders = folders
        self._door = door

    async def apply(self, change: FileDraft, ids: Collection[str]) -> AsyncIterator[tuple[list[Hunk], FileDraft]]:
        """Apply the chosen hunks that are not in conflict. Yields each batch that arrived, with what would undo it."""
        if not ids:
            return
        for path in filter(None, (change.path, change.to)):
            if self._folders.resolve(path) != path:
                raise Refusal(f"{path.name} has become a link to another file.")
            if obstacle := self._buffers.obstacle(path):
                raise Refusal(obstacle)
        lines = change.base or ()
        if hunks := [hunk for hunk in change.hunks if hunk.id in ids and not hunk.conflict]:
            earlier_mode = None if change.mode is None else disk.mode(change.path)
            with _with_mode(change.path, change.mode), self._buffers.watching(change.path) as texts:
                await self._edit(change.path, lines, hunks)
            undo = await asyncio.to_thread(undoing, lines, hunks, [texts.get_nowait() for _ in range(texts.qsize())])
            lines = apply_hunks(lines, hunks)
            yield hunks, replace(FileDraft.editing(change.path, lines, undo), mode=earlier_mode)
        if change.whole and change.whole.id in ids and not change.whole.conflict:
            yield [change.whole], await self._apply_whole(change, change.whole, lines)

    async def _edit(self, path: Path, before: Lines, hunks: Sequence[Hunk]) -> None:
        has_version = self._buffers.get(path) is not None
        on_disk = None if has_version else await asyncio.to_thread(disk.read_lines, path)
        with self._buffers.watching(path) as texts:
            await self._door.apply(EditFile(path, before, line_edits(hunks)))
            if has_version:
                await self._confirm(path, before, hunks)
                return
            # Nothing made the editor refuse the edit if the file was written, or opened and typed in, meanwhile.
            written = await asyncio.to_thread(disk.read_lines, path)
            if written == on_disk or (written is not None and await asyncio.to_thread(_holds, before, hunks, written)):
                written = None
            if written is None and self._buffers.get(path) is None:
                await self._confirm(path, before, hunks)
            else:
                await self._confirm_unversioned(path, before, hunks, texts, before if written is None else written)

    async def _confirm_unversioned(
        self, path: Path, before: Lines, hunks: Sequence[Hunk], texts: asyncio.Queue[Lines], previous: Lines
    ) -> None:
        """Follows the buffer from `previous`, and takes the edit back if it landed on other lines than its own."""
        deadline = asyncio.get_running_loop().time() + _CONFIRM_SECONDS
        while True:
            try:
                async with asyncio.timeout_at(deadline):
                    now = await texts.get()
            except TimeoutError as error:
                if self._buffers.get(path):
                    raise _not_applied(path) from error
                raise Refusal(f"{path.name} was written as it was being edited: reload it unsaved.") from error
            if await asyncio.to_thread(_was_misplaced, before, hunks, previous, now):
                current = self._buffers.read(path) or ()
                back = [hunk for hunk in place(now, diff(now, previous), current) if not hunk.conflict]
                await self._door.apply(EditFile(path, current, line_edits(back)))
                await self._confirm(path, current, back)
                raise Refusal(f"{path.name} changed as it was being edited, so the edit was taken back: accept again.")
            if await asyncio.to_thread(_holds, before, hunks, now):
                return
            previous = now

    async def _apply_whole(self, change: FileDraft, whole: Hunk, lines: Lines) -> FileDraft:
        path = change.path
        if not same_text(self._buffers.read(path), None if change.kind == "create" else lines):
            raise Refusal(f"{path.name} changed just now.")
        if change.kind == "create":
            marked = split_lines("\ufeff" + "".join(whole.new)) if change.has_bom else whole.new
            await self._create(path, marked, change.mode)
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
        """Delete a file, and give the lines that would bring it back."""
        mark = "\ufeff" if disk.has_bom(path) else ""
        with self._buffers.watching(path) as texts, disk.following_writes(path) as written_since:
            await self._door.apply(DeleteUnchanged(path, lines))
            written = written_since()
        _expect(path, exists=False)
        self._buffers.update(path, None)
        last = lines
        while not texts.empty():
            last = texts.get_nowait() or last
        if written is not None and same_text(last, lines):
            last = split_lines(written.removeprefix("\ufeff"))
        whole = split_lines(mark + "".join(last))
        if not same_text(last, lines):  # A deletion has no version, so the editor could not refuse it.
            await self._create(path, whole, mode)
            raise Refusal(f"{path.name} changed as it was being deleted, so it has been put back.")
        return whole

    async def _confirm(self, path: Path, before: Lines, hunks: Sequence[Hunk]) -> None:
        """Confirm that the hunks arrived.

        Editors say yes to edits that they skipped, so only the buffer's own text counts.
        """
        if self._buffers.get(path) is None:
            self._buffers.assume(path, split_lines("".join(apply_hunks(before, hunks)).removeprefix("\ufeff")))
            return
        with self._buffers.watching(path) as texts, contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CONFIRM_SECONDS):
                while True:
                    if await asyncio.to_thread(_holds, before, hunks, await texts.get()):
                        return
        raise _not_applied(path)


def _holds(before: Lines, hunks: Sequence[Hunk], now: Lines) -> bool:
    return same_text(now, apply_hunks(before, hunks)) or were_applied(before, hunks, now)


def _was_misplaced(before: Lines, hunks: Sequence[Hunk], previous: Lines, now: Lines) -> bool:
    """Whether `now` is `previous` with the hunks at the line numbers of `before`, where a merge would not put them."""
    if same_text(previous, before) or same_text(previous, now) or not same_text(apply_hunks(previous, hunks), now):
        return False
    placed = place(before, hunks, previous)
    return any(hunk.conflict for hunk in placed) or not same_text(apply_hunks(previous, placed), now)


def _not_applied(path: Path) -> Refusal:
    return Refusal(f"The editor did not apply the edit to {path.name} as it was sent: look at it, and accept it again.")


def line_edits(hunks: Sequence[Hunk]) -> list[LineEdit]:
    """The hunks as edits.

    Hunks that touch become one, since editors disagree on the order of two edits at one place.
    """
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
