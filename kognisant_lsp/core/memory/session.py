"""A conversation: its messages, and its draft on each git branch."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Callable
from pathlib import Path

from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.memory.session_drafts import (
    DraftsFile,
    StoppedTurn,
    StoredDrafts,
    StoredFile,
    StoredReview,
    StoredUndo,
)
from kognisant_lsp.core.memory.store import LOCK_SECONDS, StorageError, Warn
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.review import Review, Undo


class Session:
    def __init__(self, session_id: str, buffers: Buffers, folders: Folders, drafts_folder: Path, warn: Warn) -> None:
        self.id = session_id
        self.messages: list[Message] = []
        """The conversation as the next request will have it. The history file keeps it uncut."""
        self.reviews: list[Review] = []
        """One for each branch, the last used last."""
        self.stopped: StoppedTurn | None = None
        self.news: list[str] = []
        """What the user has decided since the model last heard."""
        self.request = ""
        """The message that the pending proposal answers."""
        self.model_name = ""
        """The model that made the pending proposal."""
        self._buffers = buffers
        self._folders = folders
        self._warn = warn
        self._file = DraftsFile(drafts_folder, session_id, warn)
        self._lock = asyncio.Lock()

    @property
    def is_busy(self) -> bool:
        return self._lock.locked()

    def review_on(self, branch: str | None) -> Review:
        """The branch's own draft. Those of other branches stay parked."""
        fitting = (each for each in reversed(self.reviews) if branch is None or each.branch in (branch, None))
        review = next(fitting, None) or Review(self._buffers, self._folders, self.id, branch)
        review.branch = branch or review.branch
        self.reviews = [*(each for each in self.reviews if each is not review), review]
        return review

    async def refresh(self) -> None:
        async with self._lock:
            await asyncio.to_thread(self._read)

    @contextlib.asynccontextmanager
    async def changing(self, warn: Warn | None = None) -> AsyncIterator[None]:
        """Around every change to the drafts: no edit is sent twice, and no other window's decision is lost."""
        async with self._lock:
            release = await asyncio.to_thread(self._lock_out_other_windows)
            try:
                await asyncio.to_thread(self._read)
                try:
                    yield
                finally:
                    await asyncio.to_thread(self._write, warn or self._warn)
            finally:
                release()

    def _lock_out_other_windows(self) -> Callable[[], None]:
        import filelock

        lock = filelock.FileLock(self._file.lock_path, thread_local=False)
        with contextlib.suppress(OSError):  # The write that follows will say what is wrong.
            lock.acquire(timeout=LOCK_SECONDS, poll_interval=0.005)
        return lock.release

    def _read(self) -> None:
        if (stored := self._file.read_if_changed()) is None:
            return
        self.stopped, self.news = stored.stopped, stored.news
        self.request, self.model_name = stored.request, stored.model_name
        for review in self.reviews:
            review.draft.restore(())
            review.undos = []
        for each in stored.reviews:
            review = self.review_on(each.branch)
            review.proposal_id, review.incomplete, review.check = each.proposal_id, each.incomplete, each.check
            review.draft.restore(file.restored() for file in each.files)
            review.undos = [
                Undo(undo.proposal_id, [file.restored() for file in undo.files], undo.studied) for undo in each.undos
            ]

    def _write(self, warn: Warn) -> None:
        reviews = [_stored(review) for review in self.reviews if review.draft.files or review.undos]
        drafts = StoredDrafts.model_construct(
            reviews=reviews, stopped=self.stopped, news=self.news, request=self.request, model_name=self.model_name
        )
        try:
            self._file.write(drafts)
        except StorageError as error:
            warn(str(error))


def _stored(review: Review) -> StoredReview:
    undos = [
        StoredUndo(proposal_id=undo.proposal_id, files=[*map(StoredFile.of, undo.files)], studied=undo.studied)
        for undo in review.undos
    ]
    files = [*map(StoredFile.of, review.draft.files)]
    return StoredReview(
        branch=review.branch,
        proposal_id=review.proposal_id,
        incomplete=review.incomplete,
        files=files,
        undos=undos,
        check=review.check,
    )
