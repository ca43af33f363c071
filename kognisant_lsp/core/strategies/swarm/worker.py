"""A worker: a turn with a conversation and a fork of its own, which speaks through the swarm's turn."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from dataclasses import replace

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.events import Event, PhaseEvent, RetractEvent, ToolEvent
from kognisant_lsp.core.base.host import Approval, Decision, Unattended
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.turns import Classification, TurnRequest
from kognisant_lsp.core.context.intent import only_looks
from kognisant_lsp.core.context.mentions import mentioned_files
from kognisant_lsp.core.context.prompts import UNDERSTOOD
from kognisant_lsp.core.models.model import Model
from kognisant_lsp.core.storage.drafts import Task
from kognisant_lsp.core.strategies.swarm.asking import share
from kognisant_lsp.core.strategies.swarm.progress import title_of
from kognisant_lsp.core.strategies.swarm.swarm import Swarm
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.turn.activity import Activity, StepBudget
from kognisant_lsp.core.turn.events import TurnEvents
from kognisant_lsp.core.turn.reflect import record, verdict_of
from kognisant_lsp.core.turn.running_turn import Inbox
from kognisant_lsp.core.turn.turn_context import TurnContext
from kognisant_lsp.core.workspace.execution.long_processes import LongProcesses

_MOST_NAME_CHARACTERS = 50


class _WorkerEvents(TurnEvents):
    def __init__(self, swarm: Swarm, questions: asyncio.Lock, task: Task, run_number: int) -> None:
        self._parent = parent = swarm.turn.events
        super().__init__(parent.turn_id, parent.session_id, Unattended(), swarm.turn.services.reporter, parent.trace)
        self.worker_id = task.id
        self._progress, self._questions, self._task, self._run_number = swarm.progress, questions, task, run_number

    def emit(self, event: Event) -> None:
        if not isinstance(event, PhaseEvent):  # The phases are the swarm's.
            own_ids = {"call_id": f"w{self._run_number}.{event.call_id}"} if isinstance(event, ToolEvent) else {}
            self._parent.emit(event.model_copy(update={"worker_id": self.worker_id, **own_ids}))

    @contextlib.asynccontextmanager
    async def queue(self) -> AsyncIterator[None]:
        detail = self._progress.rows[self._task.id].detail
        self._progress.show(self._task, "running", "waiting for your answer")
        async with self._questions:
            yield
        self._progress.show(self._task, "running", detail)

    async def approve(self, approval: Approval) -> Decision:
        name = f"Worker {self.worker_id} ({clipped(title_of(self._task), _MOST_NAME_CHARACTERS)})"
        return await self._parent.approve(approval.model_copy(update={"title": f"{name}: {approval.title}"}))


class Worker:
    """Does one task of a swarm, on a fork of the draft."""

    def __init__(self, swarm: Swarm, questions: asyncio.Lock, task: Task, run_number: int) -> None:
        self.task = task
        self.started_from = swarm.turn.draft.copy()
        self.draft = self.started_from.fork()
        self.facts: list[str] = []
        self.is_to_change = False
        self._swarm = swarm
        self._setup = replace(
            swarm.turn,
            request=TurnRequest(task.goal),
            draft=self.draft,
            conversation=swarm.turn.session.worker_conversation(),
            events=_WorkerEvents(swarm, questions, task, run_number),
            proposals=None,
            inbox=Inbox(),
            processes=LongProcesses(),
        )

    async def run_on(self, model: Model, briefing: list[str]) -> str:
        """Do the task with `model`, and give its answer.

        After a failure it can be called with another, and goes on where it was.
        """
        parent, progress, clock = self._swarm.turn, self._swarm.progress, self._swarm.turn.services.clock
        activity, started = Activity(facts=self.facts, spending=parent.activity.spending), clock.monotonic()
        turn = await self._context(model, activity, briefing)
        progress.show(self.task, "running", model.name)
        try:
            outcome = await self._swarm.work(turn)
        except KognisantError as error:
            await record(turn, turn.models.self_model, model.name, verdict_of(None, error), clock.monotonic() - started)
            raise
        finally:
            parent.activity.add_worker(activity)
            await turn.processes.stop_all()
        await record(turn, turn.models.self_model, model.name, verdict_of(outcome, None), clock.monotonic() - started)
        return outcome.answer

    async def _context(self, model: Model, activity: Activity, briefing: list[str]) -> TurnContext:
        parent, conversation = self._swarm.turn, self._setup.conversation
        turn = TurnContext.of(replace(self._setup, activity=activity), parent.models, model)
        if conversation.messages:
            turn.events.emit(RetractEvent())
        else:
            room = share(turn, 0.25) // len(briefing)
            conversation.say(Message("user", "\n\n".join(clipped(section, room) for section in briefing)))
            conversation.say(Message("assistant", UNDERSTOOD))
        # In a message, "in README.md, describe it" may want only an answer. In a plan it does not.
        named = await asyncio.to_thread(mentioned_files, self.task.goal, self.draft, turn.services.folders)
        self.is_to_change = turn.intent.asks_for_change or (bool(named) and not only_looks(self.task.goal))
        intent = replace(turn.intent, classification=Classification.COMPLEX, asks_for_change=self.is_to_change)
        return replace(turn, intent=intent, steps=StepBudget(turn.settings, self._swarm.progress.admit))
