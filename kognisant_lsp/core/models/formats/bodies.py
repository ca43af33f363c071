"""The body of a chat request, in each of the two APIs."""

import hashlib
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from kognisant_lsp.core.base.messages import ChatRequest, Message
from kognisant_lsp.core.models.decoding.loose_json import compact, mapping
from kognisant_lsp.core.models.formats.dialect import Dialect
from kognisant_lsp.core.models.formats.echoes import Echoes
from kognisant_lsp.core.models.servers.probe import ServerFacts


def openai_body(
    name: str,
    request: ChatRequest,
    facts: ServerFacts,
    dialect: Dialect,
    echoes: Echoes,
    schema: dict[str, Any] | None = None,
) -> dict[str, Any]:
    body: dict[str, Any] = {
        "model": name,
        "messages": [_openai_message(message, dialect, echoes) for message in _arranged(request.messages, dialect)],
        "stream": True,
        "stream_options": {"include_usage": True},
        dialect.limit_field: min(request.max_tokens, dialect.output_limit or request.max_tokens),
        "temperature": request.temperature,
        "tools": _tools(request),
    }
    if schema:
        body["response_format"] = {"type": "json_schema", "json_schema": {"name": "step", "schema": schema}}
    if facts.kind == "llama.cpp":
        body["return_progress"] = True  # A long prompt on a CPU would otherwise look like silence.
    if request.skip_reasoning and facts.thinks is not False:
        if facts.kind == "ollama":
            body["reasoning_effort"] = "none"
        else:
            body["chat_template_kwargs"] = {"enable_thinking": False}
    return _accepted(body, dialect)


def ollama_body(
    name: str,
    request: ChatRequest,
    facts: ServerFacts,
    dialect: Dialect,
    window: int,
    schema: dict[str, Any] | None = None,
) -> dict[str, Any]:
    options = {"num_ctx": window, "num_predict": request.max_tokens, "temperature": request.temperature}
    body = {
        "model": name,
        "messages": _ollama_messages(_arranged(request.messages, dialect)),
        "options": _accepted(options, dialect),
        # Left to itself, Ollama makes room by dropping the start of the conversation, before or while it answers.
        "truncate": False,
        "shift": False,
        "format": schema,
        "think": False if request.skip_reasoning and facts.thinks is not False else None,
        "tools": _tools(request),
    }
    return _accepted(body, dialect)


def _accepted(fields: dict[str, Any], dialect: Dialect) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None and name not in dialect.refused_fields}


def _tools(request: ChatRequest) -> list[dict[str, Any]] | None:
    return [{"type": "function", "function": vars(tool)} for tool in request.tools] or None


def _arranged(messages: Sequence[Message], dialect: Dialect) -> list[Message]:
    rules = dialect.history_rules
    arranged: list[Message] = []
    for message in messages:
        if message.role == "assistant" and not message.calls and not message.content.strip():
            message = replace(message, content="(no reply)")  # Several hosts refuse an empty turn.
        if message.role == "system" and "no_system_role" in rules:
            message = replace(message, role="user")
        before = arranged[-1].role if arranged else None
        if message.role == "user" and before == "tool" and rules & {"no_user_after_tool", "alternating_roles"}:
            arranged.append(Message("assistant", "Noted."))
        elif message.role == before != "tool" and rules & {"alternating_roles", "no_system_role"}:
            message = replace(message, content=f"{arranged.pop().content}\n\n{message.content}")
        arranged.append(message)
    return arranged


def _openai_message(message: Message, dialect: Dialect, echoes: Echoes) -> dict[str, Any]:
    entry: dict[str, Any] = {"role": message.role, "content": message.content}
    if message.call_id is not None:
        entry["tool_call_id"] = _wire_id(message.call_id, dialect)
    if message.calls:
        entry |= echoes.owed_for(message)
        extra_content = mapping(entry.pop("extra_content", None))
        entry["tool_calls"] = [
            {
                "id": _wire_id(call.id, dialect),
                "type": "function",
                "function": {"name": call.name, "arguments": compact(call.arguments)},
                **({"extra_content": extra_content[call.id]} if call.id in extra_content else {}),
            }
            for call in message.calls
        ]
    return entry


def _wire_id(call_id: str, dialect: Dialect) -> str:
    if "short_ids" not in dialect.history_rules or re.fullmatch(r"[A-Za-z0-9]{9}", call_id):
        return call_id
    # Derived and not drawn, so that a call has the same id in every request.
    return hashlib.sha256(call_id.encode(errors="replace")).hexdigest()[:9]


def _ollama_messages(messages: Sequence[Message]) -> list[dict[str, Any]]:
    names = {call.id: call.name for message in messages for call in message.calls}
    entries = []
    for message in messages:
        entry: dict[str, Any] = {"role": message.role, "content": message.content}
        if message.call_id is not None:
            entry |= {"tool_call_id": message.call_id, "tool_name": names.get(message.call_id, "")}
        if message.calls:
            entry["tool_calls"] = [
                {"id": call.id, "function": {"name": call.name, "arguments": call.arguments}} for call in message.calls
            ]
        entries.append(entry)
    return entries
