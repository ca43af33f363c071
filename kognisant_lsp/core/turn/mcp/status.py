"""What `/tools` and `doctor` say of the MCP servers. It starts none."""

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.settings import McpServerSettings
from kognisant_lsp.core.base.wording import counted, one_line
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.tools.mcp.servers import fingerprint
from kognisant_lsp.core.tools.mcp.target import place_of, program_of, target_of


def server_state(services: Services, name: str, settings: McpServerSettings) -> tuple[bool, str]:
    """Whether all is well with a server as far as is known, and a line that says how it is. It blocks on the disk."""
    is_fine, state = _state(services, name, settings)
    return is_fine, one_line(f"MCP server {name} ({place_of(settings)}): {state}")


def _state(services: Services, name: str, settings: McpServerSettings) -> tuple[bool, str]:
    if settings.disabled:
        return True, "disabled"
    if (server := services.mcp.get(name)) and server.settings == settings:
        if server.is_admitted is False:
            return True, "you declined it; after /tools reset it asks again"
        if server.was_sign_in_declined:
            return True, "you declined to sign in; after /tools reset it asks again"
        if server.fault:
            return False, f"{server.fault}; it starts afresh when it is next needed"
        if server.is_starting:
            return True, "starting"
        if server.is_running:
            return True, f"running, with {counted(len(server.tools), 'tool')}"
    try:
        target = target_of(settings, services.mcp_surroundings())
        if settings.command:
            program_of(target)
    except Refusal as refusal:
        return False, str(refusal)
    is_new = fingerprint(name, settings) not in services.stores.permits.all("mcp_servers")
    asks = is_new and name in services.loaded.project_servers
    return True, "not started; " + ("the project set it, so it asks first" if asks else "it starts when it is needed")
