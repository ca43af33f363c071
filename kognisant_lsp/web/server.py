"""The HTTP server, on the runtime's own event loop and on loopback only."""

import asyncio
import contextlib
import contextvars
import errno
import socket

import uvicorn

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.web.app import make_app
from kognisant_lsp.web.bearer import Token

_HOST = "127.0.0.1"


class WebServer:
    """The API and the inspector, served from the moment it is made. Port 0 is any free one."""

    def __init__(self, runtime: Runtime, port: int) -> None:
        self.token = Token(runtime.environ)
        config = uvicorn.Config(
            make_app(runtime, self.token),
            http="h11",
            ws="none",
            lifespan="off",
            log_config=None,
            access_log=False,
            proxy_headers=False,
            timeout_graceful_shutdown=1,
        )
        listener = _listen(port)
        self.address = f"http://{_HOST}:{listener.getsockname()[1]}"
        self._server = _Guest(config)
        # In a context of its own, or its requests would count as part of the turn that started it.
        self._serving = asyncio.create_task(self._server.serve([listener]), context=contextvars.Context())

    @property
    def page_address(self) -> str:
        return f"{self.address}/{self.token.fragment}"

    async def close(self) -> None:
        self._server.ended.set()
        await self._serving


class _Guest(uvicorn.Server):
    """A uvicorn server that leaves the signals to its host, and does not poll to see whether it should end."""

    def __init__(self, config: uvicorn.Config) -> None:
        super().__init__(config)
        self.ended = asyncio.Event()

    def capture_signals(self) -> contextlib.nullcontext[None]:  # type: ignore[override]
        return contextlib.nullcontext()

    async def main_loop(self) -> None:
        await self.ended.wait()


def _listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((_HOST, port))
    except OSError as error:
        why = "is taken" if error.errno == errno.EADDRINUSE else "cannot be opened"
        advice = "choose another with --port, or any free one with --port 0" if port else str(error.strerror)
        raise KognisantError(f"Port {port} of {_HOST} {why}; {advice}.", detail=repr(error)) from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # Or each body waits for its head's ACK.
    return listener
