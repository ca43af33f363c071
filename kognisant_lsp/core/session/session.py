"""A session: its conversation, its draft on each git branch, and what the user has chosen for it."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Callable
from pathlib import Path
from typing import Protocol

from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.session.conversation import Conversation
from kognisant_lsp.core.session.unsaved_drafts import add_unsaved
from kognisant_lsp.core.storage.drafts import (
    DraftsFile,
    StoppedTurn,
    StoredDrafts,
    StoredFile,
    StoredReview,
    StoredUndo,
)
from kognisant_lsp.core.storage.files import LOCK_SECONDS, StorageError, Warn
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.review import Review, Undo

_MOST_STOPPED = 5
_LOCKED = "Another window holds this session's lock"


class SessionLocked(StorageError):
    """Another window has been changing the session's drafts for too long to wait."""


class RunningSwarm(Protocol):
    """What slash commands steer a swarm by. Each method gives the answer to its command."""

    turn_id: str

    def status(self) -> str: ...

    def pause(self) -> str: ...

    def resume(self) -> str: ...


class Session:
    def __init__(self, session_id: str, buffers: Buffers, folders: Folders, drafts_folder: Path, warn: Warn) -> None:
        self.id = session_id
        self.conversation = Conversation()
        self.reviews: list[Review] = []
        """One for each branch, the last used last."""
        self.stopped: list[StoppedTurn] = []
        """The last turn that failed or was cancelled, after earlier ones that have edits."""
        self.choices: dict[str, str] = {}
        """The `mode` and `autonomy` that were set for this session, above all settings."""
        self.grants: set[str] = set()
        """What the user has allowed for the rest of this session."""
        self.swarm: RunningSwarm | None = None
        self.turn_lock = asyncio.Lock()
        self.users = 0
        """The requests that hold it, which keep it from being closed."""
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
        self._changers = 0
        self._stored = StoredDrafts.model_construct()
        """As last read or written."""
        self._spare_id: str | None = None
        """While there are changes that a lock kept out of the file: the session under which a restart finds them."""

    @property
    def is_busy(self) -> bool:
        return self._lock.locked()

    @property
    def is_changing(self) -> bool:
        """Unlike a refresh, a change may last as long as the editor or another window takes."""
        return self._changers > 0

    def settings(self, configured: Settings) -> Settings:
        return configured.model_copy(update=self.choices) if self.choices else configured

    def end_turn(self, *, was_retry: bool, stopped: StoppedTurn | None) -> None:
        """Drop the news that the model has heard, and keep the turn for `/retry` and `/keep` if it was stopped."""
        self.news = [line for line in self.news if line not in self.conversation.news_told]
        earlier = [each for each in (self.stopped[:-1] if was_retry else self.stopped) if each.files]
        self.stopped = [*earlier, stopped][-_MOST_STOPPED:] if stopped else earlier
        if stopped:
            self.conversation.unsee(self.conversation.seen)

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
        """Around every change to the drafts: no edit is sent twice, and no other window's decision is lost.

        If another window keeps the lock, this raises `SessionLocked`. A turn passes `warn` to store its own work,
        which is then kept aside instead, and joined with the other window's later.
        """
        self._changers += 1
        try:
            async with self._lock:
                release = await asyncio.to_thread(self._lock_out_other_windows)
                if release is None and warn is None:
                    raise SessionLocked(f"{_LOCKED}, so nothing was changed; try again when it has finished.")
                try:
                    await asyncio.to_thread(self._read)
                    try:
                        yield
                    finally:
                        await asyncio.to_thread(self._write if release else self._write_aside, warn or self._warn)
                finally:
                    if release:
                        release()
        finally:
            self._changers -= 1

    def _lock_out_other_windows(self) -> Callable[[], None] | None:
        """Gives what releases the lock, or None if another window did not."""
        import filelock

        lock = filelock.FileLock(self._file.lock_path, thread_local=False)
        with contextlib.suppress(OSError):  # The write that follows will say what is wrong.
            try:
                lock.acquire(timeout=LOCK_SECONDS, poll_interval=0.005)
            except filelock.Timeout:
                return None
        return lock.release

    def _read(self) -> None:
        if (theirs := self._file.read_if_changed()) is None:
            return
        base, ours, self._stored = self._stored, self._as_stored(), theirs
        self._restore(theirs)
        if self._spare_id:
            self._add_unsaved(base, ours)

    def _add_unsaved(self, base: StoredDrafts, ours: StoredDrafts) -> None:
        if ours.all_stopped != base.all_stopped:
            self.stopped = ours.all_stopped
        for each in ours.reviews:
            earlier = [file for other in base.reviews if other.branch == each.branch for file in other.files]
            if each.files != earlier:
                review = self.review_on(each.branch)
                add_unsaved(review.draft, [file.restored() for file in earlier], [f.restored() for f in each.files])
                review.incomplete, review.check = each.incomplete, each.check
                self.request, self.model_name = ours.request, ours.model_name
                review.proposal_id = each.proposal_id
                if not _hunk_ids(_stored(review)) <= _hunk_ids(each):
                    review.renew_id()

    def _restore(self, stored: StoredDrafts) -> None:
        self.stopped, self.news = stored.all_stopped, stored.news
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
        drafts = self._as_stored()
        try:
            self._file.write(drafts)
            self._stored, spare_id, self._spare_id = drafts, self._spare_id, None
            if spare_id:
                DraftsFile(self._file.path.parent, spare_id, warn).write(StoredDrafts())
        except StorageError as error:
            warn(str(error))

    def _write_aside(self, warn: Warn) -> None:
        drafts = self._as_stored()
        if drafts == self._stored and not self._spare_id:
            return
        self._spare_id = self._spare_id or f"kept_{secrets.token_hex(6)}"
        reviews = [
            each.model_copy(update={"proposal_id": each.proposal_id.replace(self.id, self._spare_id, 1), "undos": []})
            for each in drafts.reviews
            if each.files and each not in self._stored.reviews
        ]
        warn(f"{_LOCKED}; this turn's work is kept, and can be accepted when it has finished.")
        try:
            DraftsFile(self._file.path.parent, self._spare_id, warn).write(StoredDrafts(reviews=reviews))
        except StorageError as error:
            warn(str(error))

    def _as_stored(self) -> StoredDrafts:
        reviews = [_stored(review) for review in self.reviews if review.draft.files or review.undos]
        return StoredDrafts.model_construct(
            reviews=reviews,
            stopped=self.stopped[-1] if self.stopped else None,
            stopped_before=self.stopped[:-1],
            news=self.news,
            request=self.request,
            model_name=self.model_name,
        )


def _hunk_ids(review: StoredReview) -> set[str]:
    return {hunk.id for file in review.files for hunk in (*file.hunks, file.whole) if hunk}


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
