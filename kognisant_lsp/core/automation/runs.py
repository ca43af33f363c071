"""Running a pipeline: the sandbox, then its health, then its events."""

import asyncio
from collections.abc import Coroutine
from typing import TYPE_CHECKING, Any, TypeVar

from kognisant_lsp.core.automation.errors import NotAllowed, Quarantined, QueueFull, RunFailed
from kognisant_lsp.core.automation.event_queue import Queued
from kognisant_lsp.core.automation.language.host import Value
from kognisant_lsp.core.automation.ledger import FAILURES_FOR_QUARANTINE, Health, Ledger
from kognisant_lsp.core.automation.library import Library, Loaded
from kognisant_lsp.core.automation.reports import HealthReport, RunReport
from kognisant_lsp.core.automation.run_host import RunHost, RunServices
from kognisant_lsp.core.automation.tasks import Tasks
from kognisant_lsp.core.base.errors import KognisantError, Refusal

if TYPE_CHECKING:
    from kognisant_lsp.core.automation.language.sandbox import PipelineSandbox

T = TypeVar("T")
MOST_AT_ONCE = 4


class Runs:
    """Starts and stops pipelines' runs, and records how they end."""

    def __init__(self, shared: RunServices, ledger: Ledger, tasks: Tasks) -> None:
        self._shared = shared
        self._clock = shared.services.clock
        self._ledger = ledger
        self._tasks = tasks
        self._sandbox: PipelineSandbox | None = None
        self._making_sandbox = asyncio.Lock()
        self._started: dict[asyncio.Task[Any], str] = {}
        self.library = Library()
        self.executed = 0

    def health(self, name: str) -> Health:
        """A pipeline's health, for its source as it is now: an edit frees a pipeline."""
        digest = self.library.find(name).pipeline.digest
        health = self._ledger.state.health.setdefault(name, Health(digest=digest))
        if health.digest != digest:
            health.forgive()
            health.digest, health.last_error, self._ledger.is_changed = digest, None, True
        return health

    def report(self, name: str) -> HealthReport:
        health = self.health(name)
        counts = health.runs, health.failures, health.consecutive_failures
        is_running = name in self._started.values() or self._shared.drafter.is_drafting(name)
        last = health.last_error, health.last_run, health.last_seconds
        return HealthReport(name, *counts, health.is_quarantined, is_running, *last)

    def forget_error(self, sentence: str) -> None:
        """Clear an error whose cause is gone, for every pipeline that it stopped."""
        for health in self._ledger.state.health.values():
            if sentence in (health.last_error or ""):
                health.last_error, self._ledger.is_changed = None, True

    def is_barred(self, name: str) -> bool:
        return name not in self.library.loaded or self.health(name).is_quarantined

    def is_free(self, name: str) -> bool:
        """Whether a reflex may start it now."""
        return len(self._started) < MOST_AT_ONCE and name not in self._started.values()

    def check_room(self) -> None:
        if len(self._started) >= MOST_AT_ONCE:
            raise QueueFull(f"{MOST_AT_ONCE} pipelines are running already; try again when one has ended.")

    def start(self, name: str, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = self._tasks.start(work)
        self._started[task] = name
        task.add_done_callback(self._started.pop)
        return task

    def stop(self, name: str) -> None:
        for task in [task for task, its_name in self._started.items() if its_name == name]:
            task.cancel()

    async def run(self, name: str, event: Queued | None = None, callers: tuple[str, ...] = ()) -> RunReport:
        loaded = self._admit(name, callers)

        async def run_another(other: str) -> Value:
            result: Value = (await self.run(other, event, (*callers, name))).result
            return result

        host = RunHost(self._shared, name, event, run_another)
        sandbox, started = await self._loaded_sandbox(), self._clock.monotonic()
        try:
            finished = await sandbox.run(loaded.program, name, host)
        except KognisantError as error:
            is_refused = isinstance(error.__cause__, NotAllowed)
            self._conclude(loaded, host, started, str(error), is_refused=is_refused)
            raise (NotAllowed if is_refused else RunFailed)(str(error)) from error
        self._conclude(loaded, host, started, None)
        return RunReport(name, finished.output, finished.result, [each.name for each in host.emitted])

    def queue(self, event: Queued) -> None:
        try:
            self._shared.queue.put(event)
        except QueueFull as error:
            self._tasks.errors += 1
            self._shared.services.reporter.log_once(f"Events were dropped. {error}")

    async def close(self) -> None:
        if sandbox := self._sandbox:
            self._sandbox = None
            await sandbox.close()

    def _admit(self, name: str, callers: tuple[str, ...]) -> Loaded:
        loaded = self.library.find(name)
        if self.health(name).is_quarantined:
            raise Quarantined(
                f"{name} failed {FAILURES_FOR_QUARANTINE} times in a row; edit it, or write /jobs release {name}."
            )
        if name in callers:
            raise Refusal(f"{name} would run itself: {' → '.join((*callers, name))}.")
        return loaded

    def _conclude(
        self, loaded: Loaded, host: RunHost, started: float, error: str | None, *, is_refused: bool = False
    ) -> None:
        name = loaded.pipeline.name
        self.executed += 1
        self._tasks.errors += bool(error)
        if (current := self.library.loaded.get(name)) and current.pipeline.digest == loaded.pipeline.digest:
            self._record(self.health(name), self._clock.monotonic() - started, error, is_refused)
        for event in host.emitted:
            self.queue(event)
        if error and not is_refused:
            self._shared.services.reporter.log(f"The pipeline {name} failed: {error}")
            self.queue(Queued("pipeline_failed", {"name": name, "error": error}, generation=host.generation))

    def _record(self, health: Health, seconds: float, error: str | None, is_refused: bool) -> None:
        before = health.consecutive_failures, health.last_error
        health.runs += 1
        health.last_run, health.last_seconds, health.last_error = (
            self._clock.now().isoformat(),
            round(seconds, 3),
            error,
        )
        if not error:
            health.forgive()
        elif not is_refused:
            health.failures += 1
            health.consecutive_failures += 1
        # The counts alone are not worth a write at every run.
        self._ledger.is_changed |= before != (health.consecutive_failures, health.last_error)

    async def _loaded_sandbox(self) -> "PipelineSandbox":
        async with self._making_sandbox:
            if self._sandbox is None:
                self._sandbox = (await asyncio.to_thread(_sandbox_class))()
        return self._sandbox


def _sandbox_class() -> "type[PipelineSandbox]":
    from kognisant_lsp.core.automation.language.sandbox import PipelineSandbox

    return PipelineSandbox
