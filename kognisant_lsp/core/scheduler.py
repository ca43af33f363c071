"""Starting turns in order, joining a message to a running one, and cancelling."""

import asyncio
import contextlib
import contextvars
import importlib
from dataclasses import replace
from weakref import WeakMethod

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.reporter import current_turn
from kognisant_lsp.core.base.turns import MOST_MESSAGE_CHARACTERS, TurnRequest
from kognisant_lsp.core.context.places_for_tests import with_place_for_tests
from kognisant_lsp.core.models.servers.slots import Displaced
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session import feedback
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.session.session import SessionLocked
from kognisant_lsp.core.session.sessions import Sessions
from kognisant_lsp.core.slash.command import SlashCall, SlashCommand
from kognisant_lsp.core.slash.table import SlashCommands, parse_command
from kognisant_lsp.core.strategies.run import run_strategies
from kognisant_lsp.core.turn.holding_back import why_earlier_work_waits
from kognisant_lsp.core.turn.hunk_evidence import EvidenceGatherer
from kognisant_lsp.core.turn.phases import explained, run_turn
from kognisant_lsp.core.turn.running_turn import Ending, RunningTurn
from kognisant_lsp.core.turn.setup import TurnSetup, set_up
from kognisant_lsp.core.turn.turn_context import AgentTurn, Outcome, TurnContext

MOST_TURNS_AT_ONCE = 64


