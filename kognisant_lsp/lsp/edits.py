"""Accepted changes as workspace edits: one file a request, versioned, with no change annotations."""

import asyncio
import stat
from pathlib import Path

from lsprotocol import types

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.operations import (
    CreateFile,
    DeleteFile,
    EditFile,
    LineEdit,
    MoveFile,
    Operation,
)
from kognisant_lsp.core.facade.disk_changes import finish_creation, refuse_if_stale, write_change
from kognisant_lsp.core.facade.editor_text import Buffers, Folders, split_lines
from kognisant_lsp.lsp.client import Client
from kognisant_lsp.lsp.connection import Connection
from kognisant_lsp.lsp.documents import Documents
from kognisant_lsp.lsp.eglot import wait_for_unreported_typing

_NEEDS = {CreateFile: "create", DeleteFile: "delete", MoveFile: "rename"}


class EditSender:
    def __init__(
        self, connection: Connection, client: Client, documents: Documents, buffers: Buffers, folders: Folders
    ) -> None:
        self._connection = connection
        self._client = client
        self.documents = documents
        self.buffers = buffers
        self.folders = folders

    async def apply(self, operation: Operation) -> None:
        # The editor would add a new file's text to what its buffer still holds.
        is_beneath_a_buffer = isinstance(operation, CreateFile) and self.buffers.outlives_its_file(operation.path)
        if is_beneath_a_buffer or self._belongs_on_disk(operation):
            await asyncio.to_thread(self._apply_on_disk, operation)
            if is_beneath_a_buffer and isinstance(operation, CreateFile):
                self.buffers.note_creation(operation.path, split_lines(operation.text))
            return
        if self._client.is_eglot and (buffer := self.buffers.get(operation.path)):
            await wait_for_unreported_typing(self._connection, self.buffers, operation.path, buffer)
        self._refuse_if_stale(operation)
        # Neovim would print the label, and a few of those in a row stop it at "Press ENTER".
        label = None if self._client.is_neovim else f"Kognisant: {operation.path.name}"
        params = types.ApplyWorkspaceEditParams(self._workspace_edit(operation), label)
        reply = await self._connection.ask(types.WORKSPACE_APPLY_EDIT, params)
        if not reply.get("applied"):
            # With no reason, it is nearly always a keystroke that crossed the edit.
            reason = str(reply.get("failureReason") or "accept it again").rstrip(".")
            raise Refusal(f"The editor did not change {operation.path.name}: {reason}.")
        if isinstance(operation, CreateFile):
            finish_creation(operation)

    def _belongs_on_disk(self, operation: Operation) -> bool:
        """Whether the editor cannot carry it out, or might do so over text that the server has not seen."""
        needed = next((name for kind, name in _NEEDS.items() if isinstance(operation, kind)), None)
        if (needed and needed not in self._client.file_operations) or _is_beyond_lsp(operation):
            return True
        if isinstance(operation, MoveFile) or self.buffers.get(operation.path):
            return False
        return self._client.hides_some_buffers

    def _refuse_if_stale(self, operation: Operation) -> None:
        """Refuse a stale change, with no wait before it is made: Neovim takes a stale edit, and creates over a file."""
        refuse_if_stale(operation, self.buffers)

    def _apply_on_disk(self, operation: Operation) -> None:
        self._refuse_if_stale(operation)
        write_change(operation, self.buffers)

    def _workspace_edit(self, operation: Operation) -> types.WorkspaceEdit:
        uri = self._uri(operation.path)
        match operation:
            case EditFile(path, before, line_edits):
                edits = self.documents.text_edits(before, line_edits)
                if not self._client.takes_versioned_edits:
                    return types.WorkspaceEdit(changes={uri: edits})
                return types.WorkspaceEdit(document_changes=[_document_edit(uri, self._version(path), edits)])
            case CreateFile(_, text):
                filling = self.documents.text_edits((), [LineEdit(0, 0, text)])
                steps = [_document_edit(uri, None, filling)] if text else []
                return types.WorkspaceEdit(document_changes=[types.CreateFile(uri), *steps])
            case DeleteFile():
                return types.WorkspaceEdit(document_changes=[types.DeleteFile(uri)])
            case MoveFile(_, to):
                return types.WorkspaceEdit(document_changes=[types.RenameFile(uri, self._uri(to))])

    def _uri(self, path: Path) -> str:
        buffer = self.buffers.get(path)
        return buffer.uri if buffer else self.folders.uri(path)

    def _version(self, path: Path) -> int | None:
        if (buffer := self.buffers.get(path)) is None:
            return None
        # Neovim opens buffers at 0 but checks only versions above it. Its first change takes them past 1.
        return max(1, buffer.version) if self._client.is_neovim else buffer.version


def _is_beyond_lsp(operation: Operation) -> bool:
    """Whether it creates a file with a BOM, a program or a private file, none of which LSP can ask for."""
    if not isinstance(operation, CreateFile):
        return False
    if operation.text.startswith("\ufeff"):
        return True
    return operation.mode is not None and bool(operation.mode & stat.S_IXUSR or not operation.mode & stat.S_IROTH)


def _document_edit(uri: str, version: int | None, edits: list[types.TextEdit]) -> types.TextDocumentEdit:
    return types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(uri=uri, version=version), edits)
