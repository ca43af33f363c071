"""The server's life: initialize, the loading of the core, and the end.

Only what the `initialize` reply needs is imported here. The rest loads on a thread once that reply is out.
"""

import asyncio
import contextlib
import gc
import importlib
import os
import signal
from collections.abc import Callable
from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Any, NoReturn

from lsprotocol import types

from kognisant_lsp import __version__
from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.stdio import Stdio
from kognisant_lsp.core.facade.editor_text import Buffers, Folders
from kognisant_lsp.lsp import names
from kognisant_lsp.lsp.client import Client, path_of
from kognisant_lsp.lsp.connection import Connection
from kognisant_lsp.lsp.documents import Documents
from kognisant_lsp.lsp.frames import frames_in

if TYPE_CHECKING:
    from kognisant_lsp.core.runtime import Runtime
    from kognisant_lsp.lsp.service import Service

Extension = Callable[["Runtime"], None]
"""Lets another front door register with the runtime. It is called on a thread, so it may import."""

_CLOSING_SECONDS = 1.2
_SERVICE_AT_ARRIVAL: ContextVar["asyncio.Task[Service]"] = ContextVar("service_at_arrival")
"""The project that a message was sent to, which may have been left by the time its handler starts."""


class Server:
    def __init__(self, connection: Connection, extend: Extension) -> None:
        self._connection = connection
        self._extend = extend
        self._service: asyncio.Task[Service] | None = None
        self._shut_down = False
        self.ended = asyncio.Event()
        connection.on(types.INITIALIZE, self._initialize)
        connection.on(types.SHUTDOWN, self._shutdown)
        connection.on(types.EXIT, lambda _: self.ended.set())

    async def close(self) -> int:
        """Cancel what runs, and give the exit status."""
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_CLOSING_SECONDS):
                # A shutdown that ran out of time while the core loaded has cancelled that.
                if self._service and not self._service.cancelled():
                    await (await self._service).close()
                    await asyncio.sleep(0.01)  # Lets the cancelled turns answer.
        return 0 if self._shut_down else 1

    async def _shutdown(self, _: None) -> None:
        self._shut_down = True
        await self.close()
        self._connection.ready = False

    def _initialize(self, params: types.InitializeParams) -> types.InitializeResult:
        if self._service:
            raise UsageError("The server is already initialized.")
        client, buffers = Client.of(params), Buffers()
        documents = Documents(client, buffers)
        uris = [folder.uri for folder in params.workspace_folders or ()] or [params.root_uri or ""]
        folders = Folders([path for uri in uris if (path := path_of(uri))] or [Path(params.root_path or Path.cwd())])

        async def load(folders: Folders, earlier: "asyncio.Task[Service] | None") -> "Service":
            await asyncio.to_thread(importlib.import_module, "kognisant_lsp.lsp.service")
            from kognisant_lsp.lsp.service import Service

            settings = await (await earlier).leave_project() if earlier else params.initialization_options
            service = Service(self._connection, documents, buffers, folders)
            await service.start(settings, self._extend)
            if earlier is None:
                gc.freeze()  # Or every full collection would stop the loop to go through all that was imported.
            return service

        def change_folders(change: types.DidChangeWorkspaceFoldersParams) -> None:
            nonlocal folders
            removed = {path_of(folder.uri) for folder in change.event.removed}
            added = [path for folder in change.event.added if (path := path_of(folder.uri))]
            paths = [*(path for path in folders.spelled if path not in removed), *added] or folders.spelled
            if Folders(paths).first == folders.first:
                folders.set(paths)
            else:  # A runtime belongs to a project, with its trust, settings, sessions and pipelines.
                folders = Folders(paths)
                self._service = asyncio.create_task(load(folders, self._service))

        def at_arrival(params: object) -> None:
            if isinstance(params, types.DidSaveTextDocumentParams):
                documents.did_save(params)
            documents.note_arrival()
            if self._service:
                _SERVICE_AT_ARRIVAL.set(self._service)

        self._service = asyncio.create_task(load(folders, None))
        self._connection.on(types.TEXT_DOCUMENT_DID_OPEN, documents.did_open)
        self._connection.on(types.TEXT_DOCUMENT_DID_CHANGE, documents.did_change)
        self._connection.on(types.TEXT_DOCUMENT_DID_CLOSE, documents.did_close)
        self._connection.on(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, change_folders)
        for method in names.SERVED_BY_THE_CORE:
            self._connection.on(method, _once_loaded(method), at_arrival)
        self._connection.ready = True
        return types.InitializeResult(_capabilities(client), types.ServerInfo("kognisant-lsp", __version__))


def _once_loaded(method: str) -> Callable[[Any], Any]:
    async def handle(params: object) -> object:
        return await (await asyncio.shield(_SERVICE_AT_ARRIVAL.get())).handle(method, params)

    return handle


def _capabilities(client: Client) -> types.ServerCapabilities:
    folders = types.WorkspaceFoldersServerCapabilities(supported=True, change_notifications=True)
    # Neovim's incremental changes are wrong when an edit empties a buffer, and nothing in them shows it.
    sync = types.TextDocumentSyncKind.Full if client.is_neovim else types.TextDocumentSyncKind.Incremental
    everything = types.FileOperationFilter(types.FileOperationPattern("**"), scheme="file")
    renames = types.FileOperationOptions(did_rename=types.FileOperationRegistrationOptions([everything]))
    return types.ServerCapabilities(
        position_encoding=client.encoding,
        text_document_sync=types.TextDocumentSyncOptions(open_close=True, change=sync, save=types.SaveOptions()),
        code_action_provider=types.CodeActionOptions(code_action_kinds=names.ACTION_KINDS),
        execute_command_provider=types.ExecuteCommandOptions(commands=names.COMMANDS),
        workspace=types.WorkspaceOptions(workspace_folders=folders, file_operations=renames),
        experimental={"kognisant": {"version": names.PROTOCOL_VERSION}},
    )


async def _serve(extend: Extension) -> NoReturn:
    loop = asyncio.get_running_loop()
    stdio, connection = Stdio(), Connection.create()
    connection.set_writer(stdio)
    server = Server(connection, extend)

    def end(*_: object) -> None:
        loop.call_soon_threadsafe(server.ended.set)

    signal.signal(signal.SIGTERM, end)
    signal.signal(signal.SIGINT, end)
    stdio.start(frames_in, lambda body: loop.call_soon_threadsafe(connection.receive, body), end)
    await server.ended.wait()
    status = await server.close()
    stdio.close()
    os._exit(status)  # A normal exit would wait for worker threads, such as a long search.


def serve(extend: Extension = lambda _: None) -> None:
    asyncio.run(_serve(extend))
