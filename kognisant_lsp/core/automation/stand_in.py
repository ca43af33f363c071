"""The front door of a pipeline's turn, where no user is."""

from collections.abc import Callable

from kognisant_lsp.core.base.events import Event, NoticeEvent, ProposalClosedEvent, ProposalEvent
from kognisant_lsp.core.base.front_door import Approval, Decision, Unattended
from kognisant_lsp.core.turn.parts import Parts


class StandIn(Unattended):
    """It passes on the proposal and nothing else, and says no to all but the commands that `may_run` allows."""

    def __init__(self, parts: Parts, pipeline: str, may_run: Callable[[str], bool]) -> None:
        self._parts = parts
        self._pipeline = pipeline
        self._may_run = may_run

    def emit(self, event: Event) -> None:
        if isinstance(event, ProposalEvent | ProposalClosedEvent):
            self._parts.door.emit(event.model_copy(update={"turn_id": None}))
        elif isinstance(event, NoticeEvent) and event.level != "info":
            self._parts.reporter.log(f"{self._pipeline}: {event.text}")

    async def approve(self, approval: Approval) -> Decision:
        return "once" if approval.kind == "command" and self._may_run(approval.detail) else "deny"
