"""The runtime's lifecycle events, as the built-in events that pipelines react to."""

from collections.abc import Iterator
from typing import Any

from kognisant_lsp.core.automation.event_queue import FILE_SAVED, Queued
from kognisant_lsp.core.base.lifecycle_events import FileSaved, ProposalDecided, TurnEnded
from kognisant_lsp.core.text.lines import clipped

_MOST_EVENT_TEXT = 2000


def built_in_events(event: object) -> Iterator[Queued]:
    """The built-in events that a lifecycle event gives.

    A pipeline's own turn gives none, or it could set that pipeline off again.
    """
    match event:
        case FileSaved(path):
            yield Queued(FILE_SAVED, {"path": path})
        case ProposalDecided(was_accepted, proposal_id, session_id, paths, hunks):
            data = {"proposal_id": proposal_id, "session_id": session_id, "paths": list(paths), "hunks": hunks}
            yield Queued("proposal_applied" if was_accepted else "proposal_rejected", data)
        case TurnEnded(is_background=False):
            ids: dict[str, Any] = {"turn_id": event.turn_id, "session_id": event.session_id}
            for command, exit_code in (each for each in event.commands if each[1]):
                yield Queued("command_failed", ids | {"command": _short(command), "exit_code": exit_code})
            if event.status != "cancelled":
                error = event.error and _short(event.error)
                yield Queued(f"turn_{event.status}", ids | {"message": _short(event.message), "error": error})


def _short(text: str) -> str:
    return clipped(text, _MOST_EVENT_TEXT)
