"""Takes reasoning and tool calls out of streamed text, wherever the chunks are cut."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from kognisant_lsp.core.base.messages import ToolSchema
from kognisant_lsp.core.models.decoding.code_context import CodeContext
from kognisant_lsp.core.models.decoding.dialects.openings import (
    LOOKAHEAD,
    NAME_CHARACTERS,
    Opening,
    Openings,
    Undecided,
    read_opening,
)
from kognisant_lsp.core.models.decoding.dialects.written_calls import WrittenCall, read_written_calls

THINK, END_THINK, CALL, END_CALL = TAGS = ("<think>", "</think>", "<tool_call>", "</tool_call>")
_GEMMA_TAGS = {"<|channel>thought": THINK, "<channel|>": END_THINK}
_HARMONY_ENDS = ("<|end|>", "<|return|>")
_NEXT_HARMONY_MESSAGE = "<|end|><|start|>"
_ALL_TAGS = (*TAGS, *_GEMMA_TAGS, *_HARMONY_ENDS)
_CODE_BLOCK_INDENT = 4

_CALL_SYNTAX = re.compile("|".join([*TAGS, r'"', r"\\."]), re.DOTALL)
_PROSE_AFTER_TAG = re.compile(r""" +[^\W_]+[\s.,;]|[.,;:!?)'"*]""")
_UNDECIDED_AFTER_TAG = re.compile(r"\s*| +[^\W_]+")


@dataclass(frozen=True)
class TextPiece:
    """A run of text with its meaning, or the place of a tag."""

    kind: Literal["answer", "reasoning", "was_reasoning", "call_start", "reasoned_call_start", "call", "call_end"]
    """What the piece is. `was_reasoning` says that all before it, calls too, was reasoning."""
    text: str = ""
    """At the start of a call, its name if that is known."""
    calls: Sequence[WrittenCall] = ()
    """At the end of calls in a model's own markup, what they came to."""


