"""A session: its conversation, its draft on each git branch, and what the user has chosen for it."""

import asyncio
import contextlib
import secrets
from collections.abc import AsyncIterator, Callable, Set
from pathlib import Path
from typing import Protocol
from weakref import WeakSet

from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.session.conversation import Conversation
from kognisant_lsp.core.session.unsaved_drafts import add_unsaved, paths_that_differ, spare_drafts
from kognisant_lsp.core.storage.drafts import DraftsFile, StoppedTurn, StoredDrafts, StoredReview
from kognisant_lsp.core.storage.files import LOCK_SECONDS, StorageError, Warn, warning_if_unsaved
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.review import Review

_MOST_STOPPED = 5
_MOST_NEWS = 12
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
    """One conversation with its drafts, which it keeps in step with the file that other windows share."""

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
        self.model_name = ""
        """The model that made the pending proposal."""
        self._request = ""
        self._workers: WeakSet[Conversation] = WeakSet()
        self._review_in_view: Review | None = None
        self._changed_elsewhere: set[Path] = set()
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
    def request(self) -> str:
        """The message that the pending proposal last answered. The proposal keeps the first one as its name."""
        return self._request

    @request.setter
    def request(self, message: str) -> None:
        self._request = message
        if review := self._review_in_view:
            review.first_request = review.first_request or message

    @property
    def is_busy(self) -> bool:
        return self._lock.locked()

    @property
    def is_changing(self) -> bool:
        """Whether a change is under way. Unlike a refresh, it may wait long for the editor or another window."""
        return self._changers > 0

    def settings(self, configured: Settings) -> Settings:
        return configured.model_copy(update=self.choices) if self.choices else configured

    def end_turn(self, *, was_retry: bool, stopped: StoppedTurn | None) -> None:
        """Drop the news that the model has heard, and keep the turn for `/retry` and `/keep` if it was stopped."""
        self.news = list(self.news)
        for line in self.conversation.news_told:
            if line in self.news:  # Only once: the user may have decided the same again since.
                self.news.remove(line)
        earlier = [each for each in (self.stopped[:-1] if was_retry else self.stopped) if each.files]
        self.stopped = [*earlier, stopped][-_MOST_STOPPED:] if stopped else earlier
        if stopped:
            self.conversation.unsee(self.conversation.seen)

    def keep_aside(self, work: StoppedTurn) -> None:
        """Leave edits for `/keep`. Call it while `changing`."""
        self.stopped = [*self.stopped, work][-_MOST_STOPPED:]

    def tell(self, sentence: str) -> None:
        """Keep a decision for the model's next message. Call it while `changing`."""
        self.news = [*self.news, sentence][-_MOST_NEWS:]

    def outdate(self, paths: Set[Path]) -> None:
        """Make every model of the session read these files again before it rewrites them."""
        for conversation in (self.conversation, *self._workers):
            conversation.outdate(paths)

    def worker_conversation(self) -> Conversation:
        """Start a conversation for a swarm's worker. It hears of decisions too, and is never stored."""
        conversation = Conversation(level=Classification.COMPLEX)
        self._workers.add(conversation)
        return conversation

    def review_on(self, branch: str | None) -> Review:
        """Give the branch's own draft. Those of other branches stay parked."""
        review, earlier = self._use_review(branch), self._review_in_view
        if earlier and earlier is not review:
            self.outdate(earlier.draft.own_paths() | review.draft.own_paths())
        self._review_in_view = review
        return review

    async def refresh(self) -> None:
        """Read what another window has stored."""
        async with self._lock:
            await self._read_and_outdate()

    @contextlib.asynccontextmanager
    async def changing(self, warn: Warn | None = None) -> AsyncIterator[None]:
        """Hold the drafts for a change, so that no edit is sent twice and no other window's decision is lost.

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
                    await self._read_and_outdate()
                    try:
                        yield
                    finally:
                        await asyncio.to_thread(self._write if release else self._write_aside, warn or self._warn)
                finally:
                    if release:
                        release()
        finally:
            self._changers -= 1

    def _use_review(self, branch: str | None) -> Review:
        fitting = (each for each in reversed(self.reviews) if branch is None or each.branch in (branch, None))
        review = next(fitting, None) or Review(self._buffers, self._folders, self.id, branch)
        review.branch = branch or review.branch
        self.reviews = [*(each for each in self.reviews if each is not review), review]
        return review

    def _lock_out_other_windows(self) -> Callable[[], None] | None:
        """Take the lock and give what releases it, or None if another window kept it."""
        import filelock

        lock = filelock.FileLock(self._file.lock_path, thread_local=False)
        with contextlib.suppress(OSError):  # The write that follows will say what is wrong.
            try:
                lock.acquire(timeout=LOCK_SECONDS, poll_interval=0.005)
            except filelock.Timeout:
                return None
        return lock.release

    async def _read_and_outdate(self) -> None:
        await asyncio.to_thread(self._read)
        paths, self._changed_elsewhere = self._changed_elsewhere, set()
        self.outdate(paths)

    def _read(self) -> None:
        if (theirs := self._file.read_if_changed()) is None:
            return
        base, ours, self._stored = self._stored, self._as_stored(), theirs
        self._changed_elsewhere |= paths_that_differ(ours, theirs)
        self._restore(theirs)
        if self._spare_id:
            self._add_unsaved(base, ours)

    def _restore(self, stored: StoredDrafts) -> None:
        self.stopped, self.news = stored.all_stopped, stored.news
        self._request, self.model_name = stored.request, stored.model_name
        for review in self.reviews:
            review.draft.restore(())
            review.undos = []
        for each in stored.reviews:
            each.restore_into(self._use_review(each.branch), stored.request)

    def _add_unsaved(self, base: StoredDrafts, ours: StoredDrafts) -> None:
        if ours.all_stopped != base.all_stopped:
            self.stopped = ours.all_stopped
        for each in ours.reviews:
            earlier = [file for other in base.reviews if other.branch == each.branch for file in other.files]
            if each.files != earlier:
                add_unsaved(self._use_review(each.branch), earlier, each)
                self._request, self.model_name = ours.request, ours.model_name

    def _write(self, warn: Warn) -> None:
        drafts = self._as_stored()
        with warning_if_unsaved(warn):
            self._file.write(drafts)
            self._stored, spare_id, self._spare_id = drafts, self._spare_id, None
            if spare_id:
                DraftsFile(self._file.path.parent, spare_id, warn).write(StoredDrafts())

    def _write_aside(self, warn: Warn) -> None:
        drafts = self._as_stored()
        if drafts == self._stored and not self._spare_id:
            return
        self._spare_id = self._spare_id or f"kept_{secrets.token_hex(6)}"
        spare = spare_drafts(drafts, self._stored, self.id, self._spare_id)
        warn(f"{_LOCKED}; this turn's work is kept, and can be accepted when it has finished.")
        with warning_if_unsaved(warn):
            DraftsFile(self._file.path.parent, self._spare_id, warn).write(spare)

    def _as_stored(self) -> StoredDrafts:
        reviews = [StoredReview.of(review) for review in self.reviews if review.draft.files or review.undos]
        return StoredDrafts.model_construct(
            reviews=reviews,
            stopped=self.stopped[-1] if self.stopped else None,
            stopped_before=self.stopped[:-1],
            news=self.news,
            request=self.request,
            model_name=self.model_name,
        )
