"""Carrying out an accepted change: read again, write, and read back."""

import asyncio
from collections.abc import Callable
from pathlib import Path

from kognisant_lsp.acp.channel import SessionChannel
from kognisant_lsp.acp.client_buffers import ClientBuffers
from kognisant_lsp.acp.messages import Greeting
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.json_rpc import RpcError
from kognisant_lsp.core.base.operations import CreateFile, EditFile, Operation
from kognisant_lsp.core.facade.disk_changes import keeping_the_spelling, refuse_if_stale, write_change
from kognisant_lsp.core.facade.editor_text import Folders, Lines, saved_lines, split_lines
from kognisant_lsp.core.facade.whole_texts import as_saved, is_still_to_make

_BOM = "\ufeff"
# These read a file from the disk but write over its buffer, which would destroy unsaved text that we cannot see.
_BLIND_TO_BUFFERS = ("CodeCompanion.nvim",)


class Writer:
    def __init__(
        self,
        channel: SessionChannel,
        buffers: ClientBuffers,
        folders: Folders,
        greeting: Greeting,
        warn: Callable[[str], None],
    ) -> None:
        self._channel, self._buffers, self._folders, self._warn = channel, buffers, folders, warn
        can, name = greeting.client_capabilities.fs, greeting.client_info.name if greeting.client_info else ""
        self.overtaken = 0
        """The number of edits that were not written because the user typed since they were merged."""
        self._can_read = can.read_text_file
        self._writes_through_editor = can.read_text_file and can.write_text_file and name not in _BLIND_TO_BUFFERS

    async def apply(self, operation: Operation) -> None:
        path = operation.path
        text = await self._read(path) if self._can_read else None
        if isinstance(operation, EditFile) and self._buffers.read(path) != operation.before:
            self.overtaken += 1
            raise Refusal(f"{path.name} changed just as it was to be written.")
        refuse_if_stale(operation, self._buffers)
        if isinstance(operation, EditFile) and self._can_read and text is None:
            raise Refusal(f"The editor does not give the text of {path.name}, so it is left as it is.")
        if isinstance(operation, EditFile) and self._writes_through_editor:
            await self._edit(operation, text or "")
        elif isinstance(operation, EditFile) and (buffer := self._buffers.get(path)):
            if not buffer.is_saved:
                raise Refusal(f"{path.name} has unsaved text, and this editor takes no edits; save it first.")
            await asyncio.to_thread(write_change, operation)
            self._buffers.hold(path, split_lines(operation.text), is_saved=True)
        elif isinstance(operation, CreateFile) and self._writes_through_editor and _is_ordinary(operation):
            await self._create(operation)
        else:  # ACP has no call that moves or deletes a file, or sets its mode.
            await asyncio.to_thread(write_change, operation, self._buffers)
        self._buffers.outdate()

    async def _edit(self, operation: EditFile, text_before: str) -> None:
        path, wanted = operation.path, split_lines(operation.text)
        text = "".join(wanted)
        # An editor that gave the file without its CRs or its BOM puts them back itself, and would double ours.
        text = text if "\r" in text_before else text.replace("\r\n", "\n")
        async with keeping_the_spelling(path, wanted):
            await self._write(path, _BOM * text_before.startswith(_BOM) + text)
        now = await self._read_back(path, wanted)
        if await asyncio.to_thread(is_still_to_make, operation.before, wanted, now):
            raise Refusal(f"The editor did not take the edit to {path.name}.")
        if now != wanted:
            self._warn(f"{path.name} changed further as it was written, by typing or by a formatter.")
        self._buffers.hold(path, wanted)  # What differs from it counts as the user's next change.

    async def _create(self, operation: CreateFile) -> None:
        await self._write(operation.path, operation.text)
        if await asyncio.to_thread(saved_lines, operation.path) is None:  # It only made a buffer.
            await asyncio.to_thread(write_change, operation)

    async def _read(self, path: Path) -> str | None:
        return await self._buffers.fetch(path, await asyncio.to_thread(saved_lines, path))

    async def _read_back(self, path: Path, wanted: Lines) -> Lines:
        text = await self._buffers.text_of(path)
        lines = await asyncio.to_thread(saved_lines, path) if text is None else as_saved(text, wanted)
        return lines or ()

    async def _write(self, path: Path, text: str) -> None:
        try:
            await self._channel.ask("fs/write_text_file", path=str(self._folders.as_spelled(path)), content=text)
        except RpcError as error:
            raise Refusal(f"The editor did not write {path.name}: {str(error).rstrip('.')}.") from error


def _is_ordinary(operation: CreateFile) -> bool:
    """Whether an editor can make the file just so."""
    is_plain = "\r" not in operation.text and not operation.text.startswith(_BOM)
    return is_plain and operation.mode in (None, 0o644, 0o664) and operation.path.parent.is_dir()
