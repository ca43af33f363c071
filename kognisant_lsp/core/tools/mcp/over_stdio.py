"""The SDK's transport to a child process.

Its own `stdio_client` holds a line of any length in memory, logs a traceback for each stray line, and leaves
the children of a server that has exited.
"""

import asyncio
import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import AsyncIterator
from typing import cast

import anyio
from anyio.streams.memory import MemoryObjectReceiveStream, MemoryObjectSendStream
from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS
from mcp.shared.message import SessionMessage
from mcp.types import jsonrpc_message_adapter

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.models.decoding.loose_json import compact, parse
from kognisant_lsp.core.models.decoding.surrogates import mend
from kognisant_lsp.core.tools.mcp.target import McpTarget, program_of
from kognisant_lsp.core.tools.mcp.watch import Watch

Incoming = SessionMessage | Exception
Streams = tuple[MemoryObjectReceiveStream[Incoming], MemoryObjectSendStream[SessionMessage]]

_INHERITED = (*DEFAULT_INHERITED_ENV_VARS, "LANG", "LC_ALL", "TMPDIR")
_STDIN, _STDOUT = 0, 1
_DRAINING_SECONDS, _LEAVING_SECONDS = 0.3, 1.0


@contextlib.asynccontextmanager
async def over_stdio(target: McpTarget, watch: Watch) -> AsyncIterator[Streams]:
    arrivals, incoming = anyio.create_memory_object_stream[Incoming](float("inf"))
    outgoing, departures = anyio.create_memory_object_stream[SessionMessage]()
    with arrivals, incoming, outgoing, departures:
        with anyio.CancelScope(shield=True):
            child = await _start(target, _Child(watch, arrivals))
        try:
            async with anyio.create_task_group() as tasks:
                tasks.start_soon(child.write_all, departures)
                yield incoming, outgoing
                tasks.cancel_scope.cancel()
        finally:
            with anyio.CancelScope(shield=True):
                await child.stop()


async def _start(target: McpTarget, child: "_Child") -> "_Child":
    settings = target.settings
    environ = {name: target.environ[name] for name in _INHERITED if name in target.environ} | settings.env
    program = await asyncio.to_thread(program_of, target)
    try:
        await asyncio.get_running_loop().subprocess_exec(
            lambda: child, program, *settings.args, cwd=target.folder, env=environ, start_new_session=True
        )
    except (OSError, ValueError) as error:
        raise Refusal(f"could not be run ({getattr(error, 'strerror', error)})") from error
    return child


class _Child(asyncio.SubprocessProtocol):
    _process: asyncio.SubprocessTransport
    _input: asyncio.WriteTransport

    def __init__(self, watch: Watch, arrivals: MemoryObjectSendStream[Incoming]) -> None:
        self._loop = asyncio.get_running_loop()
        self._exited: asyncio.Future[None] = self._loop.create_future()
        self._watch = watch
        self._arrivals = arrivals
        self._unfinished: list[bytes] = []

    async def write_all(self, departures: MemoryObjectReceiveStream[SessionMessage]) -> None:
        async for each in departures:
            if not self._input.is_closing():
                self._input.write(f"{each.message.model_dump_json(by_alias=True, exclude_unset=True)}\n".encode())

    async def stop(self) -> None:
        """Stop the process.

        Its input is closed and it is asked to end, each with time to tidy up; then its whole group is killed.
        """
        try:
            self._input.close()
            if self._watch.over.done() and not self._watch.over.result():
                await asyncio.wait([self._exited], timeout=_LEAVING_SECONDS)
            if not self._exited.done():
                with contextlib.suppress(OSError):
                    self._process.terminate()
                await asyncio.wait([self._exited], timeout=_LEAVING_SECONDS)
        finally:
            _end_group(self._process.get_pid())
            try:
                await asyncio.wait([self._exited], timeout=_LEAVING_SECONDS)
            finally:
                self._process.close()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)
        self._input = cast(asyncio.WriteTransport, self._process.get_pipe_transport(_STDIN))

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._watch.received(count=len(data))
        if fd != _STDOUT:
            self._watch.printed(data)
            return
        start = 0
        while not self._watch.over.done():
            if (end := data.find(b"\n", start)) < 0:
                self._unfinished.append(data[start:])
                return
            self._take(b"".join([*self._unfinished, data[start:end]]))
            self._unfinished, start = [], end + 1

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == _STDOUT:
            self._loop.call_later(_DRAINING_SECONDS, self._report_end)

    def process_exited(self) -> None:
        self._exited.set_result(None)
        self._loop.call_later(_DRAINING_SECONDS, self._report_end)

    def _report_end(self) -> None:
        code = self._process.get_returncode()
        self._watch.end("closed its output" if code is None else f"ended with exit code {code}")

    def _take(self, line: bytes) -> None:
        self._watch.received(messages=1)
        if (message := _message_in(line)) is None:
            self._watch.printed(line + b"\n")
            return
        with contextlib.suppress(anyio.BrokenResourceError, anyio.ClosedResourceError):
            self._arrivals.send_nowait(message)


def _message_in(line: bytes) -> SessionMessage | None:
    text = line.decode("utf-8-sig", errors="replace")
    if not text.lstrip().startswith("{"):
        return None
    with contextlib.suppress(ValueError):
        return SessionMessage(jsonrpc_message_adapter.validate_json(text, by_name=False))
    with contextlib.suppress(ValueError, RecursionError):  # A server in JavaScript may have cut a character in half.
        return SessionMessage(jsonrpc_message_adapter.validate_json(mend(compact(parse(text))), by_name=False))
    return None


def _end_group(pid: int) -> None:
    with contextlib.suppress(OSError):
        if sys.platform == "win32":
            # By its whole path, or one in the current folder would come first.
            command = [os.path.expandvars(r"%SystemRoot%\System32\taskkill.exe"), "/F", "/T", "/PID", str(pid)]
            subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, check=False)
        else:
            os.killpg(pid, signal.SIGKILL)
