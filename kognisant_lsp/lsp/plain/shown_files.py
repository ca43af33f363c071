"""Files that exist only to be shown: diffs, answers and questions. Each has a new name, since Helix never reloads."""

import asyncio
import itertools
import shutil
import time
from pathlib import Path

from lsprotocol import types

from kognisant_lsp.core.facade.disk_changes import new_review_folder
from kognisant_lsp.lsp.connection import Connection
from kognisant_lsp.lsp.documents import Documents

_TYPING_PAUSE_SECONDS = 2.0


class ShownFiles:
    def __init__(self, connection: Connection, documents: Documents, project: Path) -> None:
        self._connection = connection
        self._documents = documents
        self._project = project
        self._folder: Path | None = None
        self._numbers = itertools.count(1)

    async def write(self, stem: str, suffix: str, text: str) -> Path:
        return await asyncio.to_thread(self._write, f"{stem}-{next(self._numbers)}{suffix}", text)

    async def show(self, path: Path) -> bool:
        client = self._documents.client
        if client.is_helix:  # It always moves there, in normal mode, so the rest of a word would run as commands.
            await self._pause_in_typing()
        # Eglot takes any value, false included, for yes. Neovim takes no value for yes.
        # For no, Helix opens one more split, which nothing can close.
        params = types.ShowDocumentParams(path.as_uri(), take_focus=None if client.is_eglot else client.is_helix)
        # Helix shows documents without advertising it, so every editor is simply asked.
        return bool((await self._connection.ask(types.WINDOW_SHOW_DOCUMENT, params)).get("success"))

    async def close(self, path: Path) -> None:
        """Close a file's windows in Neovim, by having it delete the file: LSP cannot close a document."""
        deletion = types.DeleteFile(path.as_uri(), options=types.DeleteFileOptions(ignore_if_not_exists=True))
        edit = types.WorkspaceEdit(document_changes=[deletion])
        await self._connection.ask(types.WORKSPACE_APPLY_EDIT, types.ApplyWorkspaceEditParams(edit))

    def holds(self, path: Path) -> bool:
        return path.parent == self._folder

    def remove(self) -> None:
        if self._folder:
            shutil.rmtree(self._folder, ignore_errors=True)

    async def _pause_in_typing(self) -> None:
        while (left := self._documents.changed_at + _TYPING_PAUSE_SECONDS - time.monotonic()) > 0:  # noqa: ASYNC110
            await asyncio.sleep(left)

    def _write(self, name: str, text: str) -> Path:
        if self._folder is None or not self._folder.is_dir():
            self._folder = new_review_folder(self._project)
        path = self._folder / name
        path.write_bytes(text.encode(errors="replace"))
        return path
