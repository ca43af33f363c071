"""Commands on a stopped turn's fork, and on what was applied."""

import asyncio
from dataclasses import replace

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.turns import TurnResult
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.slash.command import SlashCall
from kognisant_lsp.core.storage.drafts import StoppedTurn
from kognisant_lsp.core.turn.phases import run_turn
from kognisant_lsp.core.turn.turn_context import Turn


async def retry(call: SlashCall) -> TurnResult:
    turn = call.turn
    stopped, applies = _restore_fork(turn), turn.request.applies_proposal
    turn.request = replace(stopped.request(), session_id=turn.session.id, turn_id=turn.id, applies_proposal=applies)
    turn.is_retry, turn.facts, turn.inbox = True, list(stopped.facts), []
    turn.agenda = stopped.agenda.model_copy(deep=True) if stopped.agenda else None
    return await run_turn(turn, call.proposals)


async def keep(call: SlashCall) -> str:
    turn = call.turn
    async with turn.session.changing():
        stopped = _restore_fork(turn)
        if not await asyncio.to_thread(turn.review.revise, turn.fork, incomplete=True):
            return "The stopped turn made no edits, so there is nothing to keep."
        turn.session.stopped, turn.session.request = None, stopped.message[:200]
        turn.session.news.append(prompts.KEPT)
    return "The stopped turn's edits are proposed. They may be incomplete."


async def undo(call: SlashCall) -> str:
    return await call.proposals.undo(call.turn.session)


def _restore_fork(turn: Turn) -> StoppedTurn:
    stopped = turn.session.stopped
    if stopped is None:
        raise UsageError("No turn of this session was stopped.")
    if stopped.branch not in (None, turn.review.branch):
        raise UsageError(f"That turn ran on the branch {stopped.branch}; check it out first.")
    turn.fork.restore(file.restored() for file in stopped.files)
    return stopped
