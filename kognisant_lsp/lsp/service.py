"""Everything behind `initialize`: the runtime, and the handlers that need it."""

import asyncio
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from lsprotocol import types
from pydantic import ValidationError

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.events import ProposalClosedEvent
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.wire import first_fault
from kognisant_lsp.core.facade.editor_text import Buffers, Folders
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.lsp import names
from kognisant_lsp.lsp.code_actions import code_actions
from kognisant_lsp.lsp.commands import Commands
from kognisant_lsp.lsp.connection import Connection
from kognisant_lsp.lsp.diagnostics import Diagnostics
from kognisant_lsp.lsp.documents import Documents
from kognisant_lsp.lsp.door import PluginDoor
from kognisant_lsp.lsp.editor import editor_of
from kognisant_lsp.lsp.edits import EditSender
from kognisant_lsp.lsp.focus import FocusReader
from kognisant_lsp.lsp.methods import Methods
from kognisant_lsp.lsp.plain.door import PlainDoor
from kognisant_lsp.lsp.plain.unseen_hunks import proposal_with_unseen_hunks
from kognisant_lsp.lsp.protocol import METHODS

_EDITOR = "the editor's settings"
_PARAMS = {method.name: method.params for method in METHODS}


class Service:
    """One project's runtime, and the handlers of the messages that need it."""

    def __init__(self, connection: Connection, documents: Documents, buffers: Buffers, folders: Folders) -> None:
        client = documents.client
        edits = EditSender(connection, client, documents, buffers, folders)
        self._plain = None if client.has_plugin else PlainDoor(connection, client, edits, folders.first)
        editor = editor_of(connection, documents, buffers, folders)
        plugin = PluginDoor(connection, edits, editor, can_save=client.saves)
        self._host = self._plain or plugin
        self._runtime = Runtime(self._host, folders, buffers)
        self._settings: dict[str, Any] = {}
        """All that the editor has set so far."""
        self._documents = documents
        reader = FocusReader(documents, folders)
        self._methods = Methods(self._runtime, reader)
        self._commands = Commands(connection, self._runtime, documents, reader, self._plain)
        self._diagnostics = Diagnostics(connection, documents, self._runtime)
        self._starting_tick: asyncio.Task[None] | None = None

    async def start(self, options: object, extend: Callable[[Runtime], None]) -> None:
        await asyncio.to_thread(extend, self._runtime)
        await self._configure(_own_section(options))
        if self._plain:  # A plugin asks, with kognisant/status.
            await self._runtime.resume_proposals()
        self._diagnostics.start()
        # Not awaited: no request should wait for the pipelines to compile.
        self._starting_tick = asyncio.create_task(self._runtime.pipelines.start())

    async def close(self) -> None:
        self._diagnostics.close()
        if self._starting_tick:
            self._starting_tick.cancel()
        if self._plain:
            self._plain.files.remove()
        await self._runtime.close()

    async def leave_project(self) -> Mapping[str, Any]:
        """Close, take the proposals off the screen, and give the editor's settings that hold for another project."""
        await self.close()
        for proposal in self._runtime.review.pending:  # They stay stored, for the next window on this project.
            self._host.emit(ProposalClosedEvent(session_id=proposal.session_id, proposal_id=proposal.id))
        return {key: value for key, value in self._settings.items() if key != "trusted"}

    async def handle(self, method: str, params: Any) -> object:
        match params:
            case types.CodeActionParams():
                return code_actions(params, self._runtime, self._documents, self._plain, self._commands.session_in_use)
            case types.DidSaveTextDocumentParams():
                if path := self._documents.path(params.text_document.uri):
                    self._runtime.pipelines.file_saved(path)
            case types.RenameFilesParams():
                for each in params.files:
                    if (old := self._documents.path(each.old_uri)) and (new := self._documents.path(each.new_uri)):
                        await self._runtime.review.follow_rename(old, new)
            case types.ExecuteCommandParams():
                self._execute(params.command, params.arguments or ())
            case types.DidChangeConfigurationParams():
                await self._configure(_own_section(params.settings, may_be_foreign=True))
            case types.WorkDoneProgressCancelParams():
                self._runtime.cancel(str(params.token))
            case _:
                return await self._own_method(method, params)
        return None

    def _execute(self, command: str, arguments: Sequence[Any]) -> None:
        plain, pending = self._plain, self._runtime.review.pending
        if command == names.ACCEPT and plain and (grown := proposal_with_unseen_hunks(plain, pending, *arguments)):
            plain.say("warning", "The proposal has grown: look, and accept again.")
            command, arguments = names.SHOW, [grown.id]
        self._commands.execute(command, arguments)

    async def _own_method(self, method: str, params: object) -> object:
        try:
            checked = _PARAMS[method].model_validate(params or {})  # Lua encodes an empty table as [].
        except ValidationError as error:
            raise UsageError(f"The params of {method} are not valid, {first_fault(error)}.") from error
        result = await self._methods.by_name[method](checked)
        return None if result is None else result.to_wire()

    async def _configure(self, values: Mapping[str, Any]) -> None:
        self._settings.update(values)
        await self._runtime.configure(_EDITOR, values)


def _own_section(settings: object, *, may_be_foreign: bool = False) -> Mapping[str, Any]:
    """Pick our settings, which come bare or under `kognisant`. Some editors send every server's to each."""
    if not isinstance(settings, dict):
        return {}
    if "kognisant" in settings:
        return _own_section(settings["kognisant"])
    return {key: value for key, value in settings.items() if key in Settings.model_fields or not may_be_foreign}