class TagSplitter:
    """Splits streamed text into answer, reasoning and calls.

    JSON in `<tool_call>` tags is followed as it streams. A call in any other markup nearly always ends the reply, so
    all text from its opening on is read only by `flush`.
    """

    def __init__(self, tools: Sequence[ToolSchema] = (), *, reasoning_field: bool = False) -> None:
        """Start a stream. With `reasoning_field`, all the text is reasoning, and only calls are looked for."""
        self.thinking = reasoning_field
        self.expects_lone_end = not reasoning_field
        """Whether a template may have opened `<think>` itself, so that only the closing tag will come."""
        self._reasoning_field = reasoning_field
        self._openings = Openings(_ALL_TAGS, tools)
        self._started = self._speaks_harmony = False
        self._in_call = self._in_string = False
        self._code = CodeContext()
        self._held = ""
        self._from_opening: list[str] = []
        """The text that waits for `flush`."""
        self._has_announced_call = False
        self._pieces: list[TextPiece] = []

    @property
    def in_code(self) -> bool:
        return self._in_call or bool(self._code.fence or self._from_opening)

    def feed(self, text: str) -> list[TextPiece]:
        if self._from_opening:
            self._keep_for_flush(text)
        else:
            self._split(self._held + text, final=False)
        return self._take_pieces()

    def flush(self) -> list[TextPiece]:
        text, self._from_opening = self._held + "".join(self._from_opening), []
        self._split(text, final=True)
        return self._take_pieces()

    def _split(self, text: str, *, final: bool) -> None:
        position = 0
        while position < len(text):
            found = (_CALL_SYNTAX if self._in_call else self._openings.tokens).search(text, position)
            limit = len(text) if final else self._start_of_unfinished(text, position)
            start = min(found.start(), limit) if found else limit
            self._pass_on(text[position:start])
            position = start
            if found is None or start == limit:
                break
            try:
                if not self._in_call:
                    position = self._read_token(found, final=final)
                elif self._read_call_syntax(found[0]):
                    position = found.end()
            except Undecided:
                break
        self._held = text[position:]

    def _take_pieces(self) -> list[TextPiece]:
        pieces, self._pieces = self._pieces, []
        return pieces

    def _start_of_unfinished(self, text: str, position: int) -> int:
        if self._in_call and text.endswith("\\", position):
            return len(text) - 1
        return self._openings.start_of_unfinished(text, position)

    def _pass_on(self, text: str) -> None:
        if text and self._in_call:
            self._pieces.append(TextPiece("call", text))
        elif text:
            self._started = self._started or not text.isspace()
            self._code.feed(text)
            self._pieces.append(TextPiece("reasoning" if self.thinking else "answer", text))

    def _keep_for_flush(self, text: str) -> None:
        self._from_opening.append(text)
        if self._has_announced_call:
            self._pieces.append(TextPiece("call", text))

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

    def _read_token(self, found: re.Match[str], *, final: bool) -> int:
        """Read a token outside a call, and give the position after what it stands for. It may raise `Undecided`."""
        token, text, start = found[0], found.string, found.start()
        ahead = text[start : start + LOOKAHEAD]
        may_grow = not final and len(ahead) < LOOKAHEAD
        opening = read_opening(ahead, may_grow=may_grow) if self._may_open(token) else None
        if opening and self._is_meant(opening) and not self._is_quoted(ahead, may_grow=may_grow):
            if opening.syntax == "harmony":
                self._speaks_harmony, self.expects_lone_end = True, False
                self.thinking = opening.channel == "analysis" and not opening.name
            if not opening.name:
                self._pass_on("\n\n" if self._started else "")
                self._code = CodeContext()
                return start + opening.length
            if (end := self._read_calls(text, start, opening, final=final)) > start:
                return end
        if token not in _ALL_TAGS:
            self._pass_on(token[0])
            return start + 1
        if not self._read_tag(token, ahead, may_grow=may_grow):
            self._pass_on(token)
        return found.end()

    def _may_open(self, token: str) -> bool:
        if self.thinking and not (self._speaks_harmony and token.startswith("<|")):
            return False
        if token.startswith(("<", "[TOOL")):
            return token == CALL or token not in _ALL_TAGS
        continues_word = token[0] in NAME_CHARACTERS and self._code.last_character in NAME_CHARACTERS
        return not (self._code.fence or continues_word)

    def _is_meant(self, opening: Opening) -> bool:
        """Whether an opening outside code is the model's own markup, and not something that it talks about."""
        tools = self._openings.tools
        if opening.syntax == "harmony":
            is_in_place = self._speaks_harmony or not self._started
            return opening.name in tools or (is_in_place and (bool(tools) or not opening.name))
        if self.thinking or (opening.is_bare and (self._code.indent or 0) >= _CODE_BLOCK_INDENT):
            return False
        return opening.has_tag or opening.name in tools

    def _read_calls(self, text: str, start: int, opening: Opening, *, final: bool) -> int:
        """Take the calls from `start` on, and give the position after them, which is `start` if there are none."""
        starts_line = self._code.indent is not None
        if not self._has_announced_call and (starts_line or not opening.is_bare):
            self._has_announced_call = True
            self._pieces.append(TextPiece("call_start", opening.name))
        if not final:
            self._keep_for_flush(text[start:])
            return len(text)
        calls, end = read_written_calls(text, start, self._openings, starts_line=starts_line)
        if calls:
            if not self._has_announced_call:
                self._pieces.append(TextPiece("call_start", opening.name))
            self._pieces.append(TextPiece("call_end", calls=calls))
            self._started, self._has_announced_call, self._code = True, False, CodeContext()
        return end

    def _is_quoted(self, ahead: str, *, may_grow: bool) -> bool:
        """Whether the token that `ahead` starts with is in a fence or a code span. It may raise `Undecided`."""
        in_fence, span = self._code.before_tag()
        if in_fence or not span:
            return in_fence
        # A backtick that nothing closes within its paragraph opened no span.
        end = re.search(rf"(?<!`)`{{{span}}}(?!`)|\n\n", ahead)
        if may_grow and (end is None or end.end() == len(ahead)):
            raise Undecided
        return end[0] != "\n\n" if end else len(ahead) == LOOKAHEAD

    def _read_tag(self, tag: str, ahead: str, *, may_grow: bool) -> bool:
        """Act on the tag that `ahead` starts with, or give False if it is only text. It may raise `Undecided`."""
        if tag in _HARMONY_ENDS:
            return self._speaks_harmony and self._ends_harmony_message(ahead, may_grow=may_grow)
        if self._is_quoted(ahead, may_grow=may_grow):
            return False
        after = ahead.removeprefix(tag)
        if tag == CALL and may_grow and _UNDECIDED_AFTER_TAG.fullmatch(after):
            raise Undecided
        if tag == "<channel|>" and self._started and not self.thinking:
            return False  # Unlike `</think>`, it never comes alone.
        return self._act_on(_GEMMA_TAGS.get(tag, tag), after)

    def _ends_harmony_message(self, ahead: str, *, may_grow: bool) -> bool:
        # A fence that the model left open in its reasoning must not hide the answer.
        if not (self.thinking and ahead.startswith(_NEXT_HARMONY_MESSAGE)):
            if self.thinking and may_grow and _NEXT_HARMONY_MESSAGE.startswith(ahead):
                raise Undecided
            if self._is_quoted(ahead, may_grow=may_grow):
                return False
        self.thinking, self._code = False, CodeContext()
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
