"""From an agent's settings to what is started, or to the reason why it is not."""

import asyncio
import hashlib
import re
import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.programs import find_program
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.variables import VARIABLE
from kognisant_lsp.core.models.outside_agents import OutsideAgent
from kognisant_lsp.core.permissions.actions import StartOutsideAgent
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.tools.mcp.target import escaped
from kognisant_lsp.core.workspace.execution.draft_view import staged_roots
from kognisant_lsp.core.workspace.execution.visibility import user_home
from kognisant_lsp.core.workspace.folders import real_path

_NEEDED_VARIABLE = re.compile(r"PATH|HOME|\w+_PROXY", re.IGNORECASE)


@dataclass(frozen=True)
class AgentLaunch:
    agent: OutsideAgent
    arguments: Sequence[str]
    variables: Mapping[str, str]
    withheld_variables: set[str]
    """Those of the user's that hold a secret, since no gate stands between it and its vendor."""
    state: Sequence[Path]
    readable: Sequence[Path]

    @property
    def consent(self) -> StartOutsideAgent:
        """What the user agrees to. It names variables, and never shows their values."""
        settings = self.agent.settings
        lines = [shlex.join([self.arguments[0], *settings.args]), *(f"Its state: {path}" for path in self.state)]
        lines += [f"Its variables: {', '.join(self.variables)}"] if self.variables else []
        facts = settings.command, settings.args, sorted(settings.env), settings.state, settings.read
        fingerprint = hashlib.sha256(ascii(facts).encode()).hexdigest()[:16]
        return StartOutsideAgent(escaped(self.agent.name), fingerprint, "\n".join(map(escaped, lines)))


async def confined_launch(services: Services, settings: Settings, agent: OutsideAgent) -> AgentLaunch:
    """Raises `Refusal` if it is not installed, or if it could change the project or read the home folder."""
    launch = await asyncio.to_thread(_launch_of, services, agent)
    confinement = await services.runner.confinement(settings)
    if confinement.reach & {"write_files", "read_home"}:
        why = confinement.fault or "the sandbox lets it out"
        raise Refusal(f"{agent.name} is not started, since nothing here would keep it from your real files ({why}).")
    return launch


def _launch_of(services: Services, agent: OutsideAgent) -> AgentLaunch:
    settings, environ, home = agent.settings, services.environ, user_home(services.environ)

    def value_of(found: re.Match[str]) -> str:
        if (value := environ.get(found[1]) or found[2]) is None:
            raise Refusal(f"{agent.name} needs the variable {found[1]}, which is not set.")
        return value

    def filled(text: str) -> str:
        text = VARIABLE.sub(value_of, text)
        return f"{home}{text[1:]}" if text.partition("/")[0] == "~" else text

    if not settings.command:
        raise Refusal(f"{agent.name} has no command in its settings.")
    if not (program := find_program(filled(settings.command), environ.get("PATH"))):
        advice = f"install it with `npm install -g {agent.package}`" if agent.package else "arguments belong in args"
        raise Refusal(f"{agent.name} has no program {settings.command} to run; {advice}.")
    state, readable = ([Path(filled(each)) for each in names] for names in (settings.state, settings.read))
    if relative := next((path for path in (*state, *readable) if not path.is_absolute()), None):
        raise Refusal(f"{agent.name} names {relative} in its settings, which must be a whole path or begin with ~/.")
    closed = [*staged_roots(services.folders, home), real_path(services.home)]
    for path in map(real_path, state):
        if home.is_relative_to(path) or any(path.is_relative_to(each) or each.is_relative_to(path) for each in closed):
            raise Refusal(f"{agent.name} is not started, since by its state, {path}, it could change your real files.")
    services.gate.refresh()
    secret = {name for name, value in environ.items() if services.gate.masks.masked(value) != value}
    return AgentLaunch(
        agent,
        [program, *map(filled, settings.args)],
        {name: value for name, text in settings.env.items() if (value := filled(text))},
        services.key_variables() | {name for name in secret if not _NEEDED_VARIABLE.fullmatch(name)},
        state,
        readable,
    )
