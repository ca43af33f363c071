"""Turns one stream's events into deltas for the user and, at its end, a reply."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

from kognisant_lsp.core.base.messages import (
    CallDelta,
    Delta,
    Message,
    ReasoningDelta,
    Reply,
    Retract,
    TextDelta,
    ToolCall,
    ToolSchema,
    Usage,
    Waiting,
)
from kognisant_lsp.core.models.decoding.call_drafts import CallIds, NativeCalls, TextCall
from kognisant_lsp.core.models.decoding.events import (
    CallFragment,
    Finish,
    OpaqueItems,
    PromptProgress,
    StreamEvent,
)
from kognisant_lsp.core.models.decoding.repetition import RepetitionGuard
from kognisant_lsp.core.models.decoding.step_reader import StepReader
from kognisant_lsp.core.models.decoding.surrogates import PairJoiner
from kognisant_lsp.core.models.decoding.tags import END_THINK, TagSplitter, TextPiece

_MOST_WATCHED_CHARACTERS = 20_000
MOST_REPLY_CHARACTERS = 16_000_000
"""The length at which a reply is cut off, for a server that ignores the token limit."""

_TOKENS_READ_IN_A_MOMENT = 40


class _Prose:
    """Text without its leading blank lines. The first real line keeps its indent, which a rewrite needs."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self._indent = ""

    def add(self, text: str) -> str:
        if not self.parts:
            text = self._indent + text
            text = text[text.rfind("\n", 0, len(text) - len(text.lstrip())) + 1 :]
            if not text.strip():
                self._indent = text
                return ""
        self.parts.append(text)
        return text

    @property
    def text(self) -> str:
        return "".join(self.parts)


class _Channel:
    """One of the stream's two text fields."""

    def __init__(self, tools: Sequence[ToolSchema], *, reasoning_field: bool) -> None:
        self.joiner = PairJoiner()
        self.splitter = TagSplitter(tools, reasoning_field=reasoning_field)
        self.guard = RepetitionGuard(largest_piece=2000)
        self.call: TextCall | None = None


