"""Phase 1: load the runtime's record of itself, and choose a model that works."""

import asyncio
import os

from kognisant_lsp.core.base.errors import ModelError, ServerFault
from kognisant_lsp.core.base.events import PhaseEvent
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.context.prefix import offered_tools
from kognisant_lsp.core.memory.skills import load_skills
from kognisant_lsp.core.models.model import Model
from kognisant_lsp.core.models.providers import is_local
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.turn.turn_context import Turn

DOWNLOAD_QUESTION = "Download a model?"
COUNTING = "counting"
"""What listeners are told so that a later layer can add to the line's `counts`."""
_WELCOME = (
    "Welcome to Kognisant. It edits a private draft, and proposes it for you to accept. /help lists the commands."
)


async def bootstrap(turn: Turn) -> None:
    services = turn.services
    specs = await asyncio.to_thread(_load, turn)
    if not turn.self_model.total_executions and not turn.self_model.last_execution_at:
        turn.notice("info", _WELCOME)
    turn.model = await _choose_model(turn)
    services.model_name = turn.model_name = turn.model.name
    valence = round(turn.self_model.valence)
    tools = offered_tools(services, turn.settings, turn.skills)
    counts = [counted(len(turn.skills), "skill"), counted(len(tools), "tool")]
    services.tell(COUNTING, counts=counts)
    counts += [counted(specs, "spec")] if specs else []
    line = f"⚡ {turn.model.name} | valence: {valence:+} | {', '.join(counts)}"
    turn.emit(PhaseEvent(phase="bootstrap", line=line, model=turn.model.name, valence=valence))


async def pool_entries(services: Services) -> list[ModelSettings]:
    if services.loaded.models_problem:
        raise ModelError(services.loaded.models_problem)
    return await services.pool.entries(
        services.loaded.settings, await asyncio.to_thread(services.stores.added_models.all)
    )


def _load(turn: Turn) -> int:
    """Gives the number of specs."""
    services, warn = turn.services, turn.services.reporter.warn_once
    turn.self_model = services.stores.self_model.load()
    turn.skills = load_skills(services.home, services.stores.project, warn)
    specs = services.stores.project.readable("specs", warn=warn)
    return len(next(os.walk(specs), ("", [], []))[1]) if specs else 0


async def _choose_model(turn: Turn) -> Model:
    preferred, *others = entries = await pool_entries(turn.services)
    turn.pool_names = [entry.name for entry in entries]
    if others and is_resting(turn, preferred):
        reason = f"{preferred.name} keeps failing, so it rests for a while"
        return await stand_in_for(turn, preferred, others, reason) or await ready_model(turn, preferred)
    try:
        return await ready_model(turn, preferred)
    except ServerFault as fault:
        failed = turn.model_name
        turn.services.reporter.log(str(fault), fault.detail)
        turn.services.pool.search_again()
        if not turn.settings.models:  # The user named no model, so any that is running will do.
            others += [each for each in await turn.services.pool.running(turn.settings) if each not in entries]
        if stand_in := await stand_in_for(turn, preferred, others, fault.cause):
            return stand_in
        turn.model_name = failed
        raise


async def stand_in_for(turn: Turn, failing: ModelSettings, others: list[ModelSettings], reason: str) -> Model | None:
    may_leave = turn.settings.allow_cloud_failover or not is_local(failing)
    allowed = [entry for entry in others if (may_leave or is_local(entry)) and not is_resting(turn, entry)]
    for entry in sorted(allowed, key=lambda each: -turn.self_model.reliability(each.name)):
        try:
            model = await ready_model(turn, entry)
        except ModelError as error:
            turn.services.reporter.log(str(error), error.detail)
            continue
        reliability = turn.self_model.reliability(model.name)
        turn.notice("warning", f"⚡ Switching → {model.name} (reliability {reliability:.2f}): {reason}.")
        return model
    return None


def is_resting(turn: Turn, entry: ModelSettings) -> bool:
    return turn.self_model.is_open(turn.services.pool.real_name(entry), turn.services.clock.now())


async def ready_model(turn: Turn, entry: ModelSettings) -> Model:
    async def consent(question: str) -> bool:
        return await turn.allows("question", DOWNLOAD_QUESTION, question)

    model = await turn.services.pool.open(entry, consent, turn.progress)
    turn.model_name = model.name
    await model.check_health()
    await model.prepare()
    if (remembered := turn.self_model.capabilities(model.name).get("tool_protocol")) in ("text", "schema"):
        model.tool_protocol = remembered
    return model
