"""`agent(task)`: drafting in the background, and withdrawing what has become pointless."""

import asyncio
from dataclasses import dataclass

from kognisant_lsp.core.automation.background_commands import MOST_COMMAND_CHARACTERS, BackgroundCommands
from kognisant_lsp.core.automation.fingerprint import fingerprint
from kognisant_lsp.core.automation.ledger import Drafted, Ledger
from kognisant_lsp.core.automation.notices import notify
from kognisant_lsp.core.automation.pipeline_host import PipelineHost
from kognisant_lsp.core.automation.tasks import Tasks
from kognisant_lsp.core.base.errors import ModelError, Refusal
from kognisant_lsp.core.base.turns import TurnRequest
from kognisant_lsp.core.base.wording import without_middle
from kognisant_lsp.core.scheduler import TurnScheduler
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.pipeline_sessions import pipeline_session
from kognisant_lsp.core.session.proposals import Proposals

MOST_TASK_CHARACTERS = 6000
MOST_WAITING = 5
"""Proposals of one pipeline."""
_MOST_REMEMBERED = 500


@dataclass(frozen=True)
class _Task:
    text: str
    record: Drafted


@dataclass
class _Worker:
    current: _Task
    next: _Task | None = None
    drafting: asyncio.Task[None] | None = None


class Drafter:
    """Drafts the tasks that pipelines give the agent, and withdraws proposals that are no longer needed."""

    def __init__(
        self,
        services: Services,
        proposals: Proposals,
        scheduler: TurnScheduler,
        ledger: Ledger,
        commands: BackgroundCommands,
        tasks: Tasks,
    ) -> None:
        self._services = services
        self._proposals = proposals
        self._scheduler = scheduler
        self._ledger = ledger
        self._commands = commands
        self._tasks = tasks
        self._workers: dict[str, _Worker] = {}
        self._last_error: str | None = None

    @property
    def waiting(self) -> list[Drafted]:
        return [each for each in self._ledger.state.drafted if each.proposal_id]

    def is_drafting(self, pipeline: str) -> bool:
        return pipeline in self._workers

    def take(self, pipeline: str, text: str, failed_command: str | None) -> bool:
        """Take on a task, and say whether it will be drafted.

        While the pipeline has a task, only the newest other one waits.
        """
        if not text.strip():
            raise Refusal("The task for the agent is empty.")
        if self._services.loaded.settings.mode == "plan":
            return False
        record = Drafted(pipeline=pipeline, fingerprint=fingerprint(text), command=failed_command)
        task = _Task(without_middle(text, MOST_TASK_CHARACTERS // 2, MOST_TASK_CHARACTERS // 2), record)
        worker = self._workers.get(pipeline)
        known = [*self._ledger.state.drafted, *([worker.current.record] if worker else ())]
        if any((each.pipeline, each.fingerprint) == (pipeline, task.record.fingerprint) for each in known):
            return False
        if sum(each.pipeline == pipeline for each in self.waiting) >= MOST_WAITING:
            self._services.reporter.log_once(f"{pipeline} drafts no more while {MOST_WAITING} of its proposals wait.")
            return False
        if worker:
            worker.next = task
        else:
            self._workers[pipeline] = worker = _Worker(task)
            self._tasks.start(self._work(pipeline, worker))
        return True

    def stop(self, pipeline: str | None = None, *, command: str | None = None) -> None:
        """Stop the tasks of a pipeline, those that a command's failure caused, or all."""
        for name, worker in self._workers.items():
            if pipeline in (None, name):
                if worker.next and command in (None, worker.next.record.command):
                    worker.next = None
                if worker.drafting and command in (None, worker.current.record.command):
                    worker.drafting.cancel()

    def reset(self) -> None:
        """Forget the workers. Call it once every task has been cancelled, some perhaps before they began."""
        self._workers.clear()

    def note_pass(self, command: str) -> None:
        """Record that a command passes without any draft. Its failures are over, and one that comes back is new."""
        self.stop(command=command)
        self._forget([each for each in self._ledger.state.drafted if each.command == command], "the command passes")

    async def look_over(self) -> None:
        """Withdraw what the user has written by hand, and let go of what they have decided or revised."""
        for record in self.waiting:
            found = await self._proposals.find(record.proposal_id or "")
            if not found or not await self._proposals.announce(found[1]):
                await self._proposals.withdraw(record.proposal_id or "")
                record.proposal_id, self._ledger.is_changed = None, True

    async def _work(self, pipeline: str, worker: _Worker) -> None:
        try:
            while True:
                worker.drafting = self._tasks.start(self._draft(worker.current))
                await asyncio.wait([worker.drafting])
                if worker.next is None:
                    return
                worker.current, worker.next = worker.next, None
        finally:
            del self._workers[pipeline]

    async def _draft(self, task: _Task) -> None:
        record, services = task.record, self._services
        reach = (await services.runner.confinement(services.loaded.settings)).reach

        def refuse(command: str) -> None:
            # Without a sandbox, unreviewed code never runs unattended, so there is nothing to offer.
            if not reach and len(command) <= MOST_COMMAND_CHARACTERS:
                self._commands.offer(record.pipeline, command, reach)

        request = TurnRequest(
            task.text,
            pipeline_session(record.pipeline),  # A fresh one keeps a small model's window free.
            style="task",
            background=PipelineHost(services, record.pipeline, refuse),
            check_command=services.loaded.settings.check_command or record.command,
        )
        ending = await self._scheduler.submit(request)
        result = ending.result
        if (this := asyncio.current_task()) and this.cancelling():
            if result.proposal:  # It was stopped just too late.
                await self._proposals.withdraw(result.proposal.id)
            return
        if result.error and result.error != self._last_error:
            notify(services, "warning", f"{record.pipeline} could not draft: {result.error}")
        self._last_error = result.error
        self._tasks.errors += bool(result.error)
        if not isinstance(ending.error, ModelError):  # Otherwise the model never had its try.
            self._remember(record, result.proposal.id if result.proposal else None)
            await self._ledger.save()

    def _remember(self, record: Drafted, proposal_id: str | None) -> None:
        if proposal_id and record.command:
            same = (record.pipeline, record.command)
            self._forget([each for each in self.waiting if (each.pipeline, each.command) == same], "a newer one waits")
        record.proposal_id = proposal_id
        state = self._ledger.state
        old = [each for each in state.drafted[:-_MOST_REMEMBERED] if each.proposal_id]
        state.drafted, self._ledger.is_changed = [*old, *state.drafted[-_MOST_REMEMBERED:], record], True

    def _forget(self, records: list[Drafted], why: str) -> None:
        for record in records:
            self._ledger.state.drafted.remove(record)
            self._ledger.is_changed = True
            if record.proposal_id:
                self._tasks.start(self._withdraw(record.pipeline, record.proposal_id, why))

    async def _withdraw(self, pipeline: str, proposal_id: str, why: str) -> None:
        if await self._proposals.withdraw(proposal_id):
            self._services.reporter.log(f"A proposal of {pipeline} was withdrawn: {why}.")
