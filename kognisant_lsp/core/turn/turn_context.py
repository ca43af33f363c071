"""What goes into a strategy, and what comes out."""

from dataclasses import dataclass, fields, replace
from typing import Any

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.turns import Classification, TurnRequest
from kognisant_lsp.core.context.budget import Budget
from kognisant_lsp.core.context.intent import Intent, read_intent
from kognisant_lsp.core.context.prefix import offered_tools
from kognisant_lsp.core.models.model import Model
from kognisant_lsp.core.models.outside_agents import OutsideAgent
from kognisant_lsp.core.tools.tool import Tool
from kognisant_lsp.core.turn.activity import StepBudget
from kognisant_lsp.core.turn.checks import Checker, CheckResult
from kognisant_lsp.core.turn.model_choice import ModelChooser
from kognisant_lsp.core.turn.setup import TurnSetup


@dataclass(frozen=True, kw_only=True)
class AgentTurn(TurnSetup):
    """The context of a turn that an outside agent works on in place of a model."""

    agent: OutsideAgent
    checker: Checker | None

    @classmethod
    def of(cls, setup: TurnSetup, agent: OutsideAgent) -> "AgentTurn":
        return cls(**_fields_of(setup), agent=agent, checker=_checker_for(setup))


@dataclass(frozen=True, kw_only=True)
class TurnContext(TurnSetup):
    model: Model
    models: ModelChooser
    intent: Intent
    checker: Checker | None
    steps: StepBudget

    @classmethod
    def of(cls, setup: TurnSetup, models: ModelChooser, model: Model) -> "TurnContext":
        """The one constructor, for the user's turns, pipelines', workers and prefill."""
        if own := [
            str(each.folder)
            for each in setup.state.skills
            if each.folder and not setup.services.folders.root_of(each.folder)
        ]:
            readable = list(dict.fromkeys([*setup.settings.sandbox_read, *own]))  # So that a skill's scripts can run.
            setup = replace(setup, settings=setup.settings.model_copy(update={"sandbox_read": readable}))
        return cls(
            **_fields_of(setup),
            model=model,
            models=models,
            intent=intent_of(setup.request, setup.conversation.last_answer, model),
            checker=_checker_for(setup),
            steps=StepBudget(setup.settings),
        )

    @property
    def classification(self) -> Classification:
        has_tools = self.conversation.level is Classification.COMPLEX
        return Classification.COMPLEX if has_tools else self.intent.classification

    @property
    def has_full_profile(self) -> bool:
        return self.model.profile == "full"

    @property
    def tools(self) -> tuple[type[Tool], ...]:
        return offered_tools(self.services, self.settings, self.state.skills, is_full_profile=self.has_full_profile)

    @property
    def budget(self) -> Budget:
        return Budget(self.model.window, self.conversation.token_scale, self.has_full_profile)

    @property
    def priority(self) -> int:
        """Its place in a model server's queue: inline work, then chat, workers and pipelines."""
        if self.request.background:
            return 3
        return 2 if self.is_worker else 1 if self.request.style == "chat" else 0


@dataclass(frozen=True)
class Outcome:
    answer: str
    check: CheckResult | None = None
    """The last check of the draft."""
    notes: tuple[str, ...] = ()
    """For the proposal: what was proved of the change, and what was kept or left out in placing it."""
    had_to_pass: bool = False
    """The work was to mend a check that was failing."""
    is_incomplete: bool = False
    came_to_nothing: bool = False
    """No sample could be used."""
    survived: KognisantError | None = None
    """A failure of the model that the turn completed in spite of."""


def intent_of(request: TurnRequest, last_answer: str, model: Model) -> Intent:
    """Read a message. A code action says what it wants by its style, and a strong model always gets its tools."""
    intent = read_intent(request.message, has_focus=request.focus is not None, last_answer=last_answer)
    if request.style == "answer":
        return Intent(Classification.SIMPLE, is_question=True)
    if request.style not in ("chat", "inline"):
        return replace(intent, classification=Classification.COMPLEX, asks_for_change=True, is_question=False)
    if model.profile == "full" and intent.classification is Classification.CONTEXT:
        return replace(intent, classification=Classification.COMPLEX)
    return intent


def _fields_of(setup: TurnSetup) -> dict[str, Any]:
    return {each.name: getattr(setup, each.name) for each in fields(TurnSetup)}


def _checker_for(setup: TurnSetup) -> Checker | None:
    command = setup.request.check_command or setup.settings.check_command
    return Checker(setup, command) if command and not setup.is_worker else None  # A swarm checks the whole.
