import pytest

from tests.core.automation.cycle import Cycle


@pytest.fixture
def cycle(agent):
    return Cycle(agent)
