"""One server's queue: as many requests at once as it has slots, and the most urgent one next."""

import asyncio
import itertools
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, nullcontext

BACKGROUND = 3
"""The priority from which a request gives up its slot, even in the middle of a reply."""


class Displaced(Exception):
    """The signal that a background request made way for a more urgent one. Its sender asks again later."""


class SlotQueue:
    """Admits requests to one server, in order of priority."""

    def __init__(self) -> None:
        self._slots = 1
        self._chosen_by_user = False
        self._running = 0
        self._arrivals = itertools.count()
        self._waiting: dict[tuple[int, int], asyncio.Event] = {}
        self._background: list[asyncio.Timeout] = []
        self._leaving: set[asyncio.Timeout] = set()

    @property
    def slots(self) -> int:
        return self._slots

    def resize(self, slots: int, *, chosen_by_user: bool) -> None:
        """Set the number of slots. A guess for one model of a server does not undo the user's setting for another."""
        if chosen_by_user or not self._chosen_by_user:
            self._slots, self._chosen_by_user = slots, chosen_by_user
            self._admit()

    @asynccontextmanager
    async def slot(self, priority: int, on_wait: Callable[[int], None]) -> AsyncIterator[None]:
        """Wait for a slot and hold it. `on_wait` is told how many requests are ahead, if this one has to wait."""
        place, admitted = (priority, next(self._arrivals)), asyncio.Event()
        self._waiting[place] = admitted
        try:
            self._admit()
            if not admitted.is_set():
                on_wait(self._running + sum(other < place for other in self._waiting))
                await admitted.wait()
            async with self._displaceable() if priority >= BACKGROUND else nullcontext():
                yield
        finally:
            if admitted.is_set():
                self._running -= 1
                self._admit()
            else:
                del self._waiting[place]

    def _admit(self) -> None:
        while self._waiting and self._running < self._slots:
            self._running += 1
            self._waiting.pop(min(self._waiting)).set()
        urgent = sum(priority < BACKGROUND for priority, _ in self._waiting)
        while self._background and len(self._leaving) < urgent:
            newest = self._background.pop()  # It has the least work to lose.
            self._leaving.add(newest)
            newest.reschedule(0)

    @asynccontextmanager
    async def _displaceable(self) -> AsyncIterator[None]:
        try:
            async with asyncio.timeout(None) as stay:
                self._background.append(stay)
                self._admit()
                yield
        except TimeoutError:
            if stay.expired():
                raise Displaced from None
            raise
        finally:
            self._leaving.discard(stay)
            self._background = [each for each in self._background if each is not stay]
