"""An event loop that a seed can steer: worker threads' jobs wait to be run, and short sleeps take no time.

A child process runs on real time, so no sleep is cut short while there is one.
"""

import asyncio
import selectors
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any

_SHORT_SLEEP_SECONDS = 0.3


@dataclass
class Job:
    work: Callable[[], object]
    future: asyncio.Future[Any]

    def run(self) -> None:
        """As on a thread, the work is done even if nobody waits for it any more."""
        try:
            finish = partial(self.future.set_result, self.work())
        except Exception as error:
            finish = partial(self.future.set_exception, error)
        if not self.future.done():
            finish()


class _HurriedSelector(selectors.DefaultSelector):
    def __init__(self) -> None:
        super().__init__()
        self.skipped_seconds = 0.0
        self.children: list[asyncio.SubprocessTransport] = []

    def select(self, timeout: float | None = None) -> list[tuple[selectors.SelectorKey, int]]:
        self.children = [child for child in self.children if not child.is_closing()]
        if timeout is None or timeout > _SHORT_SLEEP_SECONDS or self.children:
            return super().select(timeout)
        if not (ready := super().select(0)):
            self.skipped_seconds += timeout
        return ready


class SteeredLoop(asyncio.SelectorEventLoop):
    def __init__(self) -> None:
        self._hurried = _HurriedSelector()
        super().__init__(self._hurried)
        self.take_job: Callable[[Job], object] = Job.run

    def time(self) -> float:
        return super().time() + self._hurried.skipped_seconds

    def skip(self, seconds: float) -> None:
        self._hurried.skipped_seconds += seconds

    async def subprocess_exec(self, *args: Any, **options: Any) -> tuple[asyncio.SubprocessTransport, Any]:
        transport, protocol = await super().subprocess_exec(*args, **options)
        self._hurried.children.append(transport)
        return transport, protocol

    def run_in_executor(self, executor: object, func: Callable[..., Any], *args: Any) -> asyncio.Future[Any]:
        job = Job(partial(func, *args), self.create_future())
        self.take_job(job)
        return job.future
