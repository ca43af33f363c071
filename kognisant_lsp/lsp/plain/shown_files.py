"""Files that exist only to be shown: diffs, answers and questions. Each has a new name, since Helix never reloads."""

import asyncio
import contextlib
import itertools
import secrets
import shutil
import tempfile
import time
from pathlib import Path

from lsprotocol import types

from kognisant_lsp.core.storage.files import ProjectState, StorageError
from kognisant_lsp.core.workspace.folders import real_path
from kognisant_lsp.lsp.connection import Connection
from kognisant_lsp.lsp.documents import Documents

_LEFTOVER_SECONDS = 7 * 24 * 3600
_TYPING_PAUSE_SECONDS = 2.0


class ShownFiles:
    def __init__(self, connection: Connection, documents: Documents, project: Path) -> None:
        self._connection = connection
        self._documents = documents
        self._project = ProjectState(project)
        self._folder: Path | None = None
        self._numbers = itertools.count(1)

    async def write(self, stem: str, suffix: str, text: str) -> Path:
        return await asyncio.to_thread(self._write, f"{stem}-{next(self._numbers)}{suffix}", text)

    async def show(self, path: Path) -> bool:
        client = self._documents.client
        if client.is_helix:  # It always moves there, in normal mode, so the rest of a word would run as commands.
            await self._pause_in_typing()
        # Eglot takes any value, false included, for yes. Neovim takes no value for yes.
        params = types.ShowDocumentParams(path.as_uri(), take_focus=None if client.is_eglot else False)
        # Helix shows documents without advertising it, so every editor is simply asked.
        return bool((await self._connection.ask(types.WINDOW_SHOW_DOCUMENT, params)).get("success"))

    async def close(self, path: Path) -> None:
        """LSP cannot close a document, but Neovim closes the windows of a file that it is asked to delete."""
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
            self._folder = real_path(self._new_folder())
        path = self._folder / name
        path.write_bytes(text.encode(errors="replace"))
        return path

    def _new_folder(self) -> Path:
        """In the project if possible: only there does an editor attach this same server, for code actions."""
        try:
            folder = self._project.writable("review", f"window-{secrets.token_hex(3)}")
            folder.mkdir(0o700, parents=True)
        except (StorageError, OSError):
            return Path(tempfile.mkdtemp(prefix="kognisant-review-"))
        for leftover in folder.parent.glob("window-*"):
            with contextlib.suppress(OSError):
                if time.time() - leftover.lstat().st_mtime > _LEFTOVER_SECONDS:
                    shutil.rmtree(leftover)
        return folder
