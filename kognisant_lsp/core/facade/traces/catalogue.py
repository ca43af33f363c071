"""Which turns there are: those that run in this process, and those that any process has stored."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.facade.traces.records import TracedTurn
from kognisant_lsp.core.facade.traces.turn_view import Summary, summary_of
from kognisant_lsp.core.storage.files import Json
from kognisant_lsp.core.storage.traces import TURNS_KEPT, Traces


@dataclass(frozen=True)
class Opened:
    trace: TracedTurn
    earlier: TracedTurn | None
    """The session's last turn before it that asked a model."""


class Catalogue:
    """The stored traces, with a summary of each kept in memory. Its methods block on the disk."""

    def __init__(self, traces: Traces) -> None:
        self._traces = traces
        self._summaries: dict[tuple[Path, int], Summary | None] = {}

    def summaries(self, running: Sequence[Json]) -> list[Summary]:
        """List the running turns, then the newest."""
        live = [summary_of(TracedTurn.read(each)) for each in running]
        by_key = {each.key: each for each in (*live, *reversed(self._stored().values()))}
        ordered = sorted(by_key.values(), key=lambda each: (each.status == "running", each.started), reverse=True)
        return ordered[:TURNS_KEPT]

    def open(self, key: str, running: Sequence[Json]) -> Opened | None:
        stored = self._stored()
        trace = self._read(next((path for path, each in stored.items() if each.key == key), None))
        trace = trace or next((each for each in map(TracedTurn.read, running) if each.key == key), None)
        if trace is None:
            return None
        started = trace.started_at.timestamp() if trace.started_at else 0
        before = (
            path
            for path, each in stored.items()
            if each.session_id == trace.session_id and each.steps and each.started < started
        )
        return Opened(trace, self._read(next(before, None)))

    def _stored(self) -> dict[Path, Summary]:
        known, found = self._summaries, {}
        for path in self._traces.files():
            try:
                version = path, path.stat().st_mtime_ns  # Numbers start again if the user empties the folder.
            except OSError:
                continue
            found[version] = known[version] if version in known else self._summary(path)
        self._summaries = found
        return {path: summary for (path, _), summary in found.items() if summary}

    def _summary(self, path: Path) -> Summary | None:
        trace = self._read(path)
        return summary_of(trace) if trace else None

    def _read(self, path: Path | None) -> TracedTurn | None:
        document = self._traces.read(path) if path else None
        return None if document is None else TracedTurn.read(document)
