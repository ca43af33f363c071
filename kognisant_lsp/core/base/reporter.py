"""The way out for events, and the event log that keeps the detail behind them."""

import asyncio
from collections import deque
from collections.abc import Callable
from contextvars import ContextVar
from dataclasses import dataclass
from datetime import datetime
from weakref import WeakMethod

from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.events import BaseEvent, Event, Level, NoticeEvent
from kognisant_lsp.core.base.host import Host
from kognisant_lsp.core.base.lifecycle_events import LifecycleEvent

MOST_LOG_ENTRIES = 200

current_turn: ContextVar[WeakMethod[Callable[[Event], None]] | None] = ContextVar("turn", default=None)
"""The running turn's own way out, so that whatever it causes, in any thread, carries its ids.

Weak, because the event loop keeps up to a hundred cancelled timers, each with a copy of its context.
"""


@dataclass(frozen=True)
class LogEntry:
    """One entry of the event log."""

    time: datetime
    text: str
    detail: str


class Reporter:
    """Sends events to the host and the listeners, and keeps the event log."""

    def __init__(self, door: Host, clock: Clock, mask: Callable[[str], str]) -> None:
        self._mask = mask
        self._door = door
        self._clock = clock
        self._loop = asyncio.get_running_loop()
        self._said: set[str] = set()
        self.listeners: list[Callable[[Event | LifecycleEvent], None]] = []
        """They hear every event, on the event loop, and must not block."""
        self.entries: deque[LogEntry] = deque(maxlen=MOST_LOG_ENTRIES)

    def emit(self, event: Event) -> None:
        turn = current_turn.get()
        ((turn and turn()) or self.publish)(event)

    def publish(self, event: Event | LifecycleEvent, host: Host | None = None) -> None:
        """Hand an event to the listeners and, unless it is a lifecycle event, to `host` or else the user's."""
        for listener in self.listeners:
            listener(event)
        if isinstance(event, BaseEvent):
            (host or self._door).emit(event)

    def notice(self, level: Level, text: str) -> None:
        self.emit(NoticeEvent(level=level, text=text))

    def log(self, text: str, detail: str = "") -> None:
        self.entries.append(LogEntry(self._clock.now(), self._mask(text), self._mask(detail)))

    def log_failure(self, error: KognisantError) -> None:
        self.log(str(error), error.detail)

    def log_once(self, text: str) -> None:
        if text not in self._said:
            self._said.add(text)
            self.log(text)

    def warn_once(self, sentence: str) -> None:
        """Warn only the first time, of a fault that every turn would meet again. Safe to call from a worker thread."""
        self._loop.call_soon_threadsafe(self._warn_if_new, sentence)

    def _warn_if_new(self, sentence: str) -> None:
        if sentence not in self._said:
            self._said.add(sentence)
            self.log(sentence)
            self.notice("warning", sentence)