class ReplyBuilder:
    """Collects one stream's events, and passes what the user should see to `on_delta`."""

    def __init__(
        self,
        on_delta: Callable[[Delta], None],
        taken_ids: Iterable[str] = (),
        *,
        tools: Sequence[ToolSchema] = (),
        is_json_step: bool = False,
        expects_lone_end: bool = True,
        is_afterword: Callable[[str, str], bool] | None = None,
    ) -> None:
        self._step = StepReader() if is_json_step else None
        self.finish: Finish | None = None
        self.looping = False
        self.has_said_enough = False
        self._is_afterword = is_afterword
        self._characters = 0
        self.reasoning_field: list[str] = []
        """The reasoning field's text as it came, for the providers that want it back."""
        self.opaque_items: list[dict[str, Any]] = []
        self._on_delta = on_delta
        self._ids = CallIds(taken_ids)
        self.native_calls = NativeCalls(self._ids)
        self._text_calls: list[TextCall] = []
        self._tools = tools
        self._content, self._field = _Channel(tools, reasoning_field=False), _Channel((), reasoning_field=True)
        self._content.splitter.expects_lone_end = expects_lone_end
        self.is_answering = False
        """Whether the latest event was part of the answer or of a call, and so not of any reasoning."""
        self._answer, self._reasoning = _Prose(), _Prose()
        self._argument_guard = RepetitionGuard(largest_piece=256)
        self._usage: Usage | None = None

    @property
    def has_output(self) -> bool:
        return self._characters > 0

    @property
    def judges_each_piece(self) -> bool:
        """Whether the answer may be stopped before any one piece, so that pieces must not be joined."""
        return self._is_afterword is not None

    def add(self, event: StreamEvent) -> None:
        self.is_answering = isinstance(event, TextDelta | CallFragment)
        for each in self._step.feed(event) if self._step else (event,):
            self._add(each)

    def _add(self, event: StreamEvent) -> None:
        if isinstance(event, TextDelta | ReasoningDelta | CallFragment):
            self._characters += 1 + len(event.arguments if isinstance(event, CallFragment) else event.text)
            self.looping |= self._characters > MOST_REPLY_CHARACTERS
        match event:
            case TextDelta(text):
                self._add_text(self._content, text)
            case ReasoningDelta(text):
                self.reasoning_field.append(text)
                self._content.splitter.expects_lone_end = False
                self._add_text(self._field, text)
            case CallFragment():
                if delta := self.native_calls.add(event):
                    self._on_delta(delta)
                self.looping |= self._argument_guard.is_looping(event.arguments, in_code=True)
            case OpaqueItems(items):
                self.opaque_items += items
            case PromptProgress(done, total) if total - done > _TOKENS_READ_IN_A_MOMENT:
                self._on_delta(Waiting(f"Reading the prompt: {done:,} of {total:,} tokens"))
            case Usage():
                self._usage = event
            case Finish():
                self.finish = event

    def build(self) -> Reply:
        for event in self._step.flush() if self._step else ():
            self._add(event)
        cut_off = self.looping or bool(self.finish and self.finish.cut_off)
        for channel in (self._field, self._content):
            self._add_pieces(channel, channel.splitter.flush())
        if self._content.splitter.thinking and not cut_off:
            self._recover_answer()
        message = Message("assistant", self._answer.text, self._finish_calls(cut_off=cut_off))
        return Reply(message, self._reasoning.text, cut_off, self._usage)

    def _add_text(self, channel: _Channel, text: str) -> None:
        was_in_code = channel.splitter.in_code
        self._add_pieces(channel, channel.splitter.feed(channel.joiner.feed(text)))
        self.looping |= channel.guard.is_looping(text, in_code=was_in_code or channel.splitter.in_code)

    def _add_pieces(self, channel: _Channel, pieces: list[TextPiece]) -> None:
        for piece in pieces:
            match piece.kind:
                case "answer":
                    self._add_answer(piece.text)
                case "reasoning":
                    self._add_reasoning(piece.text)
                case "was_reasoning":
                    self._move_answer_to_reasoning()
                case "call_start" | "reasoned_call_start":
                    channel.call = TextCall(self._ids.claim(), piece.kind == "reasoned_call_start", name=piece.text)
                    self._text_calls.append(channel.call)
                case "call" if channel.call:
                    delta = channel.call.add(piece.text)
                    if not channel.call.in_reasoning:
                        self._on_delta(delta)
                case "call_end" if channel.call:
                    channel.call.closed, channel.call.written = True, piece.calls

    def _add_answer(self, text: str) -> None:
        if self._is_afterword and not self.has_said_enough and self._characters < _MOST_WATCHED_CHARACTERS:
            self.has_said_enough = self._is_afterword(self._answer.text, text)
        if not self.has_said_enough and (text := self._answer.add(text)):
            self._on_delta(TextDelta(text))

    def _add_reasoning(self, text: str) -> None:
        if text := self._reasoning.add(text):
            self._on_delta(ReasoningDelta(text))

    def _move_answer_to_reasoning(self) -> None:
        text, self._answer = self._answer.text, _Prose()
        if text or self._text_calls:
            self._on_delta(Retract())
        self._add_reasoning(text)
        for call in self._text_calls:
            call.in_reasoning = True

    def _recover_answer(self) -> None:
        """Find an answer that was taken for reasoning, because a fence left open hid the `</think>`."""
        reasoning, end, answer = self._reasoning.text.rpartition(END_THINK)
        if end and reasoning.endswith("\n"):
            self._reasoning.parts = [reasoning]
            channel = _Channel(self._tools, reasoning_field=False)
            self._add_pieces(channel, channel.splitter.feed(answer) + channel.splitter.flush())

    def _calls_written_in_reasoning(self) -> list[TextCall]:
        splitter = TagSplitter(self._tools)
        pieces = splitter.feed(self._reasoning.text) + splitter.flush()
        return [
            TextCall(self._ids.claim(), in_reasoning=True, name=piece.calls[0].name, written=piece.calls)
            for piece in pieces
            if piece.calls
        ]

    def _finish_calls(self, *, cut_off: bool) -> tuple[ToolCall, ...]:
        native = self.native_calls.finish(cut_off=cut_off)
        written = [call for call in self._text_calls if not call.in_reasoning]
        # A call in the reasoning was meant only if the model then stopped; otherwise it was being weighed.
        if not (native or written or self._answer.parts or cut_off):
            written = self._text_calls or self._calls_written_in_reasoning()
            for call in written:
                self._on_delta(CallDelta(call.id, call.name, "".join(call.parts)))
        parsed = [call for draft in written for call in draft.finish(self._ids, cut_off=cut_off)]
        # A server that parses text calls may also leave them in the text.
        known = [(call.name, call.arguments) for call in native]
        return (*native, *(call for call in parsed if (call.name, call.arguments) not in known))
