"""One model request of a turn: through the gate for secrets, shown, traced and counted."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.events import StepEvent
from kognisant_lsp.core.base.messages import (
    ChatRequest,
    Message,
    Reply,
    Usage,
)
from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.context.budget import message_tokens, tokens_in, tool_tokens
from kognisant_lsp.core.context.trimming import Removal
from kognisant_lsp.core.models.decoding.batching import DeltaBatcher
from kognisant_lsp.core.turn.masking import has_masked_calls, recipient_of, with_calls_unmasked
from kognisant_lsp.core.turn.reply_display import ReplyDisplay
from kognisant_lsp.core.turn.trace import StepTrace
from kognisant_lsp.core.turn.turn_context import TurnContext

_SILENCE_SECONDS = {  # Local, hosted.
    Classification.SIMPLE: (120, 30),
    Classification.CONTEXT: (180, 60),
    Classification.COMPLEX: (300, 120),
    Classification.AUTONOMOUS: (300, 120),
}


def silence_seconds(turn: TurnContext) -> float:
    return turn.settings.timeout_seconds or _SILENCE_SECONDS[turn.classification][not turn.model.is_local]


async def ask_model(
    turn: TurnContext, request: ChatRequest, *, hidden: bool = False, removed: Sequence[Removal] = ()
) -> Reply:
    """`hidden` keeps the answer from the user, though not the reasoning. `removed` is for the trace."""
    if turn.steps.admit:
        await turn.steps.admit()
    turn.activity.spending.require_budget(turn.settings)
    request = await asyncio.to_thread(turn.services.gate.for_model, request, recipient_of(turn))
    if turn.activity.has_had_a_reply:
        turn.events.emit(StepEvent())
    step = _traced(turn, request, removed)
    stream = ReplyDisplay(turn, step, hidden=hidden, has_tools=bool(request.tools))
    deltas = DeltaBatcher(stream.show)
    try:
        reply = await turn.model.complete(
            request, deltas.add, attempts=turn.settings.max_retries, on_send=lambda: step.mark("sent")
        )
    except BaseException as raised:
        deltas.flush()
        stream.abandon("stopped")
        step.failed(str(raised) if isinstance(raised, KognisantError) else "It was stopped.")
        raise
    finally:
        step.note(tool_protocol=turn.model.tool_protocol)  # A refusal may have changed it.
    deltas.flush()
    stream.finish(reply)
    usage, dollars = _count(turn, request, reply)
    step.answered(reply, usage)
    step.note(dollars=dollars)
    if has_masked_calls(reply):
        return await asyncio.to_thread(with_calls_unmasked, turn, reply)
    return reply


async def ask_aside(
    turn: TurnContext, messages: Sequence[Message], temperature: float, *, hidden: bool = False, **fields: Any
) -> Reply:
    """Send messages outside the conversation, with no tools. `fields` are the request's own."""
    request = ChatRequest(
        messages=list(messages),
        max_tokens=turn.budget.reply(message_tokens(messages)),
        silence_seconds=silence_seconds(turn),
        skip_reasoning=True,
        temperature=temperature if turn.model.is_local else None,
        priority=turn.priority,
    )
    return await ask_model(turn, replace(request, **fields), hidden=hidden)


def _traced(turn: TurnContext, request: ChatRequest, removed: Sequence[Removal]) -> StepTrace:
    model = turn.model
    if not turn.is_worker:
        turn.events.trace.note(reliability=turn.models.self_model.reliability(model.name))
    step = turn.events.trace.add_request(request, removed=removed, worker_id=turn.events.worker_id)
    step.note(model=model.name, window=model.window, tool_protocol=model.tool_protocol)
    return step


def _count(turn: TurnContext, request: ChatRequest, reply: Reply) -> tuple[Usage, float | None]:
    estimate = message_tokens(request.messages) + tool_tokens(request.tools)
    usage = reply.usage or Usage(estimate, message_tokens([reply.message]) + tokens_in(reply.reasoning))
    conversation, learnt = turn.conversation, turn.activity.capabilities
    if reply.usage and estimate > turn.model.window / 4:
        conversation.token_scale = min(max(1.0, usage.input_tokens / estimate), 4.0)
    turn.activity.count_reply(reply, usage, dollars := turn.model.dollars(usage))
    if dollars is None and turn.settings.turn_budget_dollars and turn.model.is_hosted:
        turn.services.reporter.warn_once(
            f"No price is known for {turn.model.name}, so turn_budget_dollars cannot stop it; set turn_budget_tokens."
        )
    if request.tools and turn.model.chooses_tool_protocol:
        learnt["tool_protocol"] = turn.model.tool_protocol
    if request.skip_reasoning and reply.reasoning.strip():
        learnt["always_reasons"] = True
    return usage, dollars
