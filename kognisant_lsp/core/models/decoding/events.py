"""What a stream decoder reports, whichever API the bytes came from."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from kognisant_lsp.core.base.messages import ReasoningDelta, TextDelta, Usage
from kognisant_lsp.core.models.decoding.loose_json import compact, count, mapping, mappings, string

MAX_LINE_BYTES = 16 * 1024 * 1024
_TOO_LONG = f"a line of more than {MAX_LINE_BYTES:,} bytes"


@dataclass(frozen=True)
class CallFragment:
    index: int | None
    id: str
    name: str
    arguments: str
    whole: bool = False
    """The server parsed the arguments itself, so the token limit cannot have cut them."""
    extra_content: Any = None


@dataclass(frozen=True)
class ReasoningDetails:
    parts: list[dict[str, Any]]


@dataclass(frozen=True)
class PromptProgress:
    done: int
    total: int


@dataclass(frozen=True)
class Finish:
    cut_off: bool = False
    tokens_per_second: float | None = None


@dataclass(frozen=True)
class ErrorReport:
    """A server's own account of a failure, from an error response or from inside a stream."""

    status: int | None
    message: str
    code: str = ""
    window: int | None = None


@dataclass(frozen=True)
class UnreadableData:
    """Bytes that are not the API's format."""

    sample: str


StreamEvent = (
    TextDelta
    | ReasoningDelta
    | CallFragment
    | ReasoningDetails
    | PromptProgress
    | Usage
    | Finish
    | ErrorReport
    | UnreadableData
)


def read_error_report(body: Any, status: int | None = None) -> ErrorReport:
    if listed := mappings(body):  # Gemini
        body = listed[0]
    error = mapping(body).get("error") or body
    fields = mapping(error)
    message = string(error) or string(fields.get("message")) or string(fields.get("detail")) or compact(error)
    if upstream := string(mapping(fields.get("metadata")).get("raw")):  # OpenRouter
        message = f"{message}: {upstream}"
    code = count(fields.get("code")) or 0
    return ErrorReport(
        status=status or (code if 400 <= code < 600 else None),
        message=message,
        code=f"{string(fields.get('code'))} {string(fields.get('type'))}".strip(),
        window=count(fields.get("n_ctx")),
    )


def read_call(call: dict[str, Any]) -> CallFragment:
    function = mapping(call.get("function"))
    arguments = function.get("arguments")
    whole = not isinstance(arguments, str | None)
    return CallFragment(
        index=count(call.get("index", function.get("index"))),
        id=string(call.get("id")),
        name=string(function.get("name")),
        arguments=compact(arguments) if whole else string(arguments),
        whole=whole,
        extra_content=call.get("extra_content"),
    )


class LineDecoder(ABC):
    """Cuts bytes into lines for a subclass. Text is never split, as U+2028 in a token is no line end."""

    def __init__(self) -> None:
        self.ended = False
        """Nothing more can follow, so further bytes are ignored."""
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
            events += self._read_line(_text_of(line), complete=True)
        if not self.ended:
            self._partial += rest
            if len(self._partial) > MAX_LINE_BYTES:
                events.append(self._unreadable(_TOO_LONG))
        return events

    def flush(self) -> list[StreamEvent]:
        return [] if self.ended else list(self._read_line(_text_of(self._partial), complete=False))

    @abstractmethod
    def _read_line(self, line: str, *, complete: bool) -> Iterator[StreamEvent]:
        """`complete` is false for what is left when the stream ends, which may be half a line."""

    def _unreadable(self, sample: str) -> UnreadableData:
        self.ended = True
        return UnreadableData(sample)


def _text_of(line: bytes | bytearray) -> str:
    return line.decode(errors="replace").removeprefix("\ufeff").strip(" \t\r")
