"""A swarm's workers: live rows that open on a terminal, and lines marked with their worker in a pipe."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from rich.console import Console, Group
from rich.live import Live
from rich.text import Text

from kognisant_lsp.cli.keys import DOWN, UP, has_keyboard, reading_keys
from kognisant_lsp.cli.lines import LEVEL_STYLES, box_line
from kognisant_lsp.core.base import events
from kognisant_lsp.core.base.wording import one_line

_MARKS = {"waiting": "·", "running": "▸", "done": "✓", "failed": "✗", "skipped": "–"}
_STYLES = {"waiting": "dim", "running": "cyan", "done": "green", "failed": "red", "skipped": "yellow"}
_MOST_ENTRIES = 200
_MOST_ANSWER_CHARACTERS = 200
_REDRAW_SECONDS = 0.1


@dataclass
class _Row:
    event: events.WorkerEvent
    entries: dict[object, Text] = field(default_factory=dict)
    """Its reasoning steps and tool boxes, oldest first. A box is known by its id, and changes in place."""
    activity: str = ""
    answer: str = ""
    steps: int = 0
    is_open: bool = False

    def take(self, event: events.Event) -> list[Text]:
        """Take in an event, and give the lines that are final now."""
        final: list[Text] = []
        match event:
            case events.ReasoningEvent(steps=steps):
                self.activity, final = "💭 Thinking...", self._numbered(steps)
            case events.ThoughtEvent(steps=steps, line=line):
                final = [*self._numbered(steps[self.steps :]), Text(line, "dim")]
                self.steps = 0
            case events.TextEvent(delta=delta):
                self.answer = (self.answer + delta)[-_MOST_ANSWER_CHARACTERS:]
                self.activity = self.answer.rstrip().rpartition("\n")[2]
            case events.StepEvent() | events.RetractEvent():
                self.answer = ""
            case events.ProgressEvent(line=line):
                self.activity = line
            case events.NoticeEvent(level=level, text=text):
                final = [Text(one_line(text), LEVEL_STYLES[level])]
            case events.ToolEvent():
                self.activity = f"{event.title} {event.detail}"
                self._keep(event.call_id, box := box_line(event))
                return [box] if event.state in ("done", "failed") else []
        for each in final:
            self._keep(object(), each)
        return final

    def heading(self, width: int) -> Text:
        event = self.event
        detail = " · ".join(filter(None, [event.detail, one_line(self.activity)]))
        goal = Text(event.goal)
        goal.truncate(max(width // 2, width - len(detail) - len(event.id) - 8), overflow="ellipsis")
        return Text.assemble((f"{_MARKS[event.state]} {event.id} ", _STYLES[event.state]), goal, (f"  {detail}", "dim"))

    def _numbered(self, steps: list[str]) -> list[Text]:
        first, self.steps = self.steps + 1, self.steps + len(steps)
        return [Text(f"{number}. {one_line(step)}", "bright_black") for number, step in enumerate(steps, first)]

    def _keep(self, key: object, line: Text) -> None:
        self.entries[key] = line
        if len(self.entries) > _MOST_ENTRIES:
            del self.entries[next(iter(self.entries))]


class Workers:
    def __init__(self, console: Console, print_line: Callable[[Text], None]) -> None:
        self.steer: Callable[[str], None] = lambda _: None
        """Sends a slash command to the swarm's session."""
        self._console = console
        self._print_line = print_line
        self._rows: dict[str, _Row] = {}
        self._selected = 0
        self._is_paused = False
        self._is_held = False
        self._takes_keys = False
        self._live: Live | None = None
        self._shown = contextlib.ExitStack()
        self._redraw: asyncio.TimerHandle | None = None

    @property
    def is_live(self) -> bool:
        return self._live is not None

    def show(self, event: events.Event) -> None:
        if isinstance(event, events.WorkerEvent):
            earlier = self._rows.get(event.id)
            row = self._rows[event.id] = earlier or _Row(event)
            row.event, row.activity = event, ""
            lines = [Text(": ".join(filter(None, [f"{_MARKS[event.state]} {event.state}", event.detail])))]
            if not earlier:
                lines = [Text(event.goal), *lines] if event.detail else [Text(event.goal)]
        elif found := self._rows.get(event.worker_id or ""):
            row, lines = found, found.take(event)
        else:
            return
        if self._console.is_interactive:
            self._update()
        else:
            for line in lines:
                self._print_line(Text.assemble(f"[{row.event.id}] ", line))

    @contextlib.contextmanager
    def held(self) -> Iterator[None]:
        """Leave the screen and the keyboard to a question."""
        self._is_held = True
        self.close()
        try:
            yield
        finally:
            self._is_held = False
            if self._console.is_interactive:
                self._update()

    def close(self) -> None:
        if self._redraw:
            self._redraw.cancel()
        self._live = self._redraw = None
        self._shown.close()

    def _update(self) -> None:
        if self._is_held:
            return
        if not any(row.event.state in ("waiting", "running") for row in self._rows.values()):
            self.close()
            for row in self._rows.values():
                self._print_line(self._fitted(row.heading(self._console.width)))
                for entry in row.entries.values() if row.is_open else ():
                    self._print_line(Text.assemble("    ", entry))
            self._rows, self._selected = {}, 0
            if self._is_paused:  # With the rows gone, no key could let the reviewer go on.
                self._toggle_pause()
        elif self._live is None:
            self._print_line(Text())
            live = Live(
                console=self._console, auto_refresh=False, transient=True, redirect_stdout=False, redirect_stderr=False
            )
            self._live, self._takes_keys = self._shown.enter_context(live), has_keyboard()
            if self._takes_keys:
                self._shown.enter_context(reading_keys(self._press))
            self._draw()
        elif self._redraw is None:
            self._redraw = asyncio.get_running_loop().call_later(_REDRAW_SECONDS, self._draw)

    def _press(self, key: str) -> None:
        if not (rows := list(self._rows.values())):
            return
        if key in (UP, DOWN):
            self._selected = (self._selected + (1 if key == DOWN else -1)) % len(rows)
        elif key in ("\n", "\r", " "):
            rows[self._selected].is_open ^= True
        elif key == "p":
            self._toggle_pause()
        self._update()

    def _toggle_pause(self) -> None:
        self._is_paused ^= True
        self.steer("/pause" if self._is_paused else "/resume")

    def _draw(self) -> None:
        self._redraw = None
        room = max(self._console.height - 3, 1)
        first = max(0, self._selected - room + 1)
        rows = list(enumerate(self._rows.values()))[first : first + room]
        each_open = max((room - len(rows)) // max(sum(row.is_open for _, row in rows), 1), 3)
        blocks = []
        for index, row in rows:
            pointer = "› " if self._takes_keys and index == self._selected else "  "
            entries = list(row.entries.values())[-each_open:] or [Text("Nothing yet.", "dim")]
            below = [Text.assemble("      ", entry) for entry in entries] if row.is_open else []
            blocks.append([Text.assemble(pointer, row.heading(self._console.width - 2)), *below])
        end_of_selected = sum(map(len, blocks[: self._selected - first + 1]))
        lines = [line for block in blocks for line in block][max(0, end_of_selected - room) :][:room]
        if self._takes_keys:
            pause = "paused: p goes on" if self._is_paused else "p pauses"
            lines.append(Text(f"↑↓ choose · Enter opens · {pause} · Ctrl-C stops", "dim"))
        if self._live:
            self._live.update(Group(*map(self._fitted, lines)), refresh=True)

    def _fitted(self, line: Text) -> Text:
        line.truncate(self._console.width - 1, overflow="ellipsis")
        return line
