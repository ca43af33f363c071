"""What the parts of one swarm share."""

from dataclasses import dataclass, replace

from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.strategies.swarm.model_slots import ModelSlots
from kognisant_lsp.core.strategies.swarm.progress import SwarmProgress
from kognisant_lsp.core.turn.activity import StepBudget
from kognisant_lsp.core.turn.phases import Work
from kognisant_lsp.core.turn.turn_context import TurnContext


@dataclass(frozen=True)
class Swarm:
    """The turn, progress and model slots that a swarm's workers share."""

    turn: TurnContext
    """Its requests, the planner's and the reviewer's, count against the swarm's budget."""
    progress: SwarmProgress
    slots: ModelSlots
    work: Work
    """How a worker does its task, which is as any turn does."""

    @classmethod
    def of(cls, turn: TurnContext, work: Work) -> "Swarm":
        progress = SwarmProgress(turn)
        return cls(replace(turn, steps=StepBudget(turn.settings, progress.admit)), progress, ModelSlots(turn), work)

    def announce(self) -> None:
        self.turn.events.plan(Classification.AUTONOMOUS, "delegating to agent swarm")
