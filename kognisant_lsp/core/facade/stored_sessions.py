"""What a front door may do with a project's sessions."""

import asyncio
import contextlib
from collections.abc import AsyncIterator

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.context.recall import session_tag
from kognisant_lsp.core.facade import answers
from kognisant_lsp.core.scheduler import TurnScheduler
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.checkpoints import earlier_drafts
from kognisant_lsp.core.session.pipeline_sessions import pipeline_of
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.session.session import Session
from kognisant_lsp.core.session.sessions import Sessions
from kognisant_lsp.core.session.transcript import transcript
from kognisant_lsp.core.storage.history import as_title

_MOST_LISTED = 50


class StoredSessions:
    """Listing, showing, rewinding, renaming and deleting sessions."""

    def __init__(self, services: Services, sessions: Sessions, proposals: Proposals, scheduler: TurnScheduler) -> None:
        self._services = services
        self._sessions = sessions
        self._proposals = proposals
        self._scheduler = scheduler

    async def recent(self) -> answers.Sessions:
        """List them, with those whose first turn is still running and so are not stored yet."""
        stored = await asyncio.to_thread(self._services.stores.history.recent, _MOST_LISTED, pipeline_of)
        rows = {each.id: (each.title, each.updated_at) for each in stored}
        running = {turn.session.id: turn.request.message for turn in reversed(self._scheduler.running)}
        for session_id, message in running.items():
            title = rows[session_id][0] if session_id in rows else as_title(message)
            rows[session_id] = title, self._services.clock.now()
        pending = {proposal.session_id for proposal in self._proposals.pending}
        listed = [
            answers.SessionInfo(
                id=key, title=title, updated_at=time.isoformat(), is_running=key in running, has_proposal=key in pending
            )
            for key, (title, time) in rows.items()
        ]
        return answers.Sessions(sessions=sorted(listed, key=lambda each: not each.is_running))

    async def transcript(self, session_id: str) -> answers.Transcript:
        """Give a stored session's rows, and announce its pending proposal."""
        entries = await asyncio.to_thread(transcript, self._services, session_id)
        return answers.Transcript(entries=entries, proposal=await self._proposals.current(session_id))

    async def rewind(self, session_id: str, turn_id: str, *, forks: bool) -> answers.Rewound:
        async def see_through() -> answers.Rewound:
            async with self._idle(session_id) as session:
                return await self._proposals.rewinder.rewind(session, turn_id, forks=forks)

        return await asyncio.shield(see_through())

    async def rename(self, session_id: str, title: str) -> None:
        history = self._services.stores.history
        if not title.strip():
            raise UsageError("The title is empty.")
        if not await asyncio.to_thread(history.lines, session_id):
            raise UsageError("A session can be renamed once its first turn has ended.")
        await asyncio.to_thread(history.rename, session_id, as_title(self._services.gate.for_storage(title)))

    async def delete(self, session_id: str) -> None:
        """Delete a session's conversation and proposals. What was accepted from it can still be undone."""
        async with self._idle(session_id) as session:
            async with session.changing():
                await asyncio.to_thread(self._delete_stored, session_id)
                session.stopped, session.news, session.request = [], [], ""
                for review in session.reviews:
                    review.draft.restore(())
                    review.first_request = ""
            await self._sessions.reload(session)
            for review in session.reviews:
                await self._proposals.announce(review)

    def _delete_stored(self, session_id: str) -> None:
        stores = self._services.stores
        checkpoints = [line.checkpoint for line in stores.history.lines(session_id) if line.checkpoint]
        stores.history.delete(session_id)
        stores.thinking.delete(session_id)
        stores.agent_sessions.delete(session_id)
        stores.journal.forget_tagged(session_tag(session_id))
        earlier_drafts(self._services).delete(each.draft_id for each in checkpoints if each.draft_id)

    @contextlib.asynccontextmanager
    async def _idle(self, session_id: str) -> AsyncIterator[Session]:
        """Hold a session against new turns."""
        session = self._sessions.get(session_id)
        if session.users or session.turn_lock.locked():
            raise UsageError("A turn is running in that session; stop it first.")
        session.users += 1
        try:
            async with session.turn_lock:
                yield session
        finally:
            session.users -= 1
