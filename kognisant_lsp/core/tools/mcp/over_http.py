"""The SDK's streamable HTTP transport, on a client that counts what arrives and keeps loopback off proxies."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from typing import Any, cast

import httpx2
from mcp.client.streamable_http import streamable_http_client

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.tools.mcp.sign_in import auth_for
from kognisant_lsp.core.tools.mcp.target import McpTarget
from kognisant_lsp.core.tools.mcp.tokens import TokenStore
from kognisant_lsp.core.tools.mcp.watch import Watch

_CONNECT_SECONDS = 10


@contextlib.asynccontextmanager
async def over_http(target: McpTarget, watch: Watch, tokens: TokenStore) -> AsyncIterator[Any]:
    async with (
        await asyncio.to_thread(_client, target, watch, tokens) as client,
        streamable_http_client(target.settings.url or "", http_client=client, max_sse_event_size=None) as streams,
    ):
        yield streams


def _client(target: McpTarget, watch: Watch, tokens: TokenStore) -> httpx2.AsyncClient:
    """Make the HTTP client for a server. It blocks while certificates load."""

    async def on_response(response: httpx2.Response) -> None:
        response.stream = _Counted(cast(httpx2.AsyncByteStream, response.stream), watch)
        if response.request.method == "POST":
            watch.refusal = response.status_code if response.is_error else None

    headers = target.settings.headers
    if not all(text.isascii() and text.isprintable() for text in (*headers, *headers.values())):
        raise Refusal("has a header that is not one line of ASCII")
    try:
        return httpx2.AsyncClient(
            # A client that is handed its transport ignores the proxy variables.
            transport=httpx2.AsyncHTTPTransport() if Address(target.settings.url or "").is_loopback else None,
            headers={"Accept-Encoding": "identity", **headers},  # So that what is counted is what is held.
            auth=auth_for(target, tokens),
            timeout=httpx2.Timeout(None, connect=_CONNECT_SECONDS),
            event_hooks={"response": [on_response]},
        )
    except (ImportError, OSError, ValueError, httpx2.InvalidURL):  # The message would quote the proxy's password.
        raise Refusal("cannot be reached with the proxy or certificate settings in the environment") from None


class _Counted(httpx2.AsyncByteStream):
    def __init__(self, stream: httpx2.AsyncByteStream, watch: Watch) -> None:
        self._stream = stream
        self._watch = watch

    async def __aiter__(self) -> AsyncIterator[bytes]:
        async for chunk in self._stream:
            self._watch.received(count=len(chunk))
            yield chunk

    async def aclose(self) -> None:
        await self._stream.aclose()
