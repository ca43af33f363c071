"""The schema tool protocol: the server lets the model write only one call, or its answer as a call."""

from collections.abc import Sequence
from typing import Any

from kognisant_lsp.core.base.messages import Message, ToolSchema
from kognisant_lsp.core.models.decoding.loose_json import compact
from kognisant_lsp.core.models.decoding.step_reader import ANSWER_TOOL
from kognisant_lsp.core.models.tool_protocols.text import as_text

_ANSWER = ToolSchema(
    ANSWER_TOOL,
    "End with your answer to the user. It changes no file.",
    {"type": "object", "properties": {"text": {"type": "string"}}, "required": ["text"]},
)
_HOW_TO_CALL = '</tools>\n\nEach reply is one call: {"name":"FUNCTION","arguments":{"KEY":"VALUE"}}'
# Without this after each result, SmolLM3 made the right edit and then went on editing.
_HOW_TO_END = 'If the request is now done, reply {"name":"answer","arguments":{"text":"…"}}.'


def step_schema(tools: Sequence[ToolSchema]) -> dict[str, Any]:
    calls = [
        {
            "type": "object",
            "properties": {
                "name": {"const": tool.name},
                "arguments": tool.parameters | {"additionalProperties": False},
            },
            "required": ["name", "arguments"],
            "additionalProperties": False,
        }
        for tool in (*tools, _ANSWER)
    ]
    return {"anyOf": calls}


def as_json_steps(messages: Sequence[Message], tools: Sequence[ToolSchema]) -> list[Message]:
    """Write the history as JSON steps, since a model's own replies are the best example that it has."""
    return as_text([*map(_as_step, messages)], [*tools, _ANSWER], _HOW_TO_CALL)


def _as_step(message: Message) -> Message:
    if message.role == "tool":
        return message.with_content(f"{message.content}\n{_HOW_TO_END}")
    if message.role != "assistant":
        return message
    calls = [(call.name, call.arguments) for call in message.calls] or [(_ANSWER.name, {"text": message.content})]
    content = "\n".join(compact({"name": name, "arguments": arguments}) for name, arguments in calls)
    return Message("assistant", content)
