from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import size
from kognisant_lsp.core.text.lines import Lines, content
from kognisant_lsp.core.tools.tool import FileTool, SeenLines, ToolContext, ToolResult
from kognisant_lsp.core.workspace.image_files import is_image, read_image

_LINE_CHARACTERS = 2000
"""How much of a long line is shown among others, unless the window is large."""


class ReadFile(FileTool):
    """Read a file. offset is the first line, limit the number of lines."""

    tool_name = "read_file"
    verb = "Read"
    only_looks = True
    full_description = (
        "Read a file as the draft has it, a dependency's source, or an image. Most files fit in one call. "
        "offset is the first line, limit the number of lines, and column where to start in a very long line."
    )
    full_arguments = ("column",)

    offset: int | None = None
    limit: int | None = None
    column: int | None = None

    def work(self, context: ToolContext) -> ToolResult:
        path = context.readable(self.path)
        if is_image(path):
            return ToolResult(f"The image {self.path}:", "image read", images=(read_image(path),))
        lines = context.existing(path)
        first = max(0, (self.offset or 1) - 1)
        if lines and first >= len(lines):
            raise Refusal(f"{self.path} has only {len(lines)} lines.")
        end = min(len(lines), first + self.limit) if self.limit and self.limit > 0 else len(lines)
        room = context.most_characters
        widest = room if self.limit == 1 else min(max(_LINE_CHARACTERS, room // 20), room)
        text, seen_lines = _page(lines, range(first, end), room, widest, max(0, (self.column or 1) - 1))
        return ToolResult(text, f"{size(len(text))} read", {path: seen_lines}, first)


def _page(lines: Lines, wanted: range, most_characters: int, widest: int, skipped: int) -> tuple[str, SeenLines]:
    """As many of the wanted lines as fit, numbered, and how to get the rest. The first lacks `skipped` characters."""
    rows: list[str] = []
    shown = set()
    for number in wanted:
        text, start = content(lines[number]), 0 if rows else skipped
        row = f"{number + 1}|{text[start : start + widest]}"
        if (left := len(text) - start - widest) > 0:
            row += f" [{left:,} more characters: read offset {number + 1}, limit 1, column {start + widest + 1}.]"
        most_characters -= len(row) + 1
        if rows and most_characters < 0:
            break
        rows.append(row)
        if len(text) <= widest and not start:
            shown.add(number)
    end = wanted.start + len(rows)
    if end < len(lines):
        rows.append(f"[Lines {wanted.start + 1}-{end} of {len(lines)}. Read on with offset {end + 1}.]")
    return "\n".join(rows) or "[The file is empty.]", SeenLines(lines, frozenset(shown))
