"""A pipeline's turn: like any other, except that it gives way to the user's."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from kognisant_lsp.core.base.host import Host
from kognisant_lsp.core.base.turns import TurnRequest, TurnResult
from kognisant_lsp.core.models.servers.slots import Displaced
from kognisant_lsp.core.scheduler import TurnScheduler
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.pipeline_sessions import pipeline_session
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.session.sessions import Sessions
from kognisant_lsp.core.slash.command import SlashCall, SlashCommand
from kognisant_lsp.core.slash.table import SlashCommands
from kognisant_lsp.core.strategies.plan import plan
from kognisant_lsp.core.strategies.run import execute
from kognisant_lsp.core.turn.checks import Checker
from kognisant_lsp.core.turn.phases import run_turn
from kognisant_lsp.core.turn.turn_context import Turn

_LOOK_SECONDS = 0.1


class BackgroundTurn:
    """It has a conductor of its own, so that no editor shows it as the user's running turn."""

    def __init__(
        self, services: Services, sessions: Sessions, proposals: Proposals, is_user_waiting: Callable[[], bool]
    ) -> None:
        self._is_user_waiting = is_user_waiting
        self._commands = SlashCommands()
        self.scheduler = TurnScheduler(services, sessions, proposals, self._commands)

    async def run(self, pipeline: str, task: str, failed_command: str | None, door: Host) -> Turn:
        """Each task has a fresh session, which keeps a small model's window free."""

        async def begin(call: SlashCall) -> TurnResult:
            call.turn.request = replace(call.turn.request, message=task, style="task")
            call.turn.keeps_its_fork = False
            return await run_turn(call.turn, call.proposals, lambda turn: self._work(turn, failed_command))

        # A command is the conductor's way to run a turn with other work than the usual.
        self._commands.all = [SlashCommand("task", "", "", begin, waits_its_turn=True)]
        await self._give_way()
        return await self.scheduler.submit(TurnRequest("/task", pipeline_session(pipeline), background=door))

    async def _work(self, turn: Turn, failed_command: str | None) -> str:
        while True:
            try:
                answer = await execute(turn, await plan(turn))  # Never a swarm: nobody watches what it costs.
                break
            except Displaced:
                turn.is_retry = True  # It goes on from its last finished step, with its edits.
                await self._give_way()
        if failed_command and turn.fork.files and turn.check is None:
            finding = await Checker(turn, failed_command).check(turn.fork)
            turn.check = finding.check if finding else None
        return answer

    async def _give_way(self) -> None:
        """For the whole of the user's turn: a request between two of its steps would cost it the server's cache."""
        while self._is_user_waiting():  # noqa: ASYNC110 - nothing announces every way in which a turn can end.
            await asyncio.sleep(_LOOK_SECONDS)
