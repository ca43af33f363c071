"""A swarm from its plan to its summary: the tasks, then the check and the reviewer, and their corrections."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from kognisant_lsp.core.base.errors import ModelError, OutOfBudget
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.context.prompts import NO_CHANGE
from kognisant_lsp.core.storage.drafts import Agenda, Task
from kognisant_lsp.core.strategies.swarm import prompts
from kognisant_lsp.core.strategies.swarm.asking import ask_reviewer
from kognisant_lsp.core.strategies.swarm.plans import BadPlan, tasks_in
from kognisant_lsp.core.strategies.swarm.swarm import Swarm
from kognisant_lsp.core.strategies.swarm.task_scheduler import TaskScheduler
from kognisant_lsp.core.turn.checks import CheckResult
from kognisant_lsp.core.turn.sampling import checked_with_corrections
from kognisant_lsp.core.turn.turn_context import Outcome, TurnContext


def say_request(turn: TurnContext) -> None:
    """Put the request into the conversation, which keeps it and the summary, and nothing of what lies between."""
    turn.inbox.close()
    turn.conversation.rise_to(Classification.COMPLEX)
    if not turn.conversation.is_open:
        turn.conversation.say(Message("user", turn.request.message), typed=turn.request.message)


def say_summary(turn: TurnContext, summary: str) -> str:
    turn.conversation.say(Message("assistant", summary))
    turn.events.answer(summary)
    return summary


class Rounds:
    """Runs a swarm's tasks, and then its rounds of corrections."""

    def __init__(self, swarm: Swarm, agenda: Agenda, checklist: Path | None = None, notes: Sequence[str] = ()) -> None:
        """Prepare to run the agenda. `notes` are for every worker to read."""
        self._swarm, self._turn, self._agenda, self._notes = swarm, swarm.turn, agenda, notes
        self._tasks = TaskScheduler(swarm, agenda, checklist)
        self._remarks: list[str] = []
        self._survived: ModelError | None = None

    async def run(self) -> Outcome:
        """Run the tasks and the corrections. If no task could be done, it raises the first one's failure."""
        turn, agenda = self._turn, self._agenda
        say_request(turn)
        await self._tasks.run(agenda.tasks, self._notes)
        if all(task.summary is None for task in agenda.tasks):
            raise self._tasks.errors[0]
        result = await checked_with_corrections(turn, self._correct) if turn.settings.mode == "execute" else None
        done = sum(task.summary is not None for task in agenda.tasks)
        opening = f"{done} of {counted(len(agenda.tasks), 'task')} done"
        if idle := sum(task.fell_short for task in agenda.tasks):
            opening += f", {idle} of them with no change"
            if not turn.draft.files:
                turn.events.notice("warning", NO_CHANGE)
        summary = "\n\n".join([f"{opening}.", self._swarm.progress.listing(), *dict.fromkeys(self._remarks)])
        is_incomplete = done < len(agenda.tasks)
        return Outcome(say_summary(turn, summary), result, is_incomplete=is_incomplete, survived=self._survived)

    async def _correct(self, result: CheckResult | None) -> None:
        if corrections := await self._corrections(result):
            self._agenda.tasks = [*self._agenda.tasks, *corrections]
            failure = [_told(result)] if result and not result.check.passed else []
            await self._tasks.run(corrections, [*self._notes, *failure])

    async def _corrections(self, result: CheckResult | None) -> list[Task]:
        earlier = self._agenda.tasks
        turn = replace(self._turn, model=self._turn.models.use(self._swarm.slots.soundest()))
        try:
            tasks = await ask_reviewer(turn, self._agenda.job, _told(result) if result else "", earlier)
        except BadPlan:
            self._remarks.append("The reviewer gave no usable answer.")
            tasks = []
        except (ModelError, OutOfBudget) as error:
            self._survived = error if isinstance(error, ModelError) else None
            turn.services.reporter.log_failure(error)
            self._remarks.append(f"The draft was not reviewed. {error}")
            return []
        if not tasks and result and result.broke_it:  # The check is believed, not the reviewer.
            goal = prompts.MEND.format(command=result.check.command)
            return tasks_in([{"id": "mend", "goal": goal}], {task.id for task in earlier})
        return tasks


def _told(result: CheckResult) -> str:
    check = result.check
    if check.passed:
        return prompts.CHECK_PASSED.format(command=check.command)
    also = ", as it does without the changes" if check.failed_before else ""
    return prompts.CHECK_FAILED.format(command=check.command, also=also, output=fenced(result.output))
