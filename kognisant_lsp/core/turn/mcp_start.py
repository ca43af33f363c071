"""Starting the user's MCP servers for a turn that has tools. A project's server asks first."""

import asyncio
from weakref import WeakSet

from kognisant_lsp.core.base.errors import NobodyToAsk
from kognisant_lsp.core.tools.mcp.servers import Server, fingerprint
from kognisant_lsp.core.tools.mcp.target import escaped, spelled_out
from kognisant_lsp.core.turn.classify import Classification
from kognisant_lsp.core.turn.permission import keep_permit
from kognisant_lsp.core.turn.turn import Turn

_served: WeakSet[Turn] = WeakSet()


async def start_servers(turn: Turn) -> None:
    """Await it before a head is made. It works once a turn, so a broken server costs one wait and one notice."""
    parts = turn.parts
    if turn.conversation.level is not Classification.COMPLEX or turn in _served:
        return
    _served.add(turn)
    loaded = parts.loaded  # Another turn may read the settings again at any time.
    parts.mcp.follow(loaded.settings.mcp_servers, parts.mcp_surroundings())
    admitted = [server for server in parts.mcp if await _may_start(turn, server, server.name in loaded.project_servers)]
    await asyncio.gather(*(_start(turn, server) for server in admitted))


async def _may_start(turn: Turn, server: Server, is_projects: bool) -> bool:
    parts, key = turn.parts, fingerprint(server.name, server.settings)
    if server.is_admitted or not is_projects or key in await asyncio.to_thread(parts.stores.permits.all, "mcp_servers"):
        server.is_admitted = True
    elif not turn.request.background:
        async with server.asking:
            if server.is_admitted is None:
                await _ask(turn, server, key)
    return bool(server.is_admitted)


async def _ask(turn: Turn, server: Server, key: str) -> None:
    what = "Connect to it?" if server.settings.url else "Start it, with your rights and no sandbox?"
    title = f"This project sets a new or changed MCP server, {escaped(server.name)}. {what}"
    try:
        server.is_admitted = await turn.allows("question", title, spelled_out(server.settings))
    except NobodyToAsk:
        turn.parts.reporter.warn_once(f"{server.title} is the project's, and is left out until you can be asked.")
    if server.is_admitted:
        await keep_permit(turn, "mcp_servers", key)


async def _start(turn: Turn, server: Server) -> None:
    if server.tools and not server.is_running:  # Its tools are known, so it can wait for a call.
        return
    starting = server.start()
    if server.stalled_at_start:  # It would hold up every turn. If it answers this time, the next turn has its tools.
        return
    if not server.is_running:
        turn.progress(f"Starting the MCP server {escaped(server.name)}")
    if isinstance(fault := await asyncio.shield(starting), str):
        left_out = "" if server.tools else " Its tools are left out; /tools shows its state, and /log what it printed."
        turn.parts.reporter.warn_once(f"{server.title} {fault}.{left_out}")
