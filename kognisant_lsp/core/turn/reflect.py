"""Phase 4: judge the outcome, update the self model, and give advice when it is due."""

import asyncio

from kognisant_lsp.core.base.errors import KognisantError, ModelTimeout, NobodyToAsk, OutOfBudget, Refusal, ServerFault
from kognisant_lsp.core.base.events import PhaseEvent
from kognisant_lsp.core.memory import self_model
from kognisant_lsp.core.memory.advice import advisories, health_report
from kognisant_lsp.core.memory.self_model import SelfModel, TurnOutcome, Verdict
from kognisant_lsp.core.storage.files import StorageError
from kognisant_lsp.core.turn.turn_context import Turn

_WARM_EVERY, _COLD_EVERY = 3, 20


async def reflect(turn: Turn, error: KognisantError | None) -> None:
    if turn.model_name is None:  # No model was found, so there is none to judge.
        turn.emit(PhaseEvent(phase="reflect"))
        return
    seconds = turn.services.clock.monotonic() - turn.started
    tally = turn.tally
    before, after = await record(turn, turn.model_name, error or tally.survived)
    if turn.agenda:  # Its workers have moved the record since it began.
        before = turn.self_model
    tools = len(tally.tool_uses) + tally.workers_tool_uses
    valence, about = round(after.valence), "~" * tally.is_estimate
    line = (
        f"🔍 {seconds:.1f}s | {about}{tally.input_tokens:,} in > {about}{tally.output_tokens:,} out"
        f" | valence: {valence:+} ({round(after.valence - before.valence):+}) | {tools} tool(s)"
    )
    turn.emit(PhaseEvent(phase="reflect", line=line, valence=valence))
    if after.total_executions // _WARM_EVERY > before.total_executions // _WARM_EVERY:
        for advice in advisories(after, turn.model_name, turn.pool_names):
            turn.notice("warning", advice)
    if after.total_executions // _COLD_EVERY > before.total_executions // _COLD_EVERY:
        turn.notice("info", health_report(after))


async def record(turn: Turn, model_name: str, error: KognisantError | None) -> tuple[SelfModel, SelfModel]:
    """Put a turn, or a worker, on its model's record. Gives the self model before and after."""
    tally, seconds = turn.tally, turn.services.clock.monotonic() - turn.started
    outcome = TurnOutcome(model_name, _result(turn, error), tally.retried, seconds, tally.tool_uses, tally.capabilities)
    return await asyncio.to_thread(_record, turn, outcome)


def _result(turn: Turn, error: KognisantError | None) -> Verdict:
    # A file that cannot be used, or an approval that nobody gave, says nothing about the model.
    if turn.was_stopped or isinstance(error, NobodyToAsk | OutOfBudget | Refusal):
        return Verdict.CANCELLED
    if isinstance(error, ModelTimeout):
        return Verdict.TIMEOUT
    if isinstance(error, ServerFault):
        return Verdict.SERVER_FAULT
    tally, check = turn.tally, turn.check
    if error or tally.broke_check or tally.came_to_nothing:
        return Verdict.FAILURE
    if not turn.held_back:
        return Verdict.SUCCESS
    # A check that did not run, or proves nothing, says nothing about the model either.
    return Verdict.FAILURE if check and not check.passed and not check.doubt else Verdict.CANCELLED


def _record(turn: Turn, outcome: TurnOutcome) -> tuple[SelfModel, SelfModel]:
    try:
        return turn.services.stores.self_model.record(outcome)
    except StorageError as error:
        turn.could_not_save(str(error))
        return turn.self_model, self_model.reflect(turn.self_model, outcome, turn.services.clock.now())
