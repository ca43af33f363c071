"""Commands on the conversation: its size, its summary, its sessions and its reasoning."""

import asyncio

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.base.wording import counted, one_line
from kognisant_lsp.core.context.budget import message_tokens, tool_tokens
from kognisant_lsp.core.session.pipeline_sessions import pipeline_of
from kognisant_lsp.core.session.transcript import transcript
from kognisant_lsp.core.slash.command import SlashCall, bullets, numbered_list
from kognisant_lsp.core.storage.thinking import format_thinking
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.turn.persist import save_history
from kognisant_lsp.core.turn.setup import TurnSetup

_MOST_SESSIONS_LISTED, _MOST_MESSAGE_CHARACTERS = 20, 100


async def context(call: SlashCall) -> str:
    conversation = call.session.conversation
    messages, prefix = conversation.messages, conversation.prefix
    rows = [f"Conversation: ~{message_tokens(messages):,} tokens in {counted(len(messages), 'message')}"]
    if conversation.cost.tokens:
        rows.append(f"This session has used {conversation.cost.line()}")
    if prefix is None:
        return bullets([*rows, "The system prompt and tools are chosen with the next message."])
    window, room = prefix.window, int(prefix.request_tokens / conversation.token_scale)
    used = prefix.tokens + message_tokens(messages)
    rows = [
        f"System prompt ({conversation.level}): ~{message_tokens([prefix.system]):,} tokens",
        f"Tools: ~{tool_tokens(prefix.schemas):,} tokens",
        *rows,
        f"In all: ~{used:,} of a window of {window:,} ({used / window:.0%})",
        f"Older parts are cut past ~{room:,} tokens, or now with /compact.",
    ]
    return bullets(rows)


async def compact(call: SlashCall) -> str | TurnSetup:
    return await call.set_up(strategy="compact") if call.session.conversation.messages else "The conversation is empty."


async def clear(call: SlashCall) -> str:
    session, message = call.session, call.running.request.message
    async with session.changing():
        session.stopped, session.news = [], []
    session.conversation.reset(typed=message)
    session.conversation.level = Classification.SIMPLE
    await asyncio.to_thread(save_history, await call.set_up(), message)
    return "The conversation is cleared."


async def rewind(call: SlashCall) -> str:
    rows = await asyncio.to_thread(transcript, call.services, call.session.id)
    last_first = {str(number): row for number, row in enumerate((each for each in rows[::-1] if each.turn_id), 1)}
    if not last_first:
        return "The conversation is empty."
    if not call.argument:
        messages = [clipped(one_line(row.text), _MOST_MESSAGE_CHARACTERS) for row in last_first.values()]
        return f"{numbered_list(messages)}\n\n`/rewind N` goes back to just before message N."
    if (row := last_first.get(call.argument)) is None:
        raise UsageError(f"Write /rewind N, with N from 1 (the last message) to {len(last_first)}.")
    rewound = await call.proposals.rewinder.rewind(call.session, row.turn_id or "", forks=False)
    return f"{rewound.text} The message was:\n\n{fenced(rewound.message)}"


async def sessions(call: SlashCall) -> str:
    recent = await asyncio.to_thread(call.services.stores.history.recent, _MOST_SESSIONS_LISTED, pipeline_of)
    rows = [
        f"`{each.id}` {each.updated_at:%Y-%m-%d %H:%M} {each.title}"
        + (" (this one)" if each.id == call.session.id else "")
        for each in recent
    ]
    return bullets(rows, "This project has no sessions yet.")


async def thinking(call: SlashCall) -> str:
    entries = await asyncio.to_thread(call.services.stores.thinking.entries, call.session.id)
    return format_thinking(entries, call.argument)
