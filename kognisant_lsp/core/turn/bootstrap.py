"""Phase 1: load the skills, choose a model, and show the turn's first line."""

import asyncio
import os

from kognisant_lsp.core.base.events import PhaseEvent
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.memory.guidance.skills import Skill
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.turn.model_choice import ModelChooser
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.turn_context import TurnContext

_WELCOME = (
    "Welcome to Kognisant. It edits a private draft, and proposes it for you to accept. /help lists the commands."
)


async def bootstrap(setup: TurnSetup, models: ModelChooser) -> TurnContext:
    services = setup.services
    skills, specs = await asyncio.to_thread(_skills_and_number_of_specs, services)
    if not models.self_model.total_executions and not models.self_model.last_execution_at:
        setup.events.notice("info", _WELCOME)
    model = await models.choose()
    services.model_name, valence = model.name, round(models.self_model.valence)
    turn = TurnContext.of(setup, models, model, skills)
    counts = [counted(len(skills), "skill"), counted(len(turn.tools), "tool")]
    counts += [counted(count, noun) for count, noun in ((services.count_jobs(), "job"), (specs, "spec")) if count]
    line = f"⚡ {model.name} | valence: {valence:+} | {', '.join(counts)}"
    setup.events.emit(PhaseEvent(phase="bootstrap", line=line, model=model.name, valence=valence))
    return turn


def _skills_and_number_of_specs(services: Services) -> tuple[list[Skill], int]:
    project, warn = services.stores.project, services.reporter.warn_once
    specs = project.readable("specs", warn=warn)
    return services.guidance.skills_for_model(), len(next(os.walk(specs), ("", [], []))[1]) if specs else 0
