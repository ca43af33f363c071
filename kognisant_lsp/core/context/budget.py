"""Estimating tokens, and sharing out a model's window."""

import json
from collections.abc import Iterable
from dataclasses import dataclass

from kognisant_lsp.core.base.messages import Message, ToolSchema

BYTES_PER_TOKEN = 3.4
_TOKENS_AROUND_A_MESSAGE, _TOKENS_AROUND_A_CALL = 8, 32
_TOKENS_OF_AN_IMAGE = 1500
_MOST_REPLY_TOKENS, _MOST_FULL_REPLY_TOKENS = 8192, 32_000
_MOST_RESULT_CHARACTERS, _MOST_FULL_RESULT_CHARACTERS = 24_000, 100_000


def tokens_in(text: str) -> int:
    return round(len(text.encode(errors="replace")) / BYTES_PER_TOKEN)


def message_tokens(messages: Iterable[Message]) -> int:
    return sum(
        _TOKENS_AROUND_A_MESSAGE
        + _TOKENS_AROUND_A_CALL * len(message.calls)
        + round(message.text_bytes / BYTES_PER_TOKEN)
        + _TOKENS_OF_AN_IMAGE * len(message.images)
        for message in messages
    )


def tool_tokens(tools: Iterable[ToolSchema]) -> int:
    return sum(_TOKENS_AROUND_A_MESSAGE + tokens_in(json.dumps(vars(tool), separators=(",", ":"))) for tool in tools)


@dataclass(frozen=True)
class Budget:
    """The shares of a model's window. They are in estimated tokens, of which the server counts `scale` for each."""

    window: int
    scale: float = 1.0
    is_full_profile: bool = False

    @property
    def request(self) -> int:
        """The window, less a share for the reply."""
        return int((self.window - min(self.window // 4, self._most_reply)) / self.scale)

    @property
    def result_characters(self) -> int:
        """The most that one tool result may take."""
        most = _MOST_FULL_RESULT_CHARACTERS if self.is_full_profile else _MOST_RESULT_CHARACTERS
        return min(int(self.request / 5 * BYTES_PER_TOKEN), most)

    def reply(self, request_tokens: int) -> int:
        """What is left for the reply, with a margin: some servers refuse a limit that passes the window."""
        left = self.window - int(request_tokens * self.scale * 1.1)
        return min(max(self.window // 8, left), self._most_reply)

    @property
    def _most_reply(self) -> int:
        return _MOST_FULL_REPLY_TOKENS if self.is_full_profile else _MOST_REPLY_TOKENS
