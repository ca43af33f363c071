"""What goes to the model with the user's words: the focused code, and the files that the message names."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.turns import Focus
from kognisant_lsp.core.context.instructions import unseen_instructions
from kognisant_lsp.core.context.mentions import Mention
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.conversation import Conversation
from kognisant_lsp.core.text.lines import Lines, content, count_within
from kognisant_lsp.core.text.merge import carry_span
from kognisant_lsp.core.tools.tool import SeenLines
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.secret_files import is_secret

_MOST_FILES, _MOST_FRAMES = 5, 12
_LINES_AROUND_A_FRAME = 12
_LONGEST_FILE_SHOWN_FOR_A_FRAME = 6000


def focus_in_draft(draft: Draft, focus: Focus) -> tuple[Lines | None, range | None]:
    """Give the focused file as the draft has it, and where the user's lines are in that.

    It has neither if it is gone: editors keep the tab of a removed file, and a proposal may delete it.
    """
    lines = draft.read(focus.path)
    if lines is None or focus.span is None:
        return lines, None
    span = carry_span(lines if focus.lines is None else focus.lines, focus.span, lines)
    return lines, range(min(span.start, len(lines)), min(span.stop, len(lines)))


@dataclass(frozen=True)
class Attachments:
    """Makes the text for one message, and notes in the conversation what the model has then seen."""

    services: Services
    conversation: Conversation
    draft: Draft
    room: int
    """In characters."""
    window: int
    may_read: Callable[[Path], Awaitable[bool]]

    async def texts(self, focus: Focus | None, mentions: Sequence[Mention]) -> list[str]:
        texts, paths = [], []
        if focus and await self.may_read(focus.path):
            texts.append(await asyncio.to_thread(self._focus_text, focus))
            paths.append(focus.path)
        existing = [each for each in mentions if each.exists]
        pointed_at = [each for each in existing if each.frames and not each.is_explicit][:_MOST_FRAMES]
        for mention in [*[each for each in existing if each not in pointed_at][:_MOST_FILES], *pointed_at]:
            path, room = mention.path, self.room - sum(map(len, texts))
            is_shown = focus and focus.path == path and focus.span is None and not mention.frames
            if not is_shown and (not is_secret(path) or (mention.is_explicit and await self.may_read(path))):
                texts.append(await asyncio.to_thread(self._file_text, path, room, mention))
                paths.append(path)
        if paths:
            said = self.conversation.messages
            texts.insert(0, await asyncio.to_thread(unseen_instructions, self.services, self.window, paths, said))
        return [text for text in texts if text]

    def _focus_text(self, focus: Focus) -> str:
        name = self.services.folders.name(focus.path)
        lines, span = focus_in_draft(self.draft, focus)
        if lines is None:
            return f"The user is in {name}, which does not exist."
        if span is None:
            return self._file_text(focus.path, self.room) or f"The user is in {name}."
        where = f"The user selected `{focus.selected_text}` in" if focus.selected_text else "The user selected"
        if not span:
            where = f"The cursor is on line {span.start + 1} of"
            span = syntax.blocks.enclosing_block(name, lines, span.start)
        return f"{where} {self._excerpt(focus.path, lines, span, self.room)}"

    def _file_text(self, path: Path, room: int, mention: Mention | None = None) -> str:
        try:
            lines = self.draft.read(path) or ()
        except Refusal as refusal:
            self.services.reporter.warn_once(str(refusal))
            return f"({refusal})"
        if self.conversation.seen.get(path) == SeenLines.whole(lines):
            return ""  # The conversation already holds this very text.
        if mention and mention.span:
            return self._excerpt(path, lines, range(mention.span.start, min(mention.span.stop, len(lines))), room)
        frames, size = mention.frames if mention else (), sum(map(len, lines))
        is_whole = size <= (room if mention and mention.is_explicit else min(room, _LONGEST_FILE_SHOWN_FOR_A_FRAME))
        spans = ([] if is_whole else _spans_around(frames[:_MOST_FRAMES], len(lines))) or [range(len(lines))]
        return "\n\n".join(self._excerpt(path, lines, span, room // len(spans)) for span in spans)

    def _excerpt(self, path: Path, lines: Lines, span: range, room: int) -> str:
        shown = span[: count_within((len(lines[number]) for number in span), room)]
        self.conversation.see(path, SeenLines(lines, frozenset(shown)))
        name = self.services.folders.name(path)
        if span and not shown:
            return f"{name} (too long to show)."
        title = name if len(shown) == len(lines) else f"{name}, lines {shown.start + 1}-{shown.stop} of {len(lines)}"
        return f"{title}:\n" + fenced("\n".join(content(lines[number]) for number in shown), path.suffix.lstrip("."))


def _spans_around(numbers: Sequence[int], line_count: int) -> list[range]:
    spans: list[range] = []
    for number in sorted(each for each in numbers if 0 <= each < line_count):
        start = max(0, number - _LINES_AROUND_A_FRAME)
        if spans and spans[-1].stop >= start:
            start = spans.pop().start
        spans.append(range(start, min(line_count, number + _LINES_AROUND_A_FRAME + 1)))
    return spans
