"""The core's front door for one session of an ACP client."""

import secrets
from collections.abc import Callable

from kognisant_lsp.acp.channel import SessionChannel, as_content
from kognisant_lsp.acp.client_buffers import ClientBuffers
from kognisant_lsp.acp.messages import Greeting
from kognisant_lsp.acp.updates import Updates
from kognisant_lsp.acp.writing import Writer
from kognisant_lsp.core.base import events
from kognisant_lsp.core.base.host import Approval, Decision, Host
from kognisant_lsp.core.base.markdown import fenced, inert
from kognisant_lsp.core.base.operations import Operation
from kognisant_lsp.core.base.proposal import Proposal
from kognisant_lsp.core.facade.editor_text import Folders

_KINDS = {"command": "execute", "edit": "edit", "accept": "edit"}
_DECISIONS: dict[str | None, Decision] = {"once": "once", "always": "always", "accept": "accept"}


class ClientDoor(Host):
    def __init__(self, channel: SessionChannel, folders: Folders, greeting: Greeting) -> None:
        self.updates = Updates(channel)
        self.buffers = ClientBuffers(channel, folders, can_read=greeting.client_capabilities.fs.read_text_file)
        self.on_proposal: Callable[[Proposal], None] | None = None
        self._channel = channel
        self.writer = Writer(channel, self.buffers, folders, greeting, self.updates.say)

    def emit(self, event: events.Event) -> None:
        if isinstance(event, events.StepEvent | events.PhaseEvent) or (
            isinstance(event, events.ToolEvent) and event.state == "running" and not event.output
        ):
            self.buffers.outdate()
        if isinstance(event, events.ProposalEvent) and self.on_proposal:
            self.on_proposal(event.proposal)
        self.updates.show(event)

    async def approve(self, approval: Approval) -> Decision:
        language = "diff" if approval.kind in ("edit", "accept") else ""
        detail = inert(approval.detail) if approval.kind == "question" else fenced(approval.detail, language)
        key, kind = f"question-{secrets.token_hex(4)}", _KINDS.get(approval.kind, "other")
        call = self.updates.call(key, title=approval.title, kind=kind, status="pending", content=[as_content(detail)])
        options = {"accept": (approval.accept, "allow_once")} if approval.accept else {"once": ("Yes", "allow_once")}
        options |= {"always": (f"Always allow {approval.always}", "allow_always")} if approval.always else {}
        options |= {"deny": ("Run without" if approval.accept else "No", "reject_once")}
        decision: Decision = "deny"
        try:
            decision = _DECISIONS.get(await self._channel.choice(call, options), "deny")
        finally:
            self.updates.call(key, status="failed" if decision == "deny" else "completed")
        return decision

    async def apply(self, operation: Operation) -> None:
        await self.writer.apply(operation)
