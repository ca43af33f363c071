"""Joining what a window could not store, while another held the lock, with what that one stored."""

from collections.abc import Sequence

from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.file_draft import FileDraft


def add_unsaved(theirs: Draft, base: Sequence[FileDraft], ours: Sequence[FileDraft]) -> None:
    """Make the change from `base` to `ours` in `theirs`. A hunk that they settled stays settled."""
    base_ids, our_ids = ({hunk.id for file in files for hunk in file.all_hunks} for files in (base, ours))
    changed = [file for file in ours if file not in base]
    untouched = {file.path for file in theirs.files if file in base} & {file.path for file in changed}
    theirs.restore([*theirs.files, *(file for file in changed if file.path in untouched)])
    theirs.reject(base_ids - our_ids)
    added = [file.without(base_ids) for file in changed if file.path not in untouched]
    theirs.absorb(Draft(theirs, added))
