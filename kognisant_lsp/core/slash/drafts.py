"""Commands on a stopped turn's edits, and on what was applied."""

import asyncio
from dataclasses import replace

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.slash.command import SlashCall
from kognisant_lsp.core.storage.drafts import StoppedTurn
from kognisant_lsp.core.turn.activity import Activity
from kognisant_lsp.core.turn.setup import TurnSetup


async def retry(call: SlashCall) -> TurnSetup:
    stopped = _last(call.session.stopped)
    setup = _with_edits_of(stopped, await call.set_up())
    request = replace(stopped.request(), applies_proposal=setup.request.applies_proposal)
    agenda = stopped.agenda.model_copy(deep=True) if stopped.agenda else None
    setup.inbox.open()
    return replace(setup, request=request, activity=Activity(agenda=agenda, facts=list(stopped.facts)))


async def keep(call: SlashCall) -> str:
    session, setup = call.session, await call.set_up()
    async with session.changing():
        stopped = _last([each for each in session.stopped if each.files] or session.stopped)
        if not await asyncio.to_thread(setup.review.revise, _with_edits_of(stopped, setup).draft, incomplete=True):
            return "The stopped turn made no edits, so there is nothing to keep."
        session.stopped.remove(stopped)
        session.request = stopped.message[:200]
        session.news.append(prompts.KEPT)
    return "The stopped turn's edits are proposed. They may be incomplete."


async def undo(call: SlashCall) -> str:
    return await call.proposals.undo(call.session)


def _last(stopped: list[StoppedTurn]) -> StoppedTurn:
    if not stopped:
        raise UsageError("No turn of this session was stopped.")
    return stopped[-1]


def _with_edits_of(stopped: StoppedTurn, setup: TurnSetup) -> TurnSetup:
    if stopped.branch not in (None, setup.review.branch):
        raise UsageError(f"That turn ran on the branch {stopped.branch}; check it out first.")
    setup.draft.restore(file.restored() for file in stopped.files)
    return setup
