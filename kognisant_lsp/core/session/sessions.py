"""A session as turns need it: what is stored, and what is only worth keeping while the server runs."""

import asyncio
import secrets
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from kognisant_lsp.core.context.prefix import PromptPrefix
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.session import Session
from kognisant_lsp.core.storage.drafts import sessions_with_proposals
from kognisant_lsp.core.storage.history import conversation, since_reset
from kognisant_lsp.core.tools.tool import SeenLines
from kognisant_lsp.core.turn.classify import Classification

if TYPE_CHECKING:
    from kognisant_lsp.core.strategies.swarm.progress import SwarmProgress

_MOST_KEPT_OPEN = 16
_LEVELS = (Classification.SIMPLE, Classification.CONTEXT, Classification.COMPLEX)


@dataclass
class Conversation:
    session: Session
    level: Classification = Classification.SIMPLE
    """The richest prompt that it has had. It never falls: a cached prefix is cheaper than a shorter one."""
    prefix: PromptPrefix | None = None
    seen: dict[Path, SeenLines] = field(default_factory=dict)
    always_allowed: set[str] = field(default_factory=set)
    token_scale: float = 1.0
    """How many tokens the server counts for each one estimated."""
    turn_lock: asyncio.Lock = field(default_factory=asyncio.Lock)
    users: int = 0
    """Requests that hold it, which keep it from being closed."""
    loading: asyncio.Task[None] | None = None
    progress: "SwarmProgress | None" = None
    """That of the swarm which is running."""

    def rise_to(self, level: str | None) -> None:
        self.level = _LEVELS[max(index for index, each in enumerate(_LEVELS) if each in (level, self.level))]

    def forget(self) -> None:
        self.session.messages, self.prefix, self.seen = [], None, {}


class Sessions:
    def __init__(self, services: Services) -> None:
        self._services = services
        self._open: dict[str, Conversation] = {}

    def __iter__(self) -> Iterator[Conversation]:
        return iter(list(self._open.values()))

    def get(self, session_id: str | None) -> Conversation:
        """At once, so that messages keep their order. Await `loaded` before using what it holds."""
        services = self._services
        session_id = session_id or f"{services.clock.now():%Y%m%d_%H%M%S}_{secrets.token_hex(3)}"
        found = self._open.pop(session_id, None)
        if found is None:
            session = Session(
                session_id,
                services.buffers,
                services.folders,
                services.stores.drafts_folder,
                services.reporter.warn_once,
            )
            found = Conversation(session)
            self._close_idle()
        self._open[session_id] = found
        return found

    async def loaded(self, found: Conversation) -> Conversation:
        found.loading = found.loading or asyncio.create_task(self._load(found))
        await asyncio.shield(found.loading)
        return found

    async def resume_pending(self) -> None:
        """Open every session that has a proposal waiting."""
        folder, now = self._services.stores.drafts_folder, self._services.clock.now()
        waiting = await asyncio.to_thread(sessions_with_proposals, folder, now)
        for session_id in reversed(waiting):
            await self.get(session_id).session.refresh()

    async def _load(self, found: Conversation) -> None:
        lines = since_reset(await asyncio.to_thread(self._services.stores.history.lines, found.session.id))
        found.session.messages = conversation(lines)
        for line in lines:
            found.rise_to(line.classification)
        await found.session.refresh()

    def _close_idle(self) -> None:
        for each in list(self)[:-_MOST_KEPT_OPEN]:
            if not (each.users or each.session.is_busy or any(review.draft.files for review in each.session.reviews)):
                del self._open[each.session.id]
