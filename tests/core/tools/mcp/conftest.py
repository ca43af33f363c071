import contextlib

import pytest

from tests.core.tools.mcp.helpers import SDK, HttpServer


@pytest.fixture
def http_server():
    with contextlib.closing(HttpServer()) as server:
        yield server


@pytest.fixture(params=["stdio", "http"])
def sdk_server(request):
    """The settings of a real server, over each transport."""
    return SDK if request.param == "stdio" else request.getfixturevalue("http_server").settings
