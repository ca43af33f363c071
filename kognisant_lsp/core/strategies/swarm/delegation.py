"""The ways from a message into a swarm: it was asked for, it is clearly several jobs, or a turn outgrew itself."""

from kognisant_lsp.core.base.errors import ContextOverflow, KognisantError, ModelError, NobodyToAsk, Outgrown
from kognisant_lsp.core.permissions.actions import Confirm
from kognisant_lsp.core.storage.drafts import Agenda
from kognisant_lsp.core.strategies.swarm.asking import ask_planner, job_in_context
from kognisant_lsp.core.strategies.swarm.plans import BadPlan
from kognisant_lsp.core.strategies.swarm.rounds import Rounds
from kognisant_lsp.core.strategies.swarm.swarm import Swarm
from kognisant_lsp.core.turn.phases import Work
from kognisant_lsp.core.turn.turn_context import Outcome, TurnContext

ESCALATION_QUESTION = "Hand this to a swarm of workers?"


async def delegate(turn: TurnContext, work: Work) -> Outcome | None:
    """Run the job as a swarm. It declines if that is better done as an ordinary turn."""
    swarm, agenda = Swarm.of(turn, work), turn.activity.agenda or Agenda(job=job_in_context(turn))
    turn.activity.follow(agenda)
    if not turn.request.is_retry:
        turn.conversation.close_stopped_attempt()
    with swarm.progress.steerable(turn.session):
        swarm.announce()
        if not agenda.tasks and not await _plan(swarm.turn, agenda, "so this runs as an ordinary turn"):
            turn.activity.follow(None)
            return None
        await swarm.slots.gather()
        return await Rounds(swarm, agenda).run()


async def escalate(turn: TurnContext, failure: KognisantError, work: Work) -> Outcome | None:
    """Have a swarm take over from the turn's draft. Gives None if the failure stands."""
    # A first request that is too long would be as long for a planner.
    if not (isinstance(failure, Outgrown) or (isinstance(failure, ContextOverflow) and turn.activity.tool_uses)):
        return None
    swarm, agenda = Swarm.of(turn, work), Agenda(job=job_in_context(turn))
    await swarm.slots.gather()
    if swarm.slots.slots == 1 and not await _user_agrees(turn, failure):
        return None
    turn.services.reporter.log_failure(failure)
    turn.events.notice("info", f"{failure.cause}, so a swarm takes over.")
    with swarm.progress.steerable(turn.session):
        swarm.announce()
        try:
            if not await _plan(swarm.turn, agenda, "so no swarm starts"):
                return None
        except ModelError as error:
            turn.services.reporter.log_failure(error)
            return None
        turn.activity.follow(agenda)
        return await Rounds(swarm, agenda).run()


async def _user_agrees(turn: TurnContext, failure: KognisantError) -> bool:
    detail = f"{failure.cause}. The model's server has one slot, so the workers would run one after another."
    try:
        return await turn.approvals.allows(Confirm("question", ESCALATION_QUESTION, detail))
    except NobodyToAsk:
        return False


async def _plan(turn: TurnContext, agenda: Agenda, otherwise: str) -> bool:
    try:
        tasks = await ask_planner(turn, agenda.job)
    except BadPlan as fault:
        turn.events.notice("info", f"The plan cannot be used ({fault}), {otherwise}.")
        return False
    if len(tasks) == 1:
        turn.events.notice("info", f"The plan has one task, {otherwise}.")
        return False
    agenda.tasks = tasks
    return True
