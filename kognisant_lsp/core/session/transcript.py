"""A stored session as a chat view shows it."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from kognisant_lsp.core.base.wire import WireModel
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.storage.history import HistoryLine, NoteKind
from kognisant_lsp.core.text.lines import clipped

Role = Literal["user", "assistant", "tool", "stopped", "error", "denial", "notSent"]
_MOST_ROWS = 400
_MOST_TITLE_CHARACTERS = 100
_ROLE_OF_NOTE: Mapping[NoteKind, Role] = {
    "not_sent": "notSent",
    "stopped": "stopped",
    "error": "error",
    "denial": "denial",
    "tool": "tool",
    "remark": "assistant",
}
# The history has only what the model was told, so a result's text is all that shows how a call ended.
_REFUSED = ("Error: ", "Not run: ")
_EXIT_CODE = re.compile(r"^\[exit code (-?\d+)\]$", re.MULTILINE)


class TranscriptEntry(WireModel):
    role: Role
    """`stopped` is an answer that was cut short, and `notSent` a message that the model never got."""
    text: str
    """For a tool, the title of its box."""
    turn_id: str | None = None
    """On the user's message that began a turn, for `kognisant/rewind`."""
    attached: list[str] = []
    """The names of what went with the user's message."""


def typed_in(line: HistoryLine) -> str | None:
    """Give the user's own words, if the line is a message of theirs."""
    if line.role == "user" and not line.internal:
        return line.typed or line.content
    return line.content if line.note == "request" else None


def transcript(services: Services, session_id: str) -> list[TranscriptEntry]:
    """Give the last rows since the session was cleared. It blocks on the disk."""
    verbs = {tool.tool_name: tool.verb for tool in services.tools}
    lines = services.stores.history.lines(session_id)
    rows: list[TranscriptEntry] = []
    attached: list[str] = []
    last_turn_id = ""
    for index, line in enumerate(lines):
        if line.internal:
            continue
        if line.role == "reset":
            rows = []
        elif (typed := typed_in(line)) is not None:
            turn_id = None if line.turn_id == last_turn_id else line.turn_id
            rows.append(TranscriptEntry(role="user", text=typed, turn_id=turn_id, attached=attached))
            attached, last_turn_id = [], line.turn_id
        elif line.note == "attached":
            attached = line.content.splitlines()
        elif line.role == "note" and line.note:
            rows.append(TranscriptEntry(role=_ROLE_OF_NOTE[line.note], text=line.content))
        elif line.role == "assistant":
            rows += _reply_rows(line, verbs, _failed_calls(lines, index))
    return rows[-_MOST_ROWS:]


def _reply_rows(reply: HistoryLine, verbs: Mapping[str, str], failed_calls: set[str | None]) -> list[TranscriptEntry]:
    rows = [TranscriptEntry(role="assistant", text=reply.content.strip())] if reply.content.strip() else []
    for call in reply.calls:
        subject = next(iter(call.arguments.values()), "")
        title = clipped(one_line(f"{verbs.get(call.name, call.name)} {subject}"), _MOST_TITLE_CHARACTERS)
        rows.append(TranscriptEntry(role="tool", text=f"{title} (failed)" if call.id in failed_calls else title))
    return rows


def _failed_calls(lines: Sequence[HistoryLine], reply_index: int) -> set[str | None]:
    """Give the ids of one reply's calls that failed. Another reply may use the same ids."""
    failed = set()
    for index in range(reply_index + 1, len(lines)):
        line = lines[index]
        if line.role not in ("tool", "note"):
            break
        if line.role == "tool" and _is_failure(line.content):
            failed.add(line.call_id)
    return failed


def _is_failure(result: str) -> bool:
    exit_codes = _EXIT_CODE.findall(result)
    return bool(exit_codes[-1] != "0") if exit_codes else result.startswith(_REFUSED)
