"""Which pipeline is to run when, and how often it may."""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field

from kognisant_lsp.core.automation.errors import QueueFull
from kognisant_lsp.core.automation.event_queue import Queued
from kognisant_lsp.core.automation.language.triggers import Trigger
from kognisant_lsp.core.automation.library import Library
from kognisant_lsp.core.automation.reports import ReflexReport
from kognisant_lsp.core.base.clock import Clock

MOST_ADDED = 100
MOST_FIRINGS_A_MINUTE = 5
MOST_GENERATIONS = 10
"""A cycle of events that is too slow for the rate limit ends here."""


@dataclass
class Reflex:
    """A pipeline's trigger, with a record of its firings."""

    name: str
    trigger: Trigger
    digest: str
    interval: float
    fire_count: int = 0
    fired_at: float | None = None
    """On the monotonic clock."""
    last_fired: str | None = None
    longest_seconds: float = 0
    """Of its runs since the interval was last set."""

    def report(self) -> ReflexReport:
        kind, value = self.trigger.kind, self.trigger.value
        return ReflexReport(self.name, kind, value, self.interval or None, self.fire_count, self.last_fired)


@dataclass
class _Backlog:
    events: deque[Queued] = field(default_factory=deque)
    fired_at: deque[float] = field(default_factory=lambda: deque(maxlen=MOST_FIRINGS_A_MINUTE))


class Reflexes:
    """All reflexes, and the events that wait for each pipeline."""

    def __init__(self, clock: Clock) -> None:
        self._clock = clock
        self._all: dict[tuple[str, Trigger], Reflex] = {}
        self._added: dict[tuple[str, Trigger], None] = {}
        self._backlogs: dict[str, _Backlog] = {}
        self.fired = 0

    def __iter__(self) -> Iterator[Reflex]:
        return iter(list(self._all.values()))

    def follow(self, library: Library) -> None:
        """Take the reflexes from the loaded pipelines. The reflexes of a file that has not changed keep their beat."""
        declared = [(name, trigger) for name, each in library.loaded.items() for trigger in each.pipeline.triggers]
        earlier, self._all = self._all, {}
        for name, trigger in (*declared, *self._added):
            if loaded := library.loaded.get(name):
                kept, digest = earlier.get((name, trigger)), loaded.pipeline.digest
                fresh = Reflex(name, trigger, digest, trigger.seconds)
                self._all[name, trigger] = kept if kept and kept.digest == digest else fresh
        self._backlogs = {name: self._backlogs.get(name) or _Backlog() for name in library.loaded}

    def add(self, library: Library, name: str, trigger: Trigger) -> Reflex:
        library.find(name)
        if (name, trigger) not in self._all and len(self._added) >= MOST_ADDED:
            raise QueueFull(f"The limit of {MOST_ADDED} added reflexes is reached; write the trigger into the file.")
        self._added[name, trigger] = None
        self.follow(library)
        return self._all[name, trigger]

    def due(self) -> list[Reflex]:
        """The reflexes that are due.

        The longest waiting is first, so that none starves when more are due than may run.
        """
        now = self._clock.monotonic()
        due = (
            each for each in self if each.interval and (each.fired_at is None or now - each.fired_at >= each.interval)
        )
        return sorted(due, key=lambda each: float("-inf") if each.fired_at is None else each.fired_at)

    def note_firing(self, reflex: Reflex) -> None:
        reflex.fired_at, reflex.last_fired = self._clock.monotonic(), self._clock.now().isoformat()
        reflex.fire_count += 1
        self.fired += 1

    def listening(self, name: str, event: str) -> Reflex | None:
        return self._all.get((name, Trigger("on", event)))

    def hand_out(self, event: Queued) -> None:
        if event.generation >= MOST_GENERATIONS:
            return
        for name, backlog in self._backlogs.items():
            has_room = len(backlog.events) < MOST_FIRINGS_A_MINUTE
            if self.listening(name, event.name) and not any(map(event.repeats, backlog.events)):
                if event.is_users_save and not has_room:
                    backlog.events.popleft()
                if event.is_users_save or has_room:
                    backlog.events.append(event)

    def with_backlog(self) -> list[str]:
        return [name for name, backlog in self._backlogs.items() if backlog.events]

    def drop_backlog(self, name: str) -> None:
        if backlog := self._backlogs.get(name):
            backlog.events.clear()

    def next_event(self, name: str) -> tuple[Reflex, Queued] | None:
        """The next event that a pipeline is to run for.

        Past the rate limit events are dropped, except the user's last save, which waits.
        """
        backlog, now = self._backlogs.get(name), self._clock.monotonic()
        while backlog and backlog.events:
            if len(backlog.fired_at) == MOST_FIRINGS_A_MINUTE and now - backlog.fired_at[0] < 60:
                backlog.events = deque([each for each in backlog.events if each.is_users_save][-1:])
                return None
            event = backlog.events.popleft()
            if reflex := self.listening(name, event.name):
                backlog.fired_at.append(now)
                return reflex, event
        return None
