"""Phase 2: decide what the message needs, and put its first request together."""

import asyncio
from dataclasses import replace

from kognisant_lsp.core.base.events import PhaseEvent
from kognisant_lsp.core.base.turns import TurnRequest
from kognisant_lsp.core.context.attachments import add_user_message, close_stopped_attempt
from kognisant_lsp.core.context.budget import Budget, message_tokens
from kognisant_lsp.core.context.places_for_tests import place_for_tests
from kognisant_lsp.core.strategies.choose import starts_guided
from kognisant_lsp.core.strategies.rewrite import Rewrite, prepare_rewrite
from kognisant_lsp.core.turn.assembly import current_prefix
from kognisant_lsp.core.turn.classify import Classification, classify, reaches_beyond_selection, wants_change
from kognisant_lsp.core.turn.turn_context import Turn


async def plan(turn: Turn) -> Rewrite | None:
    """Gives the rewrite to run, or None once the conversation is ready for the step loop."""
    if turn.request.wants_tests:
        turn.request = await asyncio.to_thread(_with_place_for_tests, turn)
    request = turn.request
    classify_request(turn, request)
    is_open = turn.is_retry and bool(turn.session.messages) and turn.session.messages[-1].role != "assistant"
    if not is_open and _is_rewrite(turn) and (rewrite := await prepare_rewrite(turn)):
        system, user = (message_tokens([message]) for message in rewrite.messages)
        _announce(turn, system, 0, 0, user, is_rewrite=True)
        return rewrite
    if is_open:
        turn.current = [message for message in turn.session.messages if message.role == "user"][-1:]
    else:
        await open_conversation(turn, request)
    if starts_guided(turn):
        line = f"📋 {turn.classification} → guided: the code is found for the model, which gets no tools"
        turn.emit(PhaseEvent(phase="plan", line=line, classification=turn.classification.value))
    else:
        await plan_steps(turn)
    return None


async def open_conversation(turn: Turn, request: TurnRequest) -> None:
    if not turn.current:
        close_stopped_attempt(turn)
    turn.current.append(await add_user_message(turn, request))


def classify_request(turn: Turn, request: TurnRequest) -> None:
    messages = turn.session.messages
    last_answer = messages[-1].content if messages and messages[-1].role == "assistant" else ""
    has_focus = request.focus is not None
    if request.style in ("chat", "inline"):
        found = classify(request.message, has_focus=has_focus, last_answer=last_answer)
        turn.wants_change |= wants_change(request.message, has_focus=has_focus, last_answer=last_answer)
    else:
        found = Classification.SIMPLE if request.style == "answer" else Classification.COMPLEX
        turn.wants_change = request.style != "answer"
    turn.classification = found


async def plan_steps(turn: Turn) -> None:
    """Raise the session to the turn's class, and show what the request will cost."""
    conversation = turn.conversation
    is_swarm = turn.classification is Classification.AUTONOMOUS
    conversation.rise_to(Classification.COMPLEX if is_swarm else turn.classification)
    if conversation.level is Classification.COMPLEX:
        turn.classification = Classification.COMPLEX
    prefix = await current_prefix(turn)
    message = message_tokens(turn.current)
    room = Budget(turn.model.window, conversation.token_scale).request - prefix.tokens - message
    history = max(0, min(message_tokens(turn.session.messages) - message, room))
    system = message_tokens([prefix.system])
    _announce(turn, system, prefix.tokens - system, history, message, is_rewrite=False)


def _with_place_for_tests(turn: Turn) -> TurnRequest:
    """Naming the file attaches it. A small model otherwise imagines the existing tests rather than read them."""
    request, folders = turn.request, turn.services.folders
    place = request.focus and place_for_tests(request.focus.path, folders.root_of(request.focus.path) or folders.first)
    where = f" Add them to {folders.name(place)}." if place else " Follow the project's style and place for tests."
    return replace(request, message=request.message + where, wants_tests=False)


def _is_rewrite(turn: Turn) -> bool:
    request = turn.request
    if turn.settings.mode == "plan" or request.focus is None or (turn.is_retry and turn.fork.files):
        return False
    is_inline_change = request.style == "inline" and turn.classification is Classification.COMPLEX
    return request.style == "rewrite" or (is_inline_change and not reaches_beyond_selection(request.message))


def _announce(turn: Turn, system: int, tools: int, history: int, message: int, *, is_rewrite: bool) -> None:
    parts = f"sys: {system:,} + tools: {tools:,} + hist: {history:,} + msg: {message:,}"
    line = f"📋 {turn.classification} → ~{system + tools + history + message:,} tokens input ({parts})"
    turn.emit(PhaseEvent(phase="plan", line=line, classification=turn.classification.value, rewrite=is_rewrite))
