"""Agents whose commands run by one method. A test that takes `any_method` holds under all four."""

import pytest

from tests.support.availability import unavailable

CONFINING = ["overlay", "bound_copy", "restricted_copy"]


async def by_method(agent, method):
    (agent.home / "config.toml").write_text(f'sandbox = "{method}"\n')
    (user := agent.root.parent / "user").mkdir()
    (temporary := agent.root.parent / "temporary").mkdir()
    agent.environ |= {"HOME": str(user), "TMPDIR": str(temporary)}
    agent.method = method
    if method not in _working:
        await agent.start()
        confinement = await agent.runtime.services.runner.confinement(agent.runtime.settings)
        if confinement.method != method:
            unavailable(confinement.fault)
        _working.add(method)
    return agent


_working = set()


@pytest.fixture
async def unconfined(agent):
    return await by_method(agent, "bare_copy")


@pytest.fixture(params=CONFINING)
async def confined(agent, request):
    return await by_method(agent, request.param)


@pytest.fixture(params=[*CONFINING, "bare_copy"])
async def any_method(agent, request):
    return await by_method(agent, request.param)
