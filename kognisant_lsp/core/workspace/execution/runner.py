"""Running a command on a draft by the strongest method that this machine has, or in the project itself."""

import asyncio
import contextlib
import sys
import time
from collections.abc import AsyncIterator, Callable, Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import TypeVar

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.bubblewrap import find_bubblewrap
from kognisant_lsp.core.workspace.execution.confinement import Confinement, Method
from kognisant_lsp.core.workspace.execution.doubts import doubts_of_the_copy, doubts_of_the_view
from kognisant_lsp.core.workspace.execution.draft_view import DraftView, staged_roots, view_of, with_open_files
from kognisant_lsp.core.workspace.execution.environment import command_environ, shell_arguments
from kognisant_lsp.core.workspace.execution.guest import Guest, StartedGuest
from kognisant_lsp.core.workspace.execution.harvest import Harvest, Harvester
from kognisant_lsp.core.workspace.execution.launching import Surroundings, launch_for
from kognisant_lsp.core.workspace.execution.overlay import Overlay
from kognisant_lsp.core.workspace.execution.probe import probe
from kognisant_lsp.core.workspace.execution.process import Ended, Launch, Limits, Supervisor
from kognisant_lsp.core.workspace.execution.project_copy import ProjectCopy
from kognisant_lsp.core.workspace.execution.scratch import Scratch, remove_tree, temporary_folder
from kognisant_lsp.core.workspace.execution.shared_loopback import CANNOT_SHARE, SharedLoopback, private_network
from kognisant_lsp.core.workspace.execution.visibility import user_home
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.secrets_index import SecretsIndex

T = TypeVar("T")
OnStart = Callable[[Callable[[str], str]], None]
"""Called once the draft is laid out, with what puts the project's real path in place of its copy's."""
_WINDOWS_FORBIDS_LINKS = 1314
_GIGABYTE = 1e9
_PROBE_SECONDS, _PROBE_BYTES = 20, 4000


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
    folder: Path | None = None
    """Where it starts, if not in the first workspace folder."""
    loopback: SharedLoopback | None = None
    """Without one, it reaches only its own servers."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """Set above the user's own."""
    exchange: Path | None = None
    """A folder from `Runner.exchange_folder`, which it can read and write."""
    guest: Guest | None = None
    """Runs in place of `command`, and only where the draft's writes are confined."""


@dataclass(frozen=True)
class CommandResult:
    ended: Ended
    files: Harvest = field(default_factory=Harvest)
    method: Method | None = None
    """None for a command in the project itself."""
    doubt: str | None = None
    """Why it may have run on something other than the draft."""
    restored: Callable[[str], str] = str
    """Puts the project's real path in place of its copy's."""


