"""The ways from a message into a swarm: it was asked for, it is clearly several jobs, or a turn outgrew itself."""

from kognisant_lsp.core.base.errors import ContextOverflow, KognisantError, ModelError, NobodyToAsk, Outgrown
from kognisant_lsp.core.context.attachments import close_stopped_attempt
from kognisant_lsp.core.storage.drafts import Agenda
from kognisant_lsp.core.strategies.swarm.asking import ask_planner, job_in_context
from kognisant_lsp.core.strategies.swarm.model_slots import ModelSlots
from kognisant_lsp.core.strategies.swarm.plans import BadPlan
from kognisant_lsp.core.strategies.swarm.progress import SwarmProgress
from kognisant_lsp.core.strategies.swarm.rounds import Rounds, announce
from kognisant_lsp.core.turn.classify import Classification, classify
from kognisant_lsp.core.turn.turn_context import Turn

ESCALATION_QUESTION = "Hand this to a swarm of workers?"


def is_several_jobs(turn: Turn) -> bool:
    request = turn.request
    if request.style != "chat" or turn.is_retry or not _may_delegate(turn):
        return False
    return classify(request.message, has_focus=request.focus is not None) is Classification.AUTONOMOUS


async def delegate(turn: Turn) -> str | None:
    """Gives the swarm's summary, or None if the job is better done as an ordinary turn."""
    agenda = turn.agenda = turn.agenda or Agenda(job=job_in_context(turn))
    if not turn.is_retry:
        close_stopped_attempt(turn)
    progress, slots = SwarmProgress(turn), ModelSlots(turn)
    with progress.in_charge():
        announce(turn)
        if not agenda.tasks and not await _plan(turn, agenda, "so this runs as an ordinary turn"):
            turn.agenda = None
            turn.conversation.rise_to(Classification.COMPLEX)
            return None
        await slots.gather()
        return await Rounds(progress, slots, agenda).run()


async def escalate(turn: Turn, failure: KognisantError) -> str | None:
    """Gives the summary of a swarm that took over from the turn's draft, or None if the failure stands."""
    # A first request that is too long would be as long for a planner.
    has_grown = isinstance(failure, Outgrown) or (isinstance(failure, ContextOverflow) and turn.tally.tool_uses)
    if not has_grown or not _may_delegate(turn):
        return None
    progress, slots, agenda = SwarmProgress(turn), ModelSlots(turn), Agenda(job=job_in_context(turn))
    await slots.gather()
    if slots.slots == 1 and not await _user_agrees(turn, failure):
        return None
    turn.services.reporter.log(str(failure), failure.detail)
    turn.notice("info", f"{failure.cause}, so a swarm takes over.")
    with progress.in_charge():
        announce(turn)
        try:
            if not await _plan(turn, agenda, "so no swarm starts"):
                return None
        except ModelError as error:
            turn.services.reporter.log(str(error), error.detail)
            return None
        turn.agenda = agenda
        return await Rounds(progress, slots, agenda).run()


def _may_delegate(turn: Turn) -> bool:
    return turn.request.background is None and turn.settings.mode == "execute"


async def _user_agrees(turn: Turn, failure: KognisantError) -> bool:
    detail = f"{failure.cause}. The model's server has one slot, so the workers would run one after another."
    try:
        return await turn.allows("question", ESCALATION_QUESTION, detail)
    except NobodyToAsk:
        return False


async def _plan(turn: Turn, agenda: Agenda, otherwise: str) -> bool:
    try:
        tasks = await ask_planner(turn, agenda.job)
    except BadPlan as fault:
        turn.notice("info", f"The plan cannot be used ({fault}), {otherwise}.")
        return False
    if len(tasks) == 1:
        turn.notice("info", f"The plan has one task, {otherwise}.")
        return False
    agenda.tasks = tasks
    return True
