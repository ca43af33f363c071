"""What goes to the model with the user's words: the focus, the files named, their decisions, the journal."""

import asyncio
from collections.abc import Iterator
from pathlib import Path
from weakref import WeakKeyDictionary

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.turns import Focus, TurnRequest
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.budget import Budget
from kognisant_lsp.core.context.episodes import recalled_text
from kognisant_lsp.core.context.masking import known_text, recipient_of
from kognisant_lsp.core.context.mentions import mentioned_files
from kognisant_lsp.core.permissions.actions import SendSecretsFile
from kognisant_lsp.core.text.blocks import enclosing_block
from kognisant_lsp.core.text.lines import Lines, content
from kognisant_lsp.core.text.merge import carry_span
from kognisant_lsp.core.text.passage import is_python
from kognisant_lsp.core.text.reply_code import fenced
from kognisant_lsp.core.tools.tool import SeenLines
from kognisant_lsp.core.turn.turn_context import Turn
from kognisant_lsp.core.workspace.secret_files import is_secret

_MOST_FILES = 5
_denied_reads: WeakKeyDictionary[Turn, set[Path]] = WeakKeyDictionary()


async def add_user_message(turn: Turn, request: TurnRequest) -> Message:
    """What varies is stored with the message that it came with, so that the prefix before it stays as it was."""
    session = turn.session
    room = _room(turn)
    focus = request.focus
    await asyncio.to_thread(turn.services.gate.refresh)
    attached = [await focus_text(turn, focus)]
    mentions = await asyncio.to_thread(mentioned_files, request.message, turn.fork, turn.services.folders)
    for missing in (each.path for each in mentions if each.is_explicit and not each.exists):
        turn.notice("warning", f"{turn.services.folders.name(missing)} is not attached: there is no such file.")
    for mention in [each for each in mentions if each.exists][:_MOST_FILES]:
        path = mention.path
        is_shown = focus and focus.path == path and focus.span is None
        if not is_shown and (not is_secret(path) or (mention.is_explicit and await may_read(turn, path))):
            attached.append(await asyncio.to_thread(_file_text, turn, path, room - sum(map(len, attached))))
    recalled = await asyncio.to_thread(recalled_text, turn, request.message, room // 4)
    news = [f"({' '.join(session.news)})"] if session.news else []
    turn.news_told = list(session.news)
    message = Message("user", "\n\n".join(filter(None, [*news, *attached, recalled, request.message])))
    turn.say(message, typed=request.message)
    return message


async def focus_text(turn: Turn, focus: Focus | None) -> str:
    is_shown = focus is not None and await may_read(turn, focus.path)
    return await asyncio.to_thread(_focus_text, turn, focus, _room(turn)) if focus and is_shown else ""


def close_stopped_attempt(turn: Turn) -> None:
    """A turn that was stopped left the conversation open, for `/retry`. Any other message closes it first."""
    last = turn.session.messages[-1:]
    if last and last[0].role != "assistant":
        turn.say(Message("assistant", prompts.STOPPED), internal=True)


async def may_read(turn: Turn, path: Path) -> bool:
    """Whether the turn's model may have this file. A yes is for that model alone, and a no lasts the whole turn."""
    gate, recipient = turn.services.gate, recipient_of(turn)
    await asyncio.to_thread(gate.refresh)
    if not is_secret(path):
        return True
    if path in (denied := _denied_reads.setdefault(turn, set())):
        return False
    name = turn.services.folders.name(path)
    if not await turn.asker.allows(SendSecretsFile(name, turn.model.name, turn.model.base_url)):
        denied.add(path)
        return False
    await asyncio.to_thread(lambda: gate.allow(recipient, known_text(turn, path)))
    return True


def focus_in_draft(turn: Turn, focus: Focus) -> tuple[Lines, range | None]:
    """The focused file as the draft has it, and where the user's lines are in that."""
    lines = turn.fork.read(focus.path)
    if lines is None:
        raise Refusal(f"{turn.services.folders.name(focus.path)} does not exist.")
    if focus.span is None:
        return lines, None
    span = carry_span(lines if focus.lines is None else focus.lines, focus.span, lines)
    return lines, range(min(span.start, len(lines)), min(span.stop, len(lines)))


def _room(turn: Turn) -> int:
    return 2 * Budget(turn.model.window, turn.conversation.token_scale).result_characters


def _focus_text(turn: Turn, focus: Focus, room: int) -> str:
    name = turn.services.folders.name(focus.path)
    lines, span = focus_in_draft(turn, focus)
    if span is None:
        return _file_text(turn, focus.path, room) or f"The user is in {name}."
    where = f"The user selected `{focus.selected_text}` in" if focus.selected_text else "The user selected"
    if not span:
        where = f"The cursor is on line {span.start + 1} of"
        span = enclosing_block(lines, span.start, is_python=is_python(name))
    return f"{where} {_excerpt(turn, focus.path, lines, span, room)}"


def _file_text(turn: Turn, path: Path, room: int) -> str:
    try:
        lines = turn.fork.read(path) or ()
    except Refusal as refusal:
        turn.services.reporter.warn_once(str(refusal))
        return f"({refusal})"
    if turn.conversation.seen.get(path) == SeenLines.whole(lines):
        return ""  # The conversation already holds this very text.
    return _excerpt(turn, path, lines, range(len(lines)), room)


def _excerpt(turn: Turn, path: Path, lines: Lines, span: range, room: int) -> str:
    rows = list(_fitting(lines, span, room))
    shown = range(span.start, span.start + len(rows))
    seen = turn.conversation.seen
    seen[path] = SeenLines(lines, frozenset(shown)).after(seen.get(path))
    turn.just_seen.add(path)
    name = turn.services.folders.name(path)
    if span and not rows:
        return f"{name} (too long to show)."
    title = name if len(shown) == len(lines) else f"{name}, lines {shown.start + 1}-{shown.stop} of {len(lines)}"
    return f"{title}:\n" + fenced("\n".join(rows), path.suffix.lstrip("."))


def _fitting(lines: Lines, span: range, room: int) -> Iterator[str]:
    for number in span:
        room -= len(lines[number])
        if room < 0:
            return
        yield content(lines[number])
