import contextlib

import pytest

from kognisant_lsp.core.turn import assembly, plan
from kognisant_lsp.core.turn.mcp_start import start_servers
from tests.core.tools.mcp.helpers import SDK, HttpServer


@pytest.fixture(autouse=True)
def servers_start_with_the_head(monkeypatch):
    """Stands in until `current_head` itself awaits `start_servers`."""

    async def current_head(turn):
        await start_servers(turn)
        return await assembly.current_head(turn)

    if not hasattr(assembly, "start_servers"):
        monkeypatch.setattr(plan, "current_head", current_head)


@pytest.fixture
def http_server():
    with contextlib.closing(HttpServer()) as server:
        yield server


@pytest.fixture(params=["stdio", "http"])
def sdk_server(request):
    """The settings of a real server, over each transport."""
    return SDK if request.param == "stdio" else request.getfixturevalue("http_server").settings
