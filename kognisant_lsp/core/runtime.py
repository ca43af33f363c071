"""The parts wired together: what a front door holds."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Mapping
from typing import Any

from kognisant_lsp.core.automation.engine import AutomationEngine
from kognisant_lsp.core.automation.jobs_command import jobs_command
from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.host import Host
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.turns import TurnRequest, TurnResult
from kognisant_lsp.core.scheduler import TurnScheduler
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.session.sessions import Sessions
from kognisant_lsp.core.slash.table import SlashCommands
from kognisant_lsp.core.strategies.prefill import Prefiller
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.folders import Folders


class Runtime:
    """Make it on the event loop that it will run on."""

    def __init__(
        self,
        host: Host,
        folders: Folders,
        buffers: Buffers | None = None,
        *,
        environ: Mapping[str, str] = os.environ,
        clock: Clock | None = None,
    ) -> None:
        self.services = Services(host, folders, buffers or Buffers(), environ, clock or Clock())
        self.sessions = Sessions(self.services)
        self.commands = SlashCommands()
        self.proposals = Proposals(self.services, self.sessions)
        self.scheduler = TurnScheduler(self.services, self.sessions, self.proposals, self.commands)
        self.prefiller = Prefiller(self.services, self.sessions, lambda: bool(self.scheduler.running))
        self.automation = AutomationEngine(self.services, self.sessions, self.proposals, self.scheduler)
        self.commands.all.append(jobs_command(self.automation))
        self.closers: list[Callable[[], Awaitable[None]]] = []
        """What a front door has started on it, to be ended with it."""
        self._resuming: asyncio.Task[None] | None = None

    @property
    def settings(self) -> Settings:
        return self.services.loaded.settings

    async def configure(self, source: str, values: Mapping[str, Any]) -> None:
        before = self.settings.model, self.settings.models
        self.services.configure(source, values)
        await asyncio.to_thread(self.services.reload_settings)
        if before != (self.settings.model, self.settings.models):  # What /model picked may be gone from the pool.
            self.services.model_name = self.services.pool.chosen = None

    async def turn(self, request: TurnRequest) -> TurnResult:
        return (await self.scheduler.submit(request)).result

    def refusal(self, session_id: str | None, turn_id: str | None, error: KognisantError) -> TurnResult:
        """The result of a turn that could not start."""
        session_id = self.sessions.get(session_id).id
        return TurnResult(turn_id=turn_id or "", session_id=session_id, status="failed", error=str(error))

    def metrics(self) -> dict[str, Any]:
        return self.automation.metrics()

    async def resume_proposals(self) -> None:
        """Announce, once, the proposals that were pending when the last server ended."""
        self._resuming = self._resuming or asyncio.create_task(self._resume())
        await asyncio.shield(self._resuming)

    async def _resume(self) -> None:
        await self.sessions.resume_pending()
        for session in self.sessions:
            for review in session.reviews:
                await self.proposals.announce(review)

    async def close(self) -> None:
        own = self.automation.close, self.scheduler.close, self.prefiller.close
        await asyncio.gather(*(close() for close in (*own, *self.closers)))
        await self.services.close()
