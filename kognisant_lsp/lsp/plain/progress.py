"""A turn's events as one `$/progress` line."""

import asyncio
import time

from lsprotocol import types

from kognisant_lsp.core.base.events import (
    Event,
    PhaseEvent,
    ProgressEvent,
    ReasoningEvent,
    TextEvent,
    ThoughtEvent,
    Todo,
    TodosEvent,
    ToolEvent,
    WorkerEvent,
)
from kognisant_lsp.core.base.wording import one_line, size
from kognisant_lsp.lsp.connection import Connection

_REPORT_SECONDS = 0.2


def _todo_in_hand(todos: list[Todo]) -> str:
    doing = (f"{number}/{len(todos)} {each.text}" for number, each in enumerate(todos, 1) if each.state == "doing")
    return next(doing, "")


class Progress:
    def __init__(self, connection: Connection, token: str) -> None:
        self._connection = connection
        self._token = token
        self._line = ""
        self._todo = ""
        self._characters = 0
        self._workers: dict[str, WorkerEvent] = {}
        self._reported_at = 0.0
        self._is_open = False
        self._opening = asyncio.create_task(self._open())

    def show(self, event: Event) -> None:
        is_delta = isinstance(event, TextEvent | ReasoningEvent)
        if isinstance(event, WorkerEvent):
            self._workers[event.id] = event
            line: str | None = self._swarm_line()
        elif event.worker_id:  # One line cannot follow several workers' tools.
            return
        elif isinstance(event, TextEvent | ReasoningEvent):
            self._characters += len(event.delta)
            line = f"{'✳ writing' if event.type == 'text' else '💭 Thinking'} · {size(self._characters)}"
        elif isinstance(event, TodosEvent):
            self._todo = line = _todo_in_hand(event.todos)
        elif isinstance(event, ToolEvent):
            line = f"{event.title} {event.detail}"
        else:
            line = event.line if isinstance(event, PhaseEvent | ProgressEvent | ThoughtEvent) else None
        if line and (not is_delta or time.monotonic() - self._reported_at > _REPORT_SECONDS):
            if self._todo and line != self._todo:
                line = f"{self._todo} · {line}"
            self._line, self._reported_at = one_line(line), time.monotonic()
            self._send(types.WorkDoneProgressReport(message=self._line))

    def end(self, line: str) -> None:
        self._opening.add_done_callback(lambda _: self._send(types.WorkDoneProgressEnd(message=one_line(line))))

    def _swarm_line(self) -> str:
        workers = self._workers.values()
        ended = sum(each.state not in ("waiting", "running") for each in workers)
        goals = [each.goal for each in workers if each.state == "running"]
        return " · ".join([f"🐝 {ended} of {len(workers)} tasks", *goals])

    async def _open(self) -> None:
        await self._connection.ask(
            types.WINDOW_WORK_DONE_PROGRESS_CREATE, types.WorkDoneProgressCreateParams(self._token)
        )
        self._is_open = True
        self._send(types.WorkDoneProgressBegin("Kognisant", cancellable=True, message=self._line))

    def _send(self, value: object) -> None:
        if self._is_open:
            self._connection.tell(types.PROGRESS, {"token": self._token, "value": value})
