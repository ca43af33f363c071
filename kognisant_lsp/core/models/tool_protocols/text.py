"""The text tool protocol: tools, calls and results written as plain messages, which any chat template keeps."""

from collections.abc import Sequence
from typing import Any

from kognisant_lsp.core.base.messages import Message, TextPart, ToolSchema
from kognisant_lsp.core.models.decoding.call_parsing import write_text_call
from kognisant_lsp.core.models.decoding.loose_json import compact, mapping, string

# Small models are trained on these tags. Without them, SmolLM3 explained calls and made none.
_INTRODUCTION = "### Tools\n\nAct by calling these functions (? marks an optional argument):\n<tools>"
_HOW_TO_CALL = (
    "</tools>\n\nWrite each call like this, outside any code fence, then wait for its result:\n"
    '<tool_call>\n{"name": "read_file", "arguments": {"path": "main.py"}}\n</tool_call>'
)


def as_text(messages: Sequence[Message], tools: Sequence[ToolSchema], how_to_call: str = _HOW_TO_CALL) -> list[Message]:
    plain: list[Message] = []
    after_result = False
    for message in messages:
        if message.role == "tool":
            result = f"<tool_response>\n{message.content}\n</tool_response>"
            # The results of one step share a message, since many templates insist that roles alternate.
            earlier = [*plain.pop().parts, TextPart("\n")] if after_result else []
            plain.append(Message("user", [*earlier, result, *message.images]))
        else:
            calls = [write_text_call(call.name, call.arguments) for call in message.calls]
            content = "\n".join(filter(None, [message.content.rstrip(), *calls])) if calls else message.content
            plain.append(Message(message.role, [content, *message.images]))
        after_result = message.role == "tool"
    if tools:
        prompt = f"{plain.pop(0).content}\n\n" if plain and plain[0].role == "system" else ""
        lines = [_INTRODUCTION, *map(_describe_tool, tools), how_to_call]
        plain.insert(0, Message("system", prompt + "\n".join(lines)))
    return plain


def _describe_tool(tool: ToolSchema) -> str:
    return f"- {tool.name}({_describe_fields(tool.parameters)}): {tool.description}"


def _describe_fields(schema: dict[str, Any]) -> str:
    fields = []
    for name, field in mapping(schema.get("properties")).items():
        optional = "" if name in schema.get("required", ()) else "?"
        fields.append(f"{name}{optional}: {_describe_value(mapping(field))}")
    return ", ".join(fields)


def _describe_value(schema: dict[str, Any]) -> str:
    note = string(schema.get("description"))
    return _describe_type(schema) + (f" ({note})" if note else "")


def _describe_type(schema: dict[str, Any]) -> str:
    if "enum" in schema:
        return "|".join(map(compact, schema["enum"]))
    if "anyOf" in schema:
        return "|".join(_describe_value(mapping(option)) for option in schema["anyOf"])
    if "properties" in schema:
        return f"{{{_describe_fields(schema)}}}"
    if "items" in schema:
        return f"[{_describe_value(mapping(schema['items']))}]"
    kind = schema.get("type", "any")
    return "|".join(kind) if isinstance(kind, list) else str(kind)
