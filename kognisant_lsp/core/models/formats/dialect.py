"""How one server differs from the common API, learnt from its refusals so that each costs one request."""

import re
from dataclasses import dataclass, field
from typing import Any

from kognisant_lsp.core.models.decoding.events import ErrorReport
from kognisant_lsp.core.models.servers.address import Address

_OPTIONAL_FIELDS = (
    "stream_options",
    "return_progress",
    "chat_template_kwargs",
    "reasoning_effort",
    "think",
    "temperature",
    "response_format",
)
_ECHOED_FIELDS = ("reasoning_content", "reasoning_details", "extra_content")
_HISTORY_RULES = {
    "short_ids": re.compile(r"tool.?call.?ids?\b.*(length|9)|tool_calls\[\d+\]\.id.*too long", re.DOTALL),
    "no_user_after_tool": re.compile(r"role .user. after role .tool."),
    "alternating_roles": re.compile(r"roles must alternate|successive user or assistant"),
    "no_system_role": re.compile(r"system role (is )?not supported|developer instruction is not enabled"),
}
_LACKS_TOOLS = re.compile(
    r"(not|n't) support (tool|function)|tools param requires|tool choice requires|support tool use"
    r"|(tools?|function)[\w ]{0,12}['\"`]? (is|are) (not supported|unsupported|not enabled)"
    r"|(unsupported|unknown|unrecognized) [\w ]{0,30}:? ['\"`]?tools\b"
)


def says_it_lacks_tools(report: ErrorReport) -> bool:
    return bool(_LACKS_TOOLS.search(report.message.lower()))


@dataclass
class Dialect:
    refused_fields: set[str] = field(default_factory=set)
    history_rules: set[str] = field(default_factory=set)
    limit_field: str = "max_tokens"
    output_limit: int | None = None
    wants_reasoning_back: bool = False

    @classmethod
    def expected_at(cls, address: Address) -> "Dialect":
        """A head start for well-known hosts. Behind a gateway, the same is learnt from the refusals."""
        domain = ".".join(address.host.split(".")[-2:])
        return cls(
            history_rules={"short_ids", "no_user_after_tool"} if domain == "mistral.ai" else set(),
            limit_field="max_completion_tokens" if domain == "openai.com" else "max_tokens",
            wants_reasoning_back=domain in ("deepseek.com", "moonshot.ai", "moonshot.cn", "kimi.com"),
        )

    def learn(self, report: ErrorReport, body: dict[str, Any]) -> None:
        """Change what `report` objects to in `body`. No change is ever undone, so resending comes to an end."""
        said = report.message.lower()
        self.history_rules |= {rule for rule, pattern in _HISTORY_RULES.items() if pattern.search(said)}
        if report.status not in (400, 422):  # A template's objection to the history may also come as a 500.
            return
        self.refused_fields |= {name for name in _OPTIONAL_FIELDS if name in body and name in said}
        if "include_usage" in said:
            self.refused_fields.add("stream_options")
        for name in _ECHOED_FIELDS:
            if name not in said:
                continue
            if name == "reasoning_content" and not self.wants_reasoning_back:
                self.wants_reasoning_back = True
            elif not re.search(r"missing|must be passed|required", said):
                self.refused_fields.add(name)
        if self.limit_field in body and self.limit_field in said:
            self._learn_limit(said, body[self.limit_field])

    def _learn_limit(self, said: str, asked: int) -> None:
        numbers = map(int, re.findall(r"(?<![\w.-])\d{3,7}(?![\w-])", said))
        allowed = [number for number in numbers if 512 <= number < asked]
        if allowed:
            self.output_limit = max(allowed)
        elif re.search(r"max_completion_tokens|support|unknown|unrecognized|not permitted", said):
            self.limit_field = "max_completion_tokens"
