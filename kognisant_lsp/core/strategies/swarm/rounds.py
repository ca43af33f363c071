"""A swarm from its plan to its summary: the tasks, then the check and the reviewer, and their corrections."""

from collections.abc import Sequence
from pathlib import Path

from kognisant_lsp.core.base.errors import ModelError, OutOfBudget
from kognisant_lsp.core.base.events import PhaseEvent, StepEvent, TextEvent
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.storage.drafts import Agenda, Task
from kognisant_lsp.core.strategies.run import NO_CHANGE
from kognisant_lsp.core.strategies.swarm import prompts
from kognisant_lsp.core.strategies.swarm.asking import ask_reviewer
from kognisant_lsp.core.strategies.swarm.model_slots import ModelSlots
from kognisant_lsp.core.strategies.swarm.plans import BadPlan, tasks_in
from kognisant_lsp.core.strategies.swarm.progress import SwarmProgress
from kognisant_lsp.core.strategies.swarm.task_scheduler import TaskScheduler
from kognisant_lsp.core.text.reply_code import fenced
from kognisant_lsp.core.turn.checks import Checker, CheckResult
from kognisant_lsp.core.turn.classify import Classification
from kognisant_lsp.core.turn.sampling import conclude, offer_check_once
from kognisant_lsp.core.turn.turn_context import Turn

_MOST_CORRECTION_ROUNDS = 2


def announce(turn: Turn) -> None:
    turn.classification = Classification.AUTONOMOUS
    line = f"📋 {turn.classification} → delegating to agent swarm"
    turn.emit(PhaseEvent(phase="plan", line=line, classification=turn.classification.value))


def open_exchange(turn: Turn) -> None:
    """The conversation keeps the request and the summary, and nothing of what lies between."""
    turn.conversation.rise_to(Classification.COMPLEX)
    if not turn.session.messages or turn.session.messages[-1].role == "assistant":
        turn.say(Message("user", turn.request.message), typed=turn.request.message)
    turn.emit(PhaseEvent(phase="execute"))


def close_exchange(turn: Turn, summary: str) -> str:
    turn.say(Message("assistant", summary))
    turn.emit(StepEvent())
    turn.emit(TextEvent(delta=summary))
    return summary


class Rounds:
    def __init__(
        self, progress: SwarmProgress, slots: ModelSlots, agenda: Agenda, checklist: Path | None = None
    ) -> None:
        self._progress, self._slots, self._agenda = progress, slots, agenda
        self._turn = turn = progress.turn
        self._task_scheduler = TaskScheduler(progress, slots, agenda, checklist)
        self._checker = Checker(turn, turn.settings.check_command) if turn.settings.check_command else None
        self._remarks: list[str] = []

    async def run(self, notes: Sequence[str] = ()) -> str:
        """Gives the summary. If no task could be done, it raises the first one's failure."""
        turn, agenda = self._turn, self._agenda
        turn.stop_joining()
        open_exchange(turn)
        await self._task_scheduler.run(agenda.tasks, notes)
        if all(task.summary is None for task in agenda.tasks):
            raise self._task_scheduler.errors[0]
        finding = await self._check()
        for _ in range(_MOST_CORRECTION_ROUNDS if turn.settings.mode == "execute" else 0):
            if not (corrections := await self._corrections(finding)):
                break
            agenda.tasks = [*agenda.tasks, *corrections]
            reviewed = turn.fork.files
            failure = [_told(finding)] if finding and not finding.check.passed else []
            await self._task_scheduler.run(corrections, [*notes, *failure])
            if turn.fork.files == reviewed:
                break
            finding = await self._check()
        conclude(turn, finding)
        if turn.fork.files and not self._checker:
            await offer_check_once(turn)
        return close_exchange(turn, self._summary())

    async def _check(self) -> CheckResult | None:
        return await self._checker.check(self._turn.fork) if self._checker and self._turn.fork.files else None

    async def _corrections(self, finding: CheckResult | None) -> list[Task]:
        turn, earlier = self._turn, self._agenda.tasks
        turn.model = self._slots.soundest()
        turn.model_name = turn.model.name
        try:
            tasks = await ask_reviewer(turn, self._agenda.job, _told(finding) if finding else "", earlier)
        except BadPlan:
            self._remarks.append("The reviewer gave no usable answer.")
            tasks = []
        except (ModelError, OutOfBudget) as error:
            turn.tally.survived = error if isinstance(error, ModelError) else None
            turn.services.reporter.log(str(error), error.detail)
            self._remarks.append(f"The draft was not reviewed. {error}")
            return []
        if not tasks and finding and finding.broke_it:  # The check is believed, not the reviewer.
            goal = prompts.MEND.format(command=finding.check.command)
            return tasks_in([{"id": "mend", "goal": goal}], {task.id for task in earlier})
        return tasks

    def _summary(self) -> str:
        turn, tasks = self._turn, self._agenda.tasks
        done = sum(task.summary is not None for task in tasks)
        idle = sum(task.fell_short for task in tasks)
        turn.is_incomplete = done < len(tasks)
        if idle and not turn.fork.files:
            turn.notice("warning", NO_CHANGE)
        opening = f"{done} of {counted(len(tasks), 'task')} done" + f", {idle} of them with no change" * bool(idle)
        return "\n\n".join([f"{opening}.", self._progress.listing(), *dict.fromkeys(self._remarks)])


def _told(finding: CheckResult) -> str:
    check = finding.check
    if check.passed:
        return prompts.CHECK_PASSED.format(command=check.command)
    also = ", as it does without the changes" * check.failed_before
    return prompts.CHECK_FAILED.format(command=check.command, also=also, output=fenced(finding.output))
