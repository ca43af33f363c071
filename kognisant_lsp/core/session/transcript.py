"""A stored session as a chat view shows it."""

from typing import Literal

from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.storage.history import HistoryLine
from kognisant_lsp.core.text.lines import clipped

Row = tuple[Literal["user", "assistant", "tool"], str]
_MOST_ROWS = 400


def transcript(services: Services, session_id: str) -> list[Row]:
    rows: list[Row] = []
    for line in services.stores.history.lines(session_id):
        if not line.internal:
            rows = [] if line.role == "reset" else rows
            rows += _rows(services, line)
    return rows[-_MOST_ROWS:]


def _rows(services: Services, line: HistoryLine) -> list[Row]:
    if line.role == "user":
        return [("user", line.typed or line.content)]
    if line.role != "assistant":
        return []
    verbs = {tool.tool_name: tool.verb for tool in services.tools}
    titles = (f"{verbs.get(call.name, call.name)} {next(iter(call.arguments.values()), '')}" for call in line.calls)
    answer: list[Row] = [("assistant", line.content.strip())] if line.content.strip() else []
    return [*answer, *(("tool", clipped(one_line(title), 100)) for title in titles)]
