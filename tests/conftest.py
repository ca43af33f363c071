import gc
import os

import pytest
from hypothesis import settings

from tests.support.agent import Agent
from tests.support.model_server import ModelServer

# Each full collection goes through all the tests and all that they import, so they are made rare.
gc.set_threshold(20_000)
settings.register_profile("seeded", derandomize=True, database=None, deadline=None, max_examples=200)
settings.load_profile("seeded")
if "PYTEST_XDIST_WORKER" in os.environ:
    # llama.cpp's threads spin while they wait for one another, so on shared cores one is much faster than two.
    os.environ["OMP_THREAD_LIMIT"] = "1"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch):
    """No test sees the user's own settings or state."""
    for name in [name for name in os.environ if name.startswith("KOGNISANT_")]:
        monkeypatch.delenv(name)
    folder = tmp_path / "home"
    folder.mkdir()
    monkeypatch.setenv("KOGNISANT_HOME", str(folder))
    return folder


@pytest.fixture
def project(tmp_path):
    folder = tmp_path.resolve() / "project"
    folder.mkdir()
    return folder


@pytest.fixture
async def agent(project, home):
    made = Agent(project, home)
    yield made
    await made.close()


@pytest.fixture
def model():
    with ModelServer() as server:
        yield server
    assert not server.faults
