"""Phase 4: judge the outcome, update the self model, and give advice when it is due."""

import asyncio

from kognisant_lsp.core.base.errors import KognisantError, ModelTimeout, NobodyToAsk, OutOfBudget, Refusal, ServerFault
from kognisant_lsp.core.base.events import PhaseEvent
from kognisant_lsp.core.memory import self_model
from kognisant_lsp.core.memory.advice import advisories, health_report
from kognisant_lsp.core.memory.self_model import SelfModel, TurnOutcome, Verdict
from kognisant_lsp.core.storage.files import StorageError
from kognisant_lsp.core.turn.model_choice import ModelChooser
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.turn_context import Outcome

_WARM_EVERY, _COLD_EVERY = 3, 20


def verdict_of(outcome: Outcome | None, error: KognisantError | None, *, is_held_back: bool = False) -> Verdict:
    """Say what a turn shows of its model. With neither an outcome nor an error, it was cancelled."""
    error = error or (outcome.survived if outcome else None)
    # A file that cannot be used, or an approval that nobody gave, says nothing about the model.
    if isinstance(error, NobodyToAsk | OutOfBudget | Refusal):
        return Verdict.CANCELLED
    if isinstance(error, ModelTimeout):
        return Verdict.TIMEOUT
    if isinstance(error, ServerFault):
        return Verdict.SERVER_FAULT
    if error or outcome is None:
        return Verdict.FAILURE if error else Verdict.CANCELLED
    result = outcome.check
    if outcome.came_to_nothing or (result and result.broke_it):
        return Verdict.FAILURE
    if not is_held_back:
        return Verdict.SUCCESS
    # Nor does a check that did not run, or proves nothing.
    return Verdict.FAILURE if result and not result.check.passed and not result.check.doubt else Verdict.CANCELLED


async def reflect(setup: TurnSetup, models: ModelChooser, verdict: Verdict) -> None:
    events, activity = setup.events, setup.activity
    if models.name is None:  # No model was found, so there is none to judge.
        events.emit(PhaseEvent(phase="reflect"))
        return
    seconds = events.trace.elapsed_ms() / 1000
    before, after = await record(setup, models.self_model, models.name, verdict, seconds)
    if activity.agenda:  # Its workers have moved the record since it began.
        before = models.self_model
    valence, spending = round(after.valence), activity.spending
    cost = f" | {spending.cost.line('~' if spending.is_estimate else '')}" if spending.cost.tokens else ""
    line = (
        f"🔍 {seconds:.1f}s{cost}"
        f" | valence: {valence:+} ({round(after.valence - before.valence):+})"
        f" | {len(activity.tool_uses) + activity.workers_tool_uses} tool(s)"
    )
    events.emit(PhaseEvent(phase="reflect", line=line, valence=valence))
    if after.total_executions // _WARM_EVERY > before.total_executions // _WARM_EVERY:
        for advice in advisories(after, models.name, [entry.name for entry in models.entries]):
            events.notice("warning", advice)
    if after.total_executions // _COLD_EVERY > before.total_executions // _COLD_EVERY:
        events.notice("info", health_report(after))


async def record(
    setup: TurnSetup, loaded: SelfModel, model_name: str, verdict: Verdict, seconds: float
) -> tuple[SelfModel, SelfModel]:
    """Put a turn, or a worker, on its model's record. Gives the self model before and after."""
    activity = setup.activity
    outcome = TurnOutcome(model_name, verdict, activity.retried, seconds, activity.tool_uses, activity.capabilities)
    try:
        return await asyncio.to_thread(setup.services.stores.self_model.record, outcome)
    except StorageError as error:
        setup.events.could_not_save(str(error))
        return loaded, self_model.reflect(loaded, outcome, setup.services.clock.now())
