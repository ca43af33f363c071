"""Reads a finished call. A slip with one possible meaning is forgiven; missing JSON is never made up."""

import json
import re
from typing import Any

from kognisant_lsp.core.models.decoding.loose_json import compact, mapping, parse, parse_at, string

CUT_OFF = "The call was cut off by the output limit and did not run; send it again with less in it."
NOT_JSON = "The call did not run because its arguments are not one valid JSON object; send it again."
NOT_A_CALL = 'The call did not run because it is not valid JSON of the form {"name":…,"arguments":{…}}; send it again.'
NO_NAME = "The call did not run because it names no tool; send it again."
UNREADABLE = "The call did not run because its markup is broken or a value in it is not closed; send it again."
NOT_ALONE = (
    "The call did not run because it stood among other text. If you meant it, send it again as a proper call; "
    "if it was an example, give your whole answer again with it in a code fence."
)

_NAME = re.compile(r'"name"\s*:\s*"([\w.-]+)"')
_LEADING_FENCE = re.compile(r"\s*(```\w*)?\s*")
_SEPARATOR = re.compile(r"[\s,]*")
_ARGUMENT_KEYS = ("arguments", "parameters", "args", "input")


def read_arguments(value: Any) -> dict[str, Any] | None:
    """Read arguments that are given as an object, as its JSON text, or as that text encoded once more."""
    for _ in range(2):
        if isinstance(value, str):
            value = {} if value.strip() in ("", "null") else parse(value)
    if not isinstance(value, dict):
        return None
    try:
        # NaN and half a surrogate pair get through Python's parser, and would break a file or a later request.
        json.dumps(value, allow_nan=False, ensure_ascii=False).encode()
    except (ValueError, RecursionError):
        return None
    return value


def sniff_name(text: str) -> str:
    """The tool that a text call names, before it is whole or when it cannot be parsed."""
    found = _NAME.search(re.split(r'"(?:arguments|parameters)"', text, maxsplit=1)[0])
    return found[1] if found else ""


def read_text_calls(body: str) -> list[tuple[str, dict[str, Any] | None]]:
    """The name and arguments of each call between one pair of tags; none if the JSON is broken."""
    values: list[Any] = []
    position = _skip(_LEADING_FENCE, body, 0)
    while body.startswith(("{", "["), position):
        if (parsed := parse_at(body, position)) is None:
            return []
        value, position = parsed
        values += value if isinstance(value, list) else [value]
        position = _skip(_SEPARATOR, body, position)
    # A quote in what is left suggests that an unescaped one ended the object early, with half of its content.
    return [] if '"' in body[position:] else [*map(read_json_call, values)]


def read_json_call(value: Any) -> tuple[str, dict[str, Any] | None]:
    """The name and arguments of a call that is one JSON object."""
    call = mapping(mapping(value).get("function")) or mapping(value)
    name = string(call.get("name"))
    for key in _ARGUMENT_KEYS:
        if key in call:
            return name, read_arguments({} if call[key] is None else call[key])
    return name, read_arguments({key: value for key, value in call.items() if key != "name"})


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position


def write_text_call(name: str, arguments: dict[str, Any]) -> str:
    return f"<tool_call>{compact({'name': name, 'arguments': arguments})}</tool_call>"