class TurnScheduler:
    def __init__(self, services: Services, sessions: Sessions, proposals: Proposals, commands: SlashCommands) -> None:
        self._services = services
        self._sessions = sessions
        self._proposals = proposals
        self._commands = commands
        self.evidence = EvidenceGatherer(services, proposals)
        self._is_closed = False
        self._running: dict[RunningTurn, asyncio.Task[Ending]] = {}

    @property
    def all_running(self) -> list[RunningTurn]:
        return list(self._running)

    @property
    def running(self) -> list[RunningTurn]:
        """The user's own, without the pipelines'."""
        return [turn for turn in self._running if not turn.request.background]

    async def submit(self, request: TurnRequest) -> Ending:
        """Give the ending of the turn that answered the request. Cancelling the call cancels that turn."""
        self._check(request)
        if request.background:
            await self._give_way()
        while True:
            if joined := self._joinable(request):
                joined.join(request)
            turn = joined or self._start(request)
            task = self._running[turn]
            while not task.done():
                try:
                    await asyncio.shield(task)
                except asyncio.CancelledError:
                    turn.cancel()
            # A message that came too late for the last step is a turn of its own.
            if task.result().result.status != "completed" or all(each is not request for each in turn.inbox.unread):
                return task.result()

    def cancel(self, turn_id: str) -> None:
        for turn in self._running:
            if turn_id == turn.id or turn_id in turn.joined_ids:
                turn.cancel()

    async def close(self) -> None:
        self._is_closed = True
        self.evidence.give_way()
        for turn in self._running:
            turn.cancel()
        await asyncio.gather(self.evidence.settle(), *self._running.values(), return_exceptions=True)

    def _check(self, request: TurnRequest) -> None:
        if not request.message.strip():
            raise UsageError("The message is empty.")
        if len(request.message) > MOST_MESSAGE_CHARACTERS:
            raise UsageError(f"The message is longer than the limit of {MOST_MESSAGE_CHARACTERS:,} characters.")
        if any(turn.id == request.turn_id for turn in self._running):
            raise UsageError(f"The turn {request.turn_id} is already running.")
        if len(self._running) >= MOST_TURNS_AT_ONCE:
            raise UsageError(f"{MOST_TURNS_AT_ONCE} turns are running already; wait for one, or cancel it.")

    def _joinable(self, request: TurnRequest) -> RunningTurn | None:
        if request.style != "chat" or parse_command(request.message):
            return None
        open_turns = (turn for turn in self._running if turn.inbox.is_open and not turn.is_cancelled)
        return next((turn for turn in open_turns if turn.session.id == request.session_id), None)

    def _start(self, request: TurnRequest) -> RunningTurn:
        turn = RunningTurn(request, self._sessions.get(request.session_id), self._services)
        if request.style == "chat" and not parse_command(request.message):
            turn.inbox.open()
        self._running[turn] = asyncio.create_task(self._see_through(turn), context=contextvars.Context())
        return turn

    async def _see_through(self, turn: RunningTurn) -> Ending:
        current_turn.set(WeakMethod(turn.events.emit))
        session = turn.session
        session.users += 1
        self.evidence.give_way()
        try:
            await asyncio.to_thread(self._services.reload_settings)
            await self._sessions.load(session)
            return await self._run(turn)
        except asyncio.CancelledError:
            return turn.ending("cancelled")
        except Exception as raised:
            return turn.ending("failed", explained(self._services.reporter, raised))
        finally:
            turn.inbox.close()
            session.users -= 1
            del self._running[turn]
            if not turn.request.applies_proposal:
                self.evidence.want(session)
            if not self._running and not self._is_closed:
                self.evidence.go_on()

    async def _run(self, turn: RunningTurn) -> Ending:
        parsed = parse_command(turn.request.message) if turn.request.style in ("chat", "inline") else None
        command = await self._commands.find(parsed[0]) if parsed else None
        if parsed and command and not command.waits_its_turn:
            return await self._run_command(turn, command, parsed[1])
        lock = turn.session.turn_lock
        if lock.locked():
            turn.events.progress("Waiting for this session's running turn")
            await turn.stoppably(lock.acquire())
        else:
            await lock.acquire()
        try:
            await self._catch_up(turn)
            if parsed and command:
                return await self._run_command(turn, command, parsed[1])
            request = turn.request
            if request.wants_tests:
                request = await asyncio.to_thread(with_place_for_tests, request, self._services.folders)
            return await run_turn(
                turn, await set_up(turn, request, self._services, self._proposals), self._proposals, self._work
            )
        finally:
            lock.release()

    async def _run_command(self, turn: RunningTurn, command: SlashCommand, argument: str) -> Ending:
        call = SlashCall(argument, turn, self._services, self._proposals, self._commands.all, self.cancel)
        if isinstance(output := await command.run(call), TurnSetup):
            return await run_turn(turn, output, self._proposals, self._work)
        proposal = await self._proposals.announce(turn.session.reviews[-1]) if turn.session.reviews else None
        held_back = await why_earlier_work_waits(await call.set_up()) if turn.request.applies_proposal else None
        if held_back:
            turn.events.notice("warning", held_back)
        return turn.ending("completed", text=output, proposal=proposal, held_back=held_back)

    async def _catch_up(self, turn: RunningTurn) -> None:
        """Read what another window has stored, and learn from what the user has changed in accepted lines."""
        session = turn.session
        if session.is_busy:  # An accept is waiting for the editor, which may be waiting for the user.
            await turn.stoppably(session.refresh())
        await session.refresh()
        if any(not undo.studied for review in session.reviews for undo in review.undos):
            with contextlib.suppress(SessionLocked):  # The next turn can study them.
                async with session.changing():
                    await asyncio.to_thread(feedback.study_later_changes, self._services, session)

    async def _work(self, turn: TurnContext | AgentTurn) -> Outcome:
        if isinstance(turn, AgentTurn):
            loading = asyncio.to_thread(importlib.import_module, "kognisant_lsp.core.strategies.outside_agent.strategy")
            await asyncio.gather(self._services.runner.confinement(turn.settings), loading)  # Both are slow only once.
            from kognisant_lsp.core.strategies.outside_agent.strategy import work_as_agent

            return await work_as_agent(turn)
        while True:
            try:
                return await run_strategies(turn)
            except Displaced:  # A pipeline's turn goes on from its last finished step, with its edits.
                turn = replace(
                    turn, request=replace(turn.request, is_retry=True, strategy=turn.activity.strategies.pop())
                )
                await self._give_way()

    async def _give_way(self) -> None:
        """Wait out the user's turns whole: a request between two of their steps would cost them the server's cache."""
        while busy := [
            task for turn, task in self._running.items() if not turn.request.background and turn.events.model_name
        ]:
            await asyncio.wait(busy)
