import pytest

from kognisant_lsp.core.storage.files import ProjectState
from tests.support.clock import ManualClock


@pytest.fixture
def clock():
    return ManualClock()


@pytest.fixture
def notices():
    return []


@pytest.fixture
def state(tmp_path):
    root = tmp_path / "project"
    root.mkdir()
    return ProjectState(root)


@pytest.fixture
def put(state):
    """Write a file under .kognisant/ as a user would, byte for byte."""

    def put(name, content):
        path = state.root / ".kognisant" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return put
