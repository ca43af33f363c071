"""Rewrite the generated tables in the docs from the server's own models. A test fails when they have drifted."""

import asyncio
import json
import re
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, get_args

from pydantic import BaseModel
from pydantic.json_schema import JsonSchemaMode, models_json_schema

from kognisant_lsp.cli.door import TerminalDoor
from kognisant_lsp.cli.main import extend
from kognisant_lsp.core.base.events import BaseEvent, Event
from kognisant_lsp.core.base.settings import ActionSettings, AgentSettings, ModelSettings, Settings
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.core.slash.command import SlashCommand
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.lsp.protocol import METHODS

DOCS = Path(__file__).parents[1] / "docs"
_BLOCK = re.compile(r"(<!-- generated: (\w+) -->\n).*?(<!-- end -->)", re.DOTALL)
Schema = dict[str, Any]


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    cells = (
        [" ".join(cell.split()).replace("|", "\\|") for cell in row] for row in (heads, ["---"] * len(heads), *rows)
    )
    return "".join(f"| {' | '.join(row)} |\n" for row in cells)


def type_of(schema: Schema) -> str:
    if "$ref" in schema:
        return str(schema["$ref"].rpartition("/")[2])
    if "anyOf" in schema:
        return " or ".join(map(type_of, schema["anyOf"]))
    if "enum" in schema:
        return ", ".join(f"`{value}`" for value in schema["enum"])
    return f"list of {type_of(schema['items'])}" if "items" in schema else str(schema["type"])


def settings_table(model: type[BaseModel]) -> str:
    def default(name: str, spec: Schema) -> str:
        if model.model_fields[name].is_required():
            return "required"
        return "" if spec["default"] in (None, []) else f"`{json.dumps(spec['default'])}`"

    rows = (
        (f"`{name}`", type_of(spec).removesuffix(" or null"), default(name, spec), spec["description"])
        for name, spec in model.model_json_schema()["properties"].items()
    )
    return table(("Key", "Type", "Default", "Meaning"), rows)


def fields(schema: Schema, without: Iterable[str] = ()) -> str:
    described = (
        f"`{name}{'' if name in schema.get('required', ()) else '?'}`: {type_of(spec)}. {spec.get('description', '')}"
        for name, spec in schema["properties"].items()
        if name not in without
    )
    return "<br>".join(each.strip() for each in described)


def protocol_tables() -> dict[str, str]:
    events = get_args(Event)
    used: list[tuple[type[BaseModel], JsonSchemaMode]] = [(event, "serialization") for event in events]
    for method in METHODS:
        from_server = method.kind.startswith("server")
        used.append((method.params, "serialization" if from_server else "validation"))
        used += [(method.result, "validation" if from_server else "serialization")] if method.result else []
    schemas = models_json_schema(used)[1]["$defs"]
    methods = (
        (f"`{each.name}`", each.kind, each.params.__name__, each.result.__name__ if each.result else "", each.summary)
        for each in METHODS
    )
    common = ["type", *(field.alias or "" for field in BaseEvent.model_fields.values())]
    event_rows = [
        (f"`{schema['properties']['type']['const']}`", schema["description"], fields(schema, common))
        for schema in (schemas.pop(event.__name__) for event in events)
    ]
    return {
        "methods": table(("Method", "Kind", "Params", "Result", "Meaning"), methods),
        "events": table(("`type`", "Meaning", "Fields"), event_rows),
        "types": table(("Type", "Fields"), ((name, fields(schema)) for name, schema in schemas.items())),
    }


async def slash_commands() -> list[SlashCommand]:
    """Those of a language server's runtime, once every layer has registered its own."""
    with tempfile.TemporaryDirectory() as folder:
        runtime = Runtime(TerminalDoor(), Folders([Path(folder)]), environ={"KOGNISANT_HOME": folder})
        extend(runtime)
        await runtime.close()
    return runtime.commands.own


def generated_pages() -> dict[Path, str]:
    commands = asyncio.run(slash_commands())
    blocks = {
        "settings": settings_table(Settings),
        "model_settings": settings_table(ModelSettings),
        "agent_settings": settings_table(AgentSettings),
        "action_settings": settings_table(ActionSettings),
        "commands": table(("Command", "Does"), ((f"`{each.usage}`", each.summary) for each in commands)),
        **protocol_tables(),
    }
    pages = {path: path.read_text("utf-8") for path in sorted(DOCS.glob("*.md"))}
    return {
        path: _BLOCK.sub(lambda found: found[1] + blocks[found[2]] + found[3], text) for path, text in pages.items()
    }


if __name__ == "__main__":
    for page, content in generated_pages().items():
        if content != page.read_text("utf-8"):
            page.write_text(content, "utf-8")
