"""A turn as its scheduler holds it: what can be cancelled, and joined by another message."""

import asyncio
import secrets
from collections.abc import Awaitable
from dataclasses import dataclass, field
from typing import Any, TypeVar

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.turns import Status, TurnRequest, TurnResult
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.session import Session
from kognisant_lsp.core.turn.events import TurnEvents
from kognisant_lsp.core.turn.trace import Trace

T = TypeVar("T")


@dataclass
class Inbox:
    """The messages that were sent during a turn. They join it at its next step, for as long as it is open."""

    is_open: bool = False
    unread: list[TurnRequest] = field(default_factory=list)
    _arrived: asyncio.Event = field(default_factory=asyncio.Event)

    def add(self, request: TurnRequest) -> None:
        self.unread.append(request)
        self._arrived.set()

    async def wait_for_one(self, after: int = 0) -> None:
        """Wait until more than `after` are unread."""
        while len(self.unread) <= after:
            self._arrived.clear()
            await self._arrived.wait()

    def next(self) -> TurnRequest | None:
        return self.unread[0] if self.is_open and self.unread else None

    def open(self) -> None:
        self.is_open = True

    def close(self) -> None:
        self.is_open = False


@dataclass(frozen=True)
class Ending:
    result: TurnResult
    error: KognisantError | None = None


class RunningTurn:
    def __init__(self, request: TurnRequest, session: Session, services: Services) -> None:
        self.id = request.turn_id or secrets.token_hex(6)
        self.request, self.session = request, session
        host = request.background or services.host
        self.events = TurnEvents(self.id, session.id, host, services.reporter, Trace(services.clock))
        self.inbox = Inbox()
        self.joined_ids: set[str | None] = set()
        self.is_cancelled = False
        self._work: asyncio.Future[Any] | None = None

    def join(self, request: TurnRequest) -> None:
        self.inbox.add(request)
        self.joined_ids.add(request.turn_id)

    def cancel(self) -> None:
        if self._work and not self.is_cancelled:
            self._work.cancel()
        self.is_cancelled = True

    async def stoppably(self, work: Awaitable[T]) -> T:
        """Await `work`, which raises `CancelledError` if the turn is or has been cancelled. Nothing else is stopped."""
        self._work = asyncio.ensure_future(work)
        if self.is_cancelled:
            self._work.cancel()
        try:
            result: T = await self._work
        finally:
            self._work = None  # A failed task holds its frames, and they hold this turn.
        return result

    def ending(self, status: Status, error: KognisantError | None = None, **fields: Any) -> Ending:
        not_sent = [] if status == "completed" else [each.message for each in self.inbox.unread]
        spent = self.session.conversation.cost
        fields |= {"session_cost": spent, "cost_line": f"Session: {spent.line()}" if spent.tokens else None}
        fields |= {"status": status, "error": str(error) if error else None, "not_sent": not_sent}
        return Ending(TurnResult(turn_id=self.id, session_id=self.session.id, **fields), error)
