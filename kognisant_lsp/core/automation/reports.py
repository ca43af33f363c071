"""What the engine tells of itself. `dataclasses.asdict` makes JSON of each, and times are ISO 8601."""

from dataclasses import dataclass
from typing import Any, Literal

TriggerType = Literal["every", "on"]
DecisionKind = Literal["quarantine", "scan", "consolidate", "adjust", "spawn"]


@dataclass(frozen=True)
class PipelineReport:
    """A pipeline as it is listed, or the reason why it cannot run."""

    name: str
    file: str
    """Relative to the project."""
    line: int
    triggers: list[str]
    """Such as `every 30s` and `on file_saved`."""
    error: str | None = None
    """Why it does not compile, or that it waits for approval. Such a pipeline has no triggers."""


@dataclass(frozen=True)
class ReflexReport:
    """A reflex as it is listed."""

    pipeline_name: str
    trigger_type: TriggerType
    trigger_value: str
    interval_seconds: float | None
    """Of an `every` reflex, after any `adjust` decision."""
    fire_count: int
    last_fired: str | None


@dataclass(frozen=True)
class EventReport:
    """An event as it is logged."""

    event: str
    data: Any
    source: str
    """The pipeline that emitted it, `api`, or `built-in`."""
    time: str


@dataclass(frozen=True)
class HealthReport:
    """How a pipeline's runs have gone, as it is listed."""

    name: str
    runs: int
    failures: int
    consecutive_failures: int
    quarantined: bool
    running: bool
    last_error: str | None
    last_run: str | None
    last_seconds: float | None


@dataclass(frozen=True)
class DecisionReport:
    """A decision of the reasoning phase, with its reason."""

    kind: DecisionKind
    subject: str
    reason: str
    time: str


@dataclass(frozen=True)
class RunReport:
    """What one run printed, returned and emitted."""

    name: str
    output: Any
    """What it printed."""
    result: Any
    events_emitted: list[str]
    """The names of the events that it queued."""
