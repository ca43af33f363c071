"""Cuts a stream's bytes into lines and events, for the decoder of each API."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator
from typing import Any

from kognisant_lsp.core.models.decoding.events import Finish, StreamEvent, UnreadableData, read_error_report
from kognisant_lsp.core.models.decoding.loose_json import mapping, mappings, parse

MAX_LINE_BYTES = 16 * 1024 * 1024
_TOO_LONG = f"a line of more than {MAX_LINE_BYTES:,} bytes"


class LineDecoder(ABC):
    """Cuts bytes into lines for a subclass. Text is never split, as U+2028 in a token is no line end."""

    def __init__(self) -> None:
        self.ended = False
        """Whether the stream is over, so that further bytes are ignored."""
        self._partial = bytearray()

    def feed(self, data: bytes) -> list[StreamEvent]:
        events: list[StreamEvent] = []
        *lines, rest = data.split(b"\n")
        if lines and self._partial:
            lines[0], self._partial = bytes(self._partial + lines[0]), bytearray()
        for line in lines:
            if self.ended:
                return events
            if len(line) > MAX_LINE_BYTES:
                return [*events, self._unreadable(_TOO_LONG)]
            events += self._read_line(_text_of(line) if line else "", complete=True)
        if not self.ended:
            self._partial += rest
            if len(self._partial) > MAX_LINE_BYTES:
                events.append(self._unreadable(_TOO_LONG))
        return events

    def flush(self) -> list[StreamEvent]:
        return [] if self.ended else list(self._read_line(_text_of(self._partial), complete=False))

    @abstractmethod
    def _read_line(self, line: str, *, complete: bool) -> Iterable[StreamEvent]:
        """Read one line. `complete` is false for what is left when the stream ends, which may be half a line."""

    def _unreadable(self, sample: str) -> UnreadableData:
        self.ended = True
        return UnreadableData(sample)


def _text_of(line: bytes | bytearray) -> str:
    return line.decode(errors="replace").removeprefix("\ufeff").strip(" \t\r")


class EventStreamDecoder(LineDecoder):
    """Cuts server-sent events into JSON objects for a subclass."""

    def __init__(self) -> None:
        super().__init__()
        self._is_event_stream = False
        self._finished = False
        """Whether the reply has said why it ended. A subclass sets it."""
        self._held: list[str] = []
        """An event's data that spans lines, or the whole body from a server that does not stream."""
        self._held_length = 0

    def _read_line(self, line: str, *, complete: bool) -> Iterable[StreamEvent]:
        if not self._held:
            if not line:
                return ()
            if line.startswith("data:") and isinstance(chunk := parse(line[5:]), dict):
                self._is_event_stream = True
                return self._read_chunk(chunk)
        return self._read_unusual_line(line, complete=complete)

    def _read_unusual_line(self, line: str, *, complete: bool) -> Iterator[StreamEvent]:
        field, _, value = line.partition(":")
        if field in ("data", "error"):
            self._is_event_stream = True
            yield from self._read_data(value.strip(), is_error=field == "error")
        elif line and not self._is_event_stream and field not in ("", "event", "id", "retry"):
            self._hold(line)
        if self._held_length > MAX_LINE_BYTES:
            yield self._unreadable(f"an event of more than {MAX_LINE_BYTES:,} characters")
        elif self._held and (not complete or (self._is_event_stream and not line)):
            yield from self._read_held(complete=complete)

    def _read_data(self, data: str, *, is_error: bool) -> Iterator[StreamEvent]:
        if data == "[DONE]":
            if self._held:
                yield from self._read_held(complete=True)
            if not self._finished and not self.ended:
                yield Finish()
            self.ended = True
        elif is_error:
            yield read_error_report(parse(data) or data)
        elif data:
            self._hold(data)

    def _hold(self, text: str) -> None:
        self._held.append(text)
        self._held_length += len(text)

    def _read_held(self, *, complete: bool) -> Iterator[StreamEvent]:
        text, self._held, self._held_length = "\n".join(self._held), [], 0
        value = parse(text)
        chunk = next(iter(mappings(value)), mapping(value))
        if chunk and (self._is_event_stream or self._is_whole_reply(chunk) or chunk.get("error")):
            yield from self._read_chunk(chunk)
            if not self._is_event_stream and not self._finished and not chunk.get("error"):
                yield Finish()
        elif complete or not self._is_event_stream:  # Half an event at the very end is a break, not a bad format.
            yield self._unreadable(text)

    @abstractmethod
    def _read_chunk(self, chunk: dict[str, Any]) -> Iterator[StreamEvent]:
        """Read the JSON object of one event."""

    def _is_whole_reply(self, body: dict[str, Any]) -> bool:
        """Whether a body that came in place of a stream is a reply that `_read_chunk` can read."""
        return False
