"""Where the user decides on proposals, and all that follows from a decision."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Collection, Sequence
from dataclasses import replace
from pathlib import Path

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.host import user_agrees
from kognisant_lsp.core.base.lifecycle_events import ProposalDecided
from kognisant_lsp.core.base.proposal import Applied, Proposal
from kognisant_lsp.core.base.turns import is_session_id
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session import feedback
from kognisant_lsp.core.session.announcer import Announcer, warn_of
from kognisant_lsp.core.session.parked_drafts import is_parked, may_change_here
from kognisant_lsp.core.session.rewinding import Rewinder
from kognisant_lsp.core.session.session import Session, SessionLocked
from kognisant_lsp.core.session.sessions import Sessions
from kognisant_lsp.core.session.undoing import last_accept_numbers, undo_last_accept
from kognisant_lsp.core.text.splice import rewritten
from kognisant_lsp.core.tools.tool import draftable
from kognisant_lsp.core.workspace.file_draft import FileDraft
from kognisant_lsp.core.workspace.review import Acceptance, Decided, Review, paths_of, session_of

OUTDATED = "That proposal has been revised or settled since, so nothing was changed."
_WITHDRAWN = "Your proposal was withdrawn, so its changes are gone from the draft."
_MOST_PATHS_TOLD = 50


class Proposals:
    """The pending proposals of all open sessions, to accept, reject, amend, withdraw or undo."""

    def __init__(self, services: Services, sessions: Sessions) -> None:
        self._services = services
        self._sessions = sessions
        self._announcer = Announcer(services, sessions, self.withdraw)
        self.rewinder = Rewinder(services, sessions, self._announcer)

    @property
    def pending(self) -> list[Proposal]:
        """The proposals as last announced: the user's, then the pipelines', newest first."""
        newest_first = list(self._announcer.announced.values())[::-1]
        return sorted(newest_first, key=lambda proposal: proposal.pipeline is not None)

    async def announce(self, review: Review) -> Proposal | None:
        """Tell the front door, if the proposal is not as it last heard."""
        return await self._announcer.announce(review)

    async def current(self, session_id: str) -> Proposal | None:
        """Give a session's proposal, placed on the text as it is now."""
        session = self._sessions.get(session_id)
        await session.refresh()
        return await self.announce(session.reviews[-1]) if session.reviews else None

    async def announce_all(self) -> None:
        """Describe every proposal anew: the disk and other windows change them without a word."""
        await self._announcer.announce_all()

    def shown_ids(self, review: Review) -> set[str] | None:
        """Give the hunks that were last announced as ready to accept, or None if this revision was not, here."""
        return self._announcer.shown_ids(review.proposal_id)

    async def accept(self, proposal_id: str, hunk_ids: Collection[str] | None, *, warns: bool = False) -> Applied:
        """Apply the chosen hunks, but only those that the proposal showed when it was asked to.

        With `warns`, the user is asked first if the check is known to fail with only these.
        """
        shown = self._announcer.shown_ids(proposal_id)
        found = await self.find(proposal_id)
        if found and not await may_change_here(self._services, found[1], "Accept"):
            return Applied()
        if found and warns and not await self._agrees_to_a_known_failure(found[1], hunk_ids):
            return Applied()
        try:
            async with self._deciding(proposal_id) as held:
                if held is None:
                    return Applied()
                if shown is None:
                    shown = await asyncio.to_thread(self._announcer.ids_shown_in_an_earlier_run, held[1])
                outcome = await self._accept(*held, hunk_ids, shown)
        except SessionLocked as error:
            warn_of(self._services, [str(error)])
            waiting = [hunk.id for file in (found[1].draft.files if found else ()) for hunk in file.all_hunks]
            return Applied(conflicts=[each for each in waiting if hunk_ids is None or each in hunk_ids])
        if outcome.withheld:
            warn_of(
                self._services,
                [f"The proposal has {counted(len(outcome.withheld), 'hunk')} more than it showed: review it."],
            )
        return Applied(
            applied=[each.hunk.id for each in outcome.applied], conflicts=[each.hunk.id for each in outcome.conflicts]
        )

    async def accept_unreviewed(self, session: Session, review: Review, hunk_ids: set[str]) -> None:
        """Apply a turn's hunks in the `ask` or `full` tier. Changes under `.kognisant/` still wait for review."""
        folders = self._services.folders
        if await asyncio.to_thread(is_parked, self._services, review):
            return
        try:
            async with session.changing():
                ours = [
                    file for file in review.draft.files if any(map(folders.is_ours, filter(None, (file.path, file.to))))
                ]
                review.start_afresh(session.request)  # Hunks that still wait must not chain such turns into one undo.
                permitted = hunk_ids - {hunk.id for file in ours for hunk in file.all_hunks}
                await self._accept(session, review, hunk_ids, permitted, is_reviewed=False)
        except SessionLocked as error:
            warn_of(self._services, [str(error)])

    async def reject(self, proposal_id: str, hunk_ids: Collection[str] | None) -> None:
        async with self._deciding(proposal_id) as found:
            if found:
                session, review = found
                files = review.draft.files
                rejected = await asyncio.to_thread(review.reject, hunk_ids)
                paths = {each.path for each in rejected}
                session.outdate(paths_of(file for file in files if file.path in paths))
                await asyncio.to_thread(feedback.note_reject, self._services, session, rejected)
                self._publish(review, rejected, was_accepted=False)

    async def withdraw(self, proposal_id: str) -> bool:
        """Drop a proposal that has become pointless, unless it was revised since. Nothing is learnt from that."""
        if (found := await self.find(proposal_id)) is None:
            return False
        session, review = found
        async with session.changing():
            is_withdrawn = review.proposal_id == proposal_id and bool(review.draft.files)
            if is_withdrawn:
                paths = review.draft.own_paths()
                review.draft.restore(())
                session.outdate(paths)
                session.tell(_WITHDRAWN)
        await self.announce(review)
        return is_withdrawn

    async def amend(self, proposal_id: str, path: Path, text: str, base: str | None) -> Proposal | None:
        """Take in the user's edit of the proposed side, from `base`, the text that they were shown, to `text`."""
        async with self._deciding(proposal_id) as found:
            if found is None:
                raise UsageError(OUTDATED)
            session, review = found
            files = review.draft.files
            await asyncio.to_thread(self._amend, session, review, path, text, base)
            session.outdate(paths_of(file for file in files if file.path == path))
        return self._announcer.announced.get(review)

    async def follow_rename(self, old: Path, new: Path) -> None:
        """Keep what is proposed for a file, or for those in a folder, that the user has renamed."""

        def followed(file: FileDraft) -> FileDraft:
            # A new file was not there to be renamed, and a move that the user has made by hand settles itself.
            if file.kind == "create" or not file.path.is_relative_to(old):
                return file
            path = new / file.path.relative_to(old)
            return file if path == file.to else replace(file, path=path)

        for session in self._sessions:
            if any(file.path.is_relative_to(old) for review in session.reviews for file in review.draft.files):
                async with session.changing():
                    for review in session.reviews:
                        files, taken = review.draft.files, review.draft.own_paths()
                        moved = [each if followed(each).path in taken else followed(each) for each in files]
                        review.draft.restore(moved)
                        session.outdate(paths_of(files))
                for review in session.reviews:
                    await self.announce(review)

    async def undo(self, session: Session) -> str:
        """Take back the project's last accepted proposal, whichever session made it, and say what was done."""
        return await undo_last_accept(self._services, self._sessions, self._announcer, session)

    async def find(self, proposal_id: str) -> tuple[Session, Review] | None:
        if not is_session_id(session_id := session_of(proposal_id)):
            return None
        session = self._sessions.get(session_id)
        await session.refresh()
        return next(((session, each) for each in session.reviews if each.proposal_id == proposal_id), None)

    @contextlib.asynccontextmanager
    async def _deciding(self, proposal_id: str) -> AsyncIterator[tuple[Session, Review] | None]:
        """Hold the proposal against any other change. It gives None if the id is outdated."""
        found = await self.find(proposal_id)
        async with found[0].changing() if found else contextlib.nullcontext():
            is_current = found is not None and found[1].proposal_id == proposal_id
            if not is_current:
                self._services.reporter.notice("warning", OUTDATED)
            yield found if is_current else None
        for review, told in list(self._announcer.announced.items()):
            if told.session_id == session_of(proposal_id):
                await self.announce(review)
        if found:
            await self.announce(found[1])

    async def _agrees_to_a_known_failure(self, review: Review, hunk_ids: Collection[str] | None) -> bool:
        if review.evidence is None:
            return True
        if (failing := await asyncio.to_thread(review.evidence.known_failure, review.draft, hunk_ids)) is None:
            return True
        title, detail = "Accept this, though the check then fails?", f"Failing without the rest: {failing}"
        return await user_agrees(self._services.host, title, detail)

    async def _accept(
        self,
        session: Session,
        review: Review,
        hunk_ids: Collection[str] | None,
        permitted: set[str] | None,
        *,
        is_reviewed: bool = True,
    ) -> Acceptance:
        services = self._services
        accepts_so_far = max((await last_accept_numbers(services, self._sessions)).values(), default=0)
        outcome = await review.accept(services.applier, hunk_ids, permitted, accepts_so_far=accepts_so_far)
        warn_of(services, outcome.refusals)
        await asyncio.to_thread(
            feedback.note_accept, services, session, review, outcome.applied, is_reviewed=is_reviewed
        )
        self._publish(review, outcome.applied, was_accepted=True)
        return outcome

    def _publish(self, review: Review, decided: Sequence[Decided], *, was_accepted: bool) -> None:
        if decided:
            paths = feedback.file_names(self._services, decided)[:_MOST_PATHS_TOLD]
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
