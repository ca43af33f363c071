"""Starting the user's MCP servers for a turn that has tools. A project's server asks first."""

import asyncio

from kognisant_lsp.core.base.errors import NobodyToAsk, Refusal
from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.permissions.actions import StartMcpServer
from kognisant_lsp.core.permissions.rulings import Allow, Ask
from kognisant_lsp.core.tools.mcp.servers import McpServer, fingerprint
from kognisant_lsp.core.tools.mcp.target import escaped, spelled_out
from kognisant_lsp.core.turn.mcp.sign_in import offer_sign_in
from kognisant_lsp.core.turn.turn_context import TurnContext


async def start_servers(turn: TurnContext) -> None:
    """Start the MCP servers that the turn may use.

    Await it before a prefix is made. It works once a turn, so a broken server costs one wait and one notice.
    """
    services = turn.services
    if turn.conversation.level is not Classification.COMPLEX or turn.activity.has_started_mcp:
        return
    turn.activity.note_mcp_start()
    loaded = services.loaded  # Another turn may read the settings again at any time.
    services.mcp.follow(loaded.settings.mcp_servers, services.mcp_surroundings())
    admitted = [
        server for server in services.mcp if await _may_start(turn, server, server.name in loaded.project_servers)
    ]
    await asyncio.gather(*(_start(turn, server) for server in admitted))


async def _may_start(turn: TurnContext, server: McpServer, is_projects: bool) -> bool:
    if server.is_admitted:
        return True
    key, shown = fingerprint(server.name, server.settings), spelled_out(server.settings)
    action = StartMcpServer(escaped(server.name), key, shown, is_projects, is_remote=bool(server.settings.url))
    match await turn.approvals.ruling(action):
        case Allow():
            server.is_admitted = True
        case Ask():
            async with server.asking:
                if server.is_admitted is None:
                    await _ask(turn, server, action)
    return bool(server.is_admitted)


async def _ask(turn: TurnContext, server: McpServer, action: StartMcpServer) -> None:
    try:
        server.is_admitted = await turn.approvals.allows(action)
    except NobodyToAsk:
        turn.services.reporter.warn_once(f"{server.title} is the project's, and is left out until you can be asked.")


async def _start(turn: TurnContext, server: McpServer) -> None:
    if server.tools and not server.is_running:  # Its tools are known, so it can wait for a call.
        return
    starting = server.start()
    if server.stalled_at_start:  # It would hold up every turn. If it answers this time, the next turn has its tools.
        return
    if not server.is_running:
        turn.events.progress(f"Starting the MCP server {escaped(server.name)}")
    fault = await asyncio.shield(starting)
    try:
        if isinstance(fault, str) and server.wants_sign_in and await offer_sign_in(turn, server):
            fault = await asyncio.shield(server.start())
    except Refusal:
        fault = server.fault or fault
    if isinstance(fault, str):
        left_out = "" if server.tools else " Its tools are left out; /tools shows its state, and /log what it printed."
        turn.services.reporter.warn_once(f"{server.title} {fault}.{left_out}")
