"""The first two phases of a tick. They only start work, so that a slow pipeline delays nothing."""

import asyncio
import contextlib

from kognisant_lsp.core.automation.event_queue import FILE_SAVED, Queued
from kognisant_lsp.core.automation.reflexes import Reflex, Reflexes
from kognisant_lsp.core.automation.run_host import RunServices
from kognisant_lsp.core.automation.runs import Runs
from kognisant_lsp.core.automation.tasks import Tasks
from kognisant_lsp.core.base.errors import KognisantError


class Firing:
    """Starts the pipelines whose interval is over or whose event has come."""

    def __init__(self, shared: RunServices, reflexes: Reflexes, runs: Runs, tasks: Tasks) -> None:
        self._shared = shared
        self._clock = shared.services.clock
        self._reflexes = reflexes
        self._runs = runs
        self._tasks = tasks
        self._was_saved = False
        self._looking: asyncio.Task[None] | None = None

    def fire_due(self) -> None:
        for reflex in self._reflexes.due():
            if self._runs.is_free(reflex.name) and not self._runs.is_barred(reflex.name):
                self._reflexes.note_firing(reflex)
                self._runs.start(reflex.name, self._run(reflex, None))

    def fire_on(self, events: list[Queued]) -> None:
        for event in events:
            self._reflexes.hand_out(event)
        for name in self._reflexes.with_backlog():
            if self._runs.is_barred(name):
                self._reflexes.drop_backlog(name)
            elif self._runs.is_free(name):
                self._runs.start(name, self._work_off(name))
        self._was_saved |= any(event.is_users_save for event in events)
        if self._was_saved:
            self.look_over_proposals()

    def look_over_proposals(self) -> None:
        if self._looking is None or self._looking.done():
            was_saved, self._was_saved = self._was_saved, False
            if self._shared.drafter.waiting:
                self._looking = self._tasks.start(self._look_over(was_saved))

    async def _run(self, reflex: Reflex, event: Queued | None) -> None:
        started = self._clock.monotonic()
        with contextlib.suppress(KognisantError):  # It is in the pipeline's health.
            await self._runs.run(reflex.name, event)
        reflex.longest_seconds = max(reflex.longest_seconds, self._clock.monotonic() - started)

    async def _work_off(self, name: str) -> None:
        while not self._runs.is_barred(name) and (found := self._reflexes.next_event(name)):
            self._reflexes.note_firing(found[0])
            await self._run(*found)

    async def _look_over(self, was_saved: bool) -> None:
        """Withdraw stale proposals.

        After a save, try again each failed command that its pipeline is not about to try.
        """
        drafter = self._shared.drafter
        await drafter.look_over()
        unwatched = (each for each in drafter.waiting if not self._reflexes.listening(each.pipeline, FILE_SAVED))
        for command, pipeline in {each.command: each.pipeline for each in unwatched if was_saved}.items():
            with contextlib.suppress(KognisantError):
                if command and (await self._shared.commands.run(pipeline, command)).exit_code == 0:
                    drafter.note_pass(command)
