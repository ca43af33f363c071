"""The record of one turn: its events with their times, and each step's exact request."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import Any, Literal

from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.base.events import Event, ProgressEvent, ProposalEvent, ReasoningEvent, TextEvent, ToolEvent
from kognisant_lsp.core.base.messages import ChatRequest, Message, Reply, Usage
from kognisant_lsp.core.context.trimming import Removal

Activity = Literal["waiting", "sent", "retry", "reasoning", "answer", "call"]
_MOST_MARKS = 200


class Trace:
    """The record of one turn.

    A swarm's workers share their turn's trace. Each has its own run of events and of steps within it.
    """

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._started_at, self._start = clock.now(), clock.monotonic()
        self._facts: dict[str, object] = {}
        self._events: list[dict[str, Any]] = []
        self._steps: list[dict[str, Any]] = []
        self._last_gist: dict[str | None, object] = {}
        self._last_request: dict[str | None, ChatRequest] = {}

    def note(self, **facts: object) -> None:
        """Record facts about the whole turn. The first value of each stands."""
        self._facts = facts | self._facts

    def add_event(self, event: Event) -> None:
        """Record an event.

        Of a run of deltas or updates only the start is kept, so that the trace does not grow with the stream.
        """
        fields = _fields_kept(event)
        is_update = isinstance(event, ToolEvent) and event.state == "running"
        gist = (fields["call_id"], fields["title"]) if is_update else fields["type"] if _is_delta(event) else None
        if gist is None or gist != self._last_gist.get(event.worker_id):
            self._events.append({"ms": self.elapsed_ms(), **fields})
        self._last_gist[event.worker_id] = gist

    def add_request(
        self, request: ChatRequest, *, removed: Sequence[Removal] = (), worker_id: str | None = None
    ) -> "StepTrace":
        """Record a request as a new step.

        Only what differs from the same worker's step before is stored: `kept` messages of that one, then `messages`.
        """
        last = self._last_request.get(worker_id)
        kept = shared_start(last.messages if last else (), request.messages)
        step: dict[str, Any] = {
            "ms": self.elapsed_ms(),
            "kept": kept,
            "curated": bool(removed),
            "max_tokens": request.max_tokens,
            "messages": [*map(_without_echo, request.messages[kept:])],
            "marks": [],
        }
        if not last or last.tools != request.tools:
            step["tools"] = [*map(vars, request.tools)]
        extras = {
            "worker_id": worker_id,
            "temperature": request.temperature,
            "answer_schema": request.answer_schema,
            "removed": [*map(asdict, removed)] or None,
        }
        step |= {name: value for name, value in extras.items() if value is not None}
        self._steps.append(step)
        self._last_request[worker_id] = request
        return StepTrace(self, step)

    def document(self, **summary: object) -> dict[str, Any]:
        """The trace as it is now, for storing. A turn that goes on does not change the result."""
        times = {"started_at": self._started_at.isoformat(), "duration_ms": self.elapsed_ms()}
        return {**self._facts, **summary, **times, "events": [*self._events], "steps": [*map(dict, self._steps)]}

    def elapsed_ms(self) -> int:
        return round((self._clock.monotonic() - self._start) * 1000)


class StepTrace:
    """What becomes of one request."""

    def __init__(self, trace: Trace, step: dict[str, Any]) -> None:
        self._trace = trace
        self._step = step

    def note(self, **facts: object) -> None:
        self._step.update(facts)

    def mark(self, activity: Activity, line: str = "") -> None:
        """Record that the step is at `activity` from now on."""
        marks = self._step["marks"]
        is_same = marks and (marks[-1]["activity"], marks[-1].get("line", "")) == (activity, line)
        if not is_same and len(marks) < _MOST_MARKS:
            mark = {"ms": self._trace.elapsed_ms(), "activity": activity} | ({"line": line} if line else {})
            self._step["marks"] = [*marks, mark]

    def answered(self, reply: Reply, usage: Usage) -> None:
        self.note(
            end_ms=self._trace.elapsed_ms(),
            reply=_without_echo(reply.message),
            reasoning=reply.reasoning,
            cut_off=reply.cut_off,
            is_estimate=reply.usage is None,
            **asdict(usage),
        )

    def failed(self, why: str) -> None:
        self.note(end_ms=self._trace.elapsed_ms(), error=why)


def shared_start(before: Sequence[object], after: Sequence[object]) -> int:
    """How many items, from the first, the two have in common."""
    pairs = enumerate(zip(before, after, strict=False))
    return next((index for index, (old, new) in pairs if old != new), min(len(before), len(after)))


def _is_delta(event: Event) -> bool:
    is_writing = isinstance(event, ToolEvent) and event.state == "writing"
    return is_writing or isinstance(event, TextEvent | ReasoningEvent | ProgressEvent | ProposalEvent)


def _fields_kept(event: Event) -> dict[str, Any]:
    if not _is_delta(event):
        return event.model_dump(exclude={"turn_id", "session_id", "output"}, exclude_none=True)
    fields = {
        "type": "writing" if isinstance(event, ToolEvent) else event.type,
        "worker_id": event.worker_id,
        "line": event.line if isinstance(event, ProgressEvent) else None,
    }
    return {name: value for name, value in fields.items() if value}


def _without_echo(message: Message) -> dict[str, Any]:
    # Not `asdict`, whose deep copy of the whole conversation would delay the request.
    fields = message.text_fields() | {"calls": [*map(vars, message.calls)]}
    return {name: value for name, value in fields.items() if value}
