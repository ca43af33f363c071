import pytest

from tests.acp.client import Client, write_settings
from tests.support.acp_programs import require_acp_programs
from tests.support.agent import TEN_LINES


@pytest.fixture
def start(project, home, model):
    """Starts the program, as an editor does."""
    require_acp_programs()
    write_settings(home, model)
    (project / "a.txt").write_text(TEN_LINES)
    clients = []

    def start_client(**options):
        clients.append(Client(project, **options))
        return clients[-1]

    yield start_client
    for each in clients:
        each.close()


@pytest.fixture
def client(start):
    started = start()
    started.open()
    return started
