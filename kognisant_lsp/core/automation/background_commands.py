"""A pipeline's commands, under the rules for a model's but with nobody to ask."""

import asyncio
import itertools
from dataclasses import dataclass

from kognisant_lsp.core.automation.errors import NotAllowed
from kognisant_lsp.core.automation.notices import notify
from kognisant_lsp.core.base.errors import Refusal, UsageError
from kognisant_lsp.core.base.host import Unattended
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.permissions.asker import Asker
from kognisant_lsp.core.permissions.table import command_grant, reach_in_words
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.turn.setup import settings_for_background
from kognisant_lsp.core.turn.shell.permission import may_run_on_draft
from kognisant_lsp.core.turn.shell.report import command_spec
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.confinement import Reach
from kognisant_lsp.core.workspace.execution.process import Ended

MOST_OUTPUT_BYTES = 60_000
MOST_COMMAND_CHARACTERS = 800
"""The notice must show all that the user is asked to allow."""
_MOST_REFUSED = 20


@dataclass(frozen=True)
class RefusedCommand:
    """A pipeline's shell command that waits for the user to allow it."""

    number: int
    """Never used again, so that `/jobs allow` cannot reach a command that the user has not seen."""
    pipeline: str
    command: str

    @property
    def on_one_line(self) -> str:
        """The command as one line. A line end starts another command, so it must not look like a space."""
        return one_line(self.command.replace("\n", " ⏎ "))

    @property
    def sentence(self) -> str:
        """The error that ends a run that meets this command."""
        return f"The command is not allowed in the background; /jobs allow {self.number} allows it."


class BackgroundCommands:
    """Runs pipelines' shell commands, and keeps the list of those that were refused."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._numbers = itertools.count(1)
        self._allowed_here: set[str] = set()
        """With no sandbox, a stored permit is not enough: a command must also have been allowed in this process."""
        self.refused: list[RefusedCommand] = []

    async def run(self, pipeline: str, command: str) -> Ended:
        """Run a shell command and drop what it writes.

        It sees the files as saved, since what is being typed is mostly broken.
        """
        if not command.strip() or len(command) > MOST_COMMAND_CHARACTERS:
            raise Refusal(f"A pipeline's command has from 1 to {MOST_COMMAND_CHARACTERS} characters.")
        services = self._services
        allowed = self._allowed_here.intersection(await asyncio.to_thread(services.stores.permits.all, "commands"))
        reach = (await services.runner.confinement(services.loaded.settings)).reach
        settings, grants = (
            settings_for_background(services.loaded.settings),
            {command_grant(each, reach) for each in allowed},
        )
        approvals = Asker(settings, services.stores.permits, Unattended().approve, services.reporter.log, grants, True)
        if not await may_run_on_draft(services, approvals, command, is_check=command == settings.check_command):
            raise NotAllowed(self.offer(pipeline, command, reach).sentence)
        self.refused = [each for each in self.refused if each.command != command]
        spec = command_spec(services, settings, command, settings.check_seconds, MOST_OUTPUT_BYTES, lambda _: None)
        return (await services.runner.run_on_draft(spec, Draft(Buffers()), keeps_writes=False)).ended

    def offer(self, pipeline: str, command: str, reach: frozenset[Reach]) -> RefusedCommand:
        """List a refused command for `/jobs`. A pipeline gets one notice while any of its commands waits."""
        if known := next((each for each in self.refused if each.command == command), None):
            return known
        refused = RefusedCommand(next(self._numbers), pipeline, command)
        if all(each.pipeline != pipeline for each in self.refused):
            how = f", which can {reach_in_words(reach)}" if reach else ""
            notify(
                self._services,
                "warning",
                f"/jobs allow {refused.number} lets {pipeline} run `{refused.on_one_line}`{how}.",
            )
        self.refused = [*self.refused, refused][-_MOST_REFUSED:]
        return refused

    async def allow(self, number: str) -> RefusedCommand:
        refused = next((each for each in self.refused if str(each.number) == number), None)
        if refused is None:
            raise UsageError("Write /jobs allow N, with the number that /jobs shows beside a refused command.")
        await asyncio.to_thread(self._services.stores.permits.add, "commands", refused.command)
        self._allowed_here.add(refused.command)
        self.refused = [each for each in self.refused if each is not refused]
        return refused
