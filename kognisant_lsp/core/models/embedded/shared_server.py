"""One window's share in a running server: it joins the one that is there, or has a keeper start it."""

import asyncio
import contextlib
import json
import os
import subprocess
import threading
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path

from filelock import BaseFileLock

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.models.embedded.child import open_log, python_running
from kognisant_lsp.core.models.embedded.engines import Engine, ServerOptions
from kognisant_lsp.core.models.embedded.server_folder import ServerFolder, ServerRecord, living_process

Plan = Callable[[], Awaitable[tuple[ServerOptions, Sequence[Engine]]]]
"""Gives how to serve the model, and the engines to try in order. It is not asked if the server runs already."""
_SECONDS_BETWEEN_LOOKS, _SECONDS_TO_END = 0.03, 5


@dataclass
class SharedServer:
    record: ServerRecord
    api_key: str = field(repr=False)
    _folder: ServerFolder
    _lock: BaseFileLock

    @property
    def is_running(self) -> bool:
        return self._lock.is_locked and self.record.is_running

    async def leave(self) -> None:
        """The last window to leave waits for the server's end, so that its memory is free for another model."""
        self._lock.release()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(_SECONDS_TO_END):
                while living_process(self.record.keeper) and not await asyncio.to_thread(self._folder.is_wanted):  # noqa: ASYNC110
                    await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)


async def join_server(folder: ServerFolder, plan: Plan, log: Path) -> SharedServer:
    try:
        with contextlib.ExitStack() as unless_joined:
            lock = folder.join()
            unless_joined.callback(lock.release)
            record = folder.running() or await _started(folder, *await plan(), log)
            server = SharedServer(record, folder.key_file.read_text("ascii"), folder, lock)
            unless_joined.pop_all()
            return server
    except OSError as error:
        raise ModelError(f"The embedded model's process could not be started: {error}.") from error


async def _started(folder: ServerFolder, options: ServerOptions, engines: Sequence[Engine], log: Path) -> ServerRecord:
    job = {"folder": str(folder.path), "options": asdict(options), "engines": [*map(asdict, engines)]}
    keeper = await asyncio.to_thread(_start_keeper, json.dumps(job), log)
    while True:
        has_ended = keeper.returncode is not None
        if record := folder.running():
            return record
        if has_ended:
            raise ModelError(
                f"llama.cpp could not load {options.file}, which may be damaged or too large for this machine; "
                f"its log is {log}."
            )
        await asyncio.sleep(_SECONDS_BETWEEN_LOOKS)


def _start_keeper(job: str, log: Path) -> subprocess.Popen[bytes]:
    """Not by asyncio, which kills a child when it closes: another window may still want the server."""
    # With these variables, llama.cpp could be made to listen on the network or to run tools.
    environ = {name: value for name, value in os.environ.items() if not name.upper().startswith("LLAMA_")}
    with open_log(log) as log_file:
        keeper = subprocess.Popen(
            python_running("keeper"),
            stdin=subprocess.PIPE,
            stdout=log_file,
            stderr=log_file,
            cwd=log.parent,
            env=environ,
            start_new_session=True,
        )
    threading.Thread(target=keeper.communicate, args=[job.encode()], daemon=True).start()
    return keeper
