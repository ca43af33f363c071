"""A stranger's JSON Schema, rewritten with the few keywords that every model server and tool protocol takes.

What those keywords cannot say is said in a description, so that the model still learns of it.
"""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple
from urllib.parse import unquote

from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.models.decoding.loose_json import compact, mapping, mappings, string
from kognisant_lsp.core.text.lines import clipped

Schema = dict[str, Any]

_TYPE_NAMES = {
    str: "string",
    int: "integer",
    float: "number",
    bool: "boolean",
    list: "array",
    dict: "object",
    type(None): "null",
}
_KEYWORDS_IN_WORDS = (
    *("default", "format", "pattern", "minLength", "maxLength", "minItems", "maxItems", "uniqueItems"),
    *("minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf", "dependentRequired", "not"),
)
_INHERITED_BY_OPTIONS = ("type", "items", "required", "enum", "additionalProperties")
_ANY_ITEM = [{"type": kind} for kind in ("string", "number", "boolean", "object")]
_LEAST_NODE_LIMIT, _CHARACTERS_PER_NODE, _MOST_LEVELS, _MOST_CHOICES = 1000, 5, 20, 500
_MOST_DESCRIPTION_CHARACTERS, _MOST_VALUE_CHARACTERS = 1000, 200
_REPEATS, _TOO_LARGE = "It has the same form as the one that it is in.", "Its parts are not shown."


class _Source(NamedTuple):
    """A part of the stranger's schema, and the references that led to it."""

    schema: Schema
    within: frozenset[str] = frozenset()


def plain_parameters(schema: Schema) -> tuple[Schema, str]:
    """A tool's parameters as one plain object, and a sentence on which of them go together, if that needs saying.

    References are written out, since the schema protocol nests this in a document where they would dangle.
    """
    walk = _Walk(schema)
    return walk.object_form(walk.parts([_Source(schema)]), 0)


