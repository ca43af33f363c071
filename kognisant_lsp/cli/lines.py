"""Lines that look the same in a turn and under a worker's row."""

from collections import deque

from rich.text import Text

from kognisant_lsp.core.base.events import Level, Todo, ToolEvent
from kognisant_lsp.core.base.wording import printable
from kognisant_lsp.core.facade.editor_text import clipped

LEVEL_STYLES: dict[Level, str] = {"info": "", "warning": "yellow", "error": "red"}
_TODO_LOOKS = {"pending": ("○", ""), "doing": ("▸", "bold"), "done": ("✓", "green")}
_FIRST_OUTPUT_LINES, _LAST_OUTPUT_LINES = 30, 10
_MOST_LINE_CHARACTERS = 500


def box_line(event: ToolEvent) -> Text:
    mark, style = {"done": ("✓", "green"), "failed": ("✗", "red")}.get(event.state, ("…", "dim"))
    return Text.assemble(f"┌─ {printable(event.title)} ─┐ ", (mark, style), (f" {printable(event.detail)}", "dim"))


def todo_lines(before: list[Todo], after: list[Todo]) -> list[Text]:
    """Give the whole of a new to-do list, and of the same list only the items whose state has changed."""
    is_same_list = [each.text for each in before] == [each.text for each in after]
    lines = []
    for index, todo in enumerate(after):
        if not is_same_list or todo != before[index]:
            mark, style = _TODO_LOOKS[todo.state]
            lines.append(Text.assemble((mark, style), (f" {index + 1}/{len(after)} ", "dim"), printable(todo.text)))
    return lines


class CommandOutput:
    """A running command's output as lines to print: its start as it comes, and its end when it has ended."""

    def __init__(self) -> None:
        self._unfinished = ""
        self._count = 0
        self._last: deque[str] = deque(maxlen=_LAST_OUTPUT_LINES)

    def feed(self, output: str) -> list[str]:
        *whole, rest = (self._unfinished + output).split("\n")
        self._unfinished = rest[-_MOST_LINE_CHARACTERS:]
        # A progress bar redraws its line after a carriage return.
        lines = [f"│ {clipped(line.rstrip().rpartition(chr(13))[2], _MOST_LINE_CHARACTERS)}" for line in whole]
        room = max(0, _FIRST_OUTPUT_LINES - self._count)
        self._count += len(lines)
        self._last.extend(lines[room:])
        return lines[:room]

    def flush(self) -> list[str]:
        lines = self.feed("\n") if self._unfinished.strip() else []
        if self._count > _FIRST_OUTPUT_LINES + _LAST_OUTPUT_LINES:
            lines.append("│ …")
        return [*lines, *self._last]
