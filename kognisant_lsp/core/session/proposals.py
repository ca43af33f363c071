"""Where the user decides on proposals, and all that follows from a decision."""

import asyncio
import contextlib
import contextvars
from collections.abc import AsyncIterator, Collection, Sequence
from pathlib import Path
from weakref import WeakKeyDictionary

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.events import ProposalClosedEvent, ProposalEvent
from kognisant_lsp.core.base.host import Approval
from kognisant_lsp.core.base.lifecycle_events import ProposalDecided
from kognisant_lsp.core.base.proposal import Applied, Proposal
from kognisant_lsp.core.base.turns import is_session_id
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session import feedback
from kognisant_lsp.core.session.pipeline_sessions import pipeline_of
from kognisant_lsp.core.session.session import Session, SessionLocked
from kognisant_lsp.core.session.sessions import Sessions
from kognisant_lsp.core.text.splice import rewritten
from kognisant_lsp.core.tools.tool import draftable
from kognisant_lsp.core.workspace.branch import current_branch
from kognisant_lsp.core.workspace.review import Acceptance, Decided, Review, session_of

OUTDATED = "That proposal has been revised or settled since, so nothing was changed."
_TYPING_PAUSE_SECONDS = 0.15
_MOST_PATHS_TOLD = 50


class Proposals:
    def __init__(self, services: Services, sessions: Sessions) -> None:
        self._services = services
        self._sessions = sessions
        self._announced: dict[Review, Proposal] = {}
        self._last_shown: WeakKeyDictionary[Review, tuple[str, set[str]]] = WeakKeyDictionary()
        """The id of each proposal as last announced, and its hunks that could then be accepted."""
        self._announcing: WeakKeyDictionary[Review, asyncio.Lock] = WeakKeyDictionary()
        self._stale: set[Review] = set()
        self._refreshing: asyncio.Task[None] | None = None
        services.buffers.watchers.append(self._on_typing)

    @property
    def pending(self) -> list[Proposal]:
        """As last announced: the user's, then the pipelines', newest first. A code-action request may ask."""
        newest_first = list(self._announced.values())[::-1]
        return sorted(newest_first, key=lambda proposal: proposal.pipeline is not None)

    async def announce(self, review: Review) -> Proposal | None:
        """Tell the front door, if the proposal is not as it last heard."""
        # In order, or a slow description would cover a later one.
        async with self._announcing.setdefault(review, asyncio.Lock()):
            while True:
                proposal_id, files = review.proposal_id, review.draft.files
                proposal = await asyncio.to_thread(review.proposal) if files else None
                if (proposal_id, files) == (review.proposal_id, review.draft.files):
                    break
        self._last_shown[review] = proposal_id, proposal.acceptable_ids() if proposal else set()
        if proposal and (pipeline := pipeline_of(proposal.session_id)):
            proposal = proposal.model_copy(update={"pipeline": pipeline})
        earlier = self._announced.get(review)
        if proposal is None and earlier:
            del self._announced[review]
            self._services.reporter.emit(ProposalClosedEvent(session_id=earlier.session_id, proposal_id=earlier.id))
        elif proposal and proposal != earlier:
            self._announced[review] = proposal
            self._services.reporter.emit(ProposalEvent(session_id=proposal.session_id, proposal=proposal))
        return proposal

    async def announce_all(self) -> None:
        """Describe every proposal anew: the disk and other windows change them without a word."""
        for session in self._sessions:
            if not any(review.draft.files or review in self._announced for review in session.reviews):
                continue
            if session.is_changing:  # It may be waiting for the very editor that asks.
                self._refresh_soon(session.reviews)
                continue
            await session.refresh()
            for review in session.reviews:
                await self.announce(review)

    def shown_ids(self, review: Review) -> set[str] | None:
        """The hunks that were last announced as ready to accept. None if this revision was not announced here."""
        proposal_id, ids = self._last_shown.get(review, (None, None))
        return ids if proposal_id == review.proposal_id else None

    async def accept(self, proposal_id: str, hunk_ids: Collection[str] | None) -> Applied:
        """Applies only what the proposal showed when it was asked to."""
        shown = next((ids for shown_id, ids in self._last_shown.values() if shown_id == proposal_id), None)
        found = await self.find(proposal_id)
        if found and not await self._may_change_here(found[1], "Accept"):
            return Applied()
        try:
            async with self._deciding(proposal_id) as held:
                if held is None:
                    return Applied()
                outcome = await self._accept(*held, hunk_ids, shown)
        except SessionLocked as error:
            self._report([str(error)])
            waiting = [hunk.id for file in (found[1].draft.files if found else ()) for hunk in file.all_hunks]
            return Applied(conflicts=[each for each in waiting if hunk_ids is None or each in hunk_ids])
        if outcome.withheld:
            self._report([f"The proposal has {counted(len(outcome.withheld), 'hunk')} more than it showed: review it."])
        return Applied(
            applied=[each.hunk.id for each in outcome.applied], conflicts=[each.hunk.id for each in outcome.conflicts]
        )

    async def accept_unreviewed(self, session: Session, review: Review, hunk_ids: set[str]) -> None:
        """For the `ask` and `full` tiers. Changes under `.kognisant/` still wait for review."""
        folders = self._services.folders
        if await asyncio.to_thread(self._is_parked, review):
            return
        try:
            async with session.changing():
                ours = [
                    file for file in review.draft.files if any(map(folders.is_ours, filter(None, (file.path, file.to))))
                ]
                permitted = hunk_ids - {hunk.id for file in ours for hunk in file.all_hunks}
                await self._accept(session, review, hunk_ids, permitted, is_reviewed=False)
        except SessionLocked as error:
            self._report([str(error)])

    async def reject(self, proposal_id: str, hunk_ids: Collection[str] | None) -> None:
        async with self._deciding(proposal_id) as found:
            if found:
                session, review = found
                rejected = await asyncio.to_thread(review.reject, hunk_ids)
                await asyncio.to_thread(feedback.note_decision, self._services, session, rejected, accepted=False)
                self._publish(review, rejected, was_accepted=False)

    async def withdraw(self, proposal_id: str) -> bool:
        """Drop a proposal that has become pointless, unless it was revised since. Nothing is learnt from that."""
        if (found := await self.find(proposal_id)) is None:
            return False
        session, review = found
        async with session.changing():
            is_withdrawn = review.proposal_id == proposal_id and bool(review.draft.files)
            if is_withdrawn:
                review.draft.restore(())
        await self.announce(review)
        return is_withdrawn

    async def amend(self, proposal_id: str, path: Path, text: str, base: str | None) -> Proposal | None:
        """The user edited the proposed side, from `base`, the text that they were shown, to `text`."""
        async with self._deciding(proposal_id) as found:
            if found is None:
                raise UsageError(OUTDATED)
            session, review = found
            await asyncio.to_thread(self._amend, session, review, path, text, base)
        return self._announced.get(review)

    async def undo(self, session: Session) -> str:
        await session.refresh()
        review = next((each for each in reversed(session.reviews) if each.undos), None)
        if review is None:
            return "Nothing has been applied in this session, so there is nothing to undo."
        if not await self._may_change_here(review, "Undo"):
            return "Nothing was undone."
        async with session.changing():
            outcome = await review.undo(self._services.applier) if review.undos else Acceptance()
            session.news.append(feedback.UNDONE)
        self._report(outcome.refusals)
        await self.announce(review)
        names = ", ".join(dict.fromkeys(self._services.folders.name(each.path) for each in outcome.applied))
        said = f"Undid {counted(len(outcome.applied), 'hunk')} in {names}." if names else "Nothing was undone."
        left = f" {counted(len(outcome.conflicts), 'hunk')} could not be undone, as those lines have changed since."
        return said + (left if outcome.conflicts else "")

    async def find(self, proposal_id: str) -> tuple[Session, Review] | None:
        if not is_session_id(session_id := session_of(proposal_id)):
            return None
        session = self._sessions.get(session_id)
        await session.refresh()
        return next(((session, each) for each in session.reviews if each.proposal_id == proposal_id), None)

    @contextlib.asynccontextmanager
    async def _deciding(self, proposal_id: str) -> AsyncIterator[tuple[Session, Review] | None]:
        """The proposal, held against any other change, or None if its id is outdated."""
        found = await self.find(proposal_id)
        async with found[0].changing() if found else contextlib.nullcontext():
            is_current = found is not None and found[1].proposal_id == proposal_id
            if not is_current:
                self._services.reporter.notice("warning", OUTDATED)
            yield found if is_current else None
        for review in [each for each, told in self._announced.items() if told.session_id == session_of(proposal_id)]:
            await self.announce(review)
        if found:
            await self.announce(found[1])

    async def _accept(
        self,
        session: Session,
        review: Review,
        hunk_ids: Collection[str] | None,
        permitted: set[str] | None,
        *,
        is_reviewed: bool = True,
    ) -> Acceptance:
        outcome = await review.accept(self._services.applier, hunk_ids, permitted)
        self._report(outcome.refusals)
        await asyncio.to_thread(
            feedback.note_decision, self._services, session, outcome.applied, accepted=True, is_reviewed=is_reviewed
        )
        self._publish(review, outcome.applied, was_accepted=True)
        return outcome

    def _publish(self, review: Review, decided: Sequence[Decided], *, was_accepted: bool) -> None:
        if decided:
            paths = list(dict.fromkeys(self._services.folders.name(each.path) for each in decided))[:_MOST_PATHS_TOLD]
            ids = review.proposal_id, session_of(review.proposal_id)
            self._services.reporter.publish(ProposalDecided(was_accepted, *ids, paths, len(decided)))

    def _amend(self, session: Session, review: Review, path: Path, text: str, base: str | None) -> None:
        change = review.draft.change(path)
        if change is None or change.text is None:
            raise UsageError(f"{self._services.folders.name(path)} has no proposed text to edit.")
        shown = change.text if base is None else draftable(rewritten("".join(change.text), base))
        lines = draftable(rewritten("".join(shown), text))
        work = review.draft.fork()
        work.revise(change.to if change.to and change.effect == "move" else path, shown, lines)
        if review.revise(work, incomplete=review.incomplete):
            feedback.note_amendment(self._services, session, path, shown, lines)

    def _is_parked(self, review: Review) -> bool:
        return bool(review.branch) and current_branch(self._services.folders.first) not in (None, review.branch)

    async def _may_change_here(self, review: Review, verb: str) -> bool:
        if not await asyncio.to_thread(self._is_parked, review):
            return True
        detail = f"These changes were made on the branch {review.branch}, and another is checked out now."
        approval = Approval(turn_id=None, kind="question", title=f"{verb} on this branch?", detail=detail)
        return await self._services.host.approve(approval) in ("once", "always")

    def _report(self, refusals: Sequence[str]) -> None:
        for sentence in refusals:
            self._services.reporter.log(sentence)
            self._services.reporter.notice("warning", sentence)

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
        """A change to any file outdates a check."""
        if review.check and (lock := self._announcing.get(review)) and lock.locked():
            return True
        proposal = self._announced.get(review)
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
                    earlier = self._announced.get(review)
                    if await self.announce(review) is None and earlier and earlier.pipeline:
                        with contextlib.suppress(SessionLocked):
                            await self.withdraw(earlier.id)  # Or it would come back, as a conflict, with the next key.
