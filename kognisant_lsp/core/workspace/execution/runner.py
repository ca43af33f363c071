"""Running a command on a draft by the safest way that this machine has, or in the project itself."""

import asyncio
import contextlib
import sys
import time
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TypeVar

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.key_names import is_api_key_variable
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.confinement import ALL_REACH, Confinement
from kognisant_lsp.core.workspace.execution.harvest import Harvest, harvest
from kognisant_lsp.core.workspace.execution.mirror import Mirror
from kognisant_lsp.core.workspace.execution.process import Ended, Launch, run_process
from kognisant_lsp.core.workspace.execution.sandbox import Sandbox, why_no_sandbox
from kognisant_lsp.core.workspace.execution.stage import Stage, overrides_of
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.secrets_index import SecretsIndex

T = TypeVar("T")
_WINDOWS_FORBIDS_LINKS = 1314
_QUIET = {
    **dict.fromkeys(("PAGER", "GIT_PAGER"), "cat"),
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_EDITOR": "true",
    "NO_COLOR": "1",
    "PYTHONUNBUFFERED": "1",
    # Python trusts cached bytecode whose source has the same size and second, as two drafts can.
    "PYTHONDONTWRITEBYTECODE": "1",
    # Output is read as UTF-8, and on Windows Python would write to a pipe in a code page.
    **({"PYTHONIOENCODING": "utf-8"} if sys.platform == "win32" else {}),
}


@dataclass(frozen=True)
class CommandSpec:
    command: str
    settings: Settings
    seconds: float
    most_bytes: int
    on_output: Callable[[bytes], None] = lambda _: None
    """Gets each piece, and an empty one at the end."""
    network: bool = False
    key_variables: Collection[str] = ()
    """Kept from the command, beside those whose names give them away."""


@dataclass(frozen=True)
class CommandResult:
    ended: Ended
    files: Harvest = field(default_factory=Harvest)


class Runner:
    def __init__(self, folders: Folders, home: Path, environ: Mapping[str, str]) -> None:
        self._folders = folders
        self._home = home
        self._environ = environ
        self._secrets = SecretsIndex()
        self._faults: dict[tuple[Path, ...], str | None] = {}
        self._mirror: Mirror | None = None
        self._mirror_lock = asyncio.Lock()

    async def confinement(self, settings: Settings) -> Confinement:
        fault = "the sandbox setting" if settings.sandbox == "bare_copy" else await self._why_no_sandbox()
        return Confinement("bare_copy", ALL_REACH, fault) if fault else Confinement("overlay", frozenset())

    async def _why_no_sandbox(self) -> str | None:
        roots = tuple(self._outermost_roots())
        if roots not in self._faults:
            self._faults[roots] = await _to_the_end(lambda: why_no_sandbox(roots, self._home, self._environ))
        return self._faults[roots]

    async def run_on_draft(self, spec: CommandSpec, draft: Draft, *, keeps_writes: bool) -> CommandResult:
        """With `keeps_writes`, the text files that a command which ran to its end has changed join `draft`."""
        roots = self._outermost_roots()
        try:
            if (await self.confinement(spec.settings)).is_confined:
                sandbox = Sandbox(roots, self._home, self._secrets, network=spec.network)
                return await self._run(sandbox, spec, draft, keeps_writes)
            async with self._mirror_lock:
                if self._mirror is None or self._mirror.roots != roots:
                    await self.close()
                    self._mirror = Mirror(roots)
                return await self._run(self._mirror, spec, draft, keeps_writes)
        except OSError as error:
            lacks_links = getattr(error, "winerror", None) == _WINDOWS_FORBIDS_LINKS
            why = "it needs symbolic links, so turn on Developer Mode in Windows" if lacks_links else error
            raise Refusal(f"The draft could not be laid out for the command: {why}.") from error

    async def run_in_project(self, spec: CommandSpec) -> CommandResult:
        launch = Launch(spec.command, self._folders.first, self._environ_for(spec))
        return CommandResult(await run_process(launch, spec.seconds, spec.most_bytes, spec.on_output))

    async def close(self) -> None:
        if mirror := self._mirror:
            self._mirror = None
            await asyncio.to_thread(mirror.remove)

    async def _run(self, stage: Stage, spec: CommandSpec, draft: Draft, keeps_writes: bool) -> CommandResult:
        started_ns = time.time_ns()
        shown = await asyncio.to_thread(overrides_of, draft, self._folders)
        try:
            launch = await _to_the_end(lambda: stage.set_up(shown, spec.command, self._environ_for(spec)))
            ended = await run_process(launch, spec.seconds, spec.most_bytes, spec.on_output)
            ended = replace(ended, output=stage.in_project_terms(ended.output))
            if ended.stopped_for or not keeps_writes:
                return CommandResult(ended)
            return CommandResult(
                ended, await _to_the_end(lambda: harvest(stage.writes(), shown, started_ns, draft, self._folders))
            )
        finally:
            await _to_the_end(stage.tear_down)

    def _environ_for(self, spec: CommandSpec) -> dict[str, str]:
        keys = {name.upper() for name in spec.key_variables}  # On Windows their case does not count.
        names = (name for name in self._environ if name.upper() not in keys and not is_api_key_variable(name))
        return {name: self._environ[name] for name in names} | _QUIET

    def _outermost_roots(self) -> list[Path]:
        first, *others = self._folders.roots
        return [first, *(root for root in others if not any(each in root.parents for each in (first, *others)))]


async def _to_the_end(work: Callable[[], T]) -> T:
    """In a thread that even a cancel waits for, since the next step works on the same folders."""
    task = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        with contextlib.suppress(Exception):
            await task
        raise
