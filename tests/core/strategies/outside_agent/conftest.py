import pytest

from tests.core.turn.shell.conftest import CONFINING, by_method
from tests.support.outside_agent import ScriptedAgent

__all__ = ["by_method"]
FILES = {"a.py": "one = 1\n" + "\n" * 8 + "two = 2\n", "b.py": "three = 3\n"}


@pytest.fixture
def set_up(by_method):
    """Gives a function that starts the runtime with a scripted outside agent chosen, as `agent.outside`."""

    async def start(method="overlay", files=FILES, own=None, **settings):
        agent = await by_method(method)
        agent.user = agent.root.parent / "user"
        agent.outside = ScriptedAgent(agent.user / ".scripted")
        agent.chosen = {"agents": {"Helper": agent.outside.settings(**own or {})}, "model": "helper", **settings}
        return await agent.start(files, **agent.chosen)

    return start


@pytest.fixture(params=CONFINING)
def method(request):
    return request.param
