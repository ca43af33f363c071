"""Running tasks side by side, each after those that it waits for, and merging their forks."""

import asyncio
import itertools
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

from kognisant_lsp.core.base.errors import ContextOverflow, KognisantError, ModelError, NobodyToAsk, OutOfBudget
from kognisant_lsp.core.base.tasks import all_or_none
from kognisant_lsp.core.base.wording import listed, one_line
from kognisant_lsp.core.memory.specs import tick
from kognisant_lsp.core.models.model import Model
from kognisant_lsp.core.storage.drafts import Agenda, Task
from kognisant_lsp.core.strategies.swarm import prompts
from kognisant_lsp.core.strategies.swarm.progress import title_of
from kognisant_lsp.core.strategies.swarm.swarm import Swarm
from kognisant_lsp.core.strategies.swarm.worker import Worker
from kognisant_lsp.core.text.fences import without_blocks
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.workspace.draft import Draft

_MOST_SUMMARY_CHARACTERS = 400
_MOST_FILES_NAMED = 5


class TaskScheduler:
    """Gives a swarm's tasks to workers, and merges their drafts."""

    def __init__(self, swarm: Swarm, agenda: Agenda, checklist: Path | None) -> None:
        """Prepare to run the agenda's tasks. `checklist` is the spec's file in which finished tasks are ticked."""
        self.errors: list[KognisantError] = []
        self._swarm, self._agenda, self._checklist = swarm, agenda, checklist
        self._turn, self._progress, self._slots = swarm.turn, swarm.progress, swarm.slots
        self._questions = asyncio.Lock()
        """The queue in which the workers wait for the user."""
        self._ended: defaultdict[str, asyncio.Event] = defaultdict(asyncio.Event)
        self._merging = asyncio.Lock()
        self._running_again = asyncio.Lock()
        """Workers that met at the same lines would only meet again if they ran together."""
        self._run_numbers = itertools.count(1)

    async def run(self, tasks: Sequence[Task], notes: Sequence[str]) -> None:
        """Run the tasks that are not yet done. `notes` are for every worker to read."""
        for task in tasks:
            if task.summary is None:
                self._progress.show(task, "waiting", f"after {', '.join(task.after)}" if task.after else "")
            else:
                self._progress.show(task, "done", task.summary)
        await all_or_none(self._see_through(task, notes) for task in tasks)

    async def _see_through(self, task: Task, notes: Sequence[str]) -> None:
        before = [each for each in self._agenda.tasks if each.id in task.after]
        for each in before:
            await self._ended[each.id].wait()
        if missing := [each.id for each in before if each.summary is None]:
            self._progress.show(task, "skipped", f"it needs {', '.join(missing)}")
        elif task.summary is None:
            await self._do(task, self._briefing(before, notes))
        self._ended[task.id].set()

    async def _do(self, task: Task, briefing: list[str]) -> None:
        try:
            await self._attempt(task, briefing)
            while task.summary is None:  # It ends, as each conflict is with another task that was merged meanwhile.
                self._progress.show(task, "waiting", "its edits met another task's, so it runs again")
                async with self._running_again:
                    await self._attempt(task, briefing)
        except NobodyToAsk:
            raise
        except KognisantError as error:
            self.errors.append(error)
            self._turn.services.reporter.log(f"Task {task.id}: {error}", error.detail)
            never_began = isinstance(error, OutOfBudget) and self._progress.rows[task.id].state == "waiting"
            self._progress.show(task, "skipped" if never_began else "failed", error.cause)

    async def _attempt(self, task: Task, briefing: list[str]) -> None:
        worker = None
        failed: list[Model] = []
        while True:
            async with self._slots.seat(failed) as model:
                await self._progress.wait_for_leave()
                worker = worker or Worker(self._swarm, self._questions, task, next(self._run_numbers))
                try:
                    answer = await worker.run_on(model, briefing)
                except ModelError as error:
                    failed.append(model)
                    if isinstance(error, ContextOverflow) or not await self._slots.can_replace(failed, error):
                        raise
                    self._turn.services.reporter.log(f"Task {task.id} leaves {model.name}: {error}", error.detail)
                    self._progress.show(task, "waiting", f"moving to another model: {error.cause}")
                    continue
                self._slots.note_success(model)
                # Still in its seat, so that the worker who gets it next starts from these edits.
                return await self._merge(worker, answer)

    async def _merge(self, worker: Worker, answer: str) -> None:
        task, turn = worker.task, self._turn
        fell_short = worker.is_to_change and not (worker.draft.files or worker.facts) and turn.settings.mode != "plan"
        async with self._merging:
            merged = await asyncio.to_thread(self._merged, worker, ticks=not fell_short)
            if merged is None:
                return
            turn.draft.restore(merged.files)
        turn.activity.facts.extend(worker.facts)
        task.summary, task.fell_short = self._summary(worker, answer, fell_short), fell_short
        self._progress.show(task, "done", task.summary)

    def _merged(self, worker: Worker, *, ticks: bool) -> Draft | None:
        """A copy of the swarm's draft with the worker's edits, or None if they meet those of another."""
        merged, title = self._turn.draft.copy(), title_of(worker.task)
        edits = Draft(merged, [file.made_by(title) for file in worker.draft.files])
        has_conflict = any(hunk.conflict for change in edits.changes() for hunk in change.all_hunks)
        # A conflict with the user's own typing is for the user to settle, as after any turn.
        if has_conflict and merged.files != worker.started_from.files:
            return None
        merged.absorb(edits)
        if ticks and self._checklist and worker.task.spec_item:
            ticked = merged.fork()
            tick(ticked, self._checklist, *worker.task.spec_item)
            merged.absorb(Draft(merged, [file.made_by(title) for file in ticked.files]))
        return merged

    def _summary(self, worker: Worker, answer: str, fell_short: bool) -> str:
        names = sorted(map(self._turn.services.folders.name, worker.draft.own_paths()))
        changed = f"Changed {listed(names, _MOST_FILES_NAMED)}." if names else "No change." if fell_short else ""
        said = one_line(without_blocks(answer))
        summary = said if said.startswith(changed.rstrip(".")) else f"{changed} {said}"
        return clipped(summary.strip(), _MOST_SUMMARY_CHARACTERS)

    def _briefing(self, before: Sequence[Task], notes: Sequence[str]) -> list[str]:
        summaries = "\n".join(f"- {each.summary}" for each in before if each.summary)
        finished = [prompts.FINISHED.format(summaries=summaries)] if summaries else []
        return [prompts.BRIEFING.format(job=self._agenda.job), *notes, *finished]
