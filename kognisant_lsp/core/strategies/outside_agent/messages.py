"""The parts of an agent's messages that we read. All else in them is passed over."""

from typing import Any

from pydantic import Field, NonNegativeInt

from kognisant_lsp.core.base.wire import WireModel


class Capabilities(WireModel):
    load_session: bool | None = None
    prompt_capabilities: dict[str, Any] | None = None
    session_capabilities: dict[str, Any] | None = None

    def has(self, name: str) -> bool:
        given = {**(self.prompt_capabilities or {}), **(self.session_capabilities or {})}.get(name)
        return given is not None and given is not False


class AgentInfo(WireModel):
    version: str = ""


class Greeting(WireModel):
    agent_capabilities: Capabilities = Field(default_factory=Capabilities)
    agent_info: AgentInfo | None = None


class NewSession(WireModel):
    session_id: str


class Tokens(WireModel):
    input_tokens: NonNegativeInt = 0
    """Without those of the cache."""
    output_tokens: NonNegativeInt = 0
    cached_read_tokens: NonNegativeInt | None = None
    cached_write_tokens: NonNegativeInt | None = None


class Stop(WireModel):
    stop_reason: str
    usage: Tokens | None = None


class Block(WireModel):
    text: str = ""
    """Empty for an image or a link."""


class Chunk(WireModel):
    content: Block
    message_id: str | None = None


class ToolContent(WireModel):
    content: Block | None = None
    path: str | None = None
    """Set for a diff."""
    old_text: str | None = None
    new_text: str = ""


class Location(WireModel):
    path: str
    line: int | None = None


class ToolCall(WireModel):
    """A call, or what has changed of one."""

    tool_call_id: str
    title: str | None = None
    kind: str | None = None
    status: str | None = None
    content: list[ToolContent] | None = None
    locations: list[Location] | None = None
    raw_input: Any = None

    def after(self, earlier: "ToolCall | None") -> "ToolCall":
        changes = {name: value for name, value in self if value is not None}
        return earlier.model_copy(update=changes) if earlier else self

    @property
    def paths(self) -> list[str]:
        named = [*(each.path for each in self.locations or ()), *(each.path for each in self.content or ())]
        return list(dict.fromkeys(filter(None, named)))


class PlanEntry(WireModel):
    content: str
    status: str


class Plan(WireModel):
    entries: list[PlanEntry]


class PermissionOption(WireModel):
    option_id: str
    kind: str


class PermissionRequest(WireModel):
    tool_call: ToolCall
    options: list[PermissionOption]


class Choice(WireModel):
    const: str
    title: str


class FormField(WireModel):
    type: str = "string"
    title: str | None = None
    description: str | None = None
    enum: list[str] | None = None
    one_of: list[Choice] | None = None
    any_of: list[Choice] | None = None
    items: "FormField | None" = None

    @property
    def choices(self) -> dict[str, object]:
        """The value for each answer that can be offered."""
        if self.type == "boolean":
            return {"Yes": True, "No": False}
        if self.items:
            return {title: [value] for title, value in self.items.choices.items()}
        titled = {each.title: each.const for each in self.one_of or self.any_of or ()}
        return {**titled, **{each: each for each in self.enum or ()}}


class Form(WireModel):
    properties: dict[str, FormField] = {}
    required: list[str] | None = None


class FormRequest(WireModel):
    message: str
    requested_schema: Form
