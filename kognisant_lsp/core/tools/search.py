from collections.abc import Container, Iterator
from itertools import islice
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import counted, encodable
from kognisant_lsp.core.text.globs import Globs
from kognisant_lsp.core.text.lines import clipped, content
from kognisant_lsp.core.tools.tool import BlockingTool, ToolContext, ToolResult
from kognisant_lsp.core.workspace.hidden_files import hidden_by
from kognisant_lsp.core.workspace.search import Match, search

_MOST_MATCHES, _MOST_FULL_MATCHES = 100, 300
_MOST_LINE_CHARACTERS = 200
_MOST_CONTEXT_LINES = 30


class Search(BlockingTool):
    """Find lines that match a regular expression."""

    tool_name = "search"
    verb = "Search"
    only_looks = True
    full_description = (
        "Find lines that match a regular expression, in the draft or, given its path, in a dependency. "
        "glob limits the files, as in src/**/*.{ts,tsx} or !*.md. context is the lines to show around each match, "
        "and skip the matches to pass over."
    )
    full_arguments = ("glob", "ignore_case", "context", "skip")

    pattern: str
    path: str | None = None
    glob: str | None = None
    ignore_case: bool | None = None
    context: int | None = None
    skip: int | None = None

    @property
    def subject(self) -> str:
        return self.pattern

    def work(self, context: ToolContext) -> ToolResult:
        rows: dict[tuple[Path, int], str] = {}
        room, count, skipped = context.most_characters, 0, max(0, self.skip or 0)
        most = _MOST_FULL_MATCHES if context.is_full_profile else _MOST_MATCHES
        for match in islice(self._matches(context), skipped, None):
            added = self._rows_for(context, match, rows)
            room -= sum(len(row) + 1 for row in added.values())
            if count == most or (rows and room < 0):
                way = f", or skip {skipped + count}" if context.is_full_profile else ""
                more = f"[There are more: narrow the pattern or give a path{way}.]"
                return ToolResult("\n".join([*rows.values(), more]), f"over {counted(count, 'match')}")
            rows |= added
            count += 1
        return ToolResult("\n".join(rows.values()) or "[No matches.]", counted(count, "match"))

    def _matches(self, context: ToolContext) -> Iterator[Match]:
        pattern = f"(?i){self.pattern}" if self.ignore_case else self.pattern
        globs = Globs(self.glob) if self.glob else None
        for start in [context.readable(self.path)] if self.path else context.folders.roots:
            if not start.exists() and not any(path.is_relative_to(start) for path in context.draft.paths()):
                raise Refusal(f"{self.path} does not exist.")
            root = context.folders.root_of(start)
            is_foreign = root is None or (root != start and context.is_foreign(start))
            if root is None or is_foreign:  # The project's ignore rules do not hold inside it.
                root = start if start.is_dir() else start.parent
            for match in search(context.draft, root, start, pattern, globs=globs):
                # One in a workspace folder inside this one has its own turn.
                is_ours = self.path or context.folders.root_of(match.path) == start
                if is_ours and not (is_foreign and hidden_by(context.folders, match.path)):
                    yield match

    def _rows_for(
        self, context: ToolContext, match: Match, shown: Container[tuple[Path, int]]
    ) -> dict[tuple[Path, int], str]:
        name, at = encodable(context.folders.name(match.path)), match.line_number
        reach = min(max(0, self.context or 0), _MOST_CONTEXT_LINES)
        lines = context.existing(match.path) if reach else ()
        rows = {
            (match.path, number): f"{name}-{number}- {clipped(content(lines[number - 1]), _MOST_LINE_CHARACTERS)}"
            for number in range(max(1, at - reach), min(len(lines), at + reach) + 1)
            if (match.path, number) not in shown
        }
        return rows | {(match.path, at): f"{name}:{at}: {_around(match)}"}


def _around(match: Match) -> str:
    skipped = max(0, match.column - _MOST_LINE_CHARACTERS // 2) if len(match.text) > _MOST_LINE_CHARACTERS else 0
    shown = clipped(match.text[skipped:], _MOST_LINE_CHARACTERS)
    return f"…{shown}" if skipped else shown
