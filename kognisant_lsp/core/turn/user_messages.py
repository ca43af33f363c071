"""Putting a user's message into the conversation, with what goes along, and showing what the request will cost."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.messages import ImagePart, Message
from kognisant_lsp.core.base.turns import Classification, TurnRequest
from kognisant_lsp.core.base.wording import paragraphs
from kognisant_lsp.core.context.attachments import Attachments
from kognisant_lsp.core.context.budget import message_tokens
from kognisant_lsp.core.context.mentions import Mention, mentioned_files, mentioned_symbols
from kognisant_lsp.core.context.project_map import has_map, project_map
from kognisant_lsp.core.context.recall import recalled_text
from kognisant_lsp.core.turn.assembly import current_prefix
from kognisant_lsp.core.turn.masking import may_read
from kognisant_lsp.core.turn.turn_context import TurnContext
from kognisant_lsp.core.workspace.hidden_files import hidden_by
from kognisant_lsp.core.workspace.image_files import is_image, read_image
from kognisant_lsp.core.workspace.secret_files import is_secret

MOST_ATTACHED_CHARACTERS = 100_000
_MOST_IMAGES = 10


async def open_exchange(turn: TurnContext, evidence: str = "") -> None:
    """Say the turn's own message, unless it has been said or the turn goes on with a stopped one's."""
    conversation = turn.conversation
    if conversation.current:
        return
    if turn.request.is_retry and conversation.is_open:
        conversation.current += [message for message in conversation.messages if message.role == "user"][-1:]
    else:
        conversation.close_stopped_attempt()
        await say_with_attachments(turn, turn.request, evidence)


async def say_with_attachments(turn: TurnContext, request: TurnRequest, evidence: str = "") -> None:
    """Store what varies with the message that it came with, so that the prefix before it stays as it was.

    `evidence` is a failed check's output, which goes along with the code that it points at.
    """
    conversation, attachments = turn.conversation, attachments_of(turn)
    mentions, images, recalled = await asyncio.to_thread(_look_up, turn, request, evidence, attachments.room // 4)
    sections = [*await attachments.texts(request.focus, mentions), *recalled, evidence]
    if news := [] if turn.is_worker else [each for each in turn.session.news if each not in conversation.news_told]:
        sections.insert(0, f"({' '.join(news)})")
        conversation.news_told += news
    message = Message("user", with_images(turn, paragraphs(*sections, request.with_attachments), images))
    conversation.say(message, typed=request.message)
    conversation.current.append(message)


def attachments_of(turn: TurnContext) -> Attachments:
    room = min(2 * turn.budget.result_characters, MOST_ATTACHED_CHARACTERS)
    return Attachments(turn.services, turn.conversation, turn.draft, room, turn.model.window, partial(may_read, turn))


def with_images(turn: TurnContext, text: str, images: Sequence[ImagePart]) -> list[str | ImagePart]:
    """Give the parts of a message. The user and the model are both told of an image that cannot go along."""
    parts: list[str | ImagePart] = [text]
    for number, image in enumerate(images):
        too_many = f"A message takes at most {_MOST_IMAGES} images." if number == _MOST_IMAGES else None
        if fault := too_many or turn.model.image_fault(image):
            turn.events.notice("warning", fault)
        parts.append(f"\n[An image is left out. {fault}]" if fault else image)
        if too_many:
            break
    return parts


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


def _look_up(
    turn: TurnContext, request: TurnRequest, evidence: str, room: int
) -> tuple[list[Mention], list[ImagePart], list[str]]:
    """Give the files and images that go with a message, the map, and what the journal recalls. It blocks."""
    services, folders = turn.services, turn.services.folders
    services.gate.refresh()  # It learns which files the links named like secrets files lead to.
    named = mentioned_files(request.message, turn.draft, folders)
    in_evidence = mentioned_files(evidence, turn.draft, folders) if evidence else []
    frames = [replace(each, is_explicit=False) for each in in_evidence if each.frames]
    # Only the user can attach a file that is hidden from the model.
    mentions = [each for each in named if turn.is_users_own or not hidden_by(folders, each.path)]
    mentions += [each for each in frames if not hidden_by(folders, each.path)]
    mentions += mentioned_symbols(request.message, turn.draft, folders, services.index)
    images = list(request.images)
    for mention in (each for each in mentions if each.is_explicit and each.exists):
        try:
            if is_image(mention.path) and not is_secret(mention.path):
                images.append(read_image(mention.path))
        except Refusal as refusal:
            services.reporter.notice("warning", str(refusal))
    is_small_talk = turn.intent.classification is Classification.SIMPLE and request is turn.request
    recalled = []
    if not is_small_talk:
        if not has_map(turn.conversation.messages):
            recalled.append(project_map(services, turn.draft, request.message, is_full_profile=turn.has_full_profile))
        recalled.append(recalled_text(services, turn.session.id, turn.conversation, request.message, room))
    return [each for each in mentions if not is_image(each.path)], images, recalled
