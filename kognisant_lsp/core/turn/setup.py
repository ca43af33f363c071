"""All that a turn is given before its model is chosen."""

import asyncio
from dataclasses import dataclass, field

from kognisant_lsp.core.base.host import Approval, Decision
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.turns import TurnRequest
from kognisant_lsp.core.permissions.asker import Asker
from kognisant_lsp.core.services import Services, StateOnDisk
from kognisant_lsp.core.session.conversation import Conversation
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.session.session import Session
from kognisant_lsp.core.turn.activity import Activity
from kognisant_lsp.core.turn.events import TurnEvents
from kognisant_lsp.core.turn.running_turn import Inbox, RunningTurn
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.long_processes import LongProcesses
from kognisant_lsp.core.workspace.review import Review


@dataclass(frozen=True, kw_only=True)
class TurnSetup:
    request: TurnRequest
    settings: Settings
    draft: Draft
    """A fork of the session's draft. It is all that the turn changes, so dropping it is the rollback."""
    conversation: Conversation
    events: TurnEvents
    session: Session
    review: Review
    services: Services
    state: StateOnDisk
    proposals: Proposals | None = None
    """Where its edits can be accepted before it ends. A worker has none."""
    inbox: Inbox = field(default_factory=Inbox)
    activity: Activity = field(default_factory=Activity)
    processes: LongProcesses = field(default_factory=LongProcesses)

    @property
    def is_worker(self) -> bool:
        return self.events.worker_id is not None

    @property
    def is_users_own(self) -> bool:
        """Whether the user wrote the message, and not a planner or a pipeline."""
        return not self.is_worker and self.request.background is None

    @property
    def approvals(self) -> Asker:
        permits, events, is_background = self.services.stores.permits, self.events, self.request.background is not None
        return Asker(
            self.settings,
            permits,
            self._approve,
            events.could_not_save,
            self.session.grants,
            is_background,
            events.queue,
        )

    def working_time(self) -> float:
        """Read a clock, in seconds, that stands still while the turn waits for an approval."""
        return self.services.clock.monotonic() - self.activity.seconds_waited

    async def _approve(self, approval: Approval) -> Decision:
        asked_at = self.services.clock.monotonic()
        decision = await self.events.approve(approval)
        self.activity.count_wait(self.services.clock.monotonic() - asked_at)
        if decision == "deny":
            self.activity.denials.append(approval.title)
            subject = "" if approval.kind in ("edit", "accept") else approval.detail
            self.session.conversation.note("denial", f"{approval.title}\n{subject}".strip())
        return decision


def settings_for_background(settings: Settings) -> Settings:
    """Give the settings for work that nobody watches, which never applies its edits."""
    asks = settings.ask_before_commands or settings.autonomy == "ask"
    return settings.model_copy(update={"autonomy": "draft", "ask_before_commands": asks})


async def set_up(
    running: RunningTurn, request: TurnRequest, services: Services, proposals: Proposals | None = None
) -> TurnSetup:
    """Fork the session's draft for the branch that is checked out."""
    session, state = running.session, await asyncio.to_thread(services.read_state)
    review = session.review_on(state.branch)
    settings = session.settings(services.loaded.settings)
    return TurnSetup(
        request=request,
        settings=settings_for_background(settings) if request.background else settings,
        draft=review.draft.fork(),
        conversation=session.conversation,
        events=running.events,
        session=session,
        review=review,
        services=services,
        state=state,
        proposals=proposals,
        inbox=running.inbox,
    )
