"""The tick cycle, and what the front doors ask of it. Call it on the event loop."""

import asyncio
import contextvars
from pathlib import Path
from typing import Any

from kognisant_lsp.core.automation.background_commands import BackgroundCommands, RefusedCommand
from kognisant_lsp.core.automation.built_in_events import built_in_events
from kognisant_lsp.core.automation.drafter import Drafter
from kognisant_lsp.core.automation.errors import HeldElsewhere, NotAllowed, RunFailed, Untrusted
from kognisant_lsp.core.automation.event_queue import EventQueue, checked_event
from kognisant_lsp.core.automation.firing import Firing
from kognisant_lsp.core.automation.language.triggers import make_trigger
from kognisant_lsp.core.automation.ledger import Ledger
from kognisant_lsp.core.automation.library import is_pipeline_file
from kognisant_lsp.core.automation.loader import Loader
from kognisant_lsp.core.automation.reasoning import Reasoning
from kognisant_lsp.core.automation.reflexes import Reflexes
from kognisant_lsp.core.automation.reports import (
    DecisionReport,
    EventReport,
    HealthReport,
    PipelineReport,
    ReflexReport,
    RunReport,
)
from kognisant_lsp.core.automation.run_host import RunServices
from kognisant_lsp.core.automation.runs import Runs
from kognisant_lsp.core.automation.tasks import Tasks
from kognisant_lsp.core.automation.upkeep import Upkeep
from kognisant_lsp.core.base.lifecycle_events import FileSaved, TurnEnded
from kognisant_lsp.core.permissions.actions import LoadPipelineFile
from kognisant_lsp.core.scheduler import TurnScheduler
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.session.sessions import Sessions

REASONING_BEAT, MAINTENANCE_BEAT, TELEMETRY_BEAT = 5, 10, 30
_SHORTEST_TICK_SECONDS = 0.01


