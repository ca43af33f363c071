"""A turn's events on standard error."""

from rich.console import Console
from rich.text import Text

from kognisant_lsp.cli.lines import LEVEL_STYLES, CommandOutput, box_line, todo_lines
from kognisant_lsp.cli.workers import Workers
from kognisant_lsp.core.base import events
from kognisant_lsp.core.base.wording import printable

_VALENCE = r"valence: [+-]\d+"


class Terminal:
    def __init__(self) -> None:
        self.console = Console(stderr=True, markup=False, highlight=False, emoji=False, soft_wrap=True)
        self.has_answered = False
        self.workers = Workers(self.console, self.line)
        self._outputs: dict[str, CommandOutput] = {}
        self._todos: list[events.Todo] = []
        self._is_mid_line = False
        self._is_transient = False
        self._steps_shown: int | None = None

    def show(self, event: events.Event) -> None:
        match event:
            case events.WorkerEvent() | events.BaseEvent(worker_id=str()):
                self.workers.show(event)
            case events.PhaseEvent(line=str(line), valence=valence):
                text = Text(printable(line), "dim")
                text.highlight_regex(
                    _VALENCE, "not dim green" if (valence or 0) > 0 else "not dim red" if valence else ""
                )
                self.line(text)
            case events.ReasoningEvent(steps=steps):
                self._show_steps(steps)
            case events.ThoughtEvent(steps=steps, line=line):
                self._show_steps(steps[self._steps_shown or 0 :])
                self._steps_shown = None
                self.line(line, "dim")
            case events.TextEvent(delta=delta):
                self._clear_transient()
                self.console.file.write(printable(delta))
                self.console.file.flush()
                self._is_mid_line, self.has_answered = not delta.endswith("\n"), True
            case events.RetractEvent():
                self.line("(The text above is withdrawn.)", "dim")
            case events.StepEvent():
                self._end_line()
            case events.TodosEvent(todos=todos):
                for todo_line in todo_lines(self._todos, todos):
                    self.line(todo_line)
                self._todos = todos
            case events.ToolEvent(name="todo", state="done"):
                pass  # The list has said all that its box would.
            case events.ToolEvent(state="done" | "failed"):
                if output := self._outputs.pop(event.call_id, None):
                    self._show_output([*output.feed(event.output or ""), *output.flush()])
                self.line(box_line(event))
            case events.ToolEvent(state="running", output=str(text)):
                if event.call_id not in self._outputs:
                    self._outputs[event.call_id] = CommandOutput()
                    self.line(f"▸ {event.title}", "dim")
                if not self._show_output(self._outputs[event.call_id].feed(text)):
                    self._transient(f"│ {event.detail}", also_in_logs=False)
            case events.ToolEvent(state="writing"):
                self._transient(f"{event.title} · {event.detail}", also_in_logs=False)
            case events.ProgressEvent(line=line):
                self._transient(line, also_in_logs=True)
            case events.NoticeEvent(level=level, text=text):
                self.line(text, LEVEL_STYLES[level])

    def line(self, text: str | Text, style: str = "") -> None:
        self._end_line()
        self.console.print(printable(text) if isinstance(text, str) else text, style=style)

    def _show_output(self, lines: list[str]) -> bool:
        """Print a command's lines, and say whether there were any."""
        if lines:
            self.line("\n".join(lines), "dim")
        return bool(lines)

    def _show_steps(self, steps: list[str]) -> None:
        if self._steps_shown is None:
            self._steps_shown = 0
            self.line("💭 Thinking...", "dim")
        for step in steps:
            self._steps_shown += 1
            self.line(f"  {self._steps_shown}. {step}", "bright_black")

    def _transient(self, text: str, *, also_in_logs: bool) -> None:
        """Show a line that the next one replaces."""
        if self.workers.is_live:
            return
        if self.console.is_terminal:
            self._end_line()
            self.console.print(printable(text)[: self.console.width - 4], style="dim", end="")
            self._is_transient = True
        elif also_in_logs:
            self.line(text)

    def _end_line(self) -> None:
        self._clear_transient()
        if self._is_mid_line:
            self.console.print()
            self._is_mid_line = False

    def _clear_transient(self) -> None:
        if self._is_transient:
            self.console.file.write("\r\x1b[K")
            self._is_transient = False
