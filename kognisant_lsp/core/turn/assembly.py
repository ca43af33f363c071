"""Putting a step's request together so that it fits the window and, where it can, extends the one before."""

import asyncio
from dataclasses import replace

from kognisant_lsp.core.base.errors import ContextOverflow
from kognisant_lsp.core.base.messages import ChatRequest, Reply
from kognisant_lsp.core.context.budget import message_tokens
from kognisant_lsp.core.context.prefix import prefix_for
from kognisant_lsp.core.context.trimming import Removal, curate, removals
from kognisant_lsp.core.session.conversation import PromptPrefix
from kognisant_lsp.core.turn.mcp.start import start_servers
from kognisant_lsp.core.turn.requests import ask_model, silence_seconds
from kognisant_lsp.core.turn.summarising import summary_of_older_messages
from kognisant_lsp.core.turn.turn_context import TurnContext

# After an overflow, how far under the refused request the next one stays.
_OVERFLOW_MARGIN = 0.7


async def current_prefix(turn: TurnContext) -> PromptPrefix:
    await start_servers(turn)
    conversation = turn.conversation
    conversation.prefix = await asyncio.to_thread(
        prefix_for,
        turn.services,
        turn.settings,
        conversation.level,
        turn.budget,
        turn.state.skills,
        conversation.prefix,
    )
    return conversation.prefix


async def next_reply(turn: TurnContext, *, hidden: bool = False) -> Reply:
    """Send the conversation. On an overflow, learn from it, curate and send once more."""
    request, removed = await _assemble(turn)
    try:
        return await ask_model(turn, request, hidden=hidden, removed=removed)
    except ContextOverflow as overflow:
        turn.services.reporter.log_failure(overflow)
        conversation = turn.conversation
        refused = (await current_prefix(turn)).tokens + message_tokens(conversation.messages)
        allowed = replace(turn.budget, scale=1).request
        if refused <= allowed / conversation.token_scale:  # The window was right, so the estimate was not.
            conversation.token_scale = allowed / (refused * _OVERFLOW_MARGIN)
        smaller, removed = await _assemble(turn, after_overflow=True)
        if smaller == request:
            raise
        return await ask_model(turn, smaller, hidden=hidden, removed=removed)


async def _assemble(turn: TurnContext, *, after_overflow: bool = False) -> tuple[ChatRequest, list[Removal]]:
    conversation, budget = turn.conversation, turn.budget
    prefix = conversation.prefix or await current_prefix(turn)
    removed: list[Removal] = []
    tokens = prefix.tokens + message_tokens(conversation.messages)
    if tokens > budget.request:
        before, seen = conversation.messages, conversation.seen
        is_summarised = turn.has_full_profile and not after_overflow
        kept, summary = await summary_of_older_messages(turn, prefix) if is_summarised else (before, [])
        conversation.prefix = None  # The prefix breaks anyway, so it catches up with memory.
        prefix = await current_prefix(turn)
        room = budget.request - prefix.tokens - message_tokens(summary)
        if not summary or message_tokens(kept) > room:
            kept = await asyncio.to_thread(curate, kept, conversation.current, room)
        removed = await asyncio.to_thread(removals, before, kept)
        if summary:
            conversation.start_from([*summary, *kept])
        conversation.messages, conversation.prefix, conversation.seen = [*summary, *kept], prefix, seen
        # The model may rewrite only what it can still see.
        intact = before[-1].role == "user" or before[-1] == conversation.messages[-1]
        conversation.unsee(conversation.seen.keys() - (conversation.just_seen if intact else set()))
        tokens = prefix.tokens + message_tokens(conversation.messages)
    if tokens > budget.window * 0.9 / (1 if after_overflow else budget.scale):
        raise ContextOverflow(
            f"The request needs about {tokens:,} tokens and the window of {turn.model.name} holds {budget.window:,}; "
            "shorten the message or choose a model with a larger window."
        )
    request = ChatRequest(
        messages=[prefix.system, *conversation.messages],
        tools=prefix.schemas,
        max_tokens=budget.reply(tokens),
        silence_seconds=silence_seconds(turn),
        skip_reasoning=turn.request.style != "chat" and not turn.settings.rewrite_reasoning,
        priority=turn.priority,
    )
    return request, removed