class AutomationEngine:
    """Runs a project's pipelines on a tick, and answers the front doors' requests about them."""

    def __init__(self, services: Services, sessions: Sessions, proposals: Proposals, scheduler: TurnScheduler) -> None:
        self._services = services
        self._tasks = tasks = Tasks(services.reporter)
        self._ledger = ledger = Ledger(services)
        self._queue = EventQueue(services.clock)
        self._reflexes = Reflexes(services.clock)
        self._upkeep = Upkeep(services)
        self.commands = BackgroundCommands(services)
        self._drafter = Drafter(services, proposals, scheduler, ledger, self.commands, tasks)
        shared = RunServices(services, self._queue, self.commands, self._drafter)
        self._runs = Runs(shared, ledger, tasks)
        self._firing = Firing(shared, self._reflexes, self._runs, tasks)
        self._reasoning = Reasoning(services, sessions, proposals, ledger, self._runs, self._reflexes, self._upkeep)
        self._loader = Loader(shared, ledger, self._runs, self._reflexes, self._reasoning, tasks)
        self._started_at, self._start = services.clock.now(), services.clock.monotonic()
        self._ticking: asyncio.Task[None] | None = None
        self._tick_count = self._activity = 0
        self._last_tick: str | None = None
        services.reporter.listeners.append(self._hear)
        services.count_jobs = lambda: len(self.reflexes())

    async def start(self) -> None:
        """Begin to tick. On return the pipelines are loaded, if the project is trusted."""
        if not self._loader.is_active:
            await self.open()
        if self._loader.is_active and self._ticking is None:
            self._ticking = asyncio.create_task(self._keep_ticking(), context=contextvars.Context())

    async def open(self) -> None:
        """Load the pipelines without ticking, for a caller that drives `tick` itself."""
        self._loader.is_active = True
        await self.refresh()

    async def close(self) -> None:
        """Stop the tick and all that it started. `Runtime.close` calls it."""
        self._loader.is_active = False
        if ticking := self._ticking:
            self._ticking = None
            ticking.cancel()
            await asyncio.wait([ticking])
        await self._loader.close()

    async def tick(self) -> None:
        self._tick_count += 1
        self._last_tick = self._services.clock.now().isoformat()
        has_work = self._reflexes.due() or self._reflexes.with_backlog() or not self._queue.is_empty
        await self._loader.on_tick(may_start_a_run=self._ledger.is_held and bool(has_work))
        events = self._queue.drain()
        if self._ledger.is_held:
            self._firing.fire_due()
            self._firing.fire_on(events)
        if self._activity != (activity := self._queue.count + self._runs.executed):
            self._activity = activity
            self._upkeep.note_activity()
        if not self._tick_count % MAINTENANCE_BEAT:
            await self._upkeep.maintain()
        if not self._tick_count % TELEMETRY_BEAT:
            await self._upkeep.write_telemetry(self.metrics())
        if not self._tick_count % REASONING_BEAT:
            await self._reason()
        await self._ledger.save()

    async def settle(self) -> None:
        """Wait for every run and task that has been started."""
        await self._tasks.wait()

    async def refresh(self) -> None:
        await self._loader.refresh()

    def file_saved(self, path: Path) -> None:
        folders = self._services.folders
        self._loader.should_scan |= is_pipeline_file(path)
        self._loader.admission.note_save(path, self._runs.library)
        if folders.root_of(path):
            self._services.reporter.publish(FileSaved(folders.name(path)))

    def metrics(self) -> dict[str, Any]:
        """The engine's counters and state. Every key is there, even before `start`."""
        return {
            "active": self._loader.is_active,
            "tick_count": self._tick_count,
            "started_at": self._started_at.isoformat(),
            "last_tick": self._last_tick,
            "pipelines_executed": self._runs.executed,
            "entries_consolidated": self._upkeep.consolidated,
            "entries_pruned": self._upkeep.pruned,
            "reflexes_fired": self._reflexes.fired,
            "decisions_made": self._reasoning.count,
            "quarantined": sum(map(self._runs.is_barred, self._runs.library.loaded)),
            "events_emitted": self._queue.count,
            "errors": self._tasks.errors,
            "uptime_seconds": round(self._services.clock.monotonic() - self._start, 3),
        }

    def pipelines(self) -> list[PipelineReport]:
        return self._runs.library.reports()

    def unapproved_files(self) -> list[LoadPipelineFile]:
        return [each.file for each in self._runs.library.waiting.values()]

    def reflexes(self) -> list[ReflexReport]:
        return [reflex.report() for reflex in self._reflexes]

    def events(self) -> list[EventReport]:
        """The latest events, oldest first."""
        return list(self._queue.log)

    def health(self) -> list[HealthReport]:
        return [*map(self._runs.report, self._runs.library.loaded)]

    def decisions(self) -> list[DecisionReport]:
        """The latest decisions, oldest first."""
        return list(self._reasoning.log)

    def why_idle(self) -> Untrusted | HeldElsewhere | None:
        return self._loader.why_idle()

    async def add_reflex(self, pipeline_name: str, trigger_type: str, trigger_value: str) -> ReflexReport:
        """Give a pipeline a trigger. It lasts as long as this process.

        Raises `UsageError`, `Untrusted`, `HeldElsewhere`, `UnknownPipeline`, `DoesNotCompile` or `QueueFull`.
        """
        trigger = make_trigger(trigger_type, trigger_value)
        await self._loader.require_project()
        return self._reflexes.add(self._runs.library, pipeline_name, trigger).report()

    async def emit(self, event: str, data: Any = None) -> EventReport:
        """Queue an event for the next tick. Raises `UsageError`, `Untrusted`, `HeldElsewhere` or `QueueFull`."""
        checked = checked_event(event, data, "api")
        await self._loader.require_project()
        return self._queue.put(checked)

    async def run(self, name: str) -> RunReport:
        """Run a pipeline now, to its end. Raises as `add_reflex` does, and `Quarantined` or `RunFailed`."""
        await self._loader.require_project()
        self._runs.check_room()
        try:
            return await self._runs.start(name, self._runs.run(name))
        except NotAllowed as error:
            raise RunFailed(str(error)) from error
        except asyncio.CancelledError:
            if (this := asyncio.current_task()) and this.cancelling():
                raise
            raise RunFailed(f"{name} was stopped before its end.") from None

    async def release(self, name: str) -> bool:
        """Free a pipeline from quarantine, and say whether it was in it."""
        await self._loader.require_project()
        health = self._runs.health(name)
        was_quarantined, self._ledger.is_changed = health.is_quarantined, True
        health.forgive()
        await self._ledger.save()
        return was_quarantined

    async def allow(self, number: str) -> RefusedCommand:
        """Let pipelines run the refused command of that number."""
        refused = await self.commands.allow(number)
        self._runs.forget_error(refused.sentence)
        await self._ledger.save()
        return refused

    async def stop(self, name: str) -> None:
        """End a pipeline's run and its agent task. Its reflexes stay."""
        await self._loader.require_project()
        if not self._drafter.is_drafting(name):
            self._runs.library.find(name)
        self._reflexes.drop_backlog(name)
        self._runs.stop(name)
        self._drafter.stop(name)

    async def _keep_ticking(self) -> None:
        while True:
            try:
                await self.tick()
            except Exception as error:  # One bad tick must not be the last.
                self._tasks.report(error)
            await self._services.clock.sleep(max(self._services.loaded.settings.tick_seconds, _SHORTEST_TICK_SECONDS))

    async def _reason(self) -> None:
        await self._loader.before_reasoning()
        await self._reasoning.reason()
        if self._ledger.is_held:
            self._firing.look_over_proposals()

    def _hear(self, event: object) -> None:
        if not self._loader.is_active:
            return
        if isinstance(event, TurnEnded) and event.status == "completed" and not event.is_background:
            self._reasoning.note_turn(event)
        for queued in built_in_events(event):
            self._loader.should_scan |= queued.name == "proposal_applied"
            self._runs.queue(queued)
