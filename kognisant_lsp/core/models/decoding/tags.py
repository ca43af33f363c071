"""Takes `<think>` and `<tool_call>` out of streamed text, wherever the chunks are cut."""

import re
from dataclasses import dataclass
from typing import Literal

from kognisant_lsp.core.models.decoding.code_context import CodeContext

THINK, END_THINK, CALL, END_CALL = TAGS = ("<think>", "</think>", "<tool_call>", "</tool_call>")
LOOKAHEAD = 2000
"""Characters that are held back, at most, to decide what a tag means."""

_TAG = re.compile("|".join(TAGS))
_CALL_SYNTAX = re.compile("|".join([*TAGS, r'"', r"\\."]), re.DOTALL)
_PROSE_AFTER_TAG = re.compile(r""" +[^\W_]+[\s.,;]|[.,;:!?)'"*]""")
_UNDECIDED_AFTER_TAG = re.compile(r"\s*| +[^\W_]+")


@dataclass(frozen=True)
class TextPiece:
    """A run of text with its meaning, or the place of a tag."""

    kind: Literal["answer", "reasoning", "was_reasoning", "call_start", "reasoned_call_start", "call", "call_end"]
    """What the piece is. `was_reasoning` says that all before it, calls too, was reasoning."""
    text: str = ""


class TagSplitter:
    """Splits streamed text into answer, reasoning and calls."""

    def __init__(self, *, reasoning_field: bool = False) -> None:
        """Start a stream. With `reasoning_field`, all the text is reasoning, and only calls are looked for."""
        self.thinking = reasoning_field
        self.expects_lone_end = not reasoning_field
        """Whether a template may have opened `<think>` itself, so that only the closing tag will come."""
        self._reasoning_field = reasoning_field
        self._started = False
        self._in_call = self._in_string = False
        self._code = CodeContext()
        self._held = ""
        self._pieces: list[TextPiece] = []

    @property
    def in_code(self) -> bool:
        return self._in_call or bool(self._code.fence)

    def feed(self, text: str) -> list[TextPiece]:
        if self._held or self._in_call or "<" in text:
            return self._split(self._held + text, final=False)
        self._pass_on(text)
        return self._take_pieces()

    def flush(self) -> list[TextPiece]:
        return self._split(self._held, final=True)

    def _split(self, text: str, *, final: bool) -> list[TextPiece]:
        position = 0
        while found := (_CALL_SYNTAX if self._in_call else _TAG).search(text, position):
            self._pass_on(text[position : found.start()])
            position = found.start()
            if self._in_call:
                if self._read_call_syntax(found[0]):
                    position = found.end()
            elif self._read_tag(found[0], text[found.end() : found.end() + LOOKAHEAD], final=final):
                position = found.end()
            else:
                break
        else:
            end = len(text) if final else self._start_of_unfinished(text, position)
            self._pass_on(text[position:end])
            position = end
        self._held = text[position:]
        return self._take_pieces()

    def _take_pieces(self) -> list[TextPiece]:
        pieces, self._pieces = self._pieces, []
        return pieces

    def _start_of_unfinished(self, text: str, position: int) -> int:
        if self._in_call and text.endswith("\\", position):
            return len(text) - 1
        start = text.rfind("<", position)
        return start if start >= 0 and any(tag.startswith(text[start:]) for tag in TAGS) else len(text)

    def _pass_on(self, text: str) -> None:
        if text and self._in_call:
            self._pieces.append(TextPiece("call", text))
        elif text:
            self._started = self._started or not text.isspace()
            self._code.feed(text)
            self._pieces.append(TextPiece("reasoning" if self.thinking else "answer", text))

    def _read_call_syntax(self, token: str) -> bool:
        """Read a token in a call, or give False if it belongs outside. A tag in a JSON string is content."""
        if token == '"':
            self._in_string = not self._in_string
        if self._in_string or token not in (END_CALL, CALL, END_THINK):
            self._pass_on(token)
            return True
        self._in_call = False
        self._pieces.append(TextPiece("call_end"))
        return token == END_CALL

    def _read_tag(self, tag: str, after: str, *, final: bool) -> bool:
        """Read a tag, or give False if its meaning depends on text that has not arrived."""
        more_to_come = not final and len(after) < LOOKAHEAD
        in_fence, span = self._code.before_tag()
        if span and not in_fence:
            # A backtick that nothing closes within its paragraph opened no span.
            end = re.search(rf"(?<!`)`{{{span}}}(?!`)|\n\n", after)
            if more_to_come and (end is None or end.end() == len(after)):
                return False
            if (end[0] == "\n\n") if end else (len(after) < LOOKAHEAD):
                span = 0
        if in_fence or span:
            self._pass_on(tag)
        elif tag == CALL and more_to_come and _UNDECIDED_AFTER_TAG.fullmatch(after):
            return False
        elif not self._act_on(tag, after):
            self._pass_on(tag)
        return True

    def _act_on(self, tag: str, after: str) -> bool:
        """Switch state at a tag, or give False if the tag is only being talked about."""
        if tag == CALL:
            if not after.lstrip().startswith("{") and (self.thinking or _PROSE_AFTER_TAG.match(after)):
                return False
            self._started = self._in_call = True
            self._pieces.append(TextPiece("reasoned_call_start" if self.thinking else "call_start"))
        elif tag == END_CALL or self._reasoning_field:
            return False
        elif tag == THINK:
            self.expects_lone_end = False
            if self._started:
                return False
            self.thinking = True
        elif self.thinking or self.expects_lone_end or not self._started:
            if self.expects_lone_end:
                self._pieces.append(TextPiece("was_reasoning"))
            self.thinking = self.expects_lone_end = self._started = False
        else:
            return False
        self._code = CodeContext()
        return True
