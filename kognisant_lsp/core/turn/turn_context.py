"""The state of one turn, which its five phases pass along."""

import asyncio
import contextlib
import secrets
from collections.abc import Awaitable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.events import Event, Level, NoticeEvent, Phase, PhaseEvent, ProgressEvent
from kognisant_lsp.core.base.host import Approval, ApprovalKind, Decision
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.proposal import Proposal
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.turns import Status, TurnRequest, TurnResult
from kognisant_lsp.core.memory.self_model import SelfModel
from kognisant_lsp.core.memory.skills import Skill
from kognisant_lsp.core.models.model import Model
from kognisant_lsp.core.permissions.actions import Confirm
from kognisant_lsp.core.permissions.asker import Asker
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.session.sessions import Conversation
from kognisant_lsp.core.storage.drafts import Agenda
from kognisant_lsp.core.storage.history import HistoryLine
from kognisant_lsp.core.turn.classify import Classification
from kognisant_lsp.core.turn.trace import Trace
from kognisant_lsp.core.workspace.check import Check
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.review import Review

T = TypeVar("T")


@dataclass
class Tally:
    input_tokens: int = 0
    output_tokens: int = 0
    is_estimate: bool = False
    retried: bool = False
    denied: bool = False
    tool_uses: list[tuple[str, bool]] = field(default_factory=list)
    commands: list[tuple[str, int]] = field(default_factory=list)
    """With their exit codes."""
    denied_commands: list[str] = field(default_factory=list)
    broke_check: bool = False
    was_meant_to_mend_check: bool = False
    """The request was about a check that was failing."""
    came_to_nothing: bool = False
    """None of the guided path's samples could be used."""
    had_edits_accepted: bool = False
    thought_steps: list[str] = field(default_factory=list)
    thought_ms: int = 0
    capabilities: dict[str, Any] = field(default_factory=dict)
    """What the turn showed of its model, for the self model to remember."""
    workers_tool_uses: int = 0
    """Only a count: each worker has put its own on record."""
    survived: KognisantError | None = None
    """A failure of its model that the turn completed in spite of."""


class Turn:
    # Set before the first phase.
    review: Review
    fork: Draft
    # Set by bootstrap.
    model: Model
    self_model: SelfModel
    skills: list[Skill]
    # Set when it has ended.
    outcome: TurnResult

    worker_id: str | None = None
    """Set if it is one of a swarm's workers."""
    is_checked = True
    """Whether `check_command` runs on its draft. A swarm checks its workers' edits together."""

    def __init__(self, request: TurnRequest, conversation: Conversation, services: Services) -> None:
        self.id = request.turn_id or secrets.token_hex(6)
        self.request = request
        self.conversation = conversation
        self.session = conversation.session
        self.services = services
        self.proposals: Proposals | None = None
        """Where its edits are decided on. A worker has none."""
        self.door = request.background or services.door
        self.started = services.clock.monotonic()
        self.trace = Trace(services.clock)
        self.tally = Tally()
        self.classification = Classification.COMPLEX
        self.wants_change = False
        self.is_retry = False
        self.model_name: str | None = None
        """Known even if the model could not be reached, so that the failure is counted against it."""
        self.pool_names: list[str] = []
        self.unsaved: list[HistoryLine] = []
        self.facts: list[str] = []
        self.check: Check | None = None
        self.held_back: str | None = None
        """Why its edits wait for review, although they were to be applied."""
        self.has_proposed = False
        self.agenda: Agenda | None = None
        """Set if its work is a swarm's."""
        self.is_incomplete = False
        """It completes, but with part of its work undone."""
        self.news_told: list[str] = []
        self.just_seen: set[Path] = set()
        """The files shown in the newest message or step."""
        self.current: list[Message] = []
        """The user messages being worked on, which curation never drops."""
        self.inbox: list[TurnRequest] | None = None
        """Messages that join at the next step. None while the turn takes none."""
        self.unread: list[TurnRequest] = []
        self.joined_ids: set[str | None] = set()
        self.work: asyncio.Future[Any] | None = None
        """What a cancel stops. Saving and answering are never part of it."""
        self.is_cancelled = False
        self.was_stopped = False
        """A cancel came in time to stop the work."""
        self.keeps_its_fork = True
        """Whether `/retry` can go on with it if it stops."""
        self.error: KognisantError | None = None
        self.phases_shown: set[Phase] = set()
        self._save_failed = False

    @property
    def settings(self) -> Settings:
        settings = self.services.loaded.settings
        if not self.request.background:
            return settings
        asks = settings.ask_before_commands or settings.autonomy == "ask"
        return settings.model_copy(update={"autonomy": "draft", "ask_before_commands": asks})

    @property
    def asker(self) -> Asker:
        return Asker(
            self.settings,
            self.services.stores.permits,
            self.approve,
            self.could_not_save,
            self.conversation.always_allowed,
            self.request.background is not None,
            self.waiting_to_ask,
        )

    @property
    def priority(self) -> int:
        """Its place in a model server's queue."""
        return 3 if self.request.background else 1 if self.request.style == "chat" else 0

    def emit(self, event: Event) -> None:
        event = event.model_copy(update={"turn_id": self.id, "session_id": self.session.id})
        if isinstance(event, PhaseEvent):
            self.phases_shown.add(event.phase)
        self.trace.add_event(event)
        self.door.emit(event)

    def notice(self, level: Level, text: str) -> None:
        self.emit(NoticeEvent(level=level, text=text))

    def progress(self, line: str) -> None:
        self.emit(ProgressEvent(line=line))

    def could_not_save(self, sentence: str) -> None:
        """A full disk fails every write. The first is shown, and the rest are in the log."""
        report = self.services.reporter.log if self._save_failed else self.services.reporter.warn_once
        self._save_failed = True
        report(sentence)

    def say(self, message: Message, *, typed: str | None = None, internal: bool = False) -> None:
        """Add to the conversation."""
        self.session.messages.append(message)
        self.unsaved.append(HistoryLine.of(message, turn_id=self.id, typed=typed, internal=internal))

    def waiting_to_ask(self) -> contextlib.AbstractAsyncContextManager[object]:
        """Held around each question. Only a swarm's workers have to queue."""
        return contextlib.nullcontext()

    async def approve(self, approval: Approval) -> Decision:
        return await self.door.approve(approval.model_copy(update={"turn_id": self.id}))

    async def allows(self, kind: ApprovalKind, title: str, detail: str, *, scope: str | None = None) -> bool:
        """Ask the user. An `always` holds for `scope` in this session."""
        return await self.asker.allows(Confirm(kind, title, detail, scope))

    def join(self, request: TurnRequest) -> None:
        self.inbox = [*(self.inbox or ()), request]
        self.joined_ids.add(request.turn_id)

    def stop_joining(self) -> None:
        self.unread, self.inbox = [*self.unread, *(self.inbox or ())], None

    def cancel(self) -> None:
        if self.work and not self.is_cancelled:
            self.work.cancel()
        self.is_cancelled = True

    async def stoppably(self, work: Awaitable[T]) -> T:
        """Await `work`, which raises `CancelledError` if the turn is, or has been, cancelled."""
        self.work = task = asyncio.ensure_future(work)
        if self.is_cancelled:
            task.cancel()
        return await task

    def result(
        self, status: Status, text: str = "", error: str | None = None, proposal: Proposal | None = None
    ) -> TurnResult:
        return TurnResult(
            turn_id=self.id,
            session_id=self.session.id,
            status=status,
            text=text,
            error=error,
            proposal=proposal,
            held_back=self.held_back if proposal else None,
        )
