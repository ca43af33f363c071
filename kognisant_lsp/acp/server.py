"""Serving ACP on standard input and output."""

import asyncio
import os
import signal
from collections.abc import Callable, Iterator
from typing import BinaryIO, NoReturn

from kognisant_lsp.acp.methods import Methods
from kognisant_lsp.core.base.json_rpc import INVALID_REQUEST, RpcError
from kognisant_lsp.core.base.stdio import MOST_MESSAGE_BYTES, Stdio
from kognisant_lsp.core.runtime import Runtime

_CLOSING_SECONDS = 5


async def serve(extend: Callable[[Runtime], None]) -> NoReturn:
    loop, stdio, ended = asyncio.get_running_loop(), Stdio(), asyncio.Event()
    methods = Methods(stdio.write, extend)

    def receive(line: bytes | None) -> None:
        try:
            if line is None:
                raise RpcError(INVALID_REQUEST, f"A message is over {MOST_MESSAGE_BYTES:,} bytes.")
            methods.peer.receive(line)
        except RpcError as error:
            methods.peer.refuse(None, error.code, str(error))

    def end(*_: object) -> None:
        loop.call_soon_threadsafe(ended.set)

    signal.signal(signal.SIGTERM, end)
    signal.signal(signal.SIGINT, end)
    stdio.start(_lines_in, lambda line: loop.call_soon_threadsafe(receive, line), end)
    await ended.wait()
    await asyncio.wait([asyncio.create_task(methods.close())], timeout=_CLOSING_SECONDS)
    stdio.close()
    os._exit(0)  # A normal exit would wait for worker threads, such as a long search.


def _lines_in(stream: BinaryIO) -> Iterator[bytes | None]:
    while line := stream.readline(MOST_MESSAGE_BYTES + 1):
        if len(line) > MOST_MESSAGE_BYTES:
            while line and not line.endswith(b"\n"):
                line = stream.readline(1 << 20)
            yield None
        elif line.strip():
            yield line
