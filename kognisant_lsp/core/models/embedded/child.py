"""Both ends of a child process that cannot outlive its parent.

The parent writes one job to the child's input and keeps that pipe open: the system closes it however the parent
ends, and `watchdog` then kills the child. The child answers in JSON lines: any number of `progress`, then a `result`
or an `error`.
"""

import asyncio
import contextlib
import json
import os
import subprocess
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self, TextIO

from kognisant_lsp.core.base.errors import ModelError

Payload = dict[str, Any]
LARGEST_LOG_BYTES = 2**20


class HubRefusal(ModelError):
    """An answer of the hub that it will not hand out a model."""


@dataclass
class ChildProcess:
    """The parent's handle on a child process."""

    process: asyncio.subprocess.Process
    log: Path

    @classmethod
    async def start(cls, module: str, job: Payload, log: Path) -> Self:
        try:
            with open_log(log) as log_file:
                process = await asyncio.create_subprocess_exec(
                    *python_running(module),
                    stdin=asyncio.subprocess.PIPE,
                    stdout=asyncio.subprocess.PIPE,
                    stderr=log_file,
                    cwd=log.parent,
                    env=os.environ | {"HF_HUB_DISABLE_TELEMETRY": "1"},
                    start_new_session=True,  # What Ctrl-C ends is for the parent to decide.
                )
        except OSError as error:
            raise ModelError(f"The embedded model's process could not be started: {error}.") from error
        assert process.stdin is not None
        process.stdin.write(json.dumps(job).encode() + b"\n")
        return cls(process, log)

    async def result(self, report: Callable[[str], None], activity: str) -> Payload:
        assert self.process.stdout is not None
        async for line in self.process.stdout:
            match json.loads(line):
                case {"progress": progress}:
                    report(progress)
                case {"result": dict(result)}:
                    return result
                case {"error": sentence, "detail": detail, "refused": refused}:
                    raise (HubRefusal if refused else ModelError)(sentence, detail=detail)
        await self._let_go()
        raise ModelError(f"{activity} ended early with status {self.process.returncode}; its log is {self.log}.")

    async def stop(self) -> None:
        # It holds nothing worth saving, and a polite request would wait for a download.
        with contextlib.suppress(ProcessLookupError):
            self.process.kill()
        await self._let_go()

    async def _let_go(self) -> None:
        assert self.process.stdin is not None
        self.process.stdin.close()
        await self.process.wait()


def open_log(log: Path) -> TextIO:
    log.parent.mkdir(parents=True, exist_ok=True)
    if log.exists() and log.stat().st_size > LARGEST_LOG_BYTES:
        log.write_bytes(b"")
    return log.open("a")  # Another editor's child may be writing to it too.


@dataclass
class ParentChannel:
    """The child's pipe to its parent."""

    channel: TextIO

    def report(self, line: str) -> None:
        self.send({"progress": line})

    def send(self, message: Payload) -> None:
        print(json.dumps(message), file=self.channel, flush=True)


def run_as_child(work: Callable[[Payload, ParentChannel], Payload]) -> None:
    """Do `work`, answer, and stay until the parent lets go."""
    parent = ParentChannel(os.fdopen(os.dup(1), "w"))
    os.dup2(2, 1)  # Whatever a library prints goes to the log.
    job = json.loads(sys.stdin.readline())
    watchdog = subprocess.Popen([*python_running("watchdog"), str(os.getpid())], stdin=sys.stdin)
    try:
        parent.send({"result": work(job, parent)})
    except ModelError as error:
        traceback.print_exc()
        parent.send({"error": str(error), "detail": error.detail, "refused": isinstance(error, HubRefusal)})
    watchdog.wait()


def python_running(module: str) -> list[str]:
    """Start it in a folder of ours. That and -P keep an untrusted project's files out of its imports."""
    return [sys.executable, "-P", "-m", f"{__package__}.{module}"]
