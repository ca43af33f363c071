"""A test that takes `either` holds in the sandbox and in the mirror alike."""

import os
import shutil

import pytest

from tests.support.availability import unavailable


@pytest.fixture
def mirrored(agent):
    """A machine without bubblewrap: its PATH leads only to one that does not work."""
    (programs := agent.root.parent / "programs").mkdir()
    (programs / "bwrap").symlink_to(shutil.which("false"))
    agent.environ["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
    return agent


@pytest.fixture
async def sandboxed(agent):
    await agent.start()
    if fault := (await agent.runtime.parts.runner.confinement(agent.runtime.settings)).fault:
        unavailable(fault)
    return agent


@pytest.fixture(params=["sandboxed", "mirrored"])
def either(request):
    return request.getfixturevalue(request.param)
