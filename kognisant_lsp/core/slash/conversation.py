"""Commands on the conversation: its size, its summary, its sessions and its reasoning."""

import asyncio

from kognisant_lsp.core.base.errors import TurnFailure
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.turns import TurnResult
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.attachments import close_stopped_attempt
from kognisant_lsp.core.context.budget import Budget, message_tokens, tool_tokens
from kognisant_lsp.core.session.pipeline_sessions import pipeline_of
from kognisant_lsp.core.slash.command import SlashCall, bullets
from kognisant_lsp.core.storage.history import HistoryLine
from kognisant_lsp.core.storage.thinking import format_thinking
from kognisant_lsp.core.strategies.plan import plan_steps
from kognisant_lsp.core.turn.assembly import next_reply
from kognisant_lsp.core.turn.classify import Classification
from kognisant_lsp.core.turn.persist import save_history
from kognisant_lsp.core.turn.phases import run_turn
from kognisant_lsp.core.turn.turn_context import Turn

_MOST_SESSIONS_LISTED = 20


async def context(call: SlashCall) -> str:
    conversation = call.turn.conversation
    messages, prefix = conversation.session.messages, conversation.prefix
    rows = [f"Conversation: ~{message_tokens(messages):,} tokens in {counted(len(messages), 'message')}"]
    if prefix is None:
        return bullets([*rows, "The system prompt and tools are chosen with the next message."])
    window = prefix.recipe.window
    used = prefix.tokens + message_tokens(messages)
    rows = [
        f"System prompt ({prefix.recipe.level}): ~{message_tokens([prefix.system]):,} tokens",
        f"Tools: ~{tool_tokens(prefix.schemas):,} tokens",
        *rows,
        f"In all: ~{used:,} of a window of {window:,} ({used / window:.0%})",
        f"Older parts are cut past ~{Budget(window, conversation.token_scale).request:,} tokens, or now with /compact.",
    ]
    return bullets(rows)


async def compact(call: SlashCall) -> str | TurnResult:
    if not call.turn.session.messages:
        return "The conversation is empty."
    return await run_turn(call.turn, call.proposals, _summarise)


async def clear(call: SlashCall) -> str:
    turn = call.turn
    had_messages = bool(turn.session.messages)
    turn.conversation.forget()
    turn.conversation.level = Classification.SIMPLE
    async with turn.session.changing():
        turn.session.stopped, turn.session.news = None, []
    if had_messages:
        turn.unsaved.append(HistoryLine(role="reset", turn_id=turn.id, typed=turn.request.message))
        await asyncio.to_thread(save_history, turn)
    return "The conversation is cleared."


async def sessions(call: SlashCall) -> str:
    recent = await asyncio.to_thread(call.services.stores.history.recent, _MOST_SESSIONS_LISTED, pipeline_of)
    rows = [
        f"`{each.id}` {each.updated_at:%Y-%m-%d %H:%M} {each.title}" + " (this one)" * (each.id == call.turn.session.id)
        for each in recent
    ]
    return bullets(rows, "This project has no sessions yet.")


async def thinking(call: SlashCall) -> str:
    entries = await asyncio.to_thread(call.services.stores.thinking.entries, call.turn.session.id)
    return format_thinking(entries, call.argument)


async def _summarise(turn: Turn) -> str:
    session = turn.session
    turn.keeps_its_fork = False
    before = session.messages
    session.messages = list(before)
    try:
        close_stopped_attempt(turn)
        turn.current = [Message("user", prompts.SUMMARISE)]
        session.messages += turn.current
        turn.classification = turn.conversation.level
        await plan_steps(turn)
        reply = await next_reply(turn, hidden=True)
    finally:
        session.messages, turn.unsaved = before, []
    summary = reply.message.content.strip()
    if not summary or reply.cut_off or reply.message.calls:
        raise TurnFailure(f"{turn.model.name} gave no usable summary, so the conversation is as it was.")
    turn.conversation.forget()
    turn.unsaved.append(HistoryLine(role="reset", turn_id=turn.id, internal=True))
    turn.say(Message("user", prompts.SUMMARY.format(summary=summary)), internal=True)
    turn.say(Message("assistant", prompts.UNDERSTOOD), internal=True)
    return f"Compacted from ~{message_tokens(before):,} to ~{message_tokens(session.messages):,} tokens:\n\n{summary}"
