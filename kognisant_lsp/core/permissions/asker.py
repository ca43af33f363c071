"""Putting the table's questions to the user, and remembering the answers."""

import asyncio
import contextlib
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field, replace

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.host import Approval, Decision
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.permissions.actions import Action
from kognisant_lsp.core.permissions.rulings import Allow, Ask, Circumstances, Deny, Grant, Ruling
from kognisant_lsp.core.permissions.table import decide
from kognisant_lsp.core.storage.files import Warn, warning_if_unsaved
from kognisant_lsp.core.storage.permits import Permits


@dataclass(frozen=True)
class Asker:
    """Gets the table's ruling on an action, asks the user if it says so, and remembers the answer."""

    settings: Settings
    permits: Permits
    approve: Callable[[Approval], Awaitable[Decision]]
    could_not_save: Warn
    session_grants: set[str] = field(default_factory=set)
    is_background: bool = False
    queue: Callable[[], AbstractAsyncContextManager[object]] = contextlib.nullcontext
    """Held while a question is open, where several may come at once."""

    async def ruling(self, action: Action) -> Ruling:
        given = Circumstances(self.settings, self.is_background, frozenset(self.session_grants))
        if isinstance(ruling := decide(action, given), Allow):  # A permit only ever allows, so the disk can wait.
            return ruling
        return decide(action, replace(given, permits=await asyncio.to_thread(self.permits.everything)))

    async def allows(self, action: Action) -> bool:
        """Whether it may happen. A denial that has a reason is raised as a `Refusal`."""
        if isinstance(ruling := await self.ruling(action), Ask):
            async with self.queue():
                # An "always" may have answered it while it waited.
                if isinstance(ruling := await self.ruling(action), Ask):
                    return await self._ask(ruling)
        if isinstance(ruling, Deny) and ruling.reason:
            raise Refusal(ruling.reason)
        return isinstance(ruling, Allow)

    async def _ask(self, ask: Ask) -> bool:
        always = ask.always.wording if ask.always else None
        decision = await self.approve(
            Approval(turn_id=None, kind=ask.kind, title=ask.title, detail=ask.detail, always=always, accept=ask.accept)
        )
        if ask.kind == "accept":
            return decision == "accept"
        if decision not in ("once", "always"):
            return False
        if grant := ask.always.grant if decision == "always" and ask.always else ask.on_yes:
            await self._remember(grant)
        return True

    async def _remember(self, grant: Grant) -> None:
        if grant.for_session:
            self.session_grants.add(grant.for_session)
        if grant.for_project:
            with warning_if_unsaved(self.could_not_save):
                await asyncio.to_thread(self.permits.add, *grant.for_project)