@dataclass
class _KeptCopy:
    """A copy of the project that lasts from one run to the next, and serves one at a time."""

    copy: ProjectCopy | None = None
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class Runner:
    def __init__(self, folders: Folders, home: Path, environ: Mapping[str, str], secrets: SecretsIndex) -> None:
        self._folders = folders
        self._home = home
        self._environ = environ
        self._secrets = secrets
        self._probed: dict[object, Confinement] = {}
        self._probe_lock = asyncio.Lock()
        self._scratches: dict[Path, Scratch] = {}
        self._scratch_lock = asyncio.Lock()
        # A guest works for minutes, so it has a copy of its own, which no command waits for.
        self._commands_copy, self._guests_copy = _KeptCopy(), _KeptCopy()

    async def confinement(self, settings: Settings) -> Confinement:
        """Say how commands run here. The first call probes the machine."""
        strongest = "overlay" if settings.sandbox == "auto" else settings.sandbox
        key = strongest, *self._folders.roots
        async with self._probe_lock:
            if key not in self._probed:
                roots = await asyncio.to_thread(staged_roots, self._folders, user_home(self._environ))
                with _explaining_the_disk():
                    async with self._new_folder("bare_copy") as folder:
                        self._probed[key] = await probe(strongest, folder, roots, self._run_probe)
        return self._probed[key]

    async def run_on_draft(self, spec: CommandSpec, draft: Draft, *, keeps_writes: bool) -> CommandResult:
        """With `keeps_writes`, the text files that a command which ran to its end has changed join `draft`."""
        method = (await self.confinement(spec.settings)).method
        guest, kept = spec.guest, self._guests_copy if spec.guest else self._commands_copy
        async with contextlib.AsyncExitStack() as stack:
            stack.enter_context(_explaining_the_disk())
            if method != "overlay":
                await stack.enter_async_context(kept.lock)
            folder = await stack.enter_async_context(self._new_folder(method))
            starting = Supervisor.started(spec.most_bytes, spec.on_output, guest.channel if guest else None)
            supervisor = await stack.enter_async_context(starting)
            started_ns = time.time_ns()
            view = await self._view(spec, draft)
            stage = await _to_the_end(lambda: self._lay_out(method, view, folder, spec.settings, kept))
            if isinstance(stage, ProjectCopy):
                stack.push_async_callback(_to_the_end, stage.forget_writes)
            surroundings = await _to_the_end(lambda: self._surroundings(spec, view, folder, self._environ))
            launch = await _launch(method, spec, view, stage, surroundings)
            restored: Callable[[str], str] = stage.from_copy.text if isinstance(stage, ProjectCopy) else str
            if guest:
                place_of = stage.to_copy.path if isinstance(stage, ProjectCopy) else Path
                guest.on_start(StartedGuest(place_of, restored, supervisor.stop))
            ended = await supervisor.run(launch, spec.seconds)
            doubts = doubts_of_the_view(view, self._folders, surroundings.variables)
            if isinstance(stage, ProjectCopy):
                of_copy = doubts_of_the_copy(stage, method, view, self._folders, spec.command, ended.output)
                doubts = chain(doubts, of_copy)
            doubt = await asyncio.to_thread(next, doubts, None)
            files = Harvest()
            if keeps_writes and not ended.stopped_for:
                harvester = Harvester(view, self._folders, started_ns, restored)
                files = await _to_the_end(
                    lambda: harvester.take(
                        spec.command, stage.writes(), surroundings.private, draft, may_commit=bool(guest)
                    )
                )
        return CommandResult(replace(ended, output=restored(ended.output)), files, method, doubt, restored)

    async def keep_running(self, spec: CommandSpec, draft: Draft, on_start: OnStart) -> Ended:
        """Run it on the draft as it is now, beside other commands, until it ends or is cancelled. No write is kept."""
        method = (await self.confinement(spec.settings)).method
        with _explaining_the_disk():
            return await self._run_apart(method, spec, await self._view(spec, draft), self._environ, on_start)

    @contextlib.asynccontextmanager
    async def shared_loopback(self, spec: CommandSpec) -> AsyncIterator[SharedLoopback]:
        """Give a loopback on which commands like this one reach one another, and no more than they did."""
        method = (await self.confinement(spec.settings)).method
        with _explaining_the_disk():
            if method == "bare_copy" or spec.network:
                yield SharedLoopback()
            elif sys.platform != "linux":
                raise Refusal(CANNOT_SHARE)
            elif method == "restricted_copy":
                async with self._new_folder(method) as folder:
                    yield SharedLoopback(listeners=folder)
            else:
                async with private_network(find_bubblewrap(self._environ)) as loopback:
                    yield loopback

    @contextlib.asynccontextmanager
    async def exchange_folder(self, settings: Settings) -> AsyncIterator[Path]:
        """Give an empty folder, for files that go to a command on the draft or come back from it."""
        with _explaining_the_disk():
            async with self._new_folder((await self.confinement(settings)).method) as folder:
                yield folder

    async def run_in_project(self, spec: CommandSpec) -> CommandResult:
        folder = spec.folder or self._folders.first
        nearest_first = _upwards(folder, self._folders.roots)
        async with Supervisor.started(spec.most_bytes, spec.on_output) as supervisor:
            variables = await asyncio.to_thread(command_environ, self._environ, spec.key_variables, nearest_first)
            launch = Launch(shell_arguments(spec.command, self._environ), folder, variables)
            return CommandResult(await supervisor.run(launch, spec.seconds))

    async def close(self) -> None:
        self._commands_copy.copy = self._guests_copy.copy = None
        scratches, self._scratches = self._scratches, {}
        for scratch in scratches.values():
            await asyncio.to_thread(scratch.remove)

    async def _view(self, spec: CommandSpec, draft: Draft) -> DraftView:
        view = await asyncio.to_thread(view_of, draft, self._folders, self._secrets, user_home(self._environ))
        if spec.guest:
            view = await asyncio.to_thread(with_open_files, view, draft.paths(), self._folders)
        return replace(view, folder=spec.folder or view.folder)

    async def _run_probe(self, method: Method, command: str, view: DraftView, home: Path) -> Ended:
        spec = CommandSpec(command, Settings(), _PROBE_SECONDS, _PROBE_BYTES)
        return await self._run_apart(method, spec, view, {**self._environ, "HOME": str(home)}, lambda _: None)

    async def _run_apart(
        self, method: Method, spec: CommandSpec, view: DraftView, environ: Mapping[str, str], on_start: OnStart
    ) -> Ended:
        """Run it on an overlay or a copy that no other command uses, and that is thrown away."""
        async with (
            self._new_folder(method) as folder,
            self._new_folder(method) as stage_folder,
            Supervisor.started(spec.most_bytes, spec.on_output) as supervisor,
        ):

            def lay_out() -> tuple[Overlay | ProjectCopy, Surroundings]:
                surroundings = self._surroundings(spec, view, folder, environ)
                if method == "overlay":
                    return Overlay(view, stage_folder), surroundings
                copy = ProjectCopy(method, view, stage_folder)
                copy.update(view, spec.settings.sandbox_copy_gb)
                return copy, surroundings

            stage, surroundings = await _to_the_end(lay_out)
            launch = await _launch(method, spec, view, stage, surroundings)
            on_start(stage.from_copy.text if isinstance(stage, ProjectCopy) else str)
            return await supervisor.run(launch, spec.seconds)

    def _lay_out(
        self, method: Method, view: DraftView, folder: Path, settings: Settings, kept: _KeptCopy
    ) -> Overlay | ProjectCopy:
        if method == "overlay":
            return Overlay(view, folder)
        if kept.copy is None or not kept.copy.fits(method, view) or not kept.copy.folder.exists():
            if kept.copy:
                remove_tree(kept.copy.folder)
            kept.copy = ProjectCopy(method, view, self._scratches[self._scratch_parent(method)].new_folder())
        kept.copy.update(view, settings.sandbox_copy_gb)
        return kept.copy

    def _surroundings(
        self, spec: CommandSpec, view: DraftView, folder: Path, environ: Mapping[str, str]
    ) -> Surroundings:
        private, build_cache = folder / "own", folder.parent / "build-cache"
        for each in (private, build_cache):
            each.mkdir(exist_ok=True)
        variables = command_environ(environ, spec.key_variables, _upwards(view.folder, view.roots)) | {**spec.variables}
        ours = [self._home, temporary_folder(environ)]
        granted, loopback = spec.settings.sandbox_read, spec.loopback or SharedLoopback()
        return Surroundings(
            environ, variables, private, build_cache, ours, granted, spec.network, loopback, spec.exchange, spec.guest
        )

    def _scratch_parent(self, method: Method) -> Path:
        # An overlay needs extended attributes, which a temporary folder may lack. A copy must not lie below the
        # home folder, where tools that look upwards for their settings would meet files that they cannot read.
        return self._home / "scratch" if method == "overlay" else temporary_folder(self._environ)

    @contextlib.asynccontextmanager
    async def _new_folder(self, method: Method) -> AsyncIterator[Path]:
        parent = self._scratch_parent(method)
        async with self._scratch_lock:
            if parent not in self._scratches or not self._scratches[parent].path.exists():
                await _to_the_end(lambda: self._scratches.update({parent: Scratch(parent)}))
        folder = self._scratches[parent].new_folder()
        try:
            yield folder
        finally:
            await _to_the_end(lambda: remove_tree(folder))


