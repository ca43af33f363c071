from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import counted, encodable
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.tool import BlockingTool, ToolContext, ToolResult
from kognisant_lsp.core.workspace.search import Match, search

_MOST_MATCHES = 100
_MOST_LINE_CHARACTERS = 200


class Search(BlockingTool):
    """Find lines that match a regular expression."""

    tool_name = "search"
    verb = "Search"

    pattern: str
    path: str | None = None

    @property
    def subject(self) -> str:
        return self.pattern

    def work(self, context: ToolContext) -> ToolResult:
        rows: list[str] = []
        room = context.most_characters
        for start in [context.visible(self.path)] if self.path else context.folders.roots:
            if not start.exists() and not any(path.is_relative_to(start) for path in context.draft.paths()):
                raise Refusal(f"{self.path} does not exist.")
            for match in search(context.draft, context.folders.root_of(start) or start, start, self.pattern):
                if not self.path and context.folders.root_of(match.path) != start:
                    continue  # It lies in a workspace folder inside this one, which has its own turn.
                row = f"{encodable(context.folders.name(match.path))}:{match.line_number}: {_around(match)}"
                room -= len(row) + 1
                if len(rows) == _MOST_MATCHES or (rows and room < 0):
                    more = "[There are more: narrow the pattern or give a path.]"
                    return ToolResult("\n".join([*rows, more]), f"over {counted(len(rows), 'match')}")
                rows.append(row)
        return ToolResult("\n".join(rows) or "[No matches.]", counted(len(rows), "match"))


def _around(match: Match) -> str:
    skipped = max(0, match.column - _MOST_LINE_CHARACTERS // 2) if len(match.text) > _MOST_LINE_CHARACTERS else 0
    shown = clipped(match.text[skipped:], _MOST_LINE_CHARACTERS)
    return f"…{shown}" if skipped else shown
