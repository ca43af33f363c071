"""A turn from start to end: bootstrap, a strategy's plan and execute, reflect and persist, however it goes."""

import asyncio
import logging
import traceback
from collections.abc import Awaitable, Callable

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.errors import KognisantError, UsageError
from kognisant_lsp.core.base.lifecycle_events import TurnEnded, TurnStarted
from kognisant_lsp.core.base.reporter import Reporter
from kognisant_lsp.core.base.turns import Status
from kognisant_lsp.core.session.checkpoints import TurnStart
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.turn.bootstrap import bootstrap
from kognisant_lsp.core.turn.checks import report_check
from kognisant_lsp.core.turn.holding_back import why_earlier_work_waits, why_work_waits
from kognisant_lsp.core.turn.model_choice import ModelChooser
from kognisant_lsp.core.turn.persist import persist
from kognisant_lsp.core.turn.reflect import reflect, verdict_of
from kognisant_lsp.core.turn.running_turn import Ending, RunningTurn
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.turn_context import AgentTurn, Outcome, TurnContext

logger = logging.getLogger(__name__)
Work = Callable[[TurnContext], Awaitable[Outcome]]
AnyWork = Callable[[TurnContext | AgentTurn], Awaitable[Outcome]]


async def run_turn(running: RunningTurn, setup: TurnSetup, proposals: Proposals, work: AnyWork) -> Ending:
    services, events = setup.services, setup.events
    services.reporter.publish(TurnStarted(running.id))
    models, start = ModelChooser(setup), TurnStart.of(setup.review)
    outcome, error = None, None
    try:
        outcome = await running.stoppably(_bootstrap_then(work, setup, models))
    except asyncio.CancelledError:
        pass
    except Exception as raised:
        error = explained(services.reporter, raised)
    setup.inbox.close()
    await setup.processes.stop_all()
    for phase in ("bootstrap", "plan", "execute"):
        events.show_once(phase)
    status: Status = "completed" if outcome else "failed" if error else "cancelled"
    await reflect(
        setup, models, verdict_of(outcome, error, is_held_back=bool(outcome and why_work_waits(setup, outcome)))
    )
    added = await persist(setup, status, outcome, error, models.name, start)
    services.reporter.publish(_ended(setup, status, outcome, error))
    syntax.forget_parsed_files()
    cost = setup.activity.spending.cost
    if outcome is None:
        return running.ending(status, error, cost=cost)
    held_back = why_work_waits(setup, outcome, added) if added else await why_earlier_work_waits(setup)
    if held_back:
        events.notice("warning", held_back)
    elif added and setup.settings.autonomy != "draft":
        await proposals.accept_unreviewed(setup.session, setup.review, added)
    proposal = await proposals.announce(setup.review)
    held_back = held_back if proposal else None
    return running.ending(status, text=outcome.answer, proposal=proposal, held_back=held_back, cost=cost)


def explained(reporter: Reporter, raised: Exception) -> KognisantError:
    """Turn any exception into one sentence, with its detail in the event log."""
    if isinstance(raised, KognisantError):
        error = raised
    else:
        logger.error("A turn failed", exc_info=raised)
        sentence = f"The turn hit an internal error ({type(raised).__name__}); /log has the detail."
        error = KognisantError(sentence, detail="".join(traceback.format_exception(raised)))
    if not isinstance(error, UsageError):
        reporter.log_failure(error)
    return error.with_traceback(None)


async def _bootstrap_then(work: AnyWork, setup: TurnSetup, models: ModelChooser) -> Outcome:
    outcome = await work(await bootstrap(setup, models))
    await report_check(setup, outcome.check)
    return outcome


def _ended(setup: TurnSetup, status: Status, outcome: Outcome | None, error: KognisantError | None) -> TurnEnded:
    check, request = outcome.check.check if outcome and outcome.check else None, setup.request
    return TurnEnded(
        setup.events.turn_id,
        setup.session.id,
        status,
        request.message,
        str(error) if error else None,
        request.background is not None,
        setup.activity.commands,
        check.command if check and check.passed else None,
    )
