"""The real server in this process, reached only through its JSON-RPC messages."""

import asyncio
import itertools
import json
import logging
from collections.abc import Callable
from functools import cache
from typing import Any

from lsprotocol import converters
from pygls.server import JsonRPCServer

from kognisant_lsp.lsp.connection import Connection
from kognisant_lsp.lsp.server import Server

Json = dict[str, Any]
# A new converter compiles its hooks, which would take longer than a whole sequence.
_shared_converter = cache(converters.get_converter)
logging.getLogger("pygls").setLevel(logging.CRITICAL)


class Link:
    def __init__(self, hear: Callable[[Json], None]) -> None:
        self._hear = hear
        self._keys = itertools.count(1)
        self._connection = JsonRPCServer(Connection, _shared_converter).protocol
        self._connection.set_writer(self)
        self._server = Server(self._connection, lambda _: None)

    def write(self, frame: bytes) -> None:
        self._hear(json.loads(frame.partition(b"\r\n\r\n")[2]))

    def send(self, **message: object) -> None:
        self._connection.receive(json.dumps({"jsonrpc": "2.0", **message}).encode())

    def next_key(self) -> int:
        return next(self._keys)

    async def kill(self) -> None:
        """End every task but the caller's. Nothing is heard of that, and the caller lets none of their jobs run."""
        self._hear = lambda _: None
        await _end_other_tasks()
        # Only its sockets are left to close. Its jobs are cancelled, so a copy of the project stays, as after a kill.
        await asyncio.wait([asyncio.create_task(self._server.close())])
        await _end_other_tasks()


async def _end_other_tasks() -> None:
    while tasks := asyncio.all_tasks() - {asyncio.current_task()}:
        for task in tasks:
            task.cancel()
        await asyncio.sleep(0)
