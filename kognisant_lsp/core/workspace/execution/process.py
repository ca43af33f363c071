"""Running one command through its supervisor: no input, bounded output, and an end that nothing outlives."""

import asyncio
import contextlib
import json
import socket
import subprocess
import sys
from collections.abc import AsyncIterator, Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.workspace.execution import supervisor
from kognisant_lsp.core.workspace.execution.output import ClippedOutput

MOST_OUTPUT_BYTES = 100_000_000
_ENDING_SECONDS, _DRAINING_SECONDS = 1.5, 0.3


@dataclass(frozen=True)
class Limits:
    processes: int
    memory_bytes: int | None
    """None for half of the machine's."""
    folder: Path
    """Where the command's writes go, on a disk that it may not fill."""


@dataclass(frozen=True)
class LandlockRules:
    readable: Sequence[Path]
    writable: Sequence[Path]
    shared_memory: Sequence[Path]
    network: bool
    shared_listeners: Path | None


@dataclass(frozen=True)
class Launch:
    arguments: Sequence[str]
    """The last is the command. On Windows it alone counts, and `cmd.exe` reads it."""
    folder: Path
    environ: dict[str, str]
    limits: Limits | None = None
    """With none, a daemon that the command starts, such as git's upkeep, may live on."""
    landlock: LandlockRules | None = None
    namespaces: Sequence[Path] = ()
    """Entered first. If that fails, nothing is run."""


@dataclass(frozen=True)
class Ended:
    output: str
    """Both streams: the start and the end, if all of it is too long."""
    exit_code: int | None
    stopped_for: str | None = None
    """Why it was ended from outside. It then has no exit code."""
    left_running: Sequence[str] = ()
    """The programs that it left in the background, which were ended."""


class Supervisor(asyncio.SubprocessProtocol):
    """The server's end of one supervisor process, which runs one command."""

    _transport: asyncio.SubprocessTransport

    def __init__(self, most_bytes: int, on_output: Callable[[bytes], None]) -> None:
        self._output = ClippedOutput(most_bytes)
        self._on_output = on_output
        self._report = b""
        self._channel: int | None = None
        self._is_over, self._has_exited, self._is_drained = asyncio.Event(), asyncio.Event(), asyncio.Event()

    @classmethod
    @contextlib.asynccontextmanager
    async def started(
        cls, most_bytes: int, on_output: Callable[[bytes], None], channel: socket.socket | None = None
    ) -> AsyncIterator["Supervisor"]:
        """Start it before the draft is laid out, so that the two waits overlap."""
        self = cls(most_bytes, on_output)
        arguments = sys.executable, "-P", "-m", supervisor.__name__  # With -P, no project's file is imported.
        handed_on = [channel.fileno()] if channel else []
        try:
            self._transport, _ = await asyncio.get_running_loop().subprocess_exec(
                lambda: self, *arguments, stdin=subprocess.PIPE, start_new_session=True, pass_fds=handed_on
            )
        except OSError as error:
            raise Refusal(f"The command could not be started: {error.strerror}.") from error
        if channel:
            self._channel = channel.fileno()
            channel.close()
        try:
            yield self
        finally:
            await self._end()

    async def run(self, launch: Launch, seconds: float) -> Ended:
        self._input().write(json.dumps(asdict(launch) | {"channel": self._channel}, default=str).encode() + b"\n")
        try:
            is_in_time = await _wait(self._is_over, seconds)
        finally:
            await self._end()
        if self._output.total_bytes > MOST_OUTPUT_BYTES:
            return Ended(self._output.text(), None, f"printed over {MOST_OUTPUT_BYTES // 1_000_000} MB")
        if not is_in_time:
            return Ended(self._output.text(), None, f"timed out after {seconds:g} s")
        report = self._read_report()
        if "error" in report:
            raise Refusal(f"The command could not be run: {report['error']}.")
        exit_code = None if report["stopped_for"] else report["exit_code"]
        return Ended(self._output.text(), exit_code, report["stopped_for"], report["left_running"])

    def stop(self) -> None:
        self._is_over.set()

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        if fd == 2:
            self._report += data
            return
        self._output.feed(data)
        self._on_output(data)
        if self._output.total_bytes > MOST_OUTPUT_BYTES:
            self._is_over.set()

    def process_exited(self) -> None:
        self._is_over.set()
        self._has_exited.set()

    def connection_lost(self, exc: Exception | None) -> None:
        self._is_drained.set()

    def _input(self) -> asyncio.WriteTransport:
        pipe = self._transport.get_pipe_transport(0)
        assert isinstance(pipe, asyncio.WriteTransport)
        return pipe

    def _read_report(self) -> Mapping[str, Any]:
        last_line = self._report.decode(errors="replace").strip().rpartition("\n")[2]
        try:
            return dict(json.loads(last_line))
        except ValueError:
            return {"error": last_line or "its supervisor was killed"}

    async def _end(self) -> None:
        if self._transport.is_closing():
            return
        self._input().close()
        try:
            await _wait(self._has_exited, _ENDING_SECONDS)
            await _wait(self._is_drained, _DRAINING_SECONDS)
        finally:
            self._transport.close()
            on_output, self._on_output = self._on_output, lambda _: None
            on_output(b"")


async def _wait(event: asyncio.Event, seconds: float) -> bool:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            await event.wait()
    return event.is_set()
