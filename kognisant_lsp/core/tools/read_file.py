from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import size
from kognisant_lsp.core.text.lines import Lines, content
from kognisant_lsp.core.tools.tool import FileTool, SeenLines, ToolContext, ToolResult

_MOST_LINE_CHARACTERS = 2000


class ReadFile(FileTool):
    """Read a file. offset is the first line, limit the number of lines."""

    tool_name = "read_file"
    verb = "Read"

    offset: int | None = None
    limit: int | None = None

    def work(self, context: ToolContext) -> ToolResult:
        path = context.visible(self.path)
        lines = context.existing(path)
        first = max(0, (self.offset or 1) - 1)
        if lines and first >= len(lines):
            raise Refusal(f"{self.path} has only {len(lines)} lines.")
        end = min(len(lines), first + self.limit) if self.limit and self.limit > 0 else len(lines)
        text, seen_lines = page(lines, range(first, end), context.most_characters)
        return ToolResult(text, f"{size(len(text))} read", {path: seen_lines}, first)


def page(lines: Lines, wanted: range, most_characters: int) -> tuple[str, SeenLines]:
    """As many of the wanted lines as fit, numbered, and how to get the rest."""
    rows: list[str] = []
    shown = set()
    widest = min(_MOST_LINE_CHARACTERS, most_characters)
    for number in wanted:
        text = content(lines[number])
        row = f"{number + 1}|{text[:widest]}"
        if len(text) > widest:
            row += f" [{len(text) - widest:,} more characters]"
        most_characters -= len(row) + 1
        if rows and most_characters < 0:
            break
        rows.append(row)
        if len(text) <= widest:
            shown.add(number)
    end = wanted.start + len(rows)
    if end < len(lines):
        rows.append(f"[Lines {wanted.start + 1}-{end} of {len(lines)}. Read on with offset {end + 1}.]")
    return "\n".join(rows) or "[The file is empty.]", SeenLines(lines, frozenset(shown))
