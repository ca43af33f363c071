"""Events for a client that is not reading, as when its user has suspended it."""

from collections.abc import Callable

from kognisant_lsp.core.base.events import Event, ReasoningEvent, TextEvent

_Stream = tuple[str | None, str | None]


class Backlog:
    """While the client is behind, a run of deltas becomes one event, which takes only the memory of its text."""

    def __init__(self, send: Callable[[Event], None], is_behind: Callable[[], bool]) -> None:
        self._send = send
        self._is_behind = is_behind
        self._runs: dict[_Stream, tuple[TextEvent | ReasoningEvent, list[str], list[str]]] = {}

    def add(self, event: Event) -> None:
        stream = event.turn_id, event.worker_id
        if not (isinstance(event, TextEvent | ReasoningEvent) and self._is_behind()):
            for each in list(self._runs):
                self._release(each)
            self._send(event)
            return
        if stream in self._runs and self._runs[stream][0].type != event.type:
            self._release(stream)
        _, deltas, steps = self._runs.setdefault(stream, (event, [], []))
        deltas.append(event.delta)
        steps += event.steps if isinstance(event, ReasoningEvent) else ()

    def _release(self, stream: _Stream) -> None:
        first, deltas, steps = self._runs.pop(stream)
        self._send(first.model_copy(update={"delta": "".join(deltas)} | ({"steps": steps} if steps else {})))
