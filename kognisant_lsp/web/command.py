"""`/inspector`. The web server is loaded only when it is asked for."""

import asyncio
import importlib
from typing import TYPE_CHECKING

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.runtime import Runtime

if TYPE_CHECKING:
    from kognisant_lsp.web.server import WebServer


def add_inspector(runtime: Runtime) -> None:
    summary = "Serve the page that shows each turn's timing and requests, or stop serving it."
    inspector = _Inspector(runtime)
    runtime.add_command("inspector", "[off]", summary, inspector.answer, ("off",))
    runtime.serve_inspector = inspector.address
    runtime.closers.append(inspector.close)


class _Inspector:
    def __init__(self, runtime: Runtime) -> None:
        self._runtime = runtime
        self._server: WebServer | None = None
        self._changing = asyncio.Lock()

    async def answer(self, argument: str) -> str:
        if argument.lower() == "off":
            await self.close()
            return "The inspector is off."
        if argument:
            raise UsageError("Write /inspector, or /inspector off.")
        server = await self._started()
        return f"The inspector is at {server.page_address}\n\n{server.token.advice}"

    async def address(self) -> str:
        return (await self._started()).page_address

    async def _started(self) -> "WebServer":
        async with self._changing:
            await asyncio.to_thread(importlib.import_module, "kognisant_lsp.web.server")
            from kognisant_lsp.web.server import WebServer

            self._server = self._server or WebServer(self._runtime, port=0)
            return self._server

    async def close(self) -> None:
        async with self._changing:
            server, self._server = self._server, None
            if server:
                await server.close()
