import pytest

from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.model import Model
from kognisant_lsp.core.models.servers.connections import ServerConnections
from tests.support.clock import ManualClock
from tests.support.model_server import ModelServer


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def server():
    with ModelServer() as fake:
        yield fake


@pytest.fixture
async def servers(clock):
    shared = ServerConnections(clock)
    yield shared
    await shared.aclose()


@pytest.fixture
def connect(server, servers):
    def make(local=None, **settings):
        return Model(ModelSettings(**{"name": server.name, "base_url": server.url, **settings}), servers, local=local)

    return make
