"""One model request, with its deltas turned into the turn's events."""

import asyncio
import re
from collections.abc import Sequence
from dataclasses import dataclass

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.events import ReasoningEvent, RetractEvent, StepEvent, TextEvent, ThoughtEvent, ToolEvent
from kognisant_lsp.core.base.messages import (
    CallDelta,
    ChatRequest,
    Delta,
    ReasoningDelta,
    Reply,
    Retract,
    TextDelta,
    Usage,
    Waiting,
)
from kognisant_lsp.core.base.wording import duration, one_line, size
from kognisant_lsp.core.context.budget import BYTES_PER_TOKEN, message_tokens, tokens_in, tool_tokens
from kognisant_lsp.core.context.masking import has_masked_calls, recipient_of, with_calls_unmasked
from kognisant_lsp.core.context.prompts import NEED_TOOLS
from kognisant_lsp.core.context.trimming import Removal
from kognisant_lsp.core.memory.reasoning_steps import StepSplitter
from kognisant_lsp.core.models.decoding.batching import DeltaBatcher
from kognisant_lsp.core.turn.classify import Classification
from kognisant_lsp.core.turn.tool_boxes import box_of
from kognisant_lsp.core.turn.trace import StepTrace
from kognisant_lsp.core.turn.turn_context import Turn

_SILENCE_SECONDS = {  # Local, hosted.
    Classification.SIMPLE: (120, 30),
    Classification.CONTEXT: (180, 60),
    Classification.COMPLEX: (300, 120),
    Classification.AUTONOMOUS: (300, 120),
}
_METER_SECONDS = 0.25
_PATH_ARGUMENT = re.compile(r'"path"\s*:\s*"([^"\\]{1,200})"')
_MARKUP = " \t\r\n*`_[<"
_ASKS_FOR_TOOLS = re.compile(rf"^\W*{NEED_TOOLS}|{NEED_TOOLS}\W*$", re.MULTILINE)


def silence_seconds(turn: Turn) -> float:
    return turn.settings.timeout_seconds or _SILENCE_SECONDS[turn.classification][not turn.model.is_local]


def asks_for_tools(reply: Reply) -> bool:
    return bool(reply.message.calls or _ASKS_FOR_TOOLS.search(reply.message.content))


async def ask_model(
    turn: Turn, request: ChatRequest, *, hidden: bool = False, removed: Sequence[Removal] = ()
) -> Reply:
    """`hidden` keeps the answer from the user, though not the reasoning. `removed` is for the trace."""
    request = await asyncio.to_thread(turn.services.gate.for_model, request, recipient_of(turn))
    if turn.tally.input_tokens:
        turn.emit(StepEvent())
    step = _traced(turn, request, removed)
    stream = _Stream(turn, step, hidden=hidden, has_tools=bool(request.tools))
    deltas = DeltaBatcher(stream.show)
    try:
        reply = await turn.model.complete(
            request, deltas.add, attempts=turn.settings.max_retries, on_send=lambda: step.mark("sent")
        )
    except BaseException as raised:
        deltas.flush()
        stream.abandon("stopped")
        step.failed(str(raised) if isinstance(raised, KognisantError) else "It was stopped.")
        raise
    finally:
        step.note(tool_protocol=turn.model.tool_protocol)  # A refusal may have changed it.
    deltas.flush()
    stream.finish(reply)
    step.answered(reply, _count(turn, request, reply))
    if has_masked_calls(reply):
        return await asyncio.to_thread(with_calls_unmasked, turn, reply)
    return reply


def _traced(turn: Turn, request: ChatRequest, removed: Sequence[Removal]) -> StepTrace:
    model = turn.model
    if turn.worker_id is None:
        turn.trace.note(reliability=turn.self_model.reliability(model.name))
    step = turn.trace.add_request(request, removed=removed, worker_id=turn.worker_id)
    step.note(model=model.name, window=model.window, tool_protocol=model.tool_protocol)
    return step


def _count(turn: Turn, request: ChatRequest, reply: Reply) -> Usage:
    estimate = message_tokens(request.messages) + tool_tokens(request.tools)
    usage = reply.usage or Usage(estimate, message_tokens([reply.message]) + tokens_in(reply.reasoning))
    if reply.usage and estimate > turn.model.window / 4:
        turn.conversation.token_scale = min(max(1.0, usage.input_tokens / estimate), 4.0)
    tally = turn.tally
    tally.input_tokens += usage.input_tokens
    tally.output_tokens += usage.output_tokens
    tally.is_estimate |= reply.usage is None
    tally.retried |= reply.attempts > 1
    if request.tools and turn.model.chooses_tool_protocol:
        tally.capabilities["tool_protocol"] = turn.model.tool_protocol
    if request.skip_reasoning and reply.reasoning.strip():
        tally.capabilities["always_reasons"] = True
    return usage


