"""Putting a user's message into the conversation, with what goes along, and showing what the request will cost."""

import asyncio
from functools import partial

from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.turns import Classification, TurnRequest
from kognisant_lsp.core.context.attachments import Attachments
from kognisant_lsp.core.context.budget import message_tokens
from kognisant_lsp.core.context.mentions import Mention, mentioned_files
from kognisant_lsp.core.context.recall import recalled_text
from kognisant_lsp.core.turn.assembly import current_prefix
from kognisant_lsp.core.turn.masking import may_read
from kognisant_lsp.core.turn.turn_context import TurnContext
from kognisant_lsp.core.workspace.hidden_files import hidden_by


async def open_exchange(turn: TurnContext) -> None:
    """Say the turn's own message, unless it has been said or the turn goes on with a stopped one's."""
    conversation = turn.conversation
    if conversation.current:
        return
    if turn.request.is_retry and conversation.is_open:
        conversation.current += [message for message in conversation.messages if message.role == "user"][-1:]
    else:
        conversation.close_stopped_attempt()
        await say_with_attachments(turn, turn.request)


async def say_with_attachments(turn: TurnContext, request: TurnRequest) -> None:
    """Store what varies with the message that it came with, so that the prefix before it stays as it was."""
    services, conversation, attachments = turn.services, turn.conversation, attachments_of(turn)
    mentions = await asyncio.to_thread(_mentions, turn, request)
    for missing in (each.path for each in mentions if each.is_explicit and not each.exists):
        turn.events.notice("warning", f"{services.folders.name(missing)} is not attached: there is no such file.")
    sections = await attachments.texts(request.focus, mentions)
    if turn.intent.classification is not Classification.SIMPLE or request is not turn.request:
        recall = partial(recalled_text, services, turn.session.id, conversation)
        sections.append(await asyncio.to_thread(recall, request.message, attachments.room // 4))
    if news := [] if turn.is_worker else [each for each in turn.session.news if each not in conversation.news_told]:
        sections.insert(0, f"({' '.join(news)})")
        conversation.news_told += news
    message = Message("user", "\n\n".join(filter(None, [*sections, request.message])))
    conversation.say(message, typed=request.message)
    conversation.current.append(message)


def attachments_of(turn: TurnContext) -> Attachments:
    room = 2 * turn.budget.result_characters
    return Attachments(turn.services, turn.conversation, turn.draft, room, partial(may_read, turn))


async def plan_steps(turn: TurnContext, level: Classification) -> None:
    """Raise the conversation to a class, and show what its next request will cost."""
    conversation = turn.conversation
    conversation.rise_to(level)
    prefix = await current_prefix(turn)
    system, message = message_tokens([prefix.system]), message_tokens(conversation.current)
    history = min(message_tokens(conversation.messages), turn.budget.request - prefix.tokens) - message
    shown = Classification.COMPLEX if conversation.level is Classification.COMPLEX else level
    turn.events.plan(shown, cost_in_words(system, prefix.tokens - system, max(0, history), message), is_rewrite=False)


def cost_in_words(system: int, tools: int, history: int, message: int) -> str:
    parts = f"sys: {system:,} + tools: {tools:,} + hist: {history:,} + msg: {message:,}"
    return f"~{system + tools + history + message:,} tokens input ({parts})"


def _mentions(turn: TurnContext, request: TurnRequest) -> list[Mention]:
    """Only the user can attach a file that is hidden from the model."""
    folders = turn.services.folders
    turn.services.gate.refresh()  # It learns which files the links named like secrets files lead to.
    mentions = mentioned_files(request.message, turn.draft, folders)
    return [each for each in mentions if turn.is_users_own or not hidden_by(folders, each.path)]
