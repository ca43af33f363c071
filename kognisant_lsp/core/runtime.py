"""The parts wired together: what a front door holds."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from kognisant_lsp.core.automation.engine import Engine
from kognisant_lsp.core.automation.jobs_command import jobs_command
from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.host import FrontDoor
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.turns import TurnRequest, TurnResult
from kognisant_lsp.core.scheduler import Conductor
from kognisant_lsp.core.services import Parts
from kognisant_lsp.core.session.proposals import Desk
from kognisant_lsp.core.session.sessions import Conversations
from kognisant_lsp.core.slash.table import CommandTable
from kognisant_lsp.core.strategies.prefill import Prefiller
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.folders import Folders


class Runtime:
    """Make it on the event loop that it will run on."""

    def __init__(
        self,
        door: FrontDoor,
        folders: Folders,
        buffers: Buffers | None = None,
        *,
        environ: Mapping[str, str] = os.environ,
        clock: Clock | None = None,
    ) -> None:
        self.parts = Parts(door, folders, buffers or Buffers(), environ, clock or Clock())
        self.conversations = Conversations(self.parts)
        self.commands = CommandTable()
        self.desk = Desk(self.parts, self.conversations)
        self.conductor = Conductor(self.parts, self.conversations, self.desk, self.commands)
        self.prefiller = Prefiller(self.parts, self.conversations, self.conductor)
        self.automation = Engine(self.parts, self.conversations, self.desk, self.conductor)
        self.commands.all.append(jobs_command(self.automation))
        self.closers: list[Callable[[], Awaitable[None]]] = []
        """What a front door has started on it, to be ended with it."""
        self._resuming: asyncio.Task[None] | None = None

    @property
    def settings(self) -> Settings:
        return self.parts.loaded.settings

    async def configure(self, source: str, values: Mapping[str, Any]) -> None:
        before = self.settings.model, self.settings.models
        self.parts.configure(source, values)
        await asyncio.to_thread(self.parts.reload_settings)
        if before != (self.settings.model, self.settings.models):  # What /model picked may be gone from the pool.
            self.parts.model_name = self.parts.pool.chosen = None

    async def turn(self, request: TurnRequest) -> TurnResult:
        return (await self.conductor.submit(request)).outcome

    def refusal(self, session_id: str | None, turn_id: str | None, error: KognisantError) -> TurnResult:
        """The result of a turn that could not start."""
        session_id = self.conversations.get(session_id).session.id
        return TurnResult(turn_id=turn_id or "", session_id=session_id, status="failed", error=str(error))

    def metrics(self) -> dict[str, Any]:
        return self.automation.metrics()

    async def resume_proposals(self) -> None:
        """Announce, once, the proposals that were pending when the last server ended."""
        self._resuming = self._resuming or asyncio.create_task(self._resume())
        await asyncio.shield(self._resuming)

    async def _resume(self) -> None:
        await self.conversations.resume_pending()
        for conversation in self.conversations:
            for review in conversation.session.reviews:
                await self.desk.announce(review)

    async def close(self) -> None:
        own = self.automation.close, self.conductor.close, self.prefiller.close
        await asyncio.gather(*(close() for close in (*own, *self.closers)))
        await self.parts.close()
