"""Events that wait for the next tick, and a log of the latest."""

import json
from collections import deque
from dataclasses import dataclass
from typing import Any

from kognisant_lsp.core.automation.errors import QueueFull
from kognisant_lsp.core.automation.language.triggers import event_name
from kognisant_lsp.core.automation.reports import EventReport
from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.base.errors import UsageError

FILE_SAVED = "file_saved"
BUILT_IN = "built-in"
MOST_QUEUED = 256
MOST_LOGGED = 200
MOST_DATA_CHARACTERS = 64_000
MOST_DATA_DEPTH = 20


@dataclass(frozen=True)
class Queued:
    """An event that waits for the next tick."""

    name: str
    data: Any
    source: str = BUILT_IN
    generation: int = 0
    """How many events led to it, each by way of a pipeline."""

    @property
    def is_users_save(self) -> bool:
        return self.name == FILE_SAVED and self.source == BUILT_IN

    def repeats(self, other: "Queued") -> bool:
        return self.name == other.name == FILE_SAVED and self.data == other.data


def checked_event(name: str, data: Any, source: str, generation: int = 0) -> Queued:
    """An event that is fit to queue. Raises UsageError for a bad name, or data that is no JSON or is past a limit."""
    try:
        text = json.dumps(data, allow_nan=False, ensure_ascii=False)
    except (TypeError, ValueError, RecursionError) as error:
        raise UsageError("An event's data must be JSON.") from error
    if len(text) > MOST_DATA_CHARACTERS or _is_deeper(data, MOST_DATA_DEPTH):
        raise UsageError(
            f"An event's data is limited to {MOST_DATA_CHARACTERS:,} characters of JSON, nested {MOST_DATA_DEPTH} deep."
        )
    return Queued(event_name(name), {} if data is None else data, source, generation)


class EventQueue:
    """The events that wait for the next tick, with a log of the latest."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._waiting: list[Queued] = []
        self.log: deque[EventReport] = deque(maxlen=MOST_LOGGED)
        self.count = 0

    @property
    def is_empty(self) -> bool:
        return not self._waiting

    def check_room(self, wanted: int = 1) -> None:
        if len(self._waiting) + wanted > MOST_QUEUED:
            raise QueueFull(f"The queue is at its limit of {MOST_QUEUED} events; try again after the next tick.")

    def put(self, event: Queued) -> EventReport:
        report = EventReport(event.name, event.data, event.source, self._clock.now().isoformat())
        if not any(map(event.repeats, self._waiting)):
            self.check_room()
            self._waiting.append(event)
            self.log.append(report)
            self.count += 1
        return report

    def drain(self) -> list[Queued]:
        drained, self._waiting = self._waiting, []
        return drained


def _is_deeper(value: Any, levels: int) -> bool:
    if not isinstance(value, dict | list):
        return False
    items = value.values() if isinstance(value, dict) else value
    return not levels or any(_is_deeper(item, levels - 1) for item in items)
