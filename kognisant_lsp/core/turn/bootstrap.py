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
from kognisant_lsp.core.services import Parts
from kognisant_lsp.core.turn.turn_context import Turn

DOWNLOAD_QUESTION = "Download a model?"
COUNTING = "counting"
"""What listeners are told so that a later layer can add to the line's `counts`."""
_WELCOME = (
    "Welcome to Kognisant. It edits a private draft, and proposes it for you to accept. /help lists the commands."
)


async def bootstrap(turn: Turn) -> None:
    parts = turn.parts
    specs = await asyncio.to_thread(_load, turn)
    if not turn.self_model.total_executions and not turn.self_model.last_execution_at:
        turn.notice("info", _WELCOME)
    turn.model = await _choose_model(turn)
    parts.model_name = turn.model_name = turn.model.name
    valence = round(turn.self_model.valence)
    tools = offered_tools(parts, turn.settings, turn.skills)
    counts = [counted(len(turn.skills), "skill"), counted(len(tools), "tool")]
    parts.tell(COUNTING, counts=counts)
    counts += [counted(specs, "spec")] if specs else []
    line = f"⚡ {turn.model.name} | valence: {valence:+} | {', '.join(counts)}"
    turn.emit(PhaseEvent(phase="bootstrap", line=line, model=turn.model.name, valence=valence))


async def pool_entries(parts: Parts) -> list[ModelSettings]:
    if parts.loaded.models_problem:
        raise ModelError(parts.loaded.models_problem)
    return await parts.pool.entries(parts.loaded.settings, await asyncio.to_thread(parts.stores.added_models.all))


def _load(turn: Turn) -> int:
    """Gives the number of specs."""
    parts, warn = turn.parts, turn.parts.reporter.warn_once
    turn.self_model = parts.stores.self_model.load()
    turn.skills = load_skills(parts.home, parts.stores.project, warn)
    specs = parts.stores.project.readable("specs", warn=warn)
    return len(next(os.walk(specs), ("", [], []))[1]) if specs else 0


async def _choose_model(turn: Turn) -> Model:
    preferred, *others = entries = await pool_entries(turn.parts)
    turn.pool_names = [entry.name for entry in entries]
    if others and is_resting(turn, preferred):
        reason = f"{preferred.name} keeps failing, so it rests for a while"
        return await stand_in_for(turn, preferred, others, reason) or await ready_model(turn, preferred)
    try:
        return await ready_model(turn, preferred)
    except ServerFault as fault:
        failed = turn.model_name
        turn.parts.reporter.log(str(fault), fault.detail)
        turn.parts.pool.search_again()
        if not turn.settings.models:  # The user named no model, so any that is running will do.
            others += [each for each in await turn.parts.pool.running(turn.settings) if each not in entries]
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
            turn.parts.reporter.log(str(error), error.detail)
            continue
        reliability = turn.self_model.reliability(model.name)
        turn.notice("warning", f"⚡ Switching → {model.name} (reliability {reliability:.2f}): {reason}.")
        return model
    return None


def is_resting(turn: Turn, entry: ModelSettings) -> bool:
    return turn.self_model.is_open(turn.parts.pool.real_name(entry), turn.parts.clock.now())


async def ready_model(turn: Turn, entry: ModelSettings) -> Model:
    async def consent(question: str) -> bool:
        return await turn.allows("question", DOWNLOAD_QUESTION, question)

    model = await turn.parts.pool.open(entry, consent, turn.progress)
    turn.model_name = model.name
    await model.check_health()
    await model.prepare()
    if (remembered := turn.self_model.capabilities(model.name).get("tool_protocol")) in ("text", "schema"):
        model.tool_protocol = remembered
    return model
