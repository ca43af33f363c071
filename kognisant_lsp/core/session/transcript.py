"""A stored session as a chat view shows it."""

from typing import Literal

from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.services import Parts
from kognisant_lsp.core.storage.history import HistoryLine
from kognisant_lsp.core.text.lines import clipped

Row = tuple[Literal["user", "assistant", "tool"], str]
_MOST_ROWS = 400


def transcript(parts: Parts, session_id: str) -> list[Row]:
    rows: list[Row] = []
    for line in parts.stores.history.lines(session_id):
        if not line.internal:
            rows = [] if line.role == "reset" else rows
            rows += _rows(parts, line)
    return rows[-_MOST_ROWS:]


def _rows(parts: Parts, line: HistoryLine) -> list[Row]:
    if line.role == "user":
        return [("user", line.typed or line.content)]
    if line.role != "assistant":
        return []
    verbs = {tool.tool_name: tool.verb for tool in parts.tools}
    titles = (f"{verbs.get(call.name, call.name)} {next(iter(call.arguments.values()), '')}" for call in line.calls)
    answer: list[Row] = [("assistant", line.content.strip())] if line.content.strip() else []
    return [*answer, *(("tool", clipped(one_line(title), 100)) for title in titles)]
