"""All that the core asks of whoever is in front of it: an editor or a terminal."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal, Protocol

from kognisant_lsp.core.base.editor import Editor
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.events import Event
from kognisant_lsp.core.base.operations import Operation
from kognisant_lsp.core.base.wire import WireModel

Decision = Literal["once", "always", "deny", "accept"]
ApprovalKind = Literal["command", "edit", "read", "question", "accept"]


class Approval(WireModel):
    turn_id: str | None
    kind: ApprovalKind
    title: str
    detail: str
    """The command, diff, path or pipeline."""
    always: str | None = None
    """What an `always` would cover, in words that follow "Always allow". If null, it is not to be offered."""
    accept: str | None = None
    """With the kind `accept`, the label of the decision `accept`. Every other decision runs without the edits."""


class Host(Protocol):
    """A front door, as the core sees it. One that inherits from this has no editor and saves nothing."""

    editor: Editor | None = None
    """What the editor's other language servers know, if they can be asked."""
    can_save: bool = False
    """Whether `save` does anything."""
    has_chat: bool = False
    """Whether the user can send a message to a turn while it runs."""

    def emit(self, event: Event) -> None:
        """Show an event. It must not block."""

    async def approve(self, approval: Approval) -> Decision:
        """Ask the user, or raise `NobodyToAsk`."""

    async def apply(self, operation: Operation) -> None:
        """Carry out an accepted change, or raise `Refusal`. The core checks afterwards that it happened."""

    async def save(self, paths: Sequence[Path]) -> None:
        """Have the editor save the buffers of these files, as the user has agreed."""
        return


class Unattended(Host):
    """The front door of work that no user is watching: it shows nothing, and agrees to nothing."""

    def emit(self, event: Event) -> None:
        pass

    async def approve(self, approval: Approval) -> Decision:
        return "deny"

    async def apply(self, operation: Operation) -> None:
        raise Refusal("Changes made in the background wait for review.")


async def user_agrees(host: Host, title: str, detail: str) -> bool:
    """Ask a question that belongs to no turn."""
    return await host.approve(Approval(turn_id=None, kind="question", title=title, detail=detail)) in ("once", "always")
