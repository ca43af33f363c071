"""Puts an assistant message back in the order in which the model wrote its reasoning, text and calls.

The stored order is a list of items. One with `signed` holds a block of reasoning, one with `length` marks a run of
text, and any other marks a call. The text and calls themselves come from the message, so cuts and masks reach them.
"""

import hashlib
import re
from collections.abc import Iterator
from typing import Any

from kognisant_lsp.core.base.messages import Message, ToolCall

Item = dict[str, Any]

_PLAIN_NAME = re.compile(r"[A-Za-z0-9_-]{1,64}")


def in_written_order(message: Message, items: list[Item]) -> Iterator[tuple[Item, str | ToolCall | None]]:
    """Each item with its text, its call, or None for reasoning. Blank text and trailing reasoning are left out."""
    text, calls = message.content, list(message.calls)
    lengths = [item["length"] for item in items if "length" in item]
    is_text_unchanged = sum(lengths) == len(text)
    if not lengths:
        place = next((place for place, item in enumerate(items) if "signed" not in item), len(items))
        items = [*items[:place], {"length": len(text)}, *items[place:]]
    reasoning: list[tuple[Item, None]] = []
    for item in [*items, *({} for _ in calls)]:
        value: str | ToolCall | None = None
        if "signed" in item:
            reasoning.append((item, None))
        elif "length" in item:
            end = item["length"] if is_text_unchanged else len(text)
            value, text = text[:end] if text[:end].strip() else None, text[end:]
        elif calls:
            value = calls.pop(0)
        if value is not None:
            yield from reasoning
            yield item, value
            reasoning = []


def plain_name(name: str) -> str:
    """A call's id or tool name in the form that strict providers want, which another model's may not have."""
    return name if _PLAIN_NAME.fullmatch(name) else hashlib.sha256(name.encode(errors="replace")).hexdigest()[:16]
