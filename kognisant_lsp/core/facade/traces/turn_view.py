"""A turn as a line of the list, and as a whole."""

from dataclasses import dataclass

from kognisant_lsp.core.base.wording import in_dollars, one_line
from kognisant_lsp.core.facade.traces.records import TracedTurn
from kognisant_lsp.core.facade.traces.requests import prefix_of, requests_of
from kognisant_lsp.core.facade.traces.waterfall import lanes_of, phase_rows, shares_of
from kognisant_lsp.core.storage.files import Json
from kognisant_lsp.core.text.lines import clipped

_MOST_TITLE_CHARACTERS = 200


@dataclass(frozen=True)
class Summary:
    key: str
    session_id: str
    title: str
    status: str
    model: str | None
    started: float
    """Seconds since the epoch."""
    duration_ms: int
    steps: int
    is_background: bool
    valence: int | None
    """After the turn."""
    reliability: float | None
    shares: dict[str, int]


def summary_of(trace: TracedTurn) -> Summary:
    reflect = trace.phase("reflect")
    return Summary(
        key=trace.key,
        session_id=trace.session_id,
        title=clipped(one_line(trace.message[: 4 * _MOST_TITLE_CHARACTERS]), _MOST_TITLE_CHARACTERS),
        status=trace.status,
        model=trace.model,
        started=trace.started_at.timestamp() if trace.started_at else 0,
        duration_ms=trace.duration_ms,
        steps=len(trace.steps),
        is_background=trace.is_background,
        valence=reflect.valence if reflect else None,
        reliability=trace.reliability,
        shares=shares_of(lanes_of(trace), trace.duration_ms),
    )


def turn_view(trace: TracedTurn, earlier: TracedTurn | None) -> Json:
    lanes, plan = lanes_of(trace), trace.phase("plan")
    rows = {row.step: row for lane in lanes for row in lane.rows if row.step}
    for number, (step, requests) in enumerate(zip(trace.steps, requests_of(trace, earlier), strict=True), 1):
        flags = {"prefix broke": prefix_of(*requests).is_broken, "curated": step.curated, "cut off": step.cut_off}
        rows[number].flags = [name for name, holds in flags.items() if holds]
    answered = [step for step in trace.steps if step.reply]
    prices = [step.dollars for step in answered if step.dollars is not None]
    lists = [each.todos for each in trace.events if each.type == "todos" and each.worker_id is None]
    last_error = trace.steps[-1].error if trace.steps and trace.status == "failed" else None
    return {
        **vars(summary_of(trace)),
        "error": trace.error or last_error,
        "classification": plan.classification if plan else None,
        "input_tokens": sum(step.input_tokens or 0 for step in answered) if answered else None,
        "output_tokens": sum(step.output_tokens or 0 for step in answered) if answered else None,
        "cached_tokens": sum(step.cached_tokens for step in answered),
        "cost": in_dollars(sum(prices)) if prices else None,
        "todos": [each.model_dump() for each in lists[-1]] if lists else [],
        "is_estimate": any(step.is_estimate for step in answered),
        "phases": phase_rows(trace),
        "lanes": lanes,
        "notices": [
            {"ms": each.ms, "level": each.level, "text": each.text} for each in trace.events if each.type == "notice"
        ],
    }
