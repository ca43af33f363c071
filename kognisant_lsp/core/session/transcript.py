"""A stored session as a chat view shows it."""

import re
from collections.abc import Mapping, Sequence
from typing import Literal

from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.storage.history import HistoryLine, NoteKind
from kognisant_lsp.core.text.lines import clipped

Role = Literal["user", "assistant", "tool", "stopped", "error", "denial", "notSent"]
Row = tuple[Role, str]
_MOST_ROWS = 400
_MOST_TITLE_CHARACTERS = 100
_ROLE_OF_NOTE: Mapping[NoteKind, Role] = {
    "request": "user",
    "not_sent": "notSent",
    "stopped": "stopped",
    "error": "error",
    "denial": "denial",
}
# The history has only what the model was told, so a result's text is all that shows how a call ended.
_REFUSED = ("Error: ", "Not run: ")
_EXIT_CODE = re.compile(r"^\[exit code (-?\d+)\]$", re.MULTILINE)


def transcript(services: Services, session_id: str) -> list[Row]:
    """Give the last rows since the session was cleared. It blocks on the disk."""
    verbs = {tool.tool_name: tool.verb for tool in services.tools}
    lines = services.stores.history.lines(session_id)
    rows: list[Row] = []
    for index, line in enumerate(lines):
        if line.internal:
            continue
        if line.role == "reset":
            rows = []
        elif line.role == "user":
            rows.append(("user", line.typed or line.content))
        elif line.role == "note" and line.note:
            rows.append((_ROLE_OF_NOTE[line.note], line.content))
        elif line.role == "assistant":
            rows += _reply_rows(line, verbs, _failed_calls(lines, index))
    return rows[-_MOST_ROWS:]


def _reply_rows(reply: HistoryLine, verbs: Mapping[str, str], failed_calls: set[str | None]) -> list[Row]:
    rows: list[Row] = [("assistant", reply.content.strip())] if reply.content.strip() else []
    for call in reply.calls:
        subject = next(iter(call.arguments.values()), "")
        title = clipped(one_line(f"{verbs.get(call.name, call.name)} {subject}"), _MOST_TITLE_CHARACTERS)
        rows.append(("tool", f"{title} (failed)" if call.id in failed_calls else title))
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
