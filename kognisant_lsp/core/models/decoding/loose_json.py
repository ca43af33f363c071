"""Reading JSON from servers that leave fields out, send null, or send another type."""

import json
from typing import Any

from pydantic_core import from_json

_DECODER = json.JSONDecoder(strict=False)  # Small models put raw line ends in strings.


def parse(text: str) -> Any:
    """The value, or None if `text` is not JSON."""
    try:
        return from_json(text)
    except (ValueError, TypeError):
        pass  # Python's parser is slower, but takes raw line ends and halves of characters.
    try:
        return _DECODER.decode(text)
    except (ValueError, RecursionError):
        return None


def parse_at(text: str, position: int) -> tuple[Any, int] | None:
    """The value that starts at `position`, after any blanks, and where it ends; or None if no JSON starts there."""
    try:
        return _DECODER.raw_decode(text, len(text) - len(text[position:].lstrip()))
    except (ValueError, RecursionError):
        return None


def compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, separators=(",", ":"))


def mapping(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def mappings(value: Any) -> list[dict[str, Any]]:
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def string(value: Any) -> str:
    return value if isinstance(value, str) else ""


def count(value: Any) -> int | None:
    return value if type(value) is int and value >= 0 else None
