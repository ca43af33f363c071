"""The sessions that are open in this server."""

import asyncio
import secrets
from collections.abc import Iterator

from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.checkpoints import earlier_drafts
from kognisant_lsp.core.session.conversation import Conversation
from kognisant_lsp.core.session.session import Session
from kognisant_lsp.core.storage.drafts import sessions_with_proposals
from kognisant_lsp.core.storage.history import conversation, since_reset

_MOST_KEPT_OPEN = 16


class Sessions:
    """The open sessions by id. Idle ones are closed, and opened again from the disk."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._open: dict[str, Session] = {}
        self._loading: dict[str, asyncio.Task[None]] = {}

    def __iter__(self) -> Iterator[Session]:
        return iter(list(self._open.values()))

    def get(self, session_id: str | None) -> Session:
        """Give a session at once, so that messages keep their order. Await `load` before using its conversation."""
        services = self._services
        session_id = session_id or f"{services.clock.now():%Y%m%d_%H%M%S}_{secrets.token_hex(3)}"
        session = self._open.pop(session_id, None)
        if session is None:
            folder, warn = services.stores.drafts_folder, services.reporter.warn_once
            session = Session(session_id, services.buffers, services.folders, folder, warn)
            self._close_idle()
        self._open[session_id] = session
        return session

    async def load(self, session: Session) -> None:
        if session.id not in self._loading:
            self._loading[session.id] = asyncio.create_task(self._load(session))
        await asyncio.shield(self._loading[session.id])

    async def reload(self, session: Session) -> None:
        """Read a session's conversation again, after its history has changed. No turn of it may be running."""
        session.conversation = Conversation()
        self._loading.pop(session.id, None)
        await self.load(session)

    async def resume_pending(self) -> None:
        """Open every session that has a proposal waiting."""
        folder, now = self._services.stores.drafts_folder, self._services.clock.now()
        await asyncio.to_thread(earlier_drafts(self._services).delete_old, now)
        for session_id in reversed(await asyncio.to_thread(sessions_with_proposals, folder, now)):
            await self.get(session_id).refresh()

    async def _load(self, session: Session) -> None:
        stored = await asyncio.to_thread(self._services.stores.history.lines, session.id)
        session.conversation.cost = sum((line.cost for line in stored if line.cost), session.conversation.cost)
        session.conversation.messages = conversation(lines := since_reset(stored))
        for line in lines:
            session.conversation.rise_to(line.classification)
        await session.refresh()

    def _close_idle(self) -> None:
        for each in list(self)[:-_MOST_KEPT_OPEN]:
            if not (each.users or each.is_busy or each.choices or any(review.draft.files for review in each.reviews)):
                del self._open[each.id]
                self._loading.pop(each.id, None)
