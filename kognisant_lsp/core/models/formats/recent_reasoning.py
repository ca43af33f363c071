"""Holds the reasoning behind recent tool calls in memory, for servers that want it back within a tool loop."""

from kognisant_lsp.core.base.messages import Message

_REMEMBERED_STEPS = 64


class RecentReasoning:
    def __init__(self) -> None:
        self._by_first_call: dict[str, str] = {}

    def add(self, message: Message, reasoning: str) -> None:
        if message.calls and reasoning:
            self._by_first_call[message.calls[0].id] = reasoning
        if len(self._by_first_call) > _REMEMBERED_STEPS:
            del self._by_first_call[next(iter(self._by_first_call))]

    def behind(self, message: Message) -> str | None:
        return self._by_first_call.get(message.calls[0].id) if message.calls else None
