"""What the model saw at a step, and how much of that its server had seen just before."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from kognisant_lsp.core.base.messages import Message, ToolSchema
from kognisant_lsp.core.context.budget import message_tokens, tool_tokens
from kognisant_lsp.core.facade.traces.records import TracedTurn
from kognisant_lsp.core.facade.traces.waterfall import step_segments
from kognisant_lsp.core.models.tool_protocols.schema import as_json_steps
from kognisant_lsp.core.models.tool_protocols.text import as_text
from kognisant_lsp.core.storage.files import Json
from kognisant_lsp.core.turn.trace import shared_start

_CHARACTERS_BEFORE, _CHARACTERS_AFTER = 80, 240


@dataclass(frozen=True)
class Sent:
    name: str
    model: str | None
    protocol: str | None
    messages: Sequence[Message]
    tools: Sequence[ToolSchema]

    def as_the_model_saw_it(self) -> "Sent":
        """Give the request as it was sent: without native calls, tools and results are written into messages."""
        if self.protocol in (None, "native"):
            return self
        render = as_json_steps if self.protocol == "schema" and self.tools else as_text
        return replace(self, messages=render(self.messages, self.tools), tools=())


@dataclass(frozen=True)
class Prefix:
    state: str
    """`first`, `extended`, or what broke it: the `model`, the `tools` or a `message`."""
    against: str = ""
    shared: int = 0
    """How many messages are as they were."""
    same: str = ""
    """The text just before the break."""
    was: str = ""
    now: str = ""

    @property
    def is_broken(self) -> bool:
        return self.state not in ("first", "extended")


def requests_of(trace: TracedTurn, earlier: TracedTurn | None) -> Iterator[tuple[Sent | None, Sent]]:
    """Each step's whole request, after the one that it should extend."""
    carried = None
    if earlier:
        own = [
            sent
            for step, (_, sent) in zip(earlier.steps, requests_of(earlier, None), strict=True)
            if not step.worker_id
        ]
        carried = replace(own[-1], name="the session's last request") if own else None
    last: dict[str | None, Sent] = {}
    for number, step in enumerate(trace.steps, 1):
        before = last.get(step.worker_id)
        messages = [*(before.messages[: step.kept] if before else ()), *(each.restored() for each in step.messages)]
        tools = [ToolSchema(each.name, each.description, each.parameters) for each in step.tools or ()]
        offered = before.tools if before and step.tools is None else tools
        sent = Sent(f"step {number}", step.model or trace.model, step.tool_protocol, messages, offered)
        last[step.worker_id] = sent
        yield before or (None if step.worker_id else carried), sent


def prefix_of(before: Sent | None, sent: Sent) -> Prefix:
    if before is None:
        return Prefix("first")
    if before.model != sent.model:
        return Prefix("model", before.name, was=before.model or "", now=sent.model or "")
    shared = shared_start(before.messages, sent.messages)
    if shared and before.tools != sent.tools:  # Chat templates put the tools at the start.
        was, now = (", ".join(tool.name for tool in each.tools) for each in (before, sent))
        return Prefix("tools", before.name, was=was, now=now)
    if shared == len(before.messages):
        return Prefix("extended", before.name, shared)
    was, now = (_flat(each.messages[shared : shared + 1]) for each in (before, sent))
    at = shared_start(was, now)
    after = slice(at, at + _CHARACTERS_AFTER)
    return Prefix("message", before.name, shared, now[max(0, at - _CHARACTERS_BEFORE) : at], was[after], now[after])


def step_view(trace: TracedTurn, earlier: TracedTurn | None, number: int) -> Json:
    step = trace.steps[number - 1]
    before, sent = list(requests_of(trace, earlier))[number - 1]
    sent = sent.as_the_model_saw_it()
    callers = {call.id: call.name for message in sent.messages for call in message.calls}
    return {
        **step.model_dump(exclude={"messages", "tools", "marks", "kept"}),
        "number": number,
        "model": sent.model,
        "is_running": trace.is_running and step.end_ms is None,
        "segments": step_segments(trace, step),
        "prefix": prefix_of(before and before.as_the_model_saw_it(), sent),
        "tools": sent.tools,
        "tool_tokens": tool_tokens(sent.tools),
        "messages": [
            {**each.text_fields(), "tokens": message_tokens([each]), "answers": callers.get(each.call_id or "")}
            for each in sent.messages
        ],
    }


def _flat(messages: Sequence[Message]) -> str:
    return "".join(
        f"[{each.role}] {each.content}"
        + "".join(f"\n{call.name} {json.dumps(call.arguments, ensure_ascii=False)}" for call in each.calls)
        for each in messages
    )
