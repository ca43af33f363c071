"""Starting turns in order, joining a message to a running one, and cancelling."""

import asyncio
import contextlib
import contextvars
from weakref import WeakMethod

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.reporter import current_turn
from kognisant_lsp.core.base.turns import MOST_MESSAGE_CHARACTERS, TurnRequest, TurnResult
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session import feedback
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.session.session import SessionLocked
from kognisant_lsp.core.session.sessions import Sessions
from kognisant_lsp.core.slash.command import SlashCall
from kognisant_lsp.core.slash.table import SlashCommands, parse_command
from kognisant_lsp.core.turn.phases import explained, run_turn
from kognisant_lsp.core.turn.turn_context import Turn
from kognisant_lsp.core.workspace.branch import current_branch

MOST_TURNS_AT_ONCE = 64


class TurnScheduler:
    def __init__(self, services: Services, sessions: Sessions, proposals: Proposals, commands: SlashCommands) -> None:
        self._services = services
        self._sessions = sessions
        self._proposals = proposals
        self._commands = commands
        self._running: dict[Turn, asyncio.Task[TurnResult]] = {}

    @property
    def running(self) -> list[Turn]:
        return list(self._running)

    async def submit(self, request: TurnRequest) -> Turn:
        """Gives the turn that answered the request, with its `outcome`. Cancelling the call cancels that turn."""
        self._check(request)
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
            turn.outcome = task.result()
            # A message that came too late for the last step is a turn of its own.
            if not joined or turn.outcome.status != "completed" or all(each is not request for each in turn.unread):
                return turn

    def cancel(self, turn_id: str) -> None:
        for turn in self._running:
            if turn_id == turn.id or turn_id in turn.joined_ids:
                turn.cancel()

    async def close(self) -> None:
        for turn in self._running:
            turn.cancel()
        await asyncio.gather(*self._running.values(), return_exceptions=True)

    def _check(self, request: TurnRequest) -> None:
        if not request.message.strip():
            raise UsageError("The message is empty.")
        if len(request.message) > MOST_MESSAGE_CHARACTERS:
            raise UsageError(f"The message is longer than the limit of {MOST_MESSAGE_CHARACTERS:,} characters.")
        if any(turn.id == request.turn_id for turn in self._running):
            raise UsageError(f"The turn {request.turn_id} is already running.")
        if len(self._running) >= MOST_TURNS_AT_ONCE:
            raise UsageError(f"{MOST_TURNS_AT_ONCE} turns are running already; wait for one, or cancel it.")

    def _joinable(self, request: TurnRequest) -> Turn | None:
        if request.style != "chat" or parse_command(request.message):
            return None
        open_turns = (turn for turn in self._running if turn.inbox is not None and not turn.is_cancelled)
        return next((turn for turn in open_turns if turn.session.id == request.session_id), None)

    def _start(self, request: TurnRequest) -> Turn:
        turn = Turn(request, self._sessions.get(request.session_id), self._services)
        if request.style == "chat" and not parse_command(request.message):
            turn.inbox = []
        turn.conversation.users += 1
        self._running[turn] = asyncio.create_task(self._conduct(turn), context=contextvars.Context())
        return turn

    async def _conduct(self, turn: Turn) -> TurnResult:
        current_turn.set(WeakMethod(turn.emit))
        try:
            await asyncio.to_thread(self._services.reload_settings)
            await self._sessions.loaded(turn.conversation)
            return await self._run(turn)
        except asyncio.CancelledError:
            return turn.result("cancelled")
        except Exception as raised:
            return turn.result("failed", error=str(explained(turn, raised)))
        finally:
            turn.stop_joining()
            turn.conversation.users -= 1
            del self._running[turn]

    async def _run(self, turn: Turn) -> TurnResult:
        parsed = parse_command(turn.request.message) if turn.request.style in ("chat", "inline") else None
        command = self._commands.find(parsed[0]) if parsed else None
        invocation = SlashCall(turn, self._proposals, self._commands.all, parsed[1] if parsed else "")
        if command and not command.waits_its_turn:
            return await command.answer(invocation)
        lock = turn.conversation.turn_lock
        if lock.locked():
            turn.progress("Waiting for this session's running turn")
            await turn.stoppably(lock.acquire())
        else:
            await lock.acquire()
        try:
            await self._take_draft(turn)
            return await (command.answer(invocation) if command else run_turn(turn, self._proposals))
        finally:
            lock.release()

    async def _take_draft(self, turn: Turn) -> None:
        session = turn.session
        if session.is_busy:  # An accept is waiting for the editor, which may be waiting for the user.
            await turn.stoppably(session.refresh())
        await session.refresh()
        if any(not undo.studied for review in session.reviews for undo in review.undos):
            with contextlib.suppress(SessionLocked):  # The next turn studies them.
                async with session.changing():
                    await asyncio.to_thread(feedback.study_later_changes, self._services, session)
        turn.review = session.review_on(await asyncio.to_thread(current_branch, self._services.folders.first))
        turn.fork = turn.review.draft.fork()
