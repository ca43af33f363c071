"""Has a local model read the start of the likely next request while the user types the end of it."""

import asyncio
import contextlib
import contextvars
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.host import Unattended
from kognisant_lsp.core.base.messages import ChatRequest, Message
from kognisant_lsp.core.base.turns import TurnRequest
from kognisant_lsp.core.context.attachments import focus_text
from kognisant_lsp.core.context.budget import Budget, message_tokens, tool_tokens
from kognisant_lsp.core.context.masking import recipient_of
from kognisant_lsp.core.context.prefix import prefix_for
from kognisant_lsp.core.memory.skills import load_skills
from kognisant_lsp.core.models.providers import is_local
from kognisant_lsp.core.models.servers.slots import Displaced
from kognisant_lsp.core.scheduler import TurnScheduler
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.sessions import Sessions
from kognisant_lsp.core.strategies.choose import is_small
from kognisant_lsp.core.strategies.rewrite import prepare_rewrite
from kognisant_lsp.core.turn.bootstrap import pool_entries, ready_model
from kognisant_lsp.core.turn.classify import Classification
from kognisant_lsp.core.turn.requests import silence_seconds
from kognisant_lsp.core.turn.turn_context import Turn
from kognisant_lsp.core.workspace.branch import current_branch


class Prefiller:
    def __init__(self, services: Services, sessions: Sessions, scheduler: TurnScheduler) -> None:
        self._services = services
        self._sessions = sessions
        self._scheduler = scheduler
        self._wanted: TurnRequest | None = None
        self._working: asyncio.Task[None] | None = None
        self._sending: asyncio.Task[None] | None = None
        services.listeners.append(self._hear)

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

    def _hear(self, happening: str, _: Mapping[str, Any]) -> None:
        # What the server has read stays in its cache. With several slots, going on would read the rest twice.
        if happening == "turn_started":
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
                if turn and likely and self._wanted is request and not self._scheduler.running:
                    self._sending = asyncio.create_task(_send(turn, likely))
                    await asyncio.wait([self._sending])
            if self._wanted is request:
                self._wanted = None

    async def _rehearsal(self, request: TurnRequest) -> Turn | None:
        """A turn that never starts, and leaves its conversation as it was."""
        services = self._services
        if not (await asyncio.to_thread(services.reload_settings)).settings.prefill or self._scheduler.running:
            return None
        entry, *_ = await pool_entries(services)
        if not is_local(entry):
            return None
        conversation = await self._sessions.loaded(self._sessions.get(request.session_id))
        twin = replace(conversation, seen=dict(conversation.seen))
        turn = Turn(replace(request, background=Unattended()), twin, services)
        turn.self_model = await asyncio.to_thread(services.stores.self_model.load)
        turn.model = await ready_model(turn, entry)
        turn.review = turn.session.review_on(await asyncio.to_thread(current_branch, services.folders.first))
        turn.fork = turn.review.draft.fork()
        return turn if turn.model.caches_prompts else None


async def _send(turn: Turn, request: ChatRequest) -> None:
    with contextlib.suppress(KognisantError, Displaced):
        request = await asyncio.to_thread(turn.services.gate.for_model, request, recipient_of(turn))
        await turn.model.complete(request, lambda _: None, attempts=1)


async def _likely_request(turn: Turn) -> ChatRequest | None:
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
    return replace(request, messages=rewrite.messages) if rewrite else None


async def _continuing_the_chat(turn: Turn, request: ChatRequest) -> ChatRequest | None:
    services, conversation = turn.services, turn.conversation
    level = conversation.level
    if level is Classification.SIMPLE:
        # The longest wait is for the tools, which a small model does not get for a change.
        level = Classification.CONTEXT if is_small(turn.model) else Classification.COMPLEX
    skills = await asyncio.to_thread(load_skills, services.home, services.stores.project, services.reporter.warn_once)
    prefix = await asyncio.to_thread(prefix_for, services, level, turn.model.window, skills, conversation.prefix)
    # A small model's message may take the guided path, and must not wait behind a file that it will not use.
    attached = "" if is_small(turn.model) else await focus_text(turn, turn.request.focus)
    messages = [prefix.system, *turn.session.messages, Message("user", attached or ".")]
    fits = message_tokens(messages) + tool_tokens(prefix.schemas) <= Budget(turn.model.window).request
    return replace(request, messages=messages, tools=prefix.schemas) if fits else None
