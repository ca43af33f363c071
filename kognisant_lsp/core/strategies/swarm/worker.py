"""A worker: a turn with a conversation and a fork of its own, which speaks through the swarm's turn."""

import asyncio
import contextlib
import re
from collections.abc import AsyncIterator

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.events import Event, NoticeEvent, PhaseEvent, RetractEvent, ToolEvent
from kognisant_lsp.core.base.host import Approval, Decision
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.turns import TurnRequest
from kognisant_lsp.core.context.mentions import mentioned_files
from kognisant_lsp.core.context.prompts import UNDERSTOOD
from kognisant_lsp.core.models.model import Model
from kognisant_lsp.core.session.session import Session
from kognisant_lsp.core.session.sessions import Conversation
from kognisant_lsp.core.storage.drafts import Task
from kognisant_lsp.core.strategies.plan import open_conversation, plan_steps
from kognisant_lsp.core.strategies.run import NO_CHANGE, execute
from kognisant_lsp.core.strategies.swarm.asking import share
from kognisant_lsp.core.strategies.swarm.progress import SwarmProgress, title_of
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.turn.classify import Classification, wants_change
from kognisant_lsp.core.turn.reflect import record
from kognisant_lsp.core.turn.turn_context import Tally, Turn

_WORKERS_PRIORITY = 2
_MOST_NAME_CHARACTERS = 50
_ONLY_LOOKS = re.compile(
    r"(?:^[\W\d]*|[,:] )(?:read|run|verify|check|confirm|review|inspect|look|find|list|search|investigate|examine"
    r"|analy[sz]e|identify|explore|understand|report|what|which|where|why|how)\b",
    re.IGNORECASE,
)


def asks_for_a_change(goal: str, *, names_a_file: bool) -> bool:
    """In a message, "in README.md, describe it" may want only an answer. In a plan it does not."""
    return wants_change(goal, has_focus=False) or (names_a_file and not _ONLY_LOOKS.search(goal))


class Worker(Turn):
    is_checked = False

    def __init__(self, progress: SwarmProgress, questions: asyncio.Lock, task: Task, run_number: int) -> None:
        parent, services = progress.turn, progress.turn.services
        # It is never stored: a worker leaves only its edits and its summary.
        session = Session(
            parent.session.id,
            services.buffers,
            services.folders,
            services.stores.drafts_folder,
            services.reporter.warn_once,
        )
        conversation = Conversation(session, Classification.COMPLEX, always_allowed=parent.conversation.always_allowed)
        request = TurnRequest(task.goal, session.id, parent.id, background=parent.request.background)
        super().__init__(request, conversation, services)
        self.worker_id, self.task = task.id, task
        self.trace, self.review = parent.trace, parent.review
        self.self_model, self.skills = parent.self_model, parent.skills
        self.started_from = parent.fork.copy()
        self.fork = self.started_from.fork()
        self._progress, self._parent, self._questions = progress, parent, questions
        self._run_number = run_number

    @property
    def priority(self) -> int:
        return max(_WORKERS_PRIORITY, self._parent.priority)

    def emit(self, event: Event) -> None:
        if isinstance(event, PhaseEvent) or (isinstance(event, NoticeEvent) and event.text == NO_CHANGE):
            return  # The phases are the swarm's, and the row says what has changed.
        own_ids = {"call_id": f"w{self._run_number}.{event.call_id}"} if isinstance(event, ToolEvent) else {}
        self._parent.emit(event.model_copy(update={"worker_id": self.worker_id, **own_ids}))

    @contextlib.asynccontextmanager
    async def waiting_to_ask(self) -> AsyncIterator[None]:
        self._progress.show(self.task, "running", "waiting for your answer")
        async with self._questions:
            yield
        self._progress.show(self.task, "running", self.model.name)

    async def approve(self, approval: Approval) -> Decision:
        name = f"Worker {self.worker_id} ({clipped(title_of(self.task), _MOST_NAME_CHARACTERS)})"
        return await super().approve(approval.model_copy(update={"title": f"{name}: {approval.title}"}))

    async def run_on(self, model: Model, briefing: list[str]) -> str:
        """Gives its answer. After a failure it can be called with another model, and goes on where it was."""
        self.model, self.model_name, self.started = model, model.name, self.services.clock.monotonic()
        self._progress.show(self.task, "running", model.name)
        self._progress.at_work.add(self)
        try:
            await self._open(briefing)
            answer = await execute(self, None)
        except KognisantError as error:
            await record(self, model.name, error)
            raise
        else:
            await record(self, model.name, None)
            return answer
        finally:
            self._progress.at_work.remove(self)
            self._hand_in_tally()

    async def _open(self, briefing: list[str]) -> None:
        if self.current:
            self.emit(RetractEvent())
        else:
            named = await asyncio.to_thread(mentioned_files, self.task.goal, self.fork, self.services.folders)
            self.wants_change = asks_for_a_change(self.task.goal, names_a_file=bool(named))
            room = share(self, 0.25) // len(briefing)
            self.say(Message("user", "\n\n".join(clipped(section, room) for section in briefing)))
            self.say(Message("assistant", UNDERSTOOD))
            await open_conversation(self, self.request)
        await plan_steps(self)

    def _hand_in_tally(self) -> None:
        own, whole = self.tally, self._parent.tally
        whole.input_tokens += own.input_tokens
        whole.output_tokens += own.output_tokens
        whole.is_estimate |= own.is_estimate
        whole.workers_tool_uses += len(own.tool_uses)
        whole.commands += own.commands
        whole.denied_commands += own.denied_commands
        whole.thought_steps += own.thought_steps
        whole.thought_ms += own.thought_ms
        self.tally = Tally(denied=own.denied)
