"""The tick cycle, and what the front doors ask of it. Call it on the event loop."""

import asyncio
import contextvars
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from kognisant_lsp.core.automation.background_commands import BackgroundCommands
from kognisant_lsp.core.automation.drafter import Drafter
from kognisant_lsp.core.automation.errors import HeldElsewhere, NotAllowed, RunFailed, Untrusted
from kognisant_lsp.core.automation.event_queue import FILE_SAVED, EventQueue, Queued, checked_event
from kognisant_lsp.core.automation.firing import Firing
from kognisant_lsp.core.automation.language.triggers import make_trigger
from kognisant_lsp.core.automation.ledger import Ledger
from kognisant_lsp.core.automation.library import FOLDER, Library, is_pipeline_file, list_files, load_library
from kognisant_lsp.core.automation.notices import notify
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
from kognisant_lsp.core.automation.run_host import Means
from kognisant_lsp.core.automation.runs import Runs
from kognisant_lsp.core.automation.tasks import Tasks
from kognisant_lsp.core.automation.upkeep import Upkeep
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.turn.bootstrap import COUNTING
from kognisant_lsp.core.turn.conductor import Conductor
from kognisant_lsp.core.turn.conversation import Conversations
from kognisant_lsp.core.turn.desk import Desk
from kognisant_lsp.core.turn.parts import Parts
from kognisant_lsp.core.turn.turn import Turn

REASONING_BEAT, MAINTENANCE_BEAT, TELEMETRY_BEAT = 5, 10, 30
_EVENTS = (FILE_SAVED, "turn_completed", "turn_failed", "proposal_applied", "proposal_rejected", "command_failed")
_MOST_EVENT_TEXT = 2000
_SHORTEST_TICK_SECONDS = 0.01


