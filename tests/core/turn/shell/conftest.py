"""Agents whose commands run by one method. A test that takes `any_method` holds under all four."""

import pytest

from kognisant_lsp.core.workspace.execution import runner
from kognisant_lsp.core.workspace.execution.probe import probe
from tests.support.availability import unavailable

CONFINING = ["overlay", "bound_copy", "restricted_copy"]
_probed = {}


async def probe_once(strongest, *arguments):
    """The real probe, whose finding is kept: it takes as long as the rest of a usual test."""
    if strongest not in _probed:
        _probed[strongest] = await probe(strongest, *arguments)
    return _probed[strongest]


@pytest.fixture
def by_method(agent, monkeypatch):
    monkeypatch.setattr(runner, "probe", probe_once)

    async def prepare(method):
        (agent.home / "config.toml").write_text(f'sandbox = "{method}"\n')
        (user := agent.root.parent / "user").mkdir()
        (temporary := agent.root.parent / "temporary").mkdir()
        agent.environ |= {"HOME": str(user), "TMPDIR": str(temporary)}
        agent.method = method
        if method not in _probed:
            await agent.start()
            await agent.runtime.services.runner.confinement(agent.runtime.settings)
        if _probed[method].method != method:
            unavailable(_probed[method].fault)
        return agent

    return prepare


@pytest.fixture
async def unconfined(by_method):
    return await by_method("bare_copy")


@pytest.fixture(params=CONFINING)
async def confined(by_method, request):
    return await by_method(request.param)


@pytest.fixture(params=[*CONFINING, "bare_copy"])
async def any_method(by_method, request):
    return await by_method(request.param)
