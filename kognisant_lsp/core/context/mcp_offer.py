"""How MCP tools are offered: whole while they fit a share of the window, and past that by name, through two tools.

A schema that is asked for arrives as a tool's result, so loading one never breaks the request's prefix.
"""

from itertools import groupby

from kognisant_lsp.core.base.messages import ToolSchema
from kognisant_lsp.core.context.budget import BYTES_PER_TOKEN, tool_tokens
from kognisant_lsp.core.tools.mcp.catalogue import SEPARATOR, Catalogue, best_matches, described, some_names

FIND, CALL = "find_tools", "call_tool"
_WINDOW_SHARE, _MOST_TOKENS = 8, 16_000
_MOST_WHOLE_TOOLS = 80  # Some hosts refuse a request with more than 128.
_MOST_FOUND = 5

_CALL_SCHEMA = ToolSchema(
    CALL,
    f"Call a tool that {FIND} has described.",
    {
        "type": "object",
        "properties": {"tool": {"type": "string"}, "input": {"type": "object", "additionalProperties": True}},
        "required": ["tool", "input"],
    },
)


def offer(catalogue: Catalogue, window: int) -> tuple[ToolSchema, ...]:
    budget = min(window // _WINDOW_SHARE, _MOST_TOKENS)
    by_server = [
        [tool.schema(name) for name, tool in tools]
        for _, tools in groupby(catalogue.items(), key=lambda entry: entry[1].server)
    ]
    if _fit(whole := [schema for schemas in by_server for schema in schemas], budget):
        return tuple(whole)
    # A small server stays whole beside a large one.
    whole, named = [], []
    for schemas in sorted(by_server, key=tool_tokens):
        if _fit(whole + schemas, budget // 2):
            whole += schemas
        else:
            named.append([schema.name for schema in schemas])
    room = int((budget - tool_tokens([*whole, _find_schema(""), _CALL_SCHEMA]) - 1) * BYTES_PER_TOKEN)
    return (*whole, _find_schema(_listing(named, room)), _CALL_SCHEMA)


def found_text(catalogue: Catalogue, query: str, most_characters: int) -> tuple[str, int]:
    """The best matches in full and the next by name, with the number of matches."""
    if not (names := best_matches(catalogue, query)):
        return f"No tool matches. There are: {some_names(list(catalogue), most_characters // 2)}.", 0
    room = int(most_characters * 0.8)
    texts: list[str] = []
    for name in names[:_MOST_FOUND]:
        text = described(name, catalogue[name], room)
        if len("\n\n".join([*texts, text])) > room:
            break
        texts.append(text)
    if others := names[len(texts) :]:
        texts.append(f"Also: {some_names(others, most_characters - room - 10)}.")
    return "\n\n".join(texts), len(names)


def _fit(schemas: list[ToolSchema], tokens: int) -> bool:
    return len(schemas) <= _MOST_WHOLE_TOOLS and tool_tokens(schemas) <= tokens


def _listing(servers: list[list[str]], room: int) -> str:
    """The names of the servers' tools, in `room` characters.

    Each server gets an equal share of the room that the smaller ones before it have left.
    """
    parts: list[str] = []
    for index, names in enumerate(servers):
        part = some_names(names, room // (len(servers) - index) - 2)
        if not part.startswith(names[0]):
            part = f"{names[0].partition(SEPARATOR)[0]} ({part})"
        if (room := room - len(part) - 2) < 0:
            break
        parts.append(part)
    return "; ".join(parts)


def _find_schema(listing: str) -> ToolSchema:
    return ToolSchema(
        FIND,
        f"Get the arguments of more tools, by name or keywords, then use {CALL}. They are: {listing}",
        {"type": "object", "properties": {"query": {"type": "string"}}, "required": ["query"]},
    )
