"""A stranger's JSON Schema, cut down to the part that every model server and tool protocol understands."""

import math
from typing import Any

from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.models.decoding.loose_json import mapping, mappings, string
from kognisant_lsp.core.text.lines import clipped

Schema = dict[str, Any]

_TYPES = ("string", "integer", "number", "boolean", "array", "object", "null")
_MOST_NODES, _MOST_LEVELS, _MOST_CHOICES = 300, 8, 60
_MOST_NOTE_CHARACTERS = 240


def plain_parameters(schema: Schema) -> Schema:
    """A tool's parameters as a plain schema.

    References are written out, since the schema protocol nests this in a document where they would dangle.
    """
    plain = _Walk(schema).plain(schema, 0, ())
    return {"type": "object", "properties": {}} | {
        key: plain[key] for key in ("properties", "required") if key in plain
    }


class _Walk:
    def __init__(self, root: Schema) -> None:
        self._root = root
        self._nodes = 0

    def plain(self, schema: Schema, level: int, within: tuple[str, ...]) -> Schema:
        """The plain form of one schema.

        `within` has the references being written out. Past a limit, or in a cycle, only the type is kept.
        """
        self._nodes += 1
        if len(parts := mappings(schema.get("allOf"))) == 1:
            schema = parts[0] | schema
        reference = string(schema.get("$ref"))
        schema = self._referred(reference) | schema
        plain = _own_facts(schema)
        if level < _MOST_LEVELS and self._nodes < _MOST_NODES and reference not in within:
            plain |= self._children(schema, level + 1, (*within, reference) if reference else within)
        if "array" in plain.get("type", ()):  # Some hosts refuse an array that does not say what it holds.
            plain.setdefault("items", {})
        return plain

    def _children(self, schema: Schema, level: int, within: tuple[str, ...]) -> Schema:
        found: Schema = {}
        if fields := mapping(schema.get("properties")):
            found["properties"] = {name: self.plain(mapping(each), level, within) for name, each in fields.items()}
            if required := [name for name in _list(schema.get("required")) if string(name) and name in fields]:
                found["required"] = required
        elif options := mappings(schema.get("anyOf") or schema.get("oneOf")):
            found["anyOf"] = [self.plain(option, level, within) for option in options]
        for key in ("items", "additionalProperties"):
            if child := mapping(schema.get(key)):
                found[key] = self.plain(child, level, within)
        return found

    def _referred(self, reference: str) -> Schema:
        if not reference.startswith("#"):
            return {}
        found = self._root
        for key in reference.split("/")[1:]:
            found = mapping(found.get(key.replace("~1", "/").replace("~0", "~")))
        return found


def _own_facts(schema: Schema) -> Schema:
    facts: Schema = {}
    if kinds := [kind for kind in _list(schema.get("type")) or [schema.get("type")] if kind in _TYPES]:
        facts["type"] = kinds if len(kinds) > 1 else kinds[0]
    if note := one_line(string(schema.get("description"))):
        facts["description"] = clipped(note, _MOST_NOTE_CHARACTERS)
    choices = [schema["const"]] if "const" in schema else _list(schema.get("enum"))
    if 0 < len(choices) <= _MOST_CHOICES and all(map(_is_scalar, choices)):
        facts["enum"] = choices
    return facts


def _is_scalar(value: Any) -> bool:
    return math.isfinite(value) if isinstance(value, float) else not isinstance(value, list | dict)


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
