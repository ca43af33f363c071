"""A conversation with a model, in no provider's format."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: dict[str, Any]
    fault: str | None = None
    """Why the call must not run (it was cut off, or is not JSON), as a sentence for the model. `arguments` is {}."""


@dataclass(frozen=True)
class Echo:
    """What a provider refuses to go on without, such as its own reasoning. It goes back to that provider alone."""

    origin: str
    data: dict[str, Any]


@dataclass(frozen=True)
class Message:
    role: Literal["system", "user", "assistant", "tool"]
    content: str
    calls: tuple[ToolCall, ...] = ()
    """An assistant message's calls. A `tool` message follows for each."""
    call_id: str | None = None
    """The call that a `tool` message answers."""
    echo: Echo | None = None


@dataclass(frozen=True)
class ToolSchema:
    name: str
    description: str
    parameters: dict[str, Any]


@dataclass(frozen=True)
class ChatRequest:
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
    text: str


@dataclass(frozen=True)
class ReasoningDelta:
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
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class Reply:
    message: Message
    """The answer and its calls, with neither reasoning nor `<tool_call>` text."""
    reasoning: str = ""
    cut_off: bool = False
    """It hit the token limit, or was stopped for repeating itself."""
    usage: Usage | None = None
    attempts: int = field(default=1, compare=False)
