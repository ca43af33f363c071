"""Having a strong model summarise the older part of a conversation that has outgrown its window."""

import asyncio
from collections.abc import Callable, Sequence

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.budget import message_tokens
from kognisant_lsp.core.context.trimming import curate
from kognisant_lsp.core.session.conversation import PromptPrefix
from kognisant_lsp.core.storage.history import exchanges
from kognisant_lsp.core.turn.requests import ask_aside
from kognisant_lsp.core.turn.turn_context import TurnContext

_SHARE_KEPT_WHOLE = 1 / 6


def as_summary(text: str) -> list[Message]:
    return [Message("user", prompts.SUMMARY.format(summary=text)), Message("assistant", prompts.UNDERSTOOD)]


async def summary_of_older_messages(turn: TurnContext, prefix: PromptPrefix) -> tuple[list[Message], list[Message]]:
    """Give the messages that stay, and those that stand for the rest. If no summary comes, all stay."""
    messages, current, room = turn.conversation.messages, turn.conversation.current, turn.budget.request - prefix.tokens
    groups = exchanges(messages)
    recent = groups.pop()
    while groups and message_tokens([*groups[-1], *recent]) <= room * _SHARE_KEPT_WHOLE:
        recent = [*groups.pop(), *recent]
    while len(recent) > 1 and recent[0].role != "user" and any(map(_is_among(current), recent)):
        groups.append([recent.pop(0)])  # So that they open with the user.
    older = [message for group in groups for message in group]
    asked = list(filter(_is_among(current), older))
    if len(older) == len(asked):
        return messages, []
    if message_tokens(older) > room:  # As after a switch to a smaller model.
        older = await asyncio.to_thread(curate, older, current, room)
    turn.events.progress("Summarising the conversation, to make room")
    # With the same prefix and tools as the last request, the server has nearly all of this in its cache.
    asking = [prefix.system, *older, Message("user", prompts.SUMMARISE_TO_GO_ON)]
    try:
        reply = await ask_aside(turn, asking, 0.1, hidden=True, tools=prefix.schemas)
    except ModelError as error:
        turn.services.reporter.log(f"The conversation is cut, and not summarised. {error}", error.detail)
        return messages, []
    if not (text := reply.message.content.strip()) or reply.message.calls or reply.cut_off:
        return messages, []
    return [*asked, *recent], as_summary(text)


def _is_among(messages: Sequence[Message]) -> Callable[[Message], bool]:
    """Compare by identity, since the user may have sent the same words before."""
    return lambda message: any(message is each for each in messages)
