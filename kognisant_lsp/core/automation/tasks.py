"""Work that goes on behind the tick."""

import asyncio
import contextvars
import logging
import traceback
from collections.abc import Coroutine
from typing import Any, TypeVar

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.reporter import Reporter

logger = logging.getLogger(__name__)
T = TypeVar("T")


class Tasks:
    """The engine's running asyncio tasks."""

    def __init__(self, reporter: Reporter) -> None:
        self._reporter = reporter
        self._running: set[asyncio.Task[Any]] = set()
        self.errors = 0
        """Failed runs, and faults of the engine itself."""

    def start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        """Start a task in a context of its own: it is no part of the turn that may have caused it."""
        task = asyncio.create_task(work, context=contextvars.Context())
        self._running.add(task)
        task.add_done_callback(self._ended)
        return task

    def report(self, error: BaseException) -> None:
        logger.error("The automation engine failed", exc_info=error)
        self.errors += 1
        sentence = f"The automation engine hit an internal error ({type(error).__name__})."
        self._reporter.log(sentence, "".join(traceback.format_exception(error)))

    async def wait(self) -> None:
        while self._running:
            await asyncio.wait(self._running)

    async def cancel(self) -> None:
        while self._running:
            for task in self._running:
                task.cancel()
            await asyncio.wait(self._running)

    def _ended(self, task: asyncio.Task[Any]) -> None:
        self._running.discard(task)
        # One of our own errors has been recorded where it arose.
        if not task.cancelled() and (error := task.exception()) and not isinstance(error, KognisantError):
            self.report(error)
