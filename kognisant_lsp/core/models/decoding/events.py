"""What a stream decoder reports, whichever API the bytes came from."""

from dataclasses import dataclass
from typing import Any

from kognisant_lsp.core.base.messages import ReasoningDelta, TextDelta, Usage
from kognisant_lsp.core.models.decoding.loose_json import compact, count, mapping, mappings, string

DECLINED = "content_filter"


@dataclass(frozen=True)
class CallFragment:
    """A piece of a tool call, as the stream gave it."""

    index: int | None
    id: str
    name: str
    arguments: str
    whole: bool = False
    """Whether the server parsed the arguments itself, so that the token limit cannot have cut them."""
    extra_content: Any = None


@dataclass(frozen=True)
class OpaqueItems:
    """Items of a reply that only its API's format understands, and may have to send back."""

    items: list[dict[str, Any]]


@dataclass(frozen=True)
class PromptProgress:
    """How many of the prompt's tokens the server has read."""

    done: int
    total: int


@dataclass(frozen=True)
class SignOfLife:
    """An event that shows that the model is at work, though it has nothing to show."""


@dataclass(frozen=True)
class Finish:
    """The end of a reply."""

    cut_off: bool = False
    tokens_per_second: float | None = None


@dataclass(frozen=True)
class ErrorReport:
    """A server's own account of a failure, from an error response or from inside a stream."""

    status: int | None
    message: str
    code: str = ""
    window: int | None = None
    field: str = ""
    """The field of the request that the server objects to, if it says so apart from its message."""
    retry_delay: str = ""
    """The wait that Google's errors ask for, such as "4s"."""

    @property
    def is_bad_request(self) -> bool:
        return self.status in (400, 422)


@dataclass(frozen=True)
class UnreadableData:
    """Bytes that are not the API's format."""

    sample: str


StreamEvent = (
    TextDelta
    | ReasoningDelta
    | CallFragment
    | OpaqueItems
    | PromptProgress
    | SignOfLife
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
        field=string(fields.get("param")),
        retry_delay="".join(string(detail.get("retryDelay")) for detail in mappings(fields.get("details"))),
    )


def declined(reason: str) -> ErrorReport:
    """The report for a reply that a provider's safeguards stopped."""
    return ErrorReport(400, reason, code=DECLINED)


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
