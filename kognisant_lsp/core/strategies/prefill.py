"""Has a local model read the start of the likely next request while the user types the end of it."""

import asyncio
import contextlib
import contextvars
from collections.abc import Callable
from dataclasses import replace

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.host import Unattended
from kognisant_lsp.core.base.lifecycle_events import TurnStarted
from kognisant_lsp.core.base.messages import ChatRequest, Message
from kognisant_lsp.core.base.turns import Classification, TurnRequest
from kognisant_lsp.core.context.budget import message_tokens
from kognisant_lsp.core.context.prefix import prefix_for
from kognisant_lsp.core.models.providers import is_local
from kognisant_lsp.core.models.servers.slots import Displaced
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.sessions import Sessions
from kognisant_lsp.core.strategies.rewrite import prepare_rewrite
from kognisant_lsp.core.turn.masking import recipient_of
from kognisant_lsp.core.turn.model_choice import ModelChooser
from kognisant_lsp.core.turn.requests import silence_seconds
from kognisant_lsp.core.turn.running_turn import RunningTurn
from kognisant_lsp.core.turn.setup import set_up
from kognisant_lsp.core.turn.turn_context import TurnContext
from kognisant_lsp.core.turn.user_messages import attachments_of


class Prefiller:
    def __init__(self, services: Services, sessions: Sessions, is_turn_running: Callable[[], bool]) -> None:
        self._services = services
        self._sessions = sessions
        self._is_turn_running = is_turn_running
        self._wanted: TurnRequest | None = None
        self._working: asyncio.Task[None] | None = None
        self._sending: asyncio.Task[None] | None = None
        services.reporter.listeners.append(self._hear)

    def start(self, request: TurnRequest) -> None:
        """`request` has no message yet. It replaces any earlier one."""
        self._give_up()
        self._wanted = request
        if self._working is None or self._working.done():
            self._working = asyncio.create_task(self._work(), context=contextvars.Context())

    async def settle(self) -> None:
        if self._working:
            await asyncio.wait([self._working])

    async def close(self) -> None:
        self._give_up()
        if self._working:
            self._working.cancel()
        await self.settle()

    def _hear(self, event: object) -> None:
        # What the server has read stays in its cache. With several slots, going on would read the rest twice.
        if isinstance(event, TurnStarted):
            self._give_up()

    def _give_up(self) -> None:
        """An embedded model that is loading goes on, since the turn needs it too."""
        self._wanted = None
        if self._sending:
            self._sending.cancel()

    async def _work(self) -> None:
        while (request := self._wanted) is not None:
            with contextlib.suppress(KognisantError):  # The turn will meet the same fault, and report it.
                turn = await self._rehearsal(request)
                likely = await _likely_request(turn) if turn else None
                if turn and likely and self._wanted is request and not self._is_turn_running():
                    self._sending = asyncio.create_task(_send(turn, likely))
                    await asyncio.wait([self._sending])
            if self._wanted is request:
                self._wanted = None

    async def _rehearsal(self, request: TurnRequest) -> TurnContext | None:
        """Make a turn that never starts, and leaves its conversation as it was."""
        services = self._services
        await asyncio.to_thread(services.index.prepare, services.buffers)
        if not (await asyncio.to_thread(services.reload_settings)).settings.prefill or self._is_turn_running():
            return None
        await asyncio.to_thread(services.gate.refresh)  # The first search for secrets files lists every folder.
        if await services.outside_agent():
            await services.runner.confinement(services.loaded.settings)  # So that its turn need not wait for the probe.
            return None
        entry, *_ = await services.pool_entries()
        if not is_local(entry):
            return None
        await self._sessions.load(session := self._sessions.get(request.session_id))
        request = replace(request, background=Unattended())
        setup = await set_up(RunningTurn(request, session, services), request, services)
        twin = replace(session.conversation, seen=dict(session.conversation.seen), just_seen=set())
        models = ModelChooser(setup)
        model = await models.ready(entry)
        return TurnContext.of(replace(setup, conversation=twin), models, model) if model.caches_prompts else None


async def _send(turn: TurnContext, request: ChatRequest) -> None:
    with contextlib.suppress(KognisantError, Displaced):
        request = await asyncio.to_thread(turn.services.gate.for_model, request, recipient_of(turn))
        await turn.model.complete(request, lambda _: None, attempts=1)


async def _likely_request(turn: TurnContext) -> ChatRequest | None:
    """An inline prompt mostly asks for a rewrite, and a chat goes on as it began."""
    is_inline = turn.request.style == "inline"
    request = ChatRequest(
        messages=(),
        max_tokens=1,
        silence_seconds=silence_seconds(turn),
        skip_reasoning=is_inline and not turn.settings.rewrite_reasoning,
        priority=turn.priority,
    )
    if not is_inline:
        return await _continuing_the_chat(turn, request)
    rewrite = await prepare_rewrite(turn) if turn.settings.mode == "execute" else None
    return replace(request, messages=(rewrite.system, rewrite.user)) if rewrite else None


async def _continuing_the_chat(turn: TurnContext, request: ChatRequest) -> ChatRequest | None:
    services, conversation = turn.services, turn.conversation
    level, is_guided = conversation.level, turn.model.profile == "small" and turn.model.chooses_tool_protocol
    if level is Classification.SIMPLE:
        # The longest wait is for the tools, which a small model does not get for a change.
        level = Classification.CONTEXT if is_guided else Classification.COMPLEX
    skills = turn.state.skills
    prefix = await asyncio.to_thread(
        prefix_for, services, turn.settings, level, turn.budget, skills, conversation.prefix
    )
    # A message that takes the guided path must not wait behind a file that it will not use.
    attached = [] if is_guided else await attachments_of(turn).texts(turn.request.focus, ())
    messages = [*conversation.messages, Message("user", "\n\n".join(attached) or ".")]
    fits = prefix.tokens + message_tokens(messages) <= turn.budget.request
    return replace(request, messages=[prefix.system, *messages], tools=prefix.schemas) if fits else None
