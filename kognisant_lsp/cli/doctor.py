"""`doctor`: what was found, what is wrong, and what to type. It downloads nothing and stores nothing."""

import asyncio
import os
import platform
from pathlib import Path

from rich.console import Console
from rich.text import Text

from kognisant_lsp import __version__
from kognisant_lsp.cli import exit_status
from kognisant_lsp.cli.door import TerminalDoor
from kognisant_lsp.core.base.errors import KognisantError, ModelError
from kognisant_lsp.core.base.events import Event, NoticeEvent
from kognisant_lsp.core.base.programs import find_program
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.base.wording import printable
from kognisant_lsp.core.models.embedded.server import check, describe
from kognisant_lsp.core.models.pool import EMBEDDED
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.discovery import local_candidates
from kognisant_lsp.core.models.tool_call_proof import prove_tool_call
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.turn.mcp.status import server_state
from kognisant_lsp.core.workspace.folders import Folders

_MOST_MODELS_CHECKED = 8
_METHODS = {
    "overlay": "on an overlay",
    "bound_copy": "on a bound copy",
    "restricted_copy": "on a restricted copy",
    "bare_copy": "on a bare copy",
}
_MARKS = {True: ("✓", "green"), False: ("✗", "red"), None: ("·", "dim")}


class _Report(TerminalDoor):
    def __init__(self) -> None:
        super().__init__()
        self._console = Console(highlight=False, soft_wrap=True)
        self.faults = 0

    def row(self, is_fine: bool | None, text: str) -> None:
        self.faults += is_fine is False
        self._console.print(Text.assemble(_MARKS[is_fine], " ", printable(text)))

    def emit(self, event: Event) -> None:
        if isinstance(event, NoticeEvent):
            self.row(False, event.text)


async def examine() -> int:
    report = _Report()
    runtime = Runtime(report, Folders([Path.cwd()]))
    services = runtime.services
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
    try:
        await _check_models(report, services)
    finally:
        await runtime.close()
    if report.faults:
        return exit_status.FAILED
    report.row(True, 'Ready. Try: kognisant-lsp run "what does this project do?"')
    return exit_status.COMPLETED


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


async def _check_models(report: _Report, services: Services) -> None:
    if services.loaded.models_problem:
        return
    settings = services.loaded.settings
    if not settings.models and not await services.pool.running(settings):
        places = local_candidates(services.environ) if settings.discover is None else settings.discover
        report.row(None, f"No local server has a model{' at ' * bool(places)}{', '.join(places)}")
    try:
        entries = await services.pool_entries()
    except ModelError as error:
        report.row(False, str(error))
        return
    for is_fine, text in await asyncio.gather(
        *(_check_model(services, each) for each in entries[:_MOST_MODELS_CHECKED])
    ):
        report.row(is_fine, text)


async def _check_model(services: Services, entry: ModelSettings) -> tuple[bool, str]:
    try:
        if entry.api == EMBEDDED:
            check(entry.name)
            return True, f"Embedded model: {describe(services.home, entry.name)}"
        model = await services.pool.open_served(entry)
        await model.prepare()
        proof = await prove_tool_call(model)
    except KognisantError as error:
        return False, str(error)
    place = f"{Address(model.base_url).shown}{'' if model.is_local else ' (hosted)'}"
    return True, f"{model.name} at {place}: a window of {model.window:,} tokens, {proof}"
