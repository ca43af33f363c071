"""Offering the user a sign-in to an MCP server that wants one."""

from kognisant_lsp.core.base.errors import NobodyToAsk
from kognisant_lsp.core.permissions.actions import Confirm
from kognisant_lsp.core.tools.mcp.servers import McpServer
from kognisant_lsp.core.tools.mcp.target import escaped
from kognisant_lsp.core.turn.turn_context import TurnContext


async def offer_sign_in(turn: TurnContext, server: McpServer) -> bool:
    """Ask the user to sign in, and say whether the server can now be tried again. A failure is a `Refusal`."""
    if turn.request.background is not None:
        return False
    name = escaped(server.name)

    async def agrees(address: str) -> bool:
        title = f"The MCP server {name} wants you to sign in. Open this address in your browser?"
        if is_agreed := await turn.approvals.allows(Confirm("question", title, escaped(address))):
            turn.events.progress(f"Waiting for you to sign in to the MCP server {name}")
        return is_agreed

    try:
        return await server.sign_in(agrees)
    except NobodyToAsk:
        return False
