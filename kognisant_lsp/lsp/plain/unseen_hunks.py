"""A shown `.diff` never changes, so a proposal can come to hold more than its page does."""

from collections.abc import Sequence

from kognisant_lsp.core.base.proposal import Proposal
from kognisant_lsp.lsp.plain.door import PlainDoor


def proposal_with_unseen_hunks(
    door: PlainDoor, pending: Sequence[Proposal], proposal_id: object = None, hunk_ids: object = None, *_: object
) -> Proposal | None:
    """The proposal that an accept with these arguments is for, if it would apply a hunk that its last page lacks."""
    proposal = next((each for each in pending if not proposal_id or each.id == proposal_id), None)
    pages = [page for page in door.diff_pages.values() if proposal and page.proposal.id == proposal.id]
    if proposal is None or not pages:
        return None
    unseen = proposal.acceptable_ids() - pages[-1].proposal.acceptable_ids()
    if isinstance(hunk_ids, list):
        unseen &= set(map(str, hunk_ids))
    return proposal if unseen else None
