"""`learning/observations.jsonl`: a bounded log of what spoke for and against each rule."""

from datetime import datetime

from pydantic import Field

from kognisant_lsp.core.base.files import write_whole
from kognisant_lsp.core.memory.rules import QUIET_PERIOD
from kognisant_lsp.core.storage.files import (
    ProjectState,
    Warn,
    append_lines,
    encode_json,
    locked,
    read_lines,
    set_aside,
)
from kognisant_lsp.core.storage.records import Moment, Record

VERSION = 1
LARGEST_LOG = 128 * 1024
_FILE = ("learning", "observations.jsonl")
RETRACTION = "retraction"
_HEADER = {"version": VERSION}


class Observation(Record):
    time: Moment | None = None
    kind: str = ""
    supports: list[str] = Field(default_factory=list)
    clears: list[str] = Field(default_factory=list)
    """Rules whose sightings so far no longer count: they were contradicted, or used for a promotion."""
    source: str = ""
    """The accept that it comes from. It no longer counts once a line of the kind `RETRACTION` names that source."""
    ended_rules: dict[str, str] = Field(default_factory=dict)
    """The automatic rules that it ended, each with the day when it was last seen."""


class ObservationLog:
    def __init__(self, state: ProjectState, warn: Warn) -> None:
        self._state = state
        self._warn = warn

    def add(self, observation: Observation) -> None:
        path = self._state.writable(*_FILE)
        append_lines(path, [observation.model_dump(exclude_defaults=True)], header=_HEADER)
        with locked(path):
            if path.stat().st_size <= LARGEST_LOG:
                return
            damage: list[str] = []
            records = [record for record in read_lines(path, damage.append) if "time" in record]
            if damage:
                set_aside(path, self._warn)
            write_whole(path, b"".join(map(encode_json, [_HEADER, *records[len(records) // 2 :]])))

    def standing(self) -> list[Observation]:
        """List the observations that were not retracted, oldest first."""
        records = read_lines(self._state.readable(*_FILE, warn=self._warn), self._warn)
        observations = [*map(Observation.read, records)]
        retracted = {each.source for each in observations if each.kind == RETRACTION and each.source}
        return [each for each in observations if each.source not in retracted]

    def sightings(self, now: datetime) -> dict[str, list[datetime]]:
        """Give the times when each rule was supported since it was last cleared or fell quiet."""
        seen: dict[str, list[datetime]] = {}
        for observation in self.standing():
            if observation.time is None:
                continue
            for rule in observation.clears:
                seen.pop(rule, None)
            for rule in observation.supports:
                times = seen.setdefault(rule, [])
                if times and _is_quiet(times[-1], observation.time):
                    times.clear()
                times.append(observation.time)
        return {rule: times for rule, times in seen.items() if not _is_quiet(times[-1], now)}


def _is_quiet(since: datetime, until: datetime) -> bool:
    return until.date() - since.date() > QUIET_PERIOD
