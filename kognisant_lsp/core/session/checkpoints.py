"""How a session stood as each turn began, which is what a rewind goes back to."""

from dataclasses import dataclass

from kognisant_lsp.core.services import Services
from kognisant_lsp.core.storage.drafts import StoredFile, StoredReview
from kognisant_lsp.core.storage.earlier_drafts import EarlierDrafts
from kognisant_lsp.core.storage.files import StorageError
from kognisant_lsp.core.storage.history import Checkpoint
from kognisant_lsp.core.workspace.file_draft import FileDraft
from kognisant_lsp.core.workspace.review import Review

_NOT_STORED = "lost"


def earlier_drafts(services: Services) -> EarlierDrafts:
    return EarlierDrafts(services.stores.drafts_folder, services.reporter.warn_once)


@dataclass(frozen=True)
class TurnStart:
    """What is noted before a turn's first request. It costs no I/O until the turn is saved."""

    review: StoredReview
    """Without its files and undos."""
    files: list[FileDraft]
    undo_ids: list[str]

    @classmethod
    def of(cls, review: Review) -> "TurnStart":
        for undo in review.undos:
            undo.is_closed = True
        return cls(StoredReview.without_changes(review), review.draft.files, [undo.id for undo in review.undos])

    def stored(self, services: Services) -> Checkpoint:
        """Store the proposal, if one was pending. It blocks on the disk."""
        draft_id = None
        if self.files:
            drafts = earlier_drafts(services)
            try:
                draft_id = drafts.add(self.review.model_copy(update={"files": [*map(StoredFile.of, self.files)]}))
            except StorageError as error:
                services.reporter.log(str(error))
                draft_id = _NOT_STORED
            drafts.delete_old(services.clock.now())
        return Checkpoint(branch=self.review.branch, undo_ids=self.undo_ids, draft_id=draft_id)
