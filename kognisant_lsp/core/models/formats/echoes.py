"""The little of a model's reasoning that its own provider needs back before it goes on after a tool call."""

from typing import Any

from kognisant_lsp.core.base.messages import Echo, Message
from kognisant_lsp.core.models.decoding.loose_json import string
from kognisant_lsp.core.models.decoding.reply_builder import ReplyBuilder
from kognisant_lsp.core.models.formats.dialect import Dialect

_REMEMBERED_STEPS = 64


class Echoes:
    def __init__(self, origin: str, dialect: Dialect) -> None:
        self._origin = origin
        self._dialect = dialect
        self._unasked: dict[str, str] = {}
        """Recent reasoning by call id. It stays out of the history unless the provider proves to want it."""

    def keep(self, message: Message, stream: ReplyBuilder) -> Echo | None:
        if not message.calls:
            return None
        reasoning = "".join(stream.reasoning_field)
        if reasoning and not self._dialect.wants_reasoning_back:
            self._unasked[message.calls[0].id], reasoning = reasoning, ""
            if len(self._unasked) > _REMEMBERED_STEPS:
                del self._unasked[next(iter(self._unasked))]
        data = {
            "reasoning_content": reasoning,
            "reasoning_details": _joined(stream.reasoning_details),
            "extra_content": stream.native_calls.extra_content,
        }
        data = {name: value for name, value in data.items() if value}
        return Echo(self._origin, data) if data else None

    def owed_for(self, message: Message) -> dict[str, Any]:
        """The fields to send back with a message that made calls."""
        data = dict(message.echo.data) if message.echo and message.echo.origin == self._origin else {}
        reasoning = data.pop("reasoning_content", None)
        if self._dialect.wants_reasoning_back:
            # A call that another model made has none, yet the field may not be empty.
            data["reasoning_content"] = reasoning or self._unasked.get(message.calls[0].id, " ")
        return {name: value for name, value in data.items() if name not in self._dialect.refused_fields}


def _joined(fragments: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """OpenRouter streams each block in fragments, and checks the block's signature against the whole."""
    runs: list[list[dict[str, Any]]] = []
    for fragment in fragments:
        continues = runs and all(runs[-1][0].get(key) == fragment.get(key) for key in ("type", "index"))
        if continues and "data" not in fragment:
            runs[-1].append(fragment)
        else:
            runs.append([fragment])
    blocks = []
    for run in runs:
        block = {key: value for fragment in run for key, value in fragment.items() if value not in (None, "")}
        for key in block.keys() & {"text", "summary"}:
            block[key] = "".join(string(fragment.get(key)) for fragment in run)
        blocks.append(block)
    return blocks
