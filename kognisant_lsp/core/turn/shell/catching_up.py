"""Before a command runs in the real folder: the offer to accept and save what it would not see there."""

import asyncio

from kognisant_lsp.core.base.wording import listed
from kognisant_lsp.core.permissions.actions import AcceptBeforeCommand
from kognisant_lsp.core.turn.turn_context import Turn
from kognisant_lsp.core.workspace.describe import patch_of
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.draft_view import overrides_of

_MOST_FILES_NAMED = 8


async def unseen_files(turn: Turn) -> str:
    """The names of the files that differ from the disk, for a sentence. Empty if there are none."""
    folders = turn.services.folders
    names = sorted(map(folders.name, await asyncio.to_thread(overrides_of, turn.fork, folders)))
    return listed(names, _MOST_FILES_NAMED)


async def offer_to_catch_up(turn: Turn) -> None:
    services, proposals = turn.services, turn.proposals
    if proposals is None or not (names := await unseen_files(turn)):
        return
    diff, shown = await asyncio.to_thread(_pending_diff, turn), turn.review.proposal_id
    if not await turn.asker.allows(AcceptBeforeCommand(names, diff, can_save=services.save is not None)):
        return
    async with turn.session.changing(turn.could_not_save):
        if turn.review.proposal_id != shown:  # It was revised meanwhile, so the user has not seen it.
            return
        await asyncio.to_thread(turn.review.revise, turn.fork)
        turn.fork.restore(())
    if diff:
        turn.tally.had_edits_accepted = bool((await proposals.accept(turn.review.proposal_id, None)).applied)
    if services.save:
        await services.save(list(await asyncio.to_thread(overrides_of, Draft(services.buffers), services.folders)))


def _pending_diff(turn: Turn) -> str:
    whole = Draft(turn.services.buffers, turn.review.draft.files)
    whole.absorb(turn.fork)
    return "".join(patch_of(change, turn.services.folders) for change in whole.changes())
