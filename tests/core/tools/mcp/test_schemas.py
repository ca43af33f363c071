"""What the model is told of an MCP tool's arguments."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.models.tool_protocols.text import as_text
from kognisant_lsp.core.tools.mcp.catalogue import McpTool

TEXT, WHOLE, NULL = {"type": "string"}, {"type": "integer"}, {"type": "null"}
KEYWORDS = ["type", "properties", "required", "items", "prefixItems", "anyOf", "oneOf", "allOf", "enum", "const"]
KEYWORDS += ["$ref", "description", "additionalProperties", "then", "default"]
SCHEMAS = st.recursive(
    st.sampled_from(["string", "array", "object", "", "#", "#/properties/type", None, True, 1, float("nan")]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYWORDS), inner, max_size=4),
)


def tool(schema):
    return McpTool.read("s", {"name": "t", "description": "Does it.", "inputSchema": schema})


def record(*required, **fields):
    return {"type": "object", "properties": fields} | ({"required": list(required)} if required else {})


def check_that_providers_take(node):
    assert node.keys() <= {"type", "description", "enum", "properties", "required", "items", "anyOf"} | {
        "additionalProperties"
    }
    assert isinstance(node.get("type", ""), str) and not {"type", "anyOf"} <= node.keys()
    assert "enum" not in node or (node["type"] == "string" and all(isinstance(x, str) and x for x in node["enum"]))
    assert ("items" in node) == (node.get("type") == "array") and node.get("items") != {}
    assert set(node.get("required", ())) <= node.get("properties", {}).keys()
    nested = [node[key] for key in ("items", "additionalProperties") if key in node]
    for child in (*node.get("properties", {}).values(), *node.get("anyOf", ()), *nested):
        check_that_providers_take(child)


@pytest.mark.parametrize("keyword", ["oneOf", "anyOf"])
def test_alternatives_at_the_root_become_one_object_and_a_sentence(keyword):
    by_id = record("by", "id", by={"const": "id"}, id=WHOLE)
    by_slug = record("by", by={"const": "slug"}, slug=TEXT)
    read = tool({**record(note=TEXT), keyword: [by_id, {"$ref": "#/$defs/by%20slug"}], "$defs": {"by slug": by_slug}})
    assert read.parameters == record("by", note=TEXT, by=TEXT | {"enum": ["id", "slug"]}, id=WHOLE, slug=TEXT)
    assert read.description == 'Does it. Give the fields of one form: (by="id", id) or (by="slug", optional slug).'


def test_all_parts_and_conditions_bring_their_arguments():
    parts = [{"$ref": "#/$defs/base"}, record("b", b={"$ref": "#/$defs/base"}), {"then": record("c", c=TEXT)}]
    read = tool({"allOf": parts, "required": ["d"], "$defs": {"base": record("a", a=WHOLE)}})
    assert read.parameters == record("d", "b", "a", b=record("a", a=WHOLE), a=WHOLE, d={}, c=TEXT)


@pytest.mark.parametrize(
    ("given", "sent"),
    [
        ({"type": "array", "enum": ["a", "b"]}, {"type": "array", "items": TEXT | {"enum": ["a", "b"]}}),
        (
            {"type": ["array", "null"], "items": WHOLE, "enum": [1, 2]},
            {"anyOf": [{"type": "array", "items": WHOLE | {"description": "One of: 1, 2."}}, NULL]},
        ),
        ({"enum": ["", "a"]}, TEXT | {"description": 'One of: "", "a".'}),
        ({"enum": ["a", None]}, {"anyOf": [TEXT | {"enum": ["a"]}, NULL]}),
        ({"enum": [f"c{n}" for n in range(300)]}, TEXT | {"enum": [f"c{n}" for n in range(300)]}),
        (TEXT | {"oneOf": [{"const": "a"}, {"const": "b"}]}, TEXT | {"enum": ["a", "b"]}),
        (WHOLE | {"description": "Rows.", "maximum": 9}, WHOLE | {"description": "Rows. [maximum 9]"}),
        (
            {"prefixItems": [TEXT, WHOLE]},
            {"type": "array", "items": {"anyOf": [TEXT, WHOLE]}, "description": "In this order: string, integer."},
        ),
        ({"$ref": "#/examples/1"}, WHOLE),
        ({"anyOf": [{}, NULL]}, {}),
        (
            record(a=TEXT, b=TEXT) | {"anyOf": [{"required": ["a"]}, {"required": ["b"]}]},
            record(a=TEXT, b=TEXT) | {"description": "Give the fields of one form: (a) or (b)."},
        ),
        (
            {"$ref": "#/$defs/tree"},
            record(left={"type": "object", "description": "It has the same form as the one that it is in."}),
        ),
    ],
)
def test_a_field_keeps_its_meaning(given, sent):
    others = {"examples": [TEXT, WHOLE], "$defs": {"tree": record(left={"$ref": "#/$defs/tree"})}}
    assert tool(record(field=given) | others).parameters == record(field=sent)


def test_a_large_schema_stays_whole_in_the_text_protocol_too():
    fields = {f"f{n}": record(ranks={"type": "array", "items": {"enum": [n, -1]}}) for n in range(600)}
    assert "One of: 599, -1." in as_text([], [tool(record(**fields)).schema("t")])[0].content


def test_references_that_multiply_are_cut_short_and_it_is_said():
    levels = {f"n{n}": {"properties": {key: {"$ref": f"#/$defs/n{n + 1}"} for key in "abcdefghij"}} for n in range(30)}
    sent = json.dumps(tool({"$ref": "#/$defs/n0", "$defs": levels}).parameters)
    assert len(sent) < 100_000 and "Its parts are not shown." in sent


@given(SCHEMAS, SCHEMAS)
def test_any_schema_can_be_sent_by_every_protocol(field, root):
    schema = tool((root if isinstance(root, dict) else {}) | {"properties": {"type": field}}).schema("t")
    check_that_providers_take(json.loads(json.dumps(schema.parameters, allow_nan=False)))
    assert "- t(type" in as_text([Message("user", "")], [schema])[0].content
