"""Trying an agent for the doctor: it is started on an empty folder, and gets no prompt."""

import tempfile
from pathlib import Path

from kognisant_lsp.core.base.host import Unattended
from kognisant_lsp.core.base.wording import duration
from kognisant_lsp.core.models.outside_agents import OutsideAgent
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.strategies.outside_agent.client import AgentClient
from kognisant_lsp.core.strategies.outside_agent.launch import confined_launch
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.folders import Folders


async def try_agent(services: Services, agent: OutsideAgent) -> str:
    """Say that it works, or raise the error that a turn would fail with."""
    settings, clock = services.loaded.settings, services.clock
    launch = await confined_launch(services, settings, agent)
    with tempfile.TemporaryDirectory(prefix="kognisant-doctor-") as scratch:
        (empty := Path(scratch, "project")).mkdir()
        apart = Services(Unattended(), Folders([empty]), Buffers(), services.environ, clock, Path(scratch, "own"))
        client, began = AgentClient(apart, launch), clock.monotonic()
        try:
            async with client.opened(settings, Draft(apart.buffers), None, keeps_writes=False):
                seconds = clock.monotonic() - began
        finally:
            await apart.close()
    version = client.process.quoted(client.greeting.agent_info.version) if client.greeting.agent_info else ""
    return f"{agent.name} {version}".strip() + f", an outside agent, opens a session in {duration(seconds)}"
