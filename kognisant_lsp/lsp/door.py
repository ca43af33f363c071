"""The core's front door for an editor with a plugin."""

import contextlib
from collections.abc import Sequence
from pathlib import Path

from pydantic import ValidationError

from kognisant_lsp.core.base.editor import Editor
from kognisant_lsp.core.base.events import Event
from kognisant_lsp.core.base.host import Approval, Decision, Host
from kognisant_lsp.core.base.operations import Operation
from kognisant_lsp.core.facade.error_watch import ErrorWatch
from kognisant_lsp.lsp import names
from kognisant_lsp.lsp.backlog import Backlog
from kognisant_lsp.lsp.connection import Connection
from kognisant_lsp.lsp.edits import EditSender
from kognisant_lsp.lsp.protocol import NEW_ERRORS, SAVE, ApprovalResult, NewErrors, SaveParams


class PluginDoor(Host):
    has_chat = True

    def __init__(self, connection: Connection, edits: EditSender, editor: Editor | None, *, can_save: bool) -> None:
        self.editor, self.can_save = editor, can_save
        self._connection = connection
        self._edits = edits
        self._backlog = Backlog(lambda event: connection.tell(names.EVENT, event.to_wire()), connection.is_behind)
        self._errors: ErrorWatch | None = None
        if editor and "diagnostics" in editor.abilities:
            self._errors = ErrorWatch(self._offer_to_fix, editor, edits.buffers, edits.folders)

    def emit(self, event: Event) -> None:
        self._backlog.add(event)
        if self._errors:
            self._errors.hear(event)

    async def approve(self, approval: Approval) -> Decision:
        try:
            return ApprovalResult.model_validate(await self._connection.ask(names.APPROVE, approval.to_wire())).decision
        except ValidationError:
            return "deny"

    async def save(self, paths: Sequence[Path]) -> None:
        if uris := [buffer.uri for buffer in map(self._edits.buffers.get, paths) if buffer]:
            await self._connection.ask(SAVE, SaveParams(uris=uris).to_wire())

    async def apply(self, operation: Operation) -> None:
        async with self._errors.around(operation) if self._errors else contextlib.nullcontext():
            await self._edits.apply(operation)

    def _offer_to_fix(self, summary: str, message: str) -> None:
        self._connection.tell(NEW_ERRORS, NewErrors(summary=summary, message=message).to_wire())
