"""When each phase, step and tool of a turn ran, and where its time went."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.facade.traces.records import Mark, TracedEvent, TracedStep, TracedTurn

_OUTPUT = {"reasoning": "reasoning", "answer": "output", "call": "output"}
# Where workers overlap, a moment counts for the first of these that is going on.
_PRECEDENCE = ("output", "reasoning", "prompt", "tool", "wait")
_SHORTEST_WAIT_MS = 250
_MOST_CAPTION_CHARACTERS = 100


@dataclass(frozen=True)
class Segment:
    kind: str
    start: int
    end: int
    line: str = ""


@dataclass
class Row:
    kind: str
    label: str
    start: int
    end: int
    segments: list[Segment]
    state: str = "done"
    detail: str = ""
    step: int | None = None
    """Its number, from 1."""
    caption: str = ""
    """How a step's reply began."""
    flags: list[str] = field(default_factory=list)


@dataclass
class Lane:
    worker_id: str | None
    head: Row | None
    """The worker as a whole."""
    rows: list[Row]


def phase_rows(trace: TracedTurn) -> list[Row]:
    """Time the phases. `bootstrap`, `plan` and `reflect` are announced as they end, the others as they begin."""
    names = ("bootstrap", "plan", "execute", "reflect", "persist")
    shown = [trace.phase(name) for name in names]
    bootstrap, _, execute, reflect, _ = (event.ms if event else None for event in shown)
    ends = [bootstrap, execute, _end_of_work(trace), reflect, None]
    rows, start = [], 0
    for name, event, known_end in zip(names, shown, ends, strict=True):
        end = max(start, trace.duration_ms if known_end is None else known_end)
        state = "running" if known_end is None and trace.is_running else "done"
        rows.append(
            Row("phase", name, start, end, [Segment("phase", start, end)], state, str(event.line if event else ""))
        )
        if known_end is None:
            break
        start = end
    return rows


def lanes_of(trace: TracedTurn) -> list[Lane]:
    """The turn's own lane, then one for each worker."""
    announced = [each.id for each in trace.events if each.type == "worker"]
    lanes = []
    for worker_id in dict.fromkeys([None, *announced, *(step.worker_id for step in trace.steps)]):
        events = [each for each in trace.events if each.worker_id == worker_id]
        steps = [
            _step_row(trace, number, step) for number, step in enumerate(trace.steps, 1) if step.worker_id == worker_id
        ]
        work = [*steps, *_tool_rows(trace, events)]
        rows = sorted([*work, *_wait_rows(trace, events, work)], key=lambda row: (row.start, row.end))
        lanes.append(Lane(worker_id, None if worker_id is None else _worker_row(trace, worker_id, rows), rows))
    return lanes


def shares_of(lanes: Sequence[Lane], duration_ms: int) -> dict[str, int]:
    """Split the duration into milliseconds by kind. What is left over is the `runtime`'s own."""
    segments = [segment for lane in lanes for row in lane.rows for segment in row.segments]
    edges = sorted(
        [*((each.start, 1, each.kind) for each in segments), *((each.end, -1, each.kind) for each in segments)]
    )
    going: Counter[str] = Counter()
    shares: Counter[str] = Counter()
    for (start, change, kind), (end, _, _) in pairwise([(0, 0, ""), *edges, (duration_ms, 0, "")]):
        going[kind] += change
        shares[next((each for each in _PRECEDENCE if going[each] > 0), "runtime")] += end - start
    return dict(+shares)


def step_segments(trace: TracedTurn, step: TracedStep) -> list[Segment]:
    last = Mark(ms=trace.duration_ms if step.end_ms is None else step.end_ms)
    segments: list[Segment] = []
    for mark, following in pairwise([Mark(ms=step.ms, activity="sent"), *step.marks, last]):
        kind = "wait" if mark.activity in ("waiting", "retry") else _OUTPUT.get(mark.activity, "prompt")
        line = f"Retrying: {mark.line}" if mark.activity == "retry" else mark.line
        start = segments.pop().start if segments and (segments[-1].kind, segments[-1].line) == (kind, line) else mark.ms
        segments.append(Segment(kind, start, max(start, following.ms), line))
    return segments


def _step_row(trace: TracedTurn, number: int, step: TracedStep) -> Row:
    segments = step_segments(trace, step)
    state = "failed" if step.error else "running" if trace.is_running and step.end_ms is None else "done"
    about = "~" if step.is_estimate else ""
    tokens = f"{about}{step.input_tokens or 0:,} tokens in, {about}{step.output_tokens or 0:,} out"
    detail = step.error or (tokens if step.reply else "")
    return Row("step", f"Step {number}", step.ms, segments[-1].end, segments, state, detail, number, _caption(step))


def _caption(step: TracedStep) -> str:
    return one_line(step.reply.content[:_MOST_CAPTION_CHARACTERS]) if step.reply else ""


def _tool_rows(trace: TracedTurn, events: Sequence[TracedEvent]) -> list[Row]:
    rows: list[Row] = []
    running: dict[str, Row] = {}
    for event in (each for each in events if each.type == "tool"):
        if (row := running.pop(event.call_id, None)) is None:
            rows.append(row := Row("tool", "", event.ms, event.ms, []))
        row.label, row.state, row.detail = event.title, event.state, event.detail
        row.end = trace.duration_ms if event.state == "running" else event.ms
        row.segments = [Segment("tool", row.start, row.end)]
        if event.state == "running":
            running[event.call_id] = row
    return rows


def _wait_rows(trace: TracedTurn, events: Sequence[TracedEvent], work: Sequence[Row]) -> Iterator[Row]:
    """Waits outside any step or tool, such as for a download or for the session's running turn."""
    for event, following in pairwise([*events, TracedEvent(ms=trace.duration_ms)]):
        if event.type == "progress" and not any(row.start <= event.ms <= row.end for row in work):
            end = min([following.ms, *(row.start for row in work if row.start > event.ms)])
            if end - event.ms >= _SHORTEST_WAIT_MS:
                yield Row("wait", str(event.line) or "Waiting", event.ms, end, [Segment("wait", event.ms, end)])


def _worker_row(trace: TracedTurn, worker_id: str, rows: Sequence[Row]) -> Row:
    events = [each for each in trace.events if each.type == "worker" and each.id == worker_id]
    if not events:
        start, end = rows[0].start, max(row.end for row in rows)
        return Row("worker", worker_id, start, end, [Segment("phase", start, end)])
    segments = [
        Segment("wait" if event.state == "waiting" else "phase", event.ms, following.ms, event.detail)
        for event, following in pairwise([*events, TracedEvent(ms=trace.duration_ms)])
        if event.state in ("waiting", "running")
    ]
    last = events[-1]
    end = max([last.ms, *(segment.end for segment in segments)])
    return Row("worker", f"{worker_id}: {last.goal}", events[0].ms, end, segments, last.state, last.detail)


def _end_of_work(trace: TracedTurn) -> int | None:
    """Find the end of `execute`, which nothing marks: the last thing that happened before `reflect`."""
    if (reflect := trace.phase("reflect")) is None:
        return None
    before = trace.events[: next(index for index, each in enumerate(trace.events) if each is reflect)]
    return max([0, *(each.ms for each in before), *(step_segments(trace, step)[-1].end for step in trace.steps)])
