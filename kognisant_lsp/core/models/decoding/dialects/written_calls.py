"""Reads the calls that follow an opening, once the whole reply is there."""

import re
from dataclasses import dataclass, replace
from typing import Any

from kognisant_lsp.core.models.decoding.call_parsing import NOT_ALONE, UNREADABLE, read_arguments, read_json_call
from kognisant_lsp.core.models.decoding.dialects.literal_arguments import read_literal_arguments
from kognisant_lsp.core.models.decoding.dialects.openings import LOOKAHEAD, Opening, Openings, read_opening, tool_name
from kognisant_lsp.core.models.decoding.dialects.xml_arguments import GLM, QWEN, read_xml_arguments
from kognisant_lsp.core.models.decoding.loose_json import parse_at

_CLOSERS = re.compile(
    r"(?:\s*(?:</function>|</tool_call>|<tool_call\|>|<end_function_call>|<\|(?:call|end|eom_id|eot_id)\|>|</s>))*"
)
_SEPARATORS = re.compile(r"[\s,;]*")
_NEXT_IN_LIST = re.compile(r"\s*,\s*([\w.-]+)(?=\()|\]")
_REST_OF_A_VALUE = re.compile(r'</parameter>|</arg_value>|<\|"\|>|"\s*\}')
"""After a call, it shows that something in a value was taken for its end, and the call has half of its content."""

_Read = tuple[list[tuple[str, dict[str, Any] | None]], int]
"""The name and arguments of each call, and where the last one ends."""


@dataclass(frozen=True)
class WrittenCall:
    """A call that was read from a reply's text."""

    name: str
    arguments: dict[str, Any] | None
    is_closed: bool = False
    """Whether the model went on past its end, so that the token limit cannot have cut it."""
    fault: str | None = None


def read_written_calls(
    text: str, start: int, openings: Openings, *, starts_line: bool
) -> tuple[list[WrittenCall], int]:
    """The calls that follow one another from the opening at `start`, and where the text goes on after them.

    There are none if a bare opening proves to be part of a sentence.
    """
    calls: list[WrittenCall] = []
    position, opening = start, _call_opening(text, start)
    is_bare = bool(opening and opening.is_bare)
    while opening:
        read = _read_body(text, position + opening.length, opening, openings)
        if read is None:
            broken = WrittenCall(opening.name, None, fault=UNREADABLE)
            return ([], start) if is_bare and not starts_line else ([*calls, broken], len(text))
        closed_at = _skip(_CLOSERS, text, read[1])
        position = _skip(_SEPARATORS, text, closed_at)
        opening = _call_opening(text, position)
        calls += [WrittenCall(*call, is_closed=bool(opening) or closed_at > read[1]) for call in read[0]]
    is_last = position == len(text)
    if is_bare and not (starts_line and is_last):
        # Nothing but its place tells a bare call from an example, and a doubt must not cause an edit.
        doubted = [replace(call, fault=NOT_ALONE) for call in calls]
        return (doubted, position) if starts_line or is_last else ([], start)
    if _REST_OF_A_VALUE.search(text, position, next_call := openings.next_call(text, position)):
        return [*calls[:-1], replace(calls[-1], fault=UNREADABLE)], next_call
    return calls, position


def _call_opening(text: str, position: int) -> Opening | None:
    opening = read_opening(text[position : position + LOOKAHEAD])
    return opening if opening and opening.name else None


def _read_body(text: str, position: int, opening: Opening, openings: Openings) -> _Read | None:
    if opening.syntax == "literals":
        return _read_literal_calls(text, position, opening.name)
    if opening.syntax == "glm" or (opening.syntax == "qwen" and text[position:].lstrip()[:1] != "{"):
        tool = openings.tools.get(opening.name)
        markup = QWEN if opening.syntax == "qwen" else GLM
        read = read_xml_arguments(text, position, markup, tool.parameters if tool else {})
        # Without its closing tag, a call may lack arguments. A server that drops GLM's opening tag drops that one too.
        needs_closer = markup is QWEN or opening.has_tag
        if read is None or (needs_closer and _skip(_CLOSERS, text, read[1]) == read[1]):
            return None
        if text[read[1] :].lstrip().startswith("<arg_key>"):
            return None
        return [(opening.name, read_arguments(read[0]))], read[1]
    if (parsed := parse_at(text, position)) is None:
        return None
    value, end = parsed
    if opening.syntax == "json_calls":
        return [*map(read_json_call, value if isinstance(value, list) else [value])], end
    return [(opening.name, read_arguments(value))], end


def _read_literal_calls(text: str, position: int, name: str) -> _Read | None:
    """Read one call, or the rest of a Python list of them."""
    calls = []
    while read := read_literal_arguments(text, position):
        calls.append((name, read_arguments(read[0])))
        following = _NEXT_IN_LIST.match(text, read[1])
        position = following.end() if following else read[1]
        if not (following and following[1]):
            return calls, position
        name = tool_name(following[1])
    return None


def _skip(pattern: re.Pattern[str], text: str, position: int) -> int:
    found = pattern.match(text, position)
    return found.end() if found else position
