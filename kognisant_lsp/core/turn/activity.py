"""What a turn has done so far, which is saved and learnt from however it ends, and how much more it may do."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kognisant_lsp.core.base.errors import Outgrown
from kognisant_lsp.core.base.messages import Reply, Usage
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.turns import StrategyName
from kognisant_lsp.core.storage.drafts import Agenda
from kognisant_lsp.core.turn.spending import Spending


@dataclass
class Activity:
    strategies: list[StrategyName] = field(default_factory=list)
    """Those that were started, in order."""
    agenda: Agenda | None = None
    """Set if its work is a swarm's."""
    spending: Spending = field(default_factory=Spending)
    """A worker's is that of its swarm's turn."""
    has_had_a_reply: bool = False
    retried: bool = False
    tool_uses: list[tuple[str, bool]] = field(default_factory=list)
    workers_tool_uses: int = 0
    """Only a count: each worker has put its own on record."""
    commands: list[tuple[str, int]] = field(default_factory=list)
    """With their exit codes."""
    denials: list[str] = field(default_factory=list)
    """The titles of the questions that were answered with no."""
    denied_commands: list[str] = field(default_factory=list)
    denied_reads: set[Path] = field(default_factory=set)
    doubted_texts: set[tuple[Path, int]] = field(default_factory=set)
    """The hashes of files' new texts that a tool refused, and that the model may insist on."""
    accepted_hunks: list[str] = field(default_factory=list)
    """Those that the user accepted before a command."""
    facts: list[str] = field(default_factory=list)
    thoughts: list[tuple[list[str], int]] = field(default_factory=list)
    """Each block of reasoning: its steps, and its milliseconds."""
    capabilities: dict[str, Any] = field(default_factory=dict)
    """What the turn showed of its model, for the self model to remember."""
    has_started_mcp: bool = False
    seconds_waited: float = 0
    """For the user's answers to its questions."""

    def count_wait(self, seconds: float) -> None:
        self.seconds_waited += seconds

    def note_mcp_start(self) -> None:
        self.has_started_mcp = True

    def follow(self, agenda: Agenda | None) -> None:
        self.agenda = agenda

    def count_reply(self, reply: Reply, usage: Usage, dollars: float | None) -> None:
        self.spending.add(usage, dollars, is_estimate=reply.usage is None)
        self.has_had_a_reply = True
        self.retried |= reply.attempts > 1

    def add_worker(self, worker: "Activity") -> None:
        self.has_had_a_reply |= worker.has_had_a_reply
        self.workers_tool_uses += len(worker.tool_uses)
        self.commands += worker.commands
        self.denied_commands += worker.denied_commands
        self.thoughts += worker.thoughts


@dataclass
class StepBudget:
    """The steps of one turn, whichever strategies take them."""

    settings: Settings
    admit: Callable[[], Awaitable[None]] | None = None
    """Awaited before each request, so that a swarm can count and hold them."""
    used: int = 0

    @property
    def is_spent(self) -> bool:
        return self.used >= self.settings.max_steps_hard

    @property
    def limit_sentence(self) -> str:
        return f"The turn reached its limit of {self.used} steps; /retry goes on, and /keep proposes the edits so far."

    def require_one(self) -> None:
        if self.is_spent:
            raise Outgrown(self.limit_sentence)

    def take(self) -> None:
        self.used += 1