async def _launch(
    method: Method, spec: CommandSpec, view: DraftView, stage: Overlay | ProjectCopy, surroundings: Surroundings
) -> Launch:
    launch = await _to_the_end(lambda: launch_for(method, spec.command, view, stage, surroundings))
    gigabytes = spec.settings.sandbox_memory_gb
    memory_bytes = round(gigabytes * _GIGABYTE) if gigabytes else None
    return replace(launch, limits=Limits(spec.settings.sandbox_processes, memory_bytes, surroundings.private))


def _upwards(folder: Path, roots: Collection[Path]) -> list[Path]:
    return [each for each in (folder, *folder.parents) if any(map(each.is_relative_to, roots))]


@contextlib.contextmanager
def _explaining_the_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        lacks_links = getattr(error, "winerror", None) == _WINDOWS_FORBIDS_LINKS
        why = "it needs symbolic links, so turn on Developer Mode in Windows" if lacks_links else error
        raise Refusal(f"The draft could not be laid out for the command: {why}.") from error


async def _to_the_end(work: Callable[[], T]) -> T:
    """Run it in a thread that even a cancel waits for, since the next step works on the same folders."""
    task = asyncio.ensure_future(asyncio.to_thread(work))
    try:
        return await asyncio.shield(task)
    except asyncio.CancelledError:
        with contextlib.suppress(Exception):
            await task
        raise
