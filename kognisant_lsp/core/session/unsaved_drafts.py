"""Comparing and joining the drafts that two windows have of one session."""

from collections.abc import Sequence
from pathlib import Path

from kognisant_lsp.core.storage.drafts import StoredDrafts, StoredFile, StoredReview
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.file_draft import FileDraft
from kognisant_lsp.core.workspace.review import Review


def paths_that_differ(ours: StoredDrafts, theirs: StoredDrafts) -> set[Path]:
    """Give the files in which another window has drafted, decided or undone something."""
    return {each for path, to, _ in _hunks(ours) ^ _hunks(theirs) for each in (path, to) if each}


def spare_drafts(ours: StoredDrafts, stored: StoredDrafts, session_id: str, spare_id: str) -> StoredDrafts:
    """Give the proposals that a lock kept out of a session's file, as those of a spare session."""
    reviews = [
        each.model_copy(update={"proposal_id": each.proposal_id.replace(session_id, spare_id, 1), "undos": []})
        for each in ours.reviews
        if each.files and each not in stored.reviews
    ]
    return StoredDrafts(reviews=reviews)


def add_unsaved(theirs: Review, base: Sequence[StoredFile], ours: StoredReview) -> None:
    """Make the change from `base` to `ours` in `theirs`. A hunk that they settled stays settled."""
    _add_files(theirs.draft, [file.restored() for file in base], [file.restored() for file in ours.files])
    theirs.proposal_id, theirs.incomplete, theirs.check = ours.proposal_id, ours.incomplete, ours.check
    theirs.notes = ours.notes
    theirs.first_proposal_id, theirs.first_request = ours.first_proposal_id or ours.proposal_id, ours.first_request
    if not StoredReview.of(theirs).hunk_ids() <= ours.hunk_ids():
        theirs.renew_id()


def _add_files(theirs: Draft, base: Sequence[FileDraft], ours: Sequence[FileDraft]) -> None:
    base_ids, our_ids = ({hunk.id for file in files for hunk in file.all_hunks} for files in (base, ours))
    changed = [file for file in ours if file not in base]
    untouched = {file.path for file in theirs.files if file in base} & {file.path for file in changed}
    theirs.restore([*theirs.files, *(file for file in changed if file.path in untouched)])
    theirs.reject(base_ids - our_ids)
    added = [file.without(base_ids) for file in changed if file.path not in untouched]
    theirs.absorb(Draft(theirs, added))


def _hunks(drafts: StoredDrafts) -> set[tuple[Path, Path | None, str]]:
    """Give every hunk that is pending or can be undone, by its file, where that moves to, and its id."""
    files = [file for review in drafts.reviews for file in review.files]
    files += [file for review in drafts.reviews for undo in review.undos for file in undo.files]
    return {(file.path, file.to, hunk.id) for file in files for hunk in (*file.hunks, file.whole) if hunk}
