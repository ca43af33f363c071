"""The request that revises one hunk of a proposal, or redoes one in conflict."""

import asyncio

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.turns import Focus, TurnRequest
from kognisant_lsp.core.session.proposals import OUTDATED, Proposals
from kognisant_lsp.core.text.hunks import Hunk
from kognisant_lsp.core.text.lines import clipped, content

_MOST_SHOWN_CHARACTERS = 3000


async def revision_request(
    proposals: Proposals, proposal_id: str, hunk_id: str, comment: str | None, turn_id: str | None = None
) -> TurnRequest:
    found = await proposals.find(proposal_id)
    changes = await asyncio.to_thread(found[1].draft.changes) if found else []
    pairs = [(change, hunk) for change in changes for hunk in change.all_hunks if hunk.id == hunk_id]
    if not found or not pairs:
        raise UsageError(OUTDATED)
    change, hunk = pairs[0]
    if not hunk.conflict and not (comment or "").strip():
        raise UsageError("That hunk is not in conflict; say what to change about it.")
    path = change.to if change.to and change.effect == "move" else change.path
    message = comment or ""
    if hunk.conflict:
        message = f"{_redo(hunk)}\n{message}".strip()
    if hunk is change.whole or change.base is None:
        focus = Focus(path) if change.text is not None else None
        message = f"About your proposal to {change.kind} {change.path.name}: {message}"
        return TurnRequest(
            message, found[0].id, turn_id, focus, "task", replaces_hunk=hunk_id if hunk.conflict else None
        )
    # A hunk alone is too little for a model to go by, so it gets the block around it.
    focus = Focus(path, change.base, range(hunk.start, hunk.end))
    return TurnRequest(
        message,
        found[0].id,
        turn_id,
        focus,
        "rewrite",
        whole_block=True,
        is_revision=True,
        replaces_hunk=hunk_id if hunk.conflict else None,
    )


def _redo(hunk: Hunk) -> str:
    rows = [*(f"-{content(line)}" for line in hunk.old), *(f"+{content(line)}" for line in hunk.new)]
    diff = fenced(clipped("\n".join(rows), _MOST_SHOWN_CHARACTERS), "diff")
    return f"This change was for an older version of the code. Make it again, keeping what was written since:\n{diff}"
