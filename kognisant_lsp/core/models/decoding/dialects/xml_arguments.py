"""Reads the arguments of Qwen's and GLM's XML calls. Values have no quotes, so the tool's schema gives the types."""

import re
from dataclasses import dataclass
from typing import Any

from kognisant_lsp.core.models.decoding.loose_json import mapping, mappings, parse


@dataclass(frozen=True)
class XmlMarkup:
    """The tags around one argument."""

    key: re.Pattern[str]
    """All that comes before the value."""
    value_tags: re.Pattern[str]
    """The tags that open and close a value."""
    after_value: re.Pattern[str]
    """What may follow the closing tag. Before anything else, that tag is part of the value."""
    has_own_lines: bool
    """Whether the chat template puts a line end on each side of a value."""


QWEN = XmlMarkup(
    re.compile(r"\s*<parameter=([^<>\n]+)>"),
    re.compile(r"<parameter=|</parameter>"),
    re.compile(r"\s*(?:<parameter=|</function>|</tool_call>|\Z)"),
    has_own_lines=True,
)
GLM = XmlMarkup(
    re.compile(r"\s*<arg_key>([^<>]+)</arg_key>\s*<arg_value>"),
    re.compile(r"</?arg_value>"),
    re.compile(r"\s*(?:(?:[\w.-]+\s*)?<arg_key>|</?tool_call>|\Z)"),
    has_own_lines=False,
)
_PYTHON_WORDS = {"True": "true", "False": "false", "None": "null"}


def read_xml_arguments(
    text: str, position: int, markup: XmlMarkup, parameters: dict[str, Any]
) -> tuple[dict[str, Any], int] | None:
    """The arguments at `position` and where they end, or None if a value is not closed or a name is given twice."""
    arguments: dict[str, Any] = {}
    fields = mapping(parameters.get("properties"))
    while key := markup.key.match(text, position):
        name, closing = key[1].strip(), _closing_tag(text, key.end(), markup)
        if closing is None or name in arguments:
            return None
        value = text[key.end() : closing.start()]
        if markup.has_own_lines:
            line_end = "\r\n" if value.startswith("\r\n") else "\n"
            value = value.removeprefix(line_end).removesuffix(line_end)
        arguments[name] = _typed(value, fields[name]) if name in fields else value
        position = closing.end()
    return arguments, position


def _closing_tag(text: str, position: int, markup: XmlMarkup) -> re.Match[str] | None:
    """The tag that ends a value. The value may itself hold whole calls, as a page about them does."""
    depth = 0
    for tag in markup.value_tags.finditer(text, position):
        if not tag[0].startswith("</"):
            depth += 1
        elif depth:
            depth -= 1
        elif markup.after_value.match(text, tag.end()):
            return tag
    return None


def _typed(text: str, schema: Any) -> Any:
    """The value as its schema's type. Where text is allowed, only an allowed structure or null is converted."""
    kinds = _kinds(mapping(schema))
    spelled = _PYTHON_WORDS.get(text.strip(), text.strip())
    if spelled == "null":
        return None if "null" in kinds or "string" not in kinds else text
    value = parse(spelled)
    if "string" not in kinds:
        return text if value is None else value
    is_allowed = (isinstance(value, list) and "array" in kinds) or (isinstance(value, dict) and "object" in kinds)
    return value if is_allowed else text


def _kinds(schema: dict[str, Any]) -> list[Any]:
    own = schema.get("type")
    return [
        *(own if isinstance(own, list) else [own]),
        *(kind for option in mappings(schema.get("anyOf")) for kind in _kinds(option)),
    ]