@dataclass
class _Writing:
    name: str
    started: float
    opening: str = ""
    characters: int = 0
    shown_at: float | None = None


class _Stream:
    def __init__(self, turn: Turn, step: StepTrace, *, hidden: bool, has_tools: bool) -> None:
        self._turn = turn
        self._step = step
        self._clock = turn.services.clock
        self._hidden = hidden
        self._has_tools = has_tools
        self._held: str | None = ""
        """The start of the answer, for as long as it is blank or may be the word that asks for tools."""
        self._first_delta_at: float | None = None
        self._thinking_since: float | None = None
        self._splitter = StepSplitter()
        self._steps: list[str] = []
        self._writing: dict[str, _Writing] = {}

    def show(self, delta: Delta) -> None:
        if self._first_delta_at is None and not isinstance(delta, Waiting):
            self._first_delta_at = self._clock.monotonic()
        match delta:
            case TextDelta(text):
                self._step.mark("answer")
                self._show_text(text)
            case ReasoningDelta(text):
                self._step.mark("reasoning")
                self._show_reasoning(text)
            case CallDelta():
                self._step.mark("call")
                self._end_thought()
                if self._has_tools:
                    self._show_meter(delta)
            case Retract(retry):
                self._retract()
                if retry:
                    self._step.mark("retry", retry)
                    self.abandon("retried")
                    self._first_delta_at = None
                    self._turn.services.reporter.log(f"Retrying: {retry}")
            case Waiting(line):
                self._step.mark("waiting", line)
                self._turn.progress(line)

    def finish(self, reply: Reply) -> None:
        self._end_thought()
        if not self._has_tools and asks_for_tools(reply):
            self._retract()
        elif self._held and self._held.strip() and not self._hidden:
            self._turn.emit(TextEvent(delta=self._held))
        for call in reply.message.calls:
            self._writing.pop(call.id, None)
        self.abandon("not a call")

    def abandon(self, why: str) -> None:
        """Close whatever is still shown as going on."""
        self._end_thought()
        for call_id, writing in self._writing.items():
            if writing.shown_at is not None:
                box = self._box_of(call_id)
                self._turn.emit(
                    ToolEvent(call_id=box, name=writing.name, state="failed", title=writing.name, detail=why)
                )
        self._writing.clear()

    def _show_text(self, text: str) -> None:
        if self._held is not None:
            self._held += text
            start = self._held.lstrip(_MARKUP)
            may_ask = not self._has_tools and (NEED_TOOLS.startswith(start) or start.startswith(NEED_TOOLS))
            if may_ask or not self._held.strip():
                return
            text, self._held = self._held.lstrip("\r\n"), None
        self._end_thought()
        if not self._hidden:
            self._turn.emit(TextEvent(delta=text))

    def _retract(self) -> None:
        if self._held is None and not self._hidden:
            self._turn.emit(RetractEvent())
        self._held = ""

    def _show_reasoning(self, text: str) -> None:
        if self._thinking_since is None:
            if not text.strip():
                return
            self._thinking_since = self._first_delta_at
        steps = self._splitter.feed(text)
        self._steps += steps
        self._turn.emit(ReasoningEvent(delta=text, steps=steps))

    def _end_thought(self) -> None:
        if self._thinking_since is None:
            return
        seconds = self._clock.monotonic() - self._thinking_since
        steps = [*self._steps, *self._splitter.flush()]
        self._thinking_since, self._first_delta_at, self._steps = None, None, []
        self._turn.tally.thought_steps += steps
        self._turn.tally.thought_ms += round(seconds * 1000)
        line = f"💭 Thought for {duration(seconds)}"
        self._turn.emit(ThoughtEvent(steps=steps, duration_ms=round(seconds * 1000), line=line))

    def _show_meter(self, delta: CallDelta) -> None:
        now = self._clock.monotonic()
        writing = self._writing.setdefault(delta.call_id, _Writing(delta.name, now))
        writing.name = delta.name or writing.name
        writing.opening = (writing.opening + delta.text)[:500]
        writing.characters += len(delta.text)
        if not writing.name or (writing.shown_at is not None and now - writing.shown_at < _METER_SECONDS):
            return
        writing.shown_at = now
        path = _PATH_ARGUMENT.search(writing.opening)
        title = one_line(f"✳ writing {path[1] if path else writing.name}")
        tokens = round(writing.characters / BYTES_PER_TOKEN)
        count = f"{tokens / 1000:.1f}k" if tokens >= 1000 else tokens
        detail = f"{size(writing.characters)} ({duration(now - writing.started)} · ↓ {count} tok)"
        self._turn.emit(
            ToolEvent(
                call_id=self._box_of(delta.call_id), name=writing.name, state="writing", title=title, detail=detail
            )
        )

    def _box_of(self, call_id: str) -> str:
        return box_of(call_id, {each: writing.name for each, writing in self._writing.items()})
