"""Telling the front door of proposals, and again whenever the user's typing changes one."""

import asyncio
import contextlib
import contextvars
from collections.abc import Awaitable, Callable, Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from kognisant_lsp.core.base.events import ProposalClosedEvent, ProposalEvent
from kognisant_lsp.core.base.proposal import Proposal
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.pipeline_sessions import pipeline_of
from kognisant_lsp.core.session.session import SessionLocked
from kognisant_lsp.core.session.sessions import Sessions
from kognisant_lsp.core.storage.files import warning_if_unsaved
from kognisant_lsp.core.storage.withheld_hunks import WithheldHunks
from kognisant_lsp.core.workspace.review import Review, session_of

_TYPING_PAUSE_SECONDS = 0.15


def warn_of(services: Services, refusals: Sequence[str]) -> None:
    for sentence in refusals:
        services.reporter.log(sentence)
        services.reporter.notice("warning", sentence)


class Announcer:
    """What the front door has been told of each proposal."""

    def __init__(self, services: Services, sessions: Sessions, withdraw: Callable[[str], Awaitable[bool]]) -> None:
        self.announced: dict[Review, Proposal] = {}
        self._services = services
        self._sessions = sessions
        self._withdraw = withdraw
        self._last_shown: WeakKeyDictionary[Review, tuple[str, set[str]]] = WeakKeyDictionary()
        """The id of each proposal as last announced, and its hunks that could then be accepted."""
        self._stored_as_withheld: WeakKeyDictionary[Review, set[str]] = WeakKeyDictionary()
        self._announcing: WeakKeyDictionary[Review, asyncio.Lock] = WeakKeyDictionary()
        self._stale: set[Review] = set()
        self._refreshing: asyncio.Task[None] | None = None
        services.buffers.watchers.append(self._on_typing)

    async def announce(self, review: Review) -> Proposal | None:
        # In order, or a slow description would cover a later one.
        async with self._announcing.setdefault(review, asyncio.Lock()):
            while True:
                proposal_id, files = review.proposal_id, review.draft.files
                has_work = bool(files or self._stored_as_withheld.get(review))
                proposal = await asyncio.to_thread(self._describe, review) if has_work else None
                if (proposal_id, files) == (review.proposal_id, review.draft.files):
                    break
        self._last_shown[review] = proposal_id, proposal.acceptable_ids() if proposal else set()
        if proposal and (pipeline := pipeline_of(proposal.session_id)):
            proposal = proposal.model_copy(update={"pipeline": pipeline})
        earlier = self.announced.get(review)
        if proposal is None and earlier:
            del self.announced[review]
            self._services.reporter.emit(ProposalClosedEvent(session_id=earlier.session_id, proposal_id=earlier.id))
        elif proposal and proposal != earlier:
            self.announced[review] = proposal
            self._services.reporter.emit(ProposalEvent(session_id=proposal.session_id, proposal=proposal))
        return proposal

    async def announce_all(self) -> None:
        for session in self._sessions:
            if not any(review.draft.files or review in self.announced for review in session.reviews):
                continue
            if session.is_changing:  # It may be waiting for the very editor that asks.
                self._refresh_soon(session.reviews)
                continue
            await session.refresh()
            for review in session.reviews:
                await self.announce(review)

    def shown_ids(self, proposal_id: str) -> set[str] | None:
        return next((ids for shown_id, ids in self._last_shown.values() if shown_id == proposal_id), None)

    def ids_shown_in_an_earlier_run(self, review: Review) -> set[str]:
        """Give the hunks that another run or window last showed as ready to accept. It blocks on the disk."""
        return review.draft.hunk_ids() - self._withheld_file(review).on(review.branch)

    def _describe(self, review: Review) -> Proposal | None:
        proposal = review.proposal()
        withheld = review.draft.hunk_ids() - (proposal.acceptable_ids() if proposal else set())
        if withheld != self._stored_as_withheld.get(review):
            with warning_if_unsaved(self._services.reporter.warn_once):
                self._withheld_file(review).store(review.branch, withheld)
                self._stored_as_withheld[review] = withheld
        return proposal

    def _withheld_file(self, review: Review) -> WithheldHunks:
        folder, warn = self._services.stores.drafts_folder, self._services.reporter.warn_once
        return WithheldHunks(folder, session_of(review.proposal_id), warn)

    def _on_typing(self, path: Path) -> None:
        reviews = (review for each in self._sessions for review in each.reviews)
        is_in_workspace = self._services.folders.root_of(path) is not None
        self._refresh_soon(
            [
                each
                for each in reviews
                if path in each.draft.own_paths() or (is_in_workspace and self._may_show_a_current_check(each))
            ]
        )

    def _may_show_a_current_check(self, review: Review) -> bool:
        """Tell whether the proposal may show a check, which a change to any file outdates."""
        if review.check and (lock := self._announcing.get(review)) and lock.locked():
            return True
        proposal = self.announced.get(review)
        return proposal is not None and any(check.passed is not None for check in proposal.checks)

    def _refresh_soon(self, reviews: Sequence[Review]) -> None:
        self._stale.update(reviews)
        if self._stale and (self._refreshing is None or self._refreshing.done()):
            self._refreshing = asyncio.create_task(self._refresh(), context=contextvars.Context())

    async def _refresh(self) -> None:
        while self._stale:
            await asyncio.sleep(_TYPING_PAUSE_SECONDS)
            for review in list(self._stale):
                if not self._sessions.get(session_of(review.proposal_id)).is_busy:
                    self._stale.discard(review)
                    earlier = self.announced.get(review)
                    if await self.announce(review) is None and earlier and earlier.pipeline:
                        with contextlib.suppress(SessionLocked):
                            await self._withdraw(earlier.id)  # Or it would come back, as a conflict, with the next key.
