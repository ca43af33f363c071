"""Whoever answers the questions of a job on the user's changes: the turn's model, or an outside agent."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import Any

from kognisant_lsp.core.base.errors import TurnFailure
from kognisant_lsp.core.base.messages import Message, Reply
from kognisant_lsp.core.context.budget import Budget
from kognisant_lsp.core.turn.requests import ask_aside
from kognisant_lsp.core.turn.turn_context import TurnContext


@dataclass(frozen=True)
class Respondent:
    name: str
    profile: str
    budget: Budget
    send: Callable[[list[Message], dict[str, Any]], Awaitable[Reply]]
    """Takes the messages, and fields for a model's request."""

    @classmethod
    def model_of(cls, turn: TurnContext) -> "Respondent":
        def send(messages: list[Message], fields: dict[str, Any]) -> Awaitable[Reply]:
            return ask_aside(turn, messages, 0.1, hidden=True, **fields)

        return cls(turn.model.name, turn.model.profile, turn.budget, send)

    async def ask(self, messages: list[Message], most_tokens_if_small: int, **fields: Any) -> Reply:
        limit = {"max_tokens": most_tokens_if_small} if self.profile == "small" else {}
        reply = await self.send(messages, fields | limit)
        if not reply.message.content.strip(" \t\r\n`"):
            raise TurnFailure(f"{self.name} gave an empty reply; try again, or switch model.")
        return reply
