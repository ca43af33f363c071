"""The tick cycle's face: what the front doors ask of it. Call it on the event loop."""

from typing import Any

from kognisant_lsp.core.automation.errors import HeldElsewhere
from kognisant_lsp.core.automation.reports import (
    DecisionReport,
    EventReport,
    HealthReport,
    PipelineReport,
    ReflexReport,
    RunReport,
)
from kognisant_lsp.core.turn.parts import Parts

_COUNTERS = (
    *("tick_count", "pipelines_executed", "entries_consolidated", "entries_pruned", "reflexes_fired"),
    *("decisions_made", "quarantined", "events_emitted", "errors"),
)
_NOT_STARTED = "The tick has not started in this process."


class Engine:
    def __init__(self, parts: Parts) -> None:
        self._clock = parts.clock
        self._started_at, self._start = parts.clock.now(), parts.clock.monotonic()

    async def start(self) -> None:
        """Begin to tick. On return the pipelines are loaded, if the project is trusted and nobody else holds it."""

    async def close(self) -> None:
        """Stop the tick and all that it started. `Runtime.close` calls it."""

    def metrics(self) -> dict[str, Any]:
        """All 13, even before `start`."""
        uptime = round(self._clock.monotonic() - self._start, 3)
        idle = {"active": False, "last_tick": None, **dict.fromkeys(_COUNTERS, 0)}
        return {**idle, "started_at": self._started_at.isoformat(), "uptime_seconds": uptime}

    def pipelines(self) -> list[PipelineReport]:
        return []

    def reflexes(self) -> list[ReflexReport]:
        return []

    def events(self) -> list[EventReport]:
        """The latest, oldest first."""
        return []

    def health(self) -> list[HealthReport]:
        return []

    def decisions(self) -> list[DecisionReport]:
        """The latest, oldest first."""
        return []

    async def add_reflex(self, pipeline_name: str, trigger_type: str, trigger_value: str) -> ReflexReport:
        """It lasts as long as this process.

        Raises `UsageError`, `Untrusted`, `HeldElsewhere`, `UnknownPipeline`, `DoesNotCompile` or `QueueFull`.
        """
        raise HeldElsewhere(_NOT_STARTED)

    async def emit(self, event: str, data: Any = None) -> EventReport:
        """Queue an event for the next tick. Raises `UsageError`, `Untrusted`, `HeldElsewhere` or `QueueFull`."""
        raise HeldElsewhere(_NOT_STARTED)

    async def run(self, name: str) -> RunReport:
        """Run a pipeline now, to its end. Raises as `add_reflex` does, and `Quarantined` or `RunFailed`."""
        raise HeldElsewhere(_NOT_STARTED)
