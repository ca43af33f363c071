"""A turn from start to end: five phases, however it goes."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable

from kognisant_lsp.core.base.errors import KognisantError, UsageError
from kognisant_lsp.core.base.events import PhaseEvent
from kognisant_lsp.core.base.turns import Status, TurnResult
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.strategies.plan import plan
from kognisant_lsp.core.strategies.run import execute
from kognisant_lsp.core.strategies.swarm.delegation import delegate, escalate, is_several_jobs
from kognisant_lsp.core.strategies.swarm.spec_work import work_on_spec
from kognisant_lsp.core.turn.bootstrap import bootstrap
from kognisant_lsp.core.turn.holding_back import why_turns_work_waits
from kognisant_lsp.core.turn.persist import persist
from kognisant_lsp.core.turn.reflect import reflect
from kognisant_lsp.core.turn.turn_context import Turn

logger = logging.getLogger(__name__)
Work = Callable[[Turn], Awaitable[str]]


async def answer_message(turn: Turn) -> str:
    if turn.agenda and turn.agenda.spec:
        return await work_on_spec(turn, turn.agenda, turn.agenda.spec)
    is_for_a_swarm = turn.agenda is not None or is_several_jobs(turn)
    if is_for_a_swarm and (summary := await delegate(turn)) is not None:
        return summary
    try:
        return await execute(turn, await plan(turn))
    except KognisantError as failure:
        if (summary := await escalate(turn, failure)) is None:
            raise
        return summary


async def run_turn(turn: Turn, proposals: Proposals, work: Work = answer_message) -> TurnResult:
    """`work` is the plan and execute phases. It changes only the turn's fork, so dropping that is the rollback."""
    text, error, turn.proposals = "", None, proposals
    turn.services.tell("turn_started", turn_id=turn.id, session_id=turn.session.id)
    try:
        text = await turn.stoppably(_bootstrap_then(turn, work))
    except asyncio.CancelledError:
        turn.was_stopped = True
    except Exception as raised:
        error = explained(turn, raised)
    turn.stop_joining()
    for phase in ("bootstrap", "plan", "execute"):
        if phase not in turn.phases_shown:
            turn.emit(PhaseEvent(phase=phase, classification=turn.classification.value if phase == "plan" else None))
    turn.held_back = why_turns_work_waits(turn)
    await reflect(turn, error)
    status: Status = "cancelled" if turn.was_stopped else "failed" if error else "completed"
    added = await persist(turn, status)
    _tell_listeners(turn, status, error)
    if status != "completed":
        return turn.result(status, error=str(error) if error else None)
    turn.has_proposed = bool(added)
    turn.held_back = why_turns_work_waits(turn, added) if added else None
    if turn.held_back:
        turn.notice("warning", turn.held_back)
    elif added and turn.settings.autonomy != "draft":
        await proposals.accept_unreviewed(turn.session, turn.review, added)
    return turn.result(status, text, proposal=await proposals.announce(turn.review))


def explained(turn: Turn, raised: Exception) -> KognisantError:
    """Any exception as one sentence, with its detail in the event log."""
    if isinstance(raised, KognisantError):
        error = raised
    else:
        logger.error("A turn failed", exc_info=raised)
        sentence = f"The turn hit an internal error ({type(raised).__name__}); /log has the detail."
        error = KognisantError(sentence, detail="".join(traceback.format_exception(raised)))
    turn.error = error
    if not isinstance(error, UsageError):
        turn.services.reporter.log(str(error), error.detail)
    return error


def _tell_listeners(turn: Turn, status: Status, error: KognisantError | None) -> None:
    ids = {"turn_id": turn.id, "session_id": turn.session.id}
    for command, exit_code in turn.tally.commands:
        if exit_code:
            turn.services.tell("command_failed", **ids, command=command, exit_code=exit_code)
    turn.services.tell(f"turn_{status}", **ids, message=turn.request.message, error=str(error) if error else None)


async def _bootstrap_then(turn: Turn, work: Work) -> str:
    await bootstrap(turn)
    return await work(turn)
