"""Before a command runs in the real folder: the offer to accept and save what it would not see there."""

import asyncio

from kognisant_lsp.core.base.wording import listed
from kognisant_lsp.core.permissions.actions import AcceptBeforeCommand, RunInProject
from kognisant_lsp.core.permissions.rulings import Ask
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.workspace.describe import patch_of
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.draft_view import overrides_of

_MOST_FILES_NAMED = 8


async def may_run_in_project(setup: TurnSetup, command: str, folder_name: str) -> bool:
    # Nothing is accepted for a command that cannot run.
    if setup.proposals and isinstance(await setup.approvals.ruling(RunInProject(command)), Ask):
        await _offer_to_catch_up(setup, setup.proposals)
    return await setup.approvals.allows(RunInProject(command, await _unseen_files(setup), folder_name))


async def _unseen_files(setup: TurnSetup) -> str:
    """Name the files that differ from the disk, for a sentence. Empty if there are none."""
    folders = setup.services.folders
    names = sorted(map(folders.name, await asyncio.to_thread(overrides_of, setup.draft, folders)))
    return listed(names, _MOST_FILES_NAMED)


async def _offer_to_catch_up(setup: TurnSetup, proposals: Proposals) -> None:
    services, review = setup.services, setup.review
    if not (names := await _unseen_files(setup)):
        return
    diff, shown = await asyncio.to_thread(_pending_diff, setup), review.proposal_id
    if not await setup.approvals.allows(AcceptBeforeCommand(names, diff, can_save=services.host.can_save)):
        return
    async with setup.session.changing(setup.events.could_not_save):
        if review.proposal_id != shown or _changed_lines(
            await asyncio.to_thread(_pending_diff, setup)
        ) != _changed_lines(diff):
            return  # It is no longer what the user was shown.
        await asyncio.to_thread(review.revise, setup.draft)
        setup.draft.restore(())
    if diff:
        setup.activity.accepted_hunks.extend((await proposals.accept(review.proposal_id, None)).applied)
    if services.host.can_save:
        await services.host.save(list(await asyncio.to_thread(overrides_of, Draft(services.buffers), services.folders)))


def _pending_diff(setup: TurnSetup) -> str:
    whole = Draft(setup.services.buffers, setup.review.draft.files)
    whole.absorb(setup.draft)
    return "".join(patch_of(change, setup.services.folders) for change in whole.changes())


def _changed_lines(diff: str) -> list[str]:
    return [line for line in diff.split("\n") if line.startswith(("+", "-"))]