class Engine:
    def __init__(self, parts: Parts, conversations: Conversations, desk: Desk, conductor: Conductor) -> None:
        self._parts = parts
        self._conductor = conductor
        self._tasks = tasks = Tasks(parts.reporter)
        self._ledger = ledger = Ledger(parts)
        self._queue = EventQueue(parts.clock)
        self._reflexes = Reflexes(parts.clock)
        self._upkeep = Upkeep(parts)
        self.commands = BackgroundCommands(parts)
        self._drafter = Drafter(parts, conversations, desk, conductor, ledger, self.commands, tasks)
        means = Means(parts, self._queue, self.commands, self._drafter)
        self._runs = Runs(means, ledger, tasks)
        self._firing = Firing(means, self._reflexes, self._runs, tasks)
        self._reasoning = Reasoning(parts, conversations, desk, ledger, self._runs, self._reflexes, self._upkeep)
        self._started_at, self._start = parts.clock.now(), parts.clock.monotonic()
        self._ticking: asyncio.Task[None] | None = None
        self._scanning = asyncio.Lock()
        self._is_active = self._was_trusted = self._should_scan = self._has_told_of_trust = False
        self._tick_count = self._activity = 0
        self._last_tick: str | None = None
        parts.listeners.append(self._hear)

    async def start(self) -> None:
        """Begin to tick. On return the pipelines are loaded, if the project is trusted."""
        if not self._is_active:
            await self.open()
        if self._is_active and self._ticking is None:
            self._ticking = asyncio.create_task(self._keep_ticking(), context=contextvars.Context())

    async def open(self) -> None:
        """As `start`, for a caller that drives `tick` itself."""
        self._is_active = True
        await self.refresh()

    async def close(self) -> None:
        """Stop the tick and all that it started. `Runtime.close` calls it."""
        self._is_active = False
        if ticking := self._ticking:
            self._ticking = None
            ticking.cancel()
            await asyncio.wait([ticking])
        async with self._scanning:
            await self._let_go()

    async def tick(self) -> None:
        self._tick_count += 1
        self._last_tick = self._parts.clock.now().isoformat()
        is_waiting_for_project = bool(self._runs.library.listing) and not self._ledger.is_held
        if self._should_scan or is_waiting_for_project or self._is_trusted != self._was_trusted:
            await self.refresh()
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

    async def refresh(self, *, claims: bool = False) -> None:
        """Catch up with the project's trust and its pipelines, and take it if it has any and is free."""
        async with self._scanning:
            self._should_scan, self._was_trusted = False, self._is_trusted
            listing = await asyncio.to_thread(list_files, self._parts.stores.project, self._parts.reporter.warn_once)
            if not self._was_trusted:
                await self._ignore_project(has_pipelines=bool(listing))
                return
            if listing != self._runs.library.listing:
                self._adopt(await asyncio.to_thread(load_library, self._parts.stores.project, listing))
            if (listing or claims) and not self._ledger.is_held:
                await (self._ledger.claim() if self._is_active else self._ledger.read())

    def file_saved(self, path: Path) -> None:
        folders = self._parts.folders
        self._should_scan |= is_pipeline_file(path)
        if folders.root_of(path):
            self._parts.tell(FILE_SAVED, path=folders.name(path))

    def metrics(self) -> dict[str, Any]:
        """All 13, even before `start`."""
        return {
            "active": self._is_active,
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
            "uptime_seconds": round(self._parts.clock.monotonic() - self._start, 3),
        }

    def pipelines(self) -> list[PipelineReport]:
        return self._runs.library.reports()

    def reflexes(self) -> list[ReflexReport]:
        return [reflex.report() for reflex in self._reflexes]

    def events(self) -> list[EventReport]:
        """The latest, oldest first."""
        return list(self._queue.log)

    def health(self) -> list[HealthReport]:
        return [*map(self._runs.report, self._runs.library.loaded)]

    def decisions(self) -> list[DecisionReport]:
        """The latest, oldest first."""
        return list(self._reasoning.log)

    def turns(self) -> list[Turn]:
        """The pipelines' running turns, which are not among the conductor's."""
        return self._drafter.turns

    def why_idle(self) -> Untrusted | HeldElsewhere | None:
        if not self._is_trusted:
            return Untrusted("Pipelines do not run until you trust this project, in the editor or with /trust.")
        if not self._is_active:
            return HeldElsewhere("Pipelines run only in an editor, or under kognisant-lsp serve.")
        if not self._ledger.is_held:
            return HeldElsewhere("Another process runs this project's pipelines; this one takes over when that ends.")
        return None

    async def add_reflex(self, pipeline_name: str, trigger_type: str, trigger_value: str) -> ReflexReport:
        """It lasts as long as this process.

        Raises `UsageError`, `Untrusted`, `HeldElsewhere`, `UnknownPipeline`, `DoesNotCompile` or `QueueFull`.
        """
        trigger = make_trigger(trigger_type, trigger_value)
        await self._require_project()
        return self._reflexes.add(self._runs.library, pipeline_name, trigger).report()

    async def emit(self, event: str, data: Any = None) -> EventReport:
        """Queue an event for the next tick. Raises `UsageError`, `Untrusted`, `HeldElsewhere` or `QueueFull`."""
        checked = checked_event(event, data, "api")
        await self._require_project()
        return self._queue.put(checked)

    async def run(self, name: str) -> RunReport:
        """Run a pipeline now, to its end. Raises as `add_reflex` does, and `Quarantined` or `RunFailed`."""
        await self._require_project()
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
        """Whether it was quarantined."""
        await self._require_project()
        health = self._runs.health(name)
        was_quarantined, self._ledger.is_changed = health.is_quarantined, True
        health.forgive()
        await self._ledger.save()
        return was_quarantined

    async def stop(self, name: str) -> None:
        """End its run and its agent task. Its reflexes stay."""
        await self._require_project()
        if not self._drafter.is_drafting(name):
            self._runs.library.find(name)
        self._reflexes.drop_backlog(name)
        self._runs.stop(name)
        self._drafter.stop(name)

    @property
    def _is_trusted(self) -> bool:
        return self._parts.loaded.settings.trusted

    async def _keep_ticking(self) -> None:
        while True:
            try:
                await self.tick()
            except Exception as error:  # One bad tick must not be the last.
                self._tasks.report(error)
            await self._parts.clock.sleep(max(self._parts.loaded.settings.tick_seconds, _SHORTEST_TICK_SECONDS))

    async def _reason(self) -> None:
        if self._runs.library.listing or self._has_told_of_trust:  # Another window may have changed the trust.
            await asyncio.to_thread(self._parts.reload_settings)
        await self.refresh(claims=bool(self._reasoning.passed_checks))
        await self._reasoning.reason()
        if self._ledger.is_held:
            self._firing.look_over_proposals()

    async def _require_project(self) -> None:
        await self.refresh(claims=True)
        if error := self.why_idle():
            raise error

    def _adopt(self, library: Library) -> None:
        earlier, self._runs.library = self._runs.library, library
        self._reflexes.follow(library)
        if self._tick_count and self._is_trusted:
            self._reasoning.decide("scan", FOLDER, f"It changed, and holds {counted(len(library.loaded), 'pipeline')}.")
        told = {each.error for each in earlier.faults}
        for error in dict.fromkeys(each.error for each in library.faults if self._is_active):
            if error and error not in told:
                self._tasks.errors += 1
                notify(self._parts, "warning", error)
        names = {each.name for each in library.reports()}
        state = self._ledger.state
        state.health = {name: health for name, health in state.health.items() if name in names}
        self.commands.refused = [each for each in self.commands.refused if each.pipeline in names]

    async def _ignore_project(self, *, has_pipelines: bool) -> None:
        await self._let_go()
        self._adopt(Library())
        if has_pipelines and self._is_active and not self._has_told_of_trust:
            self._has_told_of_trust = True
            notify(
                self._parts,
                "warning",
                f"{FOLDER} is ignored until you trust this project, in the editor or with /trust.",
            )

    async def _let_go(self) -> None:
        self._runs.library = Library()  # Nothing can start from here on.
        await self._tasks.cancel()
        self._drafter.reset()
        await self._runs.close()
        self._ledger.is_changed |= self._runs.executed > 0
        await self._ledger.release()

    def _hear(self, happening: str, data: Mapping[str, Any]) -> None:
        if happening == COUNTING and (jobs := len(self.reflexes())):
            data["counts"].append(counted(jobs, "job"))
        # A pipeline's own turn is no event, or it could set that pipeline off again.
        is_own = any(turn.session.id == data.get("session_id") for turn in self.turns()) and "turn_id" in data
        if happening not in _EVENTS or not self._is_active or is_own:
            return
        self._should_scan |= happening == "proposal_applied"
        for turn in self._conductor.running:
            if happening == "turn_completed" and turn.id == data["turn_id"]:
                self._reasoning.note_turn(turn)
        short = {
            key: clipped(value, _MOST_EVENT_TEXT) if isinstance(value, str) else value for key, value in data.items()
        }
        self._runs.queue(Queued(happening, short))
