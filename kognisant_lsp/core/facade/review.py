"""What a front door may do with proposals."""

import asyncio
from collections.abc import Collection
from pathlib import Path

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.proposal import Applied, Proposal
from kognisant_lsp.core.base.turns import TurnRequest
from kognisant_lsp.core.facade.answers import Preview
from kognisant_lsp.core.session.proposals import OUTDATED, Proposals
from kognisant_lsp.core.session.revision import revision_request
from kognisant_lsp.core.session.sessions import Sessions
from kognisant_lsp.core.workspace.branch import repository_root
from kognisant_lsp.core.workspace.describe import patch_of
from kognisant_lsp.core.workspace.folders import Folders


class ProposalDecisions:
    """Showing and deciding on proposals. A decision is seen through even if its caller is cancelled."""

    def __init__(self, proposals: Proposals, sessions: Sessions, folders: Folders) -> None:
        self._proposals = proposals
        self._sessions = sessions
        self._folders = folders

    @property
    def pending(self) -> list[Proposal]:
        """The proposals as last announced: the user's, then the pipelines', newest first."""
        return self._proposals.pending

    async def current(self, session_id: str) -> Proposal | None:
        """Give a session's proposal, placed on the text as it is now."""
        return await self._proposals.current(session_id)

    async def accept(
        self, proposal_id: str, hunk_ids: Collection[str] | None = None, *, warns: bool = False
    ) -> Applied:
        """With `warns`, the user is asked first if the check is known to fail with only these hunks."""
        # An edit that has been sent must be seen through, or it could be sent again.
        return await asyncio.shield(self._proposals.accept(proposal_id, hunk_ids, warns=warns))

    async def reject(self, proposal_id: str, hunk_ids: Collection[str] | None = None) -> None:
        await asyncio.shield(self._proposals.reject(proposal_id, hunk_ids))

    async def amend(self, proposal_id: str, path: Path, text: str, base: str | None) -> Proposal | None:
        """Take the user's edit of a file's proposed side, which was `base` and is now `text`."""
        return await asyncio.shield(self._proposals.amend(proposal_id, path, text, base))

    async def follow_rename(self, old: Path, new: Path) -> None:
        if self._folders.root_of(new):
            await asyncio.shield(self._proposals.follow_rename(old, new))

    async def revision(
        self, proposal_id: str, hunk_id: str, comment: str | None = None, turn_id: str | None = None
    ) -> TurnRequest:
        """Make the request that revises a hunk, or redoes one in conflict."""
        return await revision_request(self._proposals, proposal_id, hunk_id, comment, turn_id)

    async def preview(self, proposal_id: str, path: Path) -> Preview:
        """Give both sides of a file. A hunk that they show for the first time is announced too."""
        if (found := await self._proposals.find(proposal_id)) is None:
            raise UsageError(OUTDATED)
        review = found[1]
        if (change := await asyncio.to_thread(review.draft.change, path)) is None:
            raise UsageError("That file is no longer in the proposal.")
        shown = self._proposals.shown_ids(review)
        if shown is not None and any(not hunk.conflict and hunk.id not in shown for hunk in change.all_hunks):
            await self._proposals.announce(review)
        current, proposed = (None if lines is None else "".join(lines) for lines in (change.base, change.text))
        return Preview(current=current, proposed=proposed)

    def patch(self, session_id: str) -> str:
        """Give a session's proposal as a patch for git. It blocks on the disk."""
        # Git passes over files that are not named from the repository's root, without a word.
        from_root = Folders([repository_root(self._folders.first) or self._folders.first])
        changes = self._sessions.get(session_id).reviews[-1].draft.changes()
        return "".join(patch_of(change, from_root, for_git=True) for change in changes)

    async def discard(self, session_id: str) -> None:
        """Drop what a session has pending, without a word and without learning from it."""
        session = self._sessions.get(session_id)
        if any(review.draft.files for review in session.reviews):
            async with session.changing():
                session.reviews[-1].draft.restore(())
