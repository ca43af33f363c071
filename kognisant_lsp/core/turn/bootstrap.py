"""Phase 1: choose a model or an outside agent, and show the turn's first line."""

from dataclasses import replace

from kognisant_lsp.core.base.events import PhaseEvent
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.turn.attaching import with_attachments_gathered
from kognisant_lsp.core.turn.model_choice import ModelChooser
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.turn_context import AgentTurn, TurnContext

_WELCOME = (
    "Welcome to Kognisant. It edits a private draft, and proposes it for you to accept. /help lists the commands."
)


async def bootstrap(setup: TurnSetup, models: ModelChooser) -> TurnContext | AgentTurn:
    services, skills, specs = setup.services, setup.state.skills, setup.state.spec_count
    if not models.self_model.total_executions and not models.self_model.last_execution_at:
        setup.events.notice("info", _WELCOME)
    valence = round(models.self_model.valence)
    if agent := models.choose_agent():
        services.model_name, line = agent.name, f"⚡ {agent.name} | valence: {valence:+} | outside agent"
        setup.events.emit(PhaseEvent(phase="bootstrap", line=line, model=agent.name, valence=valence))
        return AgentTurn.of(setup, agent)
    model = await models.choose()
    if not services.pool.agent(setup.settings, setup.state.added_models):  # A pipeline's model is not the user's.
        services.model_name = model.name
    turn = TurnContext.of(setup, models, model)
    counts = [counted(len(skills), "skill"), counted(len(turn.tools), "tool")]
    counts += [counted(count, noun) for count, noun in ((services.count_jobs(), "job"), (specs, "spec")) if count]
    line = f"⚡ {model.name} | valence: {valence:+} | {', '.join(counts)}"
    setup.events.emit(PhaseEvent(phase="bootstrap", line=line, model=model.name, valence=valence))
    return replace(turn, request=await with_attachments_gathered(turn, turn.request))
