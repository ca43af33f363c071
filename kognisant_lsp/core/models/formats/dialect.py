"""How one server differs from the common API, learnt from its refusals so that each costs one request."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from kognisant_lsp.core.base.messages import Message, TextPart
from kognisant_lsp.core.models.decoding.events import ErrorReport

_HISTORY_RULES = {
    "short_ids": re.compile(r"tool.?call.?ids?\b.*(length|9)|tool_calls\[\d+\]\.id.*too long", re.DOTALL),
    "no_user_after_tool": re.compile(r"role .user. after role .tool."),
    "alternating_roles": re.compile(r"roles must alternate|successive user or assistant"),
    "no_system_role": re.compile(r"system role (is )?not supported|developer instruction is not enabled"),
    "no_calls_without_tools": re.compile(r"must define .?tools|toolconfig field must be defined"),
}


@dataclass
class Dialect:
    """The fields, histories and reply lengths that one server refuses."""

    refused_fields: set[str] = field(default_factory=set)
    history_rules: set[str] = field(default_factory=set)
    output_limit: int | None = None

    def learn(self, report: ErrorReport, body: dict[str, Any], optional_fields: Iterable[str]) -> None:
        """Note the rules for history that `report` states, and which of the optional fields of `body` it names."""
        said = f"{report.field} {report.message}".lower()
        # A template's objection to the history may also come as a 500.
        self.history_rules |= {rule for rule, pattern in _HISTORY_RULES.items() if pattern.search(said)}
        if report.is_bad_request:
            self.refused_fields |= {name for name in optional_fields if name in body and name in said}

    def learn_output_limit(self, report: ErrorReport, asked: int) -> bool:
        """Note the limit that a refusal of `asked` tokens states, and say whether it states one."""
        numbers = map(int, re.findall(r"(?<![\w.-])\d{3,7}(?![\w-])", report.message))
        allowed = [number for number in numbers if 512 <= number < asked]
        if allowed:
            self.output_limit = max(allowed)
        return bool(allowed)

    def limited(self, tokens: int) -> int:
        return min(tokens, self.output_limit or tokens)

    def accepted(self, fields: dict[str, Any]) -> dict[str, Any]:
        """The fields that have a value and have not been refused."""
        return {name: value for name, value in fields.items() if value is not None and name not in self.refused_fields}

    def arranged(self, messages: Sequence[Message]) -> list[Message]:
        """The messages in roles and an order that the server accepts."""
        rules = self.history_rules
        arranged: list[Message] = []
        for message in messages:
            if message.role == "assistant" and not message.calls and not message.content.strip():
                message = message.with_content("(no reply)")  # Several hosts refuse an empty turn.
            if message.role == "system" and "no_system_role" in rules:
                message = replace(message, role="user")
            before = arranged[-1].role if arranged else None
            if message.role == "user" and before == "tool" and rules & {"no_user_after_tool", "alternating_roles"}:
                arranged.append(Message("assistant", "Noted."))
            elif message.role == before != "tool" and rules & {"alternating_roles", "no_system_role"}:
                message = replace(message, parts=(*arranged.pop().parts, TextPart("\n\n"), *message.parts))
            arranged.append(message)
        return arranged
