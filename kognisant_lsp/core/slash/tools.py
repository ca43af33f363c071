"""`/tools`: what the model may call, and how the MCP servers are."""

import asyncio

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.wording import paragraphs
from kognisant_lsp.core.context.prefix import offered_tools
from kognisant_lsp.core.permissions.table import MCP_GRANT
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.slash.command import SlashCall, bullets
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.mcp.catalogue import some_names
from kognisant_lsp.core.tools.tool import Tool, schema_of
from kognisant_lsp.core.turn.mcp.status import server_state

_MOST_TOOLS_DESCRIBED = 40


async def tools(call: SlashCall) -> str:
    if call.argument.lower() == "reset":
        await _reset_servers(call)
    elif call.argument:
        raise UsageError("Write /tools, or /tools reset.")
    skills = await asyncio.to_thread(call.services.guidance.skills_for_model)
    built_in = bullets([*map(_row, offered_tools(call.services, call.settings, skills, is_full_profile=True))])
    return paragraphs(built_in, *await asyncio.to_thread(_server_sections, call.services, call.settings))


def _row(tool: type[Tool]) -> str:
    row = f"`{tool.tool_name}`: {schema_of(tool).description}"
    return f"{row} Only the `full` profile gets it." if tool.needs_full_profile else row


async def _reset_servers(call: SlashCall) -> None:
    services, allowed = call.services, call.session.grants
    services.mcp.drop([server.name for server in services.mcp])
    allowed -= {scope for scope in allowed if scope.startswith(MCP_GRANT)}
    await asyncio.to_thread(services.stores.permits.clear, "mcp_servers")
    await asyncio.to_thread(services.stores.permits.clear, "mcp_tools")
    await asyncio.to_thread(services.stores.sign_ins.clear)


def _server_sections(services: Services, settings: Settings) -> list[str]:
    catalogue = services.mcp.catalogue(read_only=settings.mode == "plan")
    sections = []
    for server, configured in settings.mcp_servers.items():
        names = [name for name, tool in catalogue.items() if tool.server == server and not configured.disabled]
        rows = [f"`{name}`: {clipped(catalogue[name].description, 120)}" for name in names[:_MOST_TOOLS_DESCRIBED]]
        if rest := names[_MOST_TOOLS_DESCRIBED:]:
            rows.append(f"Also `{some_names(rest, 2000)}`")
        sections += [f"{server_state(services, server, configured)[1]}.", bullets(rows)]
    return sections
