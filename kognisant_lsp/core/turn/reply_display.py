"""A model's reply as it streams, turned into the turn's events."""

import re
from dataclasses import dataclass

from kognisant_lsp.core.base.events import RetractEvent, TextEvent, ToolEvent
from kognisant_lsp.core.base.messages import CallDelta, Delta, ReasoningDelta, Reply, Retract, TextDelta, Waiting
from kognisant_lsp.core.base.wording import duration, one_line, size
from kognisant_lsp.core.context.budget import BYTES_PER_TOKEN
from kognisant_lsp.core.context.prompts import NEED_TOOLS
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.thoughts import Thoughts
from kognisant_lsp.core.turn.tool_boxes import box_of
from kognisant_lsp.core.turn.trace import StepTrace

_METER_SECONDS = 0.25
_PATH_ARGUMENT = re.compile(r'"path"\s*:\s*"([^"\\]{1,200})"')
_MARKUP = " \t\r\n*`_[<"
_ASKS_FOR_TOOLS = re.compile(rf"^\W*{NEED_TOOLS}|{NEED_TOOLS}\W*$", re.MULTILINE)


def asks_for_tools(reply: Reply) -> bool:
    return bool(reply.message.calls or _ASKS_FOR_TOOLS.search(reply.message.content))


@dataclass
class _Writing:
    name: str
    started: float
    opening: str = ""
    characters: int = 0
    shown_at: float | None = None


class ReplyDisplay:
    def __init__(self, setup: TurnSetup, step: StepTrace, *, hidden: bool, has_tools: bool) -> None:
        self._setup, self._events = setup, setup.events
        self._step = step
        self._clock = setup.services.clock
        self._hidden = hidden
        self._has_tools = has_tools
        self._held: str | None = ""
        """The start of the answer, for as long as it is blank or may be the word that asks for tools."""
        self._first_delta_at: float | None = None
        self._thoughts = Thoughts(setup)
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
                self._thoughts.add(text, self._first_delta_at)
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
                    self._setup.services.reporter.log(f"Retrying: {retry}")
            case Waiting(line):
                self._step.mark("waiting", line)
                self._events.progress(line)

    def finish(self, reply: Reply) -> None:
        self._end_thought()
        if not self._has_tools and asks_for_tools(reply):
            self._retract()
        elif self._held and self._held.strip() and not self._hidden:
            self._events.emit(TextEvent(delta=self._held))
        for call in reply.message.calls:
            self._writing.pop(call.id, None)
        self.abandon("not a call")

    def abandon(self, why: str) -> None:
        """Close whatever is still shown as going on."""
        self._end_thought()
        for call_id, writing in self._writing.items():
            if writing.shown_at is not None:
                box = self._box_of(call_id)
                self._events.emit(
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
            self._events.emit(TextEvent(delta=text))

    def _retract(self) -> None:
        if self._held is None and not self._hidden:
            self._events.emit(RetractEvent())
        self._held = ""

    def _end_thought(self) -> None:
        if self._thoughts.end():
            self._first_delta_at = None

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
        self._events.emit(
            ToolEvent(
                call_id=self._box_of(delta.call_id), name=writing.name, state="writing", title=title, detail=detail
            )
        )

    def _box_of(self, call_id: str) -> str:
        return box_of(call_id, {each: writing.name for each, writing in self._writing.items()})
