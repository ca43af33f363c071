"""Proves that a model can do what a turn needs of it: call a tool, and go on from the result."""

from dataclasses import replace

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.base.messages import ChatRequest, Message, ToolSchema
from kognisant_lsp.core.models.model import Model

_TOOL = ToolSchema(
    "read_file",
    "Read a file of the project.",
    {"type": "object", "properties": {"path": {"type": "string"}}, "required": ["path"]},
)
_ASKING = (Message("system", "You are a coding agent."), Message("user", "Call read_file to read notes.txt."))
_TRIES = 2


class NoToolCall(ModelError):
    """The model answers, but made no usable tool call."""


async def prove_tool_call(model: Model) -> str:
    """Run one call and its result through `model`, and give a phrase that says what was shown.

    Raises a `ModelError` for a wrong key or name, and `NoToolCall` if it makes none. Nothing is read or run.
    """
    await model.prepare()
    request = ChatRequest(_ASKING, max_tokens=512, silence_seconds=120, tools=[_TOOL], skip_reasoning=True)
    if model.profile == "small" and model.chooses_tool_protocol:
        await model.complete(replace(request, tools=(), max_tokens=1), lambda _: None, attempts=1)
        return "it answers, and is small, so it changes code without tools"
    for _ in range(_TRIES):
        message = (await model.complete(request, lambda _: None, attempts=1)).message
        if any(call.name == _TOOL.name and "path" in call.arguments for call in message.calls):
            # Providers refuse the step after a call if its signed reasoning does not come back as they want it.
            results = [Message("tool", "The file is empty.", call_id=call.id) for call in message.calls]
            going_on = replace(request, messages=[*_ASKING, message, *results], max_tokens=16)
            await model.complete(going_on, lambda _: None, attempts=1)
            return f"it made a {model.tool_protocol} tool call and took the result"
    raise NoToolCall(
        f"{model.name} answers, but made no usable {model.tool_protocol} tool call when asked for one; "
        'try another tool_protocol, set its profile to "small", or choose another model.'
    )
