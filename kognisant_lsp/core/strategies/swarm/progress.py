"""What a swarm shows and how it is steered: a row a task, one budget, and the pause."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import Iterator

from kognisant_lsp.core.base.errors import OutOfBudget
from kognisant_lsp.core.base.events import WorkerEvent, WorkerState
from kognisant_lsp.core.base.wording import counted, one_line
from kognisant_lsp.core.session.session import Session
from kognisant_lsp.core.storage.drafts import Task
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.turn.turn_context import TurnContext

_MOST_GOAL_CHARACTERS = 200
_MARKS: dict[WorkerState, str] = {"waiting": "·", "running": "▸", "done": "✓", "failed": "✗", "skipped": "–"}


def title_of(task: Task) -> str:
    return clipped(one_line(task.goal), _MOST_GOAL_CHARACTERS)


def mark_of(row: WorkerEvent) -> str:
    return _MARKS[row.state]


class SwarmProgress:
    """A swarm's rows, its budget, and whether it is paused."""

    def __init__(self, turn: TurnContext) -> None:
        self.turn_id = turn.events.turn_id
        self.rows: dict[str, WorkerEvent] = {}
        self._events, self._spending, self._settings = turn.events, turn.activity.spending, turn.settings
        self._steps = 0
        self._tokens_before = self._spending.cost.tokens
        self._unpaused = asyncio.Event()
        self._unpaused.set()

    @contextlib.contextmanager
    def steerable(self, session: Session) -> Iterator[None]:
        """Let the session's slash commands find this swarm within the block. After it, no row is left running."""
        session.swarm = self
        try:
            yield
        finally:
            session.swarm = None
            for row in [row for row in self.rows.values() if row.state in ("waiting", "running")]:
                state = "failed" if row.state == "running" else "skipped"
                self._emit(row.model_copy(update={"state": state, "detail": "stopped"}))

    def show(self, task: Task, state: WorkerState, detail: str = "") -> None:
        self._emit(WorkerEvent(id=task.id, goal=title_of(task), state=state, detail=one_line(detail)))

    @property
    def is_paused(self) -> bool:
        return not self._unpaused.is_set()

    def pause(self) -> str:
        self._unpaused.clear()
        self._events.progress("Paused; /resume goes on")
        return "Paused: each worker ends its step, then waits for /resume."

    def resume(self) -> str:
        if not self.is_paused:
            return "The swarm is not paused."
        self._unpaused.set()
        self._events.progress("Resumed")
        return "Resumed."

    async def wait_for_leave(self) -> None:
        """Wait out a pause, and raise `OutOfBudget` if no further request may be made."""
        while self.is_paused:
            await self._unpaused.wait()
        settings = self._settings
        self._spending.require_budget(settings)
        if self._steps >= settings.swarm_steps:
            raise OutOfBudget(f"The swarm used its {counted(settings.swarm_steps, 'step')}; swarm_steps allows more.")
        if self._tokens >= settings.swarm_tokens:
            raise OutOfBudget(f"The swarm used its {settings.swarm_tokens:,} tokens; swarm_tokens allows more.")

    def status(self) -> str:
        states = Counter(row.state for row in self.rows.values())
        counts = ", ".join(f"{states[state]} {state}" for state in _MARKS if states[state]) or "planning"
        spent = (
            f"{self._steps:,} of {self._settings.swarm_steps:,} steps, "
            f"{self._tokens:,} of {self._settings.swarm_tokens:,} tokens"
        )
        return f"{'Paused' if self.is_paused else 'Running'}: {counts}. {spent}.\n\n{self.listing()}".strip()

    def listing(self) -> str:
        return "\n".join(
            f"- {mark_of(row)} {row.id}: {row.goal} ({': '.join(filter(None, [row.state, row.detail]))})"
            for row in self.rows.values()
        )

    @property
    def _tokens(self) -> int:
        return self._spending.cost.tokens - self._tokens_before

    async def admit(self) -> None:
        """Count a request, once it may be made."""
        await self.wait_for_leave()
        self._steps += 1

    def _emit(self, row: WorkerEvent) -> None:
        if self.rows.get(row.id) != row:
            self.rows[row.id] = row
            self._events.emit(row)
