"""The front door of a pipeline's turn, where no user is."""

from collections.abc import Callable

from kognisant_lsp.core.base.events import Event, NoticeEvent, ProposalClosedEvent, ProposalEvent
from kognisant_lsp.core.base.host import Approval, Decision, Unattended
from kognisant_lsp.core.services import Services


class PipelineHost(Unattended):
    """The host of a turn that a pipeline started.

    It passes on the proposal and nothing else, and says no to every question. `on_refused` hears of commands.
    """

    def __init__(self, services: Services, pipeline: str, on_refused: Callable[[str], None]) -> None:
        self._services = services
        self._pipeline = pipeline
        self._on_refused = on_refused

    def emit(self, event: Event) -> None:
        if isinstance(event, ProposalEvent | ProposalClosedEvent):
            self._services.host.emit(event.model_copy(update={"turn_id": None}))
        elif isinstance(event, NoticeEvent) and event.level != "info":
            self._services.reporter.log(f"{self._pipeline}: {event.text}")

    async def approve(self, approval: Approval) -> Decision:
        if approval.kind == "command":
            self._on_refused(approval.detail)
        return "deny"
