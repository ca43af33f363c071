"""A conversation with a model, in no provider's format."""

import json
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, Literal


@dataclass(frozen=True)
class ToolCall:
    """A model's call of a tool."""

    id: str
    name: str
    arguments: dict[str, Any]
    fault: str | None = None
    """Why the call must not run (it was cut off, or is not JSON), as a sentence for the model. `arguments` is {}."""


@dataclass(frozen=True)
class TextPart:
    """Text in a message."""

    text: str


@dataclass(frozen=True)
class ImagePart:
    """An image in a message."""

    media_type: str
    data: str = field(repr=False)
    """The image file's bytes in base64, which is how every API and the history take them."""

    @property
    def data_url(self) -> str:
        return f"data:{self.media_type};base64,{self.data}"


@dataclass(frozen=True)
class OpaquePart:
    """Data that a provider wants back, such as its signed reasoning. Only the model named by `origin` is sent it."""

    origin: str
    data: dict[str, Any]


Part = TextPart | ImagePart | OpaquePart
Role = Literal["system", "user", "assistant", "tool"]


@dataclass(frozen=True, init=False)
class Message:
    """One message of a conversation. A string in place of the parts stands for one text part."""

    role: Role
    parts: tuple[Part, ...]
    calls: tuple[ToolCall, ...] = ()
    """An assistant message's calls. A `tool` message follows for each."""
    call_id: str | None = None
    """The call that a `tool` message answers."""

    def __init__(
        self,
        role: Role,
        parts: str | Iterable[str | Part],
        calls: tuple[ToolCall, ...] = (),
        call_id: str | None = None,
    ) -> None:
        given = [parts] if isinstance(parts, str) else parts
        typed = tuple(TextPart(part) if isinstance(part, str) else part for part in given if part != "")
        vars(self).update(role=role, parts=typed, calls=calls, call_id=call_id)

    @cached_property
    def content(self) -> str:
        """The text of all its text parts."""
        return "".join([part.text for part in self.parts if isinstance(part, TextPart)])

    @cached_property
    def text_bytes(self) -> int:
        """The size of its text and its calls' arguments. Every step weighs the whole conversation several times."""
        texts = [self.content, *(json.dumps(call.arguments, ensure_ascii=False) for call in self.calls)]
        return sum(len(text.encode(errors="replace")) for text in texts)

    @property
    def images(self) -> list[ImagePart]:
        return [part for part in self.parts if isinstance(part, ImagePart)]

    @property
    def extra_parts(self) -> tuple[ImagePart | OpaquePart, ...]:
        """The parts that are not text."""
        return tuple(part for part in self.parts if not isinstance(part, TextPart))

    def with_content(self, text: str) -> "Message":
        """A copy with `text` in place of all its text, followed by its other parts."""
        return Message(self.role, [text, *self.extra_parts], self.calls, self.call_id)

    def text_fields(self) -> dict[str, Any]:
        """Its role, content, calls and call id by name, as histories and traces store them."""
        return {"role": self.role, "content": self.content, "calls": self.calls, "call_id": self.call_id}


@dataclass(frozen=True)
class ToolSchema:
    """A tool as it is described to a model."""

    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class ChatRequest:
    """One request to a model."""

    messages: Sequence[Message]
    max_tokens: int
    silence_seconds: float
    tools: Sequence[ToolSchema] = ()
    skip_reasoning: bool = False
    temperature: float | None = None
    priority: int = 1
    """The place in a busy server's queue, lowest first: 0 inline, 1 chat, 2 workers, 3 background."""
    is_afterword: Callable[[str, str], bool] | None = None
    """Given the answer so far and its next piece, whether to stop it before that piece."""
    answer_schema: dict[str, Any] | None = None
    """The JSON that the answer is to be. Only some servers enforce it, so the reader must still check."""


@dataclass(frozen=True)
class TextDelta:
    """More of a reply's text."""

    text: str


@dataclass(frozen=True)
class ReasoningDelta:
    """More of a model's reasoning."""

    text: str


@dataclass(frozen=True)
class CallDelta:
    """More of a call's arguments, as raw text. `call_id` is the id that the finished call has."""

    call_id: str
    name: str
    """Empty until the stream has given it."""
    text: str


@dataclass(frozen=True)
class Retract:
    """The text given so far is void: the request is sent again (`retry` says why), or the text was reasoning."""

    retry: str | None = None


@dataclass(frozen=True)
class Waiting:
    """Why nothing is arriving, as a line for the user: a queue, a model that is loading."""

    line: str


Delta = TextDelta | ReasoningDelta | CallDelta | Retract | Waiting


@dataclass(frozen=True)
class Usage:
    """The tokens that one request used."""

    input_tokens: int
    """The whole prompt, cached or not."""
    output_tokens: int
    """The reply, with its reasoning."""
    cached_tokens: int = 0
    """The part of the prompt that was read from the server's cache."""
    cache_write_tokens: int = 0
    """The part of the prompt that was written to that cache, where the provider charges for it."""


@dataclass(frozen=True)
class Reply:
    """A model's whole reply to one request."""

    message: Message
    """The answer and its calls, with neither reasoning nor `<tool_call>` text."""
    reasoning: str = ""
    cut_off: bool = False
    """It hit the token limit, or was stopped for repeating itself."""
    usage: Usage | None = None
    attempts: int = field(default=1, compare=False)
