"""One run of an agent's program on a draft, as a connection that no agent can hang, flood or outlive."""

import asyncio
import contextlib
import math
import socket
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from kognisant_lsp.core.base.errors import TurnFailure
from kognisant_lsp.core.base.json_rpc import Json, Peer, RpcError
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.strategies.outside_agent.launch import AgentLaunch
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.turn.shell.report import verdict
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.guest import Guest, StartedGuest
from kognisant_lsp.core.workspace.execution.harvest import Harvest
from kognisant_lsp.core.workspace.execution.runner import CommandResult, CommandSpec

MOST_LINE_BYTES, MOST_BYTES, MOST_LINES = 32_000_000, 200_000_000, 200_000
_MOST_LOGGED_BYTES, _MOST_QUOTED_CHARACTERS = 8000, 200
# An agent saves its session as its input closes.
_SECONDS_TO_LEAVE, _SECONDS_TO_LEAVE_IF_STOPPED = 1.5, 0.4
_LOOK_SECONDS = 1


class _Gone(Exception):
    """The agent has closed its output."""


class AgentProcess:
    place: StartedGuest

    def __init__(
        self,
        services: Services,
        launch: AgentLaunch,
        answer: Callable[[str, Json], Awaitable[Json]],
        hear: Callable[[str, Json], None],
    ) -> None:
        self.peer = Peer(lambda data: self._writer.write(data), answer, hear)
        self.files = Harvest()
        """What it wrote, once it has ended."""
        self._services, self._launch, self._name = services, launch, launch.agent.name
        self._loop = asyncio.get_running_loop()
        self._heard_at = self._loop.time()
        self._lines = self._bytes = 0
        self._stray_line = ""

    @contextlib.asynccontextmanager
    async def running(self, settings: Settings, draft: Draft, *, keeps_writes: bool) -> AsyncIterator[None]:
        """However the block ends, the agent has ended by then, and with `keeps_writes` its work is in `draft`."""
        ours, theirs = socket.socketpair()
        with ours, theirs:
            reader, self._writer = await asyncio.open_connection(sock=ours, limit=MOST_LINE_BYTES)
            with contextlib.closing(self._writer.transport):
                run = await self._start(settings, draft, theirs, keeps_writes=keeps_writes)
                reading, seconds, is_gone = asyncio.create_task(self._read(reader)), _SECONDS_TO_LEAVE_IF_STOPPED, False
                try:
                    yield
                    seconds = _SECONDS_TO_LEAVE
                except _Gone:
                    is_gone = True
                finally:
                    result = await self._end(run, reading, seconds)
        if is_gone or result.ended.stopped_for:
            raise self._early_end(result)

    async def ask(self, method: str, params: Json, silence_seconds: float = math.inf) -> Json:
        """Send a request. The time that the agent waits for the user is no silence."""
        self._heard_at, self._lines, self._bytes = self._loop.time(), 0, 0
        asking = asyncio.create_task(self.peer.ask(method, params))
        try:
            while not (await asyncio.wait([asking], timeout=min(silence_seconds, _LOOK_SECONDS)))[0]:
                if self.peer.is_answering:
                    self._heard_at = self._loop.time()
                elif self._loop.time() - self._heard_at >= silence_seconds:
                    raise TurnFailure(f"{self._name} sent nothing for {silence_seconds:g} s, so it was stopped.")
            return asking.result()
        finally:
            asking.cancel()

    def quoted(self, text: str) -> str:
        """Give the agent's own words, fit for a sentence of ours."""
        return clipped(one_line(self._services.gate.masks.masked(text)), _MOST_QUOTED_CHARACTERS).rstrip(".")

    async def _start(
        self, settings: Settings, draft: Draft, channel: socket.socket, *, keeps_writes: bool
    ) -> asyncio.Task[CommandResult]:
        launch, started = self._launch, self._loop.create_future()
        guest = Guest(launch.arguments, channel, started.set_result, launch.variables, launch.state, launch.readable)
        spec = CommandSpec(
            "",
            settings,
            math.inf,
            _MOST_LOGGED_BYTES,
            network=True,
            key_variables=launch.withheld_variables,
            guest=guest,
        )
        run = asyncio.create_task(self._services.runner.run_on_draft(spec, draft, keeps_writes=keeps_writes))
        either: list[asyncio.Future[Any]] = [started, run]
        try:
            await asyncio.wait(either, return_when=asyncio.FIRST_COMPLETED)
        except asyncio.CancelledError:
            run.cancel()
            await asyncio.gather(run, return_exceptions=True)
            raise
        if not started.done():
            run.result()
        self.place = started.result()
        return run

    async def _read(self, reader: asyncio.StreamReader) -> None:
        with contextlib.suppress(OSError):
            while line := await self._next_line(reader):
                try:
                    self.peer.receive(line)
                except RpcError:  # Some print their log there.
                    self._stray_line = line[:_MOST_LOGGED_BYTES].decode(errors="replace").strip() or self._stray_line
        self.peer.end(_Gone())

    async def _next_line(self, reader: asyncio.StreamReader) -> bytes:
        try:
            line = await reader.readline()
        except ValueError:
            excess = f"a message of over {MOST_LINE_BYTES // 1_000_000} MB"
        else:
            self._heard_at, self._lines, self._bytes = self._loop.time(), self._lines + 1, self._bytes + len(line)
            if self._lines <= MOST_LINES and self._bytes <= MOST_BYTES:
                return line
            excess = f"over {MOST_LINES:,} messages or {MOST_BYTES // 1_000_000} MB"
        self.peer.end(TurnFailure(f"{self._name} sent {excess}, so it was stopped."))
        return b""

    async def _end(
        self, run: asyncio.Task[CommandResult], reading: asyncio.Task[None], seconds: float
    ) -> CommandResult:
        self.peer.end(_Gone())
        with contextlib.suppress(OSError):
            self._writer.write_eof()
        try:
            await asyncio.wait([run], timeout=seconds)
        finally:
            self.place.stop()
            reading.cancel()
            try:
                await asyncio.wait([run])
            finally:
                await asyncio.wait([run])  # Even a cancel waits, since the draft is being changed.
        self.files = run.result().files
        return run.result()

    def _early_end(self, result: CommandResult) -> TurnFailure:
        ended = result.ended
        printed = "\n".join(filter(None, [self._stray_line, ended.output.strip()]))
        how = verdict(ended) if ended.stopped_for or ended.exit_code is not None else "it closed its output"
        detail = "; /log has what it printed" if printed else ""
        return TurnFailure(f"{self._name} ended before it had finished ({how}){detail}.", detail=printed)
