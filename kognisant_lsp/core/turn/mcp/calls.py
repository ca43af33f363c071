"""A model's call of an MCP tool, from its approval to the result that the model reads."""

import asyncio
import json
from collections.abc import Callable
from typing import Any

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.messages import ToolCall
from kognisant_lsp.core.base.wording import counted, one_line, size
from kognisant_lsp.core.context.mcp_offer import CALL, FIND, found_text
from kognisant_lsp.core.models.decoding.call_parsing import read_arguments
from kognisant_lsp.core.models.decoding.loose_json import string
from kognisant_lsp.core.permissions.actions import CallMcpTool
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.mcp.catalogue import SEPARATOR, Catalogue, McpTool, best_matches, described, some_names
from kognisant_lsp.core.tools.mcp.results import read_result
from kognisant_lsp.core.tools.mcp.servers import McpServer, fingerprint
from kognisant_lsp.core.tools.mcp.target import escaped
from kognisant_lsp.core.tools.mcp.watch import SignInNeeded
from kognisant_lsp.core.tools.tool import ToolResult
from kognisant_lsp.core.turn.mcp.sign_in import offer_sign_in
from kognisant_lsp.core.turn.turn_context import TurnContext

_MOST_HINT_CHARACTERS = 200


def is_mcp_name(name: str) -> bool:
    return name in (FIND, CALL) or SEPARATOR in name


def is_mcp_call(turn: TurnContext, call: ToolCall) -> bool:
    return is_mcp_name(call.name) and any(server.tools for server in turn.services.mcp)


def permit_for(server: McpServer, tool: McpTool) -> str:
    return f"{fingerprint(server.name, server.settings)} {tool.name}"


async def run_mcp_call(
    turn: TurnContext, call: ToolCall, begin: Callable[[str], None], most_characters: int
) -> ToolResult:
    """Carry out a model's call of an MCP tool. `begin` opens the call's box under a title."""
    if call.fault:
        raise Refusal(call.fault)
    is_plan = turn.settings.mode == "plan"
    catalogue = await asyncio.to_thread(turn.services.mcp.catalogue, read_only=is_plan and call.name == FIND)
    if call.name == FIND:
        begin(f"Find tools {(query := string(call.arguments.get('query')))}")
        text, count = await asyncio.to_thread(found_text, catalogue, query, most_characters)
        return ToolResult(text, counted(count, "match"))
    name, arguments = _unwrapped(call) if call.name == CALL else (call.name, call.arguments)
    name = await asyncio.to_thread(_known_name, catalogue, name)
    tool = catalogue[name]
    begin(f"Call {tool.path}")
    if missing := [key for key in tool.parameters.get("required", ()) if key not in arguments]:
        usage = described(name, tool, most_characters * 3 // 4)
        raise Refusal(f"Bad arguments for {name}: it needs {', '.join(missing)}.", excerpt=usage)
    if not (server := turn.services.mcp.get(tool.server)) or not server.is_admitted:
        raise Refusal(f"The settings of {tool.server} have changed, so its tools wait for the next turn.")
    if not await _may_call(turn, server, tool, arguments):
        raise Refusal("The user did not allow this call.")
    result = await _call_signed_in(turn, server, tool, arguments)
    text, images = await asyncio.to_thread(read_result, result, most_characters)
    if result.get("isError"):
        hint = clipped(one_line(text), _MOST_HINT_CHARACTERS)
        return ToolResult(f"Error: {text}", hint, went_badly=True, images=images)
    return ToolResult(text, size(len(text.encode())), images=images)


async def _call_signed_in(
    turn: TurnContext, server: McpServer, tool: McpTool, arguments: dict[str, Any]
) -> dict[str, Any]:
    try:
        return await server.call(tool.name, arguments)
    except SignInNeeded:
        if not await offer_sign_in(turn, server):
            raise
    return await server.call(tool.name, arguments)  # The first call was turned away, so it did not act.


def _unwrapped(call: ToolCall) -> tuple[str, dict[str, Any]]:
    given = dict(call.arguments)
    name = string(given.pop("tool", None))
    arguments = read_arguments(given.get("input", given.get("arguments", given)) or {})
    if not name or arguments is None:
        raise Refusal(f"{CALL} takes the name of a tool, and its arguments as an object in input.")
    return name, arguments


def _known_name(catalogue: Catalogue, name: str) -> str:
    """The catalogue's name for the tool that the model named.

    A name without its server's is forgiven where only one tool has it.
    """
    if name in catalogue:
        return name
    if len(meant := [each for each, tool in catalogue.items() if name in (tool.name, tool.path)]) == 1:
        return meant[0]
    nearest = meant or best_matches(catalogue, name) or list(catalogue)
    raise Refusal(f"There is no tool {name}: try {some_names(nearest, _MOST_HINT_CHARACTERS)}.")


async def _may_call(turn: TurnContext, server: McpServer, tool: McpTool, arguments: dict[str, Any]) -> bool:
    lines = f"{escaped(tool.path)} {json.dumps(arguments, ensure_ascii=False, indent=2)}".split("\n")
    shown = "\n".join(map(escaped, lines))
    permit = permit_for(server, tool)
    return await turn.approvals.allows(CallMcpTool(tool.path, permit, escaped(tool.path), shown, tool.is_read_only))
