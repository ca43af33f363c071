"""Recognises the start of a call in a model's own markup, or of one of harmony's messages."""

import re
import string
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Literal

from kognisant_lsp.core.base.messages import ToolSchema

if TYPE_CHECKING:
    import regex

Syntax = Literal["qwen", "glm", "json_calls", "json_arguments", "literals", "harmony"]

LOOKAHEAD = 2000
"""Characters that are held back, at most, to decide what a token means."""
NAME_CHARACTERS = string.ascii_letters + string.digits + "_-"

_HEADER_TOKENS = ("<|start|>", "<|channel|>")
_CALL_TOKENS = ("<function=", "[TOOL_CALLS]", "<|python_tag|>", "<|tool_call>", "<start_function_call>", "call:", "to=")
_JSON_START = r'\{(?=\s*(?:"|\Z))|\[(?=\s*(?:\{|\Z))'
_LONGEST_TOKEN = 80

_NAME, _BODY = r"(?P<name>[\w.-]++)", "(?P<body>)"
_NAME_FIELD = rf'"name"\s*:\s*"{_NAME}"\s*'
_JSON_CALL = (
    rf'{_BODY}(?:\[\s*)?\{{\s*(?:"(?:type|id)"\s*:\s*"[^"]*"\s*,\s*)*(?:"function"\s*:\s*\{{\s*)?'
    rf'(?:{_NAME_FIELD},\s*"(?:arguments|parameters|args|input)"\s*:|"arguments"\s*:.*?{_NAME_FIELD}\}})'
)
_TAG, _BARE = r"(?P<tag><tool_call>\s*)", "(?P<bare>)"
# Each pattern ends at a delimiter, so that more text cannot change a match.
_PATTERNS: dict[Syntax, tuple[str, ...]] = {
    "qwen": (rf"{_TAG}?<function={_NAME}>{_BODY}[ \t]*[<{{\r\n]",),
    "glm": (rf"{_TAG}{_NAME}{_BODY}\s*</tool_call>", rf"{_TAG}?{_NAME}{_BODY}\s*<arg_key>"),
    "json_calls": (rf"(?:(?:\[TOOL_CALLS\]|<\|python_tag\|>)\s*|{_BARE}){_JSON_CALL}",),
    "json_arguments": (
        rf"(?:\[TOOL_CALLS\]\s*)?{_NAME}(?:\[CALL_ID\]\w+)?\[ARGS\]{_BODY}",
        rf"\[TOOL_CALLS\]\s*{_NAME}{_BODY}\s*\{{",
        rf'{_BARE}{_NAME}{_BODY}\{{\s*"',
    ),
    "literals": (
        rf"(?:(?:<\|tool_call>|<start_function_call>)\s*|{_BARE})call:(?:[\w.-]+:)?{_NAME}{_BODY}[{{(]",
        rf"<\|python_tag\|>\s*\[?{_NAME}{_BODY}\(",
    ),
    "harmony": (
        rf"(?:<\|start\|>|<\|channel\|>|to=)(?:<\|(?:channel|constrain)\|>|[\w.= -]){{1,200}}<\|message\|>{_BODY}",
    ),
}
_RECIPIENT = re.compile(r"to=([\w.-]+)")
_CHANNEL = re.compile(r"<\|channel\|>\s*(\w+)")


@dataclass(frozen=True)
class Opening:
    """The start of a call, or the header of one of harmony's messages."""

    syntax: Syntax
    name: str
    """The tool that it names. A header with no recipient has none."""
    length: int
    """How many characters come before the arguments."""
    has_tag: bool = False
    """Whether it starts with `<tool_call>`."""
    is_bare: bool = False
    """Whether it has no token that only a call would have."""
    channel: str = ""


class Undecided(Exception):
    """What a token means depends on text that has not arrived."""


class Openings:
    """Finds the places at which one of `tags`, or a call of one of `tools`, may start."""

    def __init__(self, tags: Iterable[str], tools: Sequence[ToolSchema]) -> None:
        self.tools = {tool.name: tool for tool in tools}
        self.tokens, self._beginnings = _tokens_of(tuple(tags), tuple(self.tools))

    def start_of_unfinished(self, text: str, position: int) -> int:
        """Where the text ends in the first part of a token, or else its length."""
        position = max(position, len(text) - _LONGEST_TOKEN)
        tail = text[position:]
        starts = (tail.rfind("<"), tail.rfind("["), len(tail.rstrip(NAME_CHARACTERS)))
        return position + min((at for at in starts if at >= 0 and tail[at:] in self._beginnings), default=len(tail))

    def next_call(self, text: str, position: int) -> int:
        """Where the next opening is in a finished text, or else its length."""
        starts = (found.start() for found in self.tokens.finditer(text, position))
        return next((start for start in starts if read_opening(text[start : start + LOOKAHEAD])), len(text))


def read_opening(text: str, *, may_grow: bool = False) -> Opening | None:
    """The opening that `text` starts with, if any. Raises `Undecided` if more text could still make it one."""
    is_undecided = False
    for syntax, pattern in _compiled_patterns():
        if not (found := pattern.match(text, partial=may_grow)):
            continue
        if found.partial:
            is_undecided = True
        elif syntax == "harmony":
            recipient, channel = _RECIPIENT.search(found[0]), _CHANNEL.search(found[0])
            name = tool_name(recipient[1]) if recipient else ""
            return Opening(syntax, name, found.end(), channel=channel[1] if channel else "")
        else:
            groups = found.groupdict()
            has_tag, is_bare = groups.get("tag") is not None, groups.get("bare") is not None
            return Opening(syntax, tool_name(found["name"]), found.start("body"), has_tag, is_bare)
    if is_undecided:
        raise Undecided
    return None


def tool_name(written: str) -> str:
    """A call's name without harmony's namespace or a token after it, and without the `.call` of Llama's."""
    return written.partition("<|")[0].strip().removeprefix("functions.").removesuffix(".call")


@lru_cache(maxsize=8)
def _tokens_of(tags: tuple[str, ...], tool_names: tuple[str, ...]) -> tuple[re.Pattern[str], frozenset[str]]:
    """Give a pattern for the tokens, and all their unfinished beginnings."""
    tokens = [*tags, *_HEADER_TOKENS, *((*_CALL_TOKENS, *tool_names) if tool_names else ())]
    pattern = re.compile("|".join([*map(re.escape, tokens), *([_JSON_START] if tool_names else [])]))
    return pattern, frozenset(token[:length] for token in tokens for length in range(1, len(token)))


@cache
def _compiled_patterns() -> "list[tuple[Syntax, regex.Pattern[str]]]":
    import regex  # Unlike `re`, it can tell that a text is the first part of a match.

    return [(syntax, regex.compile("|".join(patterns), regex.DOTALL)) for syntax, patterns in _PATTERNS.items()]