class _Walk:
    def __init__(self, root: Schema) -> None:
        self._root = root
        # Only references that multiply can make the plain form much larger than the schema itself.
        self._nodes_left = max(_LEAST_NODE_LIMIT, len(compact(root)) // _CHARACTERS_PER_NODE)

    def parts(self, sources: Sequence[_Source]) -> list[_Source]:
        """The sources, and all that they take in through `allOf` and `$ref`."""
        parts, followed = list(sources), set()
        for schema, within in parts:
            self._nodes_left -= 1
            parts += [_Source(each, within) for each in mappings(schema.get("allOf"))]
            if (reference := string(schema.get("$ref"))) and reference not in followed:
                followed.add(reference)
                referred = self._referred(reference)
                if reference in within:
                    referred = {"type": _types(referred), "description": _REPEATS}
                parts.append(_Source(referred, within | {reference}))
        return parts

    def object_form(self, parts: list[_Source], level: int) -> tuple[Schema, str]:
        """An object with the fields of all its alternatives, and a sentence that tells those apart.

        Anthropic and OpenAI refuse alternatives at the root, and Gemini refuses them beside an object's own fields.
        """
        if self._is_past_a_limit(level):
            return {"type": "object", "properties": {}}, _TOO_LARGE
        sources: dict[str, list[_Source]] = {}
        for schema, within in parts:
            for name, field in mapping(schema.get("properties")).items():
                sources.setdefault(name, []).append(_Source(mapping(field), within))
        required = [name for schema, _ in parts for name in _list(schema.get("required")) if string(name)]
        forms = {name: [self._plain(sources.get(name, []), level + 1)] for name in dict.fromkeys([*sources, *required])}
        notes = []
        for group, is_choice in _groups(parts):
            options = [self.object_form(self.parts([option]), level + 1) for option in group]
            for option, _ in options:
                for name, field in option["properties"].items():
                    forms.setdefault(name, []).append(field)
            if is_choice:
                needs = [option.get("required", []) for option, _ in options]
                required += [name for name in needs[0] if all(name in others for others in needs)]
                notes.append(f"Give the fields of one form: {' or '.join(_form_in_words(*each) for each in options)}.")
        form: Schema = {"type": "object", "properties": {name: _any_of(each) for name, each in forms.items()}}
        if required:
            form["required"] = list(dict.fromkeys(required))
        if others := _any_of([self._plain([source], level + 1) for source in _sources_of_other_fields(parts)]):
            form["additionalProperties"] = others
        return form, " ".join(notes)

    def _plain(self, sources: Sequence[_Source], level: int) -> Schema:
        """The plain form of a value that must fit all of `sources`."""
        parts = self.parts(sources)
        facts = {key: value for schema, _ in reversed(parts) for key, value in schema.items()}
        types, notes = _types(facts), [_own_words(facts)]
        options = [option for group, is_choice in _groups(parts) if is_choice for option in group]
        if options and "properties" not in facts and not self._is_past_a_limit(level):
            # Moonshot refuses a type beside `anyOf`, so each option gets what they have in common.
            common = [_Source({key: own[key] for key in _INHERITED_BY_OPTIONS if key in own}, at) for own, at in parts]
            common = [source for source in common if source.schema]
            allowed = [self._plain([option, *common], level + 1) for option in options]
            return _described(_any_of(allowed) if all(allowed) else {}, notes)
        choices = _choices(facts)
        words = [choice for choice in choices if choice is not None]
        are_of_items = set(types) - {"null"} == {"array"} and not any(isinstance(each, list) for each in choices)
        # Gemini takes an `enum` only on text, and only if no choice is empty.
        is_enum = 0 < len(words) <= _MOST_CHOICES and all(map(string, words))
        if words and not are_of_items and not (is_enum and "string" in types):
            notes.append(_choices_in_words(choices))
        forms: list[Schema] = []
        for kind in types:
            form: Schema = {"type": kind}
            if kind == "object":
                form, note = self.object_form(parts, level)
                form = {key: value for key, value in form.items() if value}
                notes.append(note)
            elif kind == "array":
                form["items"], note = self._items(parts, words if are_of_items else [], level)
                notes.append(note)
            elif kind == "string" and is_enum:
                form["enum"] = words
            forms.append(form)
        return _described(_any_of(forms), notes)

    def _items(self, parts: list[_Source], choices: list[Any], level: int) -> tuple[Schema, str]:
        """The form of an array's items, which some hosts insist on, and a sentence on their order if they have one."""
        if self._is_past_a_limit(level):
            return {"anyOf": _ANY_ITEM}, _TOO_LARGE
        sources = [_Source(items, within) for schema, within in parts if (items := mapping(schema.get("items")))]
        usual = self._plain([*sources, _Source({"enum": choices})] if choices else sources, level + 1)
        by_place = [
            self._plain([_Source(item, within)], level + 1)
            for schema, within in parts
            for item in mappings(schema.get("prefixItems") or schema.get("items"))
        ]
        order = f"In this order: {', '.join(item.get('type', 'any') for item in by_place)}." if by_place else ""
        items = _any_of([*by_place, usual])
        return (items if items.keys() & {"type", "anyOf"} else items | {"anyOf": _ANY_ITEM}), order

    def _is_past_a_limit(self, level: int) -> bool:
        return level > _MOST_LEVELS or (level > 0 and self._nodes_left < 0)

    def _referred(self, reference: str) -> Schema:
        if not reference.startswith("#"):
            return {"description": f"Its form is given at {reference}."}
        found: Any = self._root
        for key in unquote(reference).split("/")[1:]:
            entries = {str(place): item for place, item in enumerate(found)} if isinstance(found, list) else found
            found = mapping(entries).get(key.replace("~1", "/").replace("~0", "~"))
        return mapping(found)


def _groups(parts: list[_Source]) -> Iterator[tuple[list[_Source], bool]]:
    """The groups of schemas that hold only sometimes, each with whether one of the group must."""
    for schema, within in parts:
        conditional = [schema.get("then"), schema.get("else"), *mapping(schema.get("dependentSchemas")).values()]
        for group, is_choice in ((schema.get("oneOf"), True), (schema.get("anyOf"), True), (conditional, False)):
            if options := mappings(group):
                yield [_Source(option, within) for option in options], is_choice


def _sources_of_other_fields(parts: list[_Source]) -> Iterator[_Source]:
    for schema, within in parts:
        for each in mappings([schema.get("additionalProperties"), *mapping(schema.get("patternProperties")).values()]):
            yield _Source(each, within)


def _types(facts: Schema) -> list[str]:
    """The types that a schema states, or else those that its other keywords imply."""
    stated = [kind for kind in _TYPE_NAMES.values() if kind in (_list(facts.get("type")) or [facts.get("type")])]
    if stated:
        return stated
    if facts.keys() & {"properties", "additionalProperties", "patternProperties"}:
        return ["object"]
    if facts.keys() & {"items", "prefixItems"}:
        return ["array"]
    return list(dict.fromkeys(_TYPE_NAMES[type(choice)] for choice in _choices(facts)))


def _choices(facts: Schema) -> list[Any]:
    return [facts["const"]] if "const" in facts else _list(facts.get("enum"))


def _any_of(forms: list[Schema]) -> Schema:
    """One schema that allows each of `forms`. Those that say nothing, or repeat another, are left out."""
    distinct: dict[str, Schema] = {}
    for form in filter(None, forms):
        for option in form["anyOf"] if form.keys() == {"anyOf"} else [form]:
            if option.keys() == {"type", "enum"} and (earlier := distinct.get("enum")):
                option = option | {"enum": list(dict.fromkeys(earlier["enum"] + option["enum"]))}
            distinct["enum" if option.keys() == {"type", "enum"} else compact(option)] = option
    options = list(distinct.values())
    return {"anyOf": options} if len(options) > 1 else next(iter(options), {})


def _described(form: Schema, notes: list[str]) -> Schema:
    description = " ".join(filter(None, [*notes, form.get("description")]))
    return form | {"description": description} if description else form


def _own_words(facts: Schema) -> str:
    description = clipped(one_line(string(facts.get("description"))), _MOST_DESCRIPTION_CHARACTERS)
    limits = [f"{key} {_value_in_words(facts[key])}" for key in _KEYWORDS_IN_WORDS if facts.get(key) is not None]
    return f"{description} [{', '.join(limits)}]".lstrip() if limits else description


def _choices_in_words(choices: list[Any]) -> str:
    more = f", and {len(choices) - _MOST_CHOICES:,} more" if len(choices) > _MOST_CHOICES else ""
    return f"One of: {', '.join(map(_value_in_words, choices[:_MOST_CHOICES]))}{more}."


def _form_in_words(form: Schema, note: str) -> str:
    fields = []
    for name, field in form["properties"].items():
        fixed = f"={_value_in_words(field['enum'][0])}" if len(field.get("enum", ())) == 1 else ""
        fields.append(f"{name}{fixed}" if name in form.get("required", ()) else f"optional {name}{fixed}")
    return f"({', '.join(filter(None, [*fields, note])) or 'none'})"


def _value_in_words(value: Any) -> str:
    return clipped(compact(value), _MOST_VALUE_CHARACTERS)


def _list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []
