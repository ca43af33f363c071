"""One child process with its whole group: no input, bounded output, and an end that nothing outlives."""

import asyncio
import contextlib
import os
import re
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import printable

MOST_OUTPUT_BYTES = 100_000_000
_ESCAPE_SEQUENCE = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]")
_DRAINING_SECONDS = 0.3


@dataclass(frozen=True)
class Launch:
    command: str
    folder: Path
    environ: Mapping[str, str]
    wrapper: Sequence[str] = ()
    """The program, with its arguments, that the shell runs inside."""


@dataclass(frozen=True)
class Ended:
    output: str
    """Both streams: the start and the end, if all of it is too long."""
    exit_code: int | None
    stopped_for: str | None = None
    """Why it was ended from outside. It then has no exit code."""


def readable(output: bytes) -> str:
    return printable(_ESCAPE_SEQUENCE.sub("", output.decode(errors="replace")))


async def run_process(launch: Launch, seconds: float, most_bytes: int, on_output: Callable[[bytes], None]) -> Ended:
    watcher = _Watcher(most_bytes, on_output)
    transport = await _start(launch, watcher)
    try:
        await asyncio.wait([watcher.over], timeout=seconds)
        stopped_for = watcher.over.result() if watcher.over.done() else f"timed out after {seconds:g} s"
    finally:
        # Also after a normal end: a child left in the background would hold the output open.
        end_group(transport.get_pid())
        try:
            await asyncio.wait([watcher.drained], timeout=_DRAINING_SECONDS)
        finally:
            transport.close()
            watcher.finish()
    return Ended(watcher.text(), None if stopped_for else transport.get_returncode(), stopped_for)


async def _start(launch: Launch, watcher: "_Watcher") -> asyncio.SubprocessTransport:
    loop = asyncio.get_running_loop()
    try:
        if launch.wrapper:
            arguments = [*launch.wrapper, "/bin/sh", "-c", launch.command]
            starting = loop.subprocess_exec(lambda: watcher, *arguments, **_options(launch))
        else:
            starting = loop.subprocess_shell(lambda: watcher, launch.command, **_options(launch))
        return (await starting)[0]
    except (OSError, ValueError) as error:
        raise Refusal(f"The command could not be started: {getattr(error, 'strerror', error)}.") from error


def _options(launch: Launch) -> dict[str, Any]:
    streams = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    return {**streams, "cwd": launch.folder, "env": launch.environ, "start_new_session": True}


def end_group(pid: int) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            # By its whole path, or one in the current folder would come first.
            command = [os.path.expandvars(r"%SystemRoot%\System32\taskkill.exe"), "/F", "/T", "/PID", str(pid)]
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        else:
            os.killpg(pid, signal.SIGKILL)


class _Watcher(asyncio.SubprocessProtocol):
    def __init__(self, most_bytes: int, on_output: Callable[[bytes], None]) -> None:
        loop = asyncio.get_running_loop()
        self.over: asyncio.Future[str | None] = loop.create_future()
        self.drained: asyncio.Future[None] = loop.create_future()
        self._on_output = on_output
        self._head_bytes, self._tail_bytes = most_bytes // 3, most_bytes - most_bytes // 3
        self._head = self._tail = b""
        self._total = 0

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        room = self._head_bytes - len(self._head)
        self._head += data[:room]
        self._tail = (self._tail + data[room:])[-self._tail_bytes :]
        self._total += len(data)
        self._on_output(data)
        if self._total > MOST_OUTPUT_BYTES and not self.over.done():
            self.over.set_result(f"printed over {MOST_OUTPUT_BYTES // 1_000_000} MB")

    def finish(self) -> None:
        on_output, self._on_output = self._on_output, lambda _: None
        on_output(b"")

    def process_exited(self) -> None:
        if not self.over.done():
            self.over.set_result(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self.drained.set_result(None)

    def text(self) -> str:
        if b"\0" in self._head + self._tail:
            return f"[{self._total:,} bytes of binary output.]"
        left_out = self._total - len(self._head) - len(self._tail)
        gap = f"\n[{left_out:,} bytes left out.]\n".encode() if left_out else b""
        return readable(self._head + gap + self._tail).rstrip()
