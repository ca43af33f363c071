"""Runs sequences, each with a project, a home folder and a server of its own."""

import asyncio
import contextlib
import logging
import os
import tempfile
from collections.abc import Iterable, Iterator
from pathlib import Path
from unittest import mock

from benchmarks.faults.link import Json
from benchmarks.faults.loop import SteeredLoop
from benchmarks.faults.modes import EXECUTABLE
from benchmarks.faults.oracle import Violation
from benchmarks.faults.record import Record
from benchmarks.faults.sequence import ModelRequest, Sequence
from benchmarks.faults.watching import watching_commands
from tests.support.model_server import ModelServer


class _Errors(logging.Handler):
    """The server logs an error only for an exception that it did not expect."""

    def __init__(self, record: Record) -> None:
        super().__init__(logging.ERROR)
        self._record = record

    def emit(self, record: logging.LogRecord) -> None:
        self._record.violation = self._record.violation or f"an internal error: {self.format(record)}"


def run_seeds(seeds: Iterable[int], scratch: Path | None = None) -> Iterator[Record]:
    with ModelServer() as server, asyncio.Runner(loop_factory=SteeredLoop) as runner:
        for seed in seeds:
            with tempfile.TemporaryDirectory(dir=scratch) as folder:
                yield runner.run(_run_one(Record(seed), Path(folder).resolve(), server))


@contextlib.contextmanager
def _surroundings(folder: Path) -> Iterator[None]:
    """Keeps all that the server and its commands write inside `folder`, even what a kill leaves behind."""
    own = {"KOGNISANT_HOME": folder / "home", "HOME": folder / "user", "TMPDIR": folder / "temporary"}
    for each in own.values():
        each.mkdir()
    environ = {"PATH": os.environ["PATH"], **{name: str(path) for name, path in own.items()}}
    mask = os.umask(0o777 & ~EXECUTABLE)
    try:
        with mock.patch.dict(os.environ, environ, clear=True), mock.patch.object(tempfile, "tempdir", None):
            yield
    finally:
        os.umask(mask)


async def _run_one(record: Record, folder: Path, server: ModelServer) -> Record:
    loop = asyncio.get_running_loop()
    (root := folder / "project").mkdir()
    sequence = Sequence(record, root, server, loop)

    def reply(body: Json) -> object:
        if body["model"] != f"seed-{record.seed}":  # It was on its way when the sequence before ended.
            return 500
        loop.call_soon_threadsafe(sequence.happenings.put_nowait, request := ModelRequest(body))
        return request.reply.get()

    server.otherwise = reply
    logger = logging.getLogger("kognisant_lsp")
    logger.addHandler(errors := _Errors(record))
    try:
        watching = watching_commands(record, sequence.note_start_of_command, sequence.note_running_command)
        with _surroundings(folder), watching:
            await sequence.run()
    except Violation as violation:
        record.violation = record.violation or str(violation)
    finally:
        logger.removeHandler(errors)
    if server.faults:
        record.violation = record.violation or f"a request that a provider would refuse: {server.faults}"
    for heard in (server.requests, server.sizes, server.visits, server.faults):
        heard.clear()
    return record
