"""The doctor's findings: what is there, what is wrong, and what to type. It downloads and stores nothing."""

import asyncio
import os
import platform
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp import __version__
from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.base.errors import KognisantError, ModelError
from kognisant_lsp.core.base.events import Event, NoticeEvent
from kognisant_lsp.core.base.host import Unattended
from kognisant_lsp.core.base.programs import find_program
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.embedded.description import describe
from kognisant_lsp.core.models.outside_agents import OutsideAgent
from kognisant_lsp.core.models.pool import EMBEDDED
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.discovery import local_candidates
from kognisant_lsp.core.models.tool_call_proof import NoToolCall, prove_tool_call
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.slash.models import provider_choices
from kognisant_lsp.core.strategies.outside_agent.trial import try_agent
from kognisant_lsp.core.turn.mcp.status import server_state
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.folders import Folders

_MOST_MODELS_CHECKED = 8
_METHODS = {
    "overlay": "on an overlay",
    "bound_copy": "on a bound copy",
    "restricted_copy": "on a restricted copy",
    "bare_copy": "on a bare copy",
}


@dataclass(frozen=True)
class DoctorFinding:
    """One line of the report. `is_fine` is None for a remark, which is neither good nor a fault."""

    is_fine: bool | None
    text: str


class _Report(Unattended):
    """Passes on the findings, and takes any notice of the core for a fault."""

    def __init__(self, show: Callable[[DoctorFinding], None]) -> None:
        self._show = show
        self.faults = 0

    def row(self, is_fine: bool | None, text: str) -> None:
        if is_fine is False:
            self.faults += 1
        self._show(DoctorFinding(is_fine, text))

    def emit(self, event: Event) -> None:
        if isinstance(event, NoticeEvent):
            self.row(False, event.text)


async def examine(project: Path, show: Callable[[DoctorFinding], None]) -> bool:
    """Show each finding as it is made, and say whether there was no fault."""
    report = _Report(show)
    with tempfile.TemporaryDirectory(prefix="kognisant-doctor-") as scratch:
        services = Services(report, Folders([project]), Buffers(), os.environ, Clock(), scratch=Path(scratch))
        try:
            await _check_everything(report, services)
        finally:
            await services.close()
    return not report.faults


async def _check_everything(report: _Report, services: Services) -> None:
    report.row(True, f"kognisant-lsp {__version__} on Python {platform.python_version()}")
    _check_home(report, services.home)
    settings = (await asyncio.to_thread(services.reload_settings)).settings
    trust = "trusted" if settings.trusted else 'not trusted (to trust it: kognisant-lsp run "/trust")'
    report.row(None, f"Project {services.folders.first}: {trust}; mode {settings.mode}, autonomy {settings.autonomy}")
    ripgrep = find_program("rg", os.environ.get("PATH"))
    report.row(bool(ripgrep) or None, f"Search uses {ripgrep}" if ripgrep else "Search is slower without ripgrep (rg)")
    await _check_commands(report, services)
    for name, server in settings.mcp_servers.items():
        is_fine, state = await asyncio.to_thread(server_state, services, name, server)
        report.row(None if is_fine else False, state)
    chosen = await services.outside_agent()
    await _check_models(report, services, is_needed=chosen is None)
    await _check_agents(report, services, chosen)
    _mention_unused_keys(report, services)


def _check_home(report: _Report, home: Path) -> None:
    nearest = next(each for each in (home, *home.parents) if each.exists())
    if nearest.is_dir() and os.access(nearest, os.W_OK):
        config = home / "config.toml"
        report.row(True, f"Settings: {config}" + ("" if config.exists() else " (not there, so the defaults hold)"))
    else:
        report.row(False, f"{home} cannot be written, so nothing is remembered; set KOGNISANT_HOME to another folder.")


async def _check_commands(report: _Report, services: Services) -> None:
    try:
        confinement = await services.runner.confinement(services.loaded.settings)
    except KognisantError as error:
        report.row(False, str(error))
        return
    line = f"Commands run {_METHODS[confinement.method]}"
    line += ", confined" if confinement.is_confined else ", not confined, so each one asks"
    report.row(confinement.is_confined or None, f"{line} ({confinement.fault})" if confinement.fault else line)


async def _check_models(report: _Report, services: Services, *, is_needed: bool) -> None:
    if services.loaded.models_problem:
        return
    settings = services.loaded.settings
    if not settings.models and not await services.pool.running(settings):
        places = local_candidates(services.environ) if settings.discover is None else settings.discover
        where = f" at {', '.join(places)}" if places else ""
        report.row(None, f"No local server has a model{where}")
    try:
        entries = await services.pool_entries()
    except ModelError as error:
        report.row(False if is_needed else None, str(error))
        return
    for findings in await asyncio.gather(*(_check_model(services, each) for each in entries[:_MOST_MODELS_CHECKED])):
        for finding in findings:
            report.row(finding.is_fine, finding.text)


async def _check_agents(report: _Report, services: Services, chosen: OutsideAgent | None) -> None:
    """Try each. That one which was merely found installed does not work is no fault."""
    settings = services.loaded.settings
    for agent in await services.outside_agents(chosen):
        try:
            report.row(True, await try_agent(services, agent))
        except KognisantError as error:
            printed = f"\n{services.gate.masks.masked(error.detail)}" if error.detail else ""
            sentence = str(error).replace("; /log has what it printed", "")
            report.row(False if agent == chosen or agent.name in settings.agents else None, sentence + printed)


def _mention_unused_keys(report: _Report, services: Services) -> None:
    """Say how to use each provider whose key is in the environment, which alone sends nothing there."""
    if services.loaded.models_problem:
        return
    for provider in provider_choices(services.environ):
        if provider.has_key and provider.key_variable not in services.key_variables():
            command = f"/model add {provider.name}" + ("" if provider.base_url else " DEPLOYMENT URL")
            how = f'to send your code to {provider.title}: kognisant-lsp run "{command}"'
            report.row(None, f"{provider.key_variable} is set, but not used ({how})")


async def _check_model(services: Services, entry: ModelSettings) -> list[DoctorFinding]:
    try:
        if entry.api == EMBEDDED:
            ready, *remarks = await describe(services.home, entry.name)
            return [DoctorFinding(True, ready), *(DoctorFinding(None, each) for each in remarks)]
        model = await services.pool.open_served(entry)
        await model.prepare()
        place = f"{Address(model.base_url).shown}{'' if model.is_local else ' (hosted)'}"
        found = f"{model.name} at {place}: a window of {model.window:,} tokens"
        return [DoctorFinding(True, f"{found}, {await prove_tool_call(model)}")]
    except NoToolCall as error:
        return [DoctorFinding(True, found), DoctorFinding(None, str(error))]
    except KognisantError as error:
        return [DoctorFinding(False, str(error))]
