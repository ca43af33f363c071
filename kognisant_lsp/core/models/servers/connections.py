"""What all models share: the HTTP clients, and each server's queue and last sign of life."""

import asyncio
import os
import sys
from collections import defaultdict
from typing import TYPE_CHECKING

from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.slots import SlotQueue

if TYPE_CHECKING:
    import ssl

    import httpx

CONNECT_SECONDS = 10.0


class ServerConnections:
    """Makes HTTP clients on first use, and keeps one queue for each server."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock
        self.answered_at: dict[str, float] = {}
        self._queues: defaultdict[str, SlotQueue] = defaultdict(SlotQueue)
        self._clients: dict[tuple[bool, bool], httpx.AsyncClient] = {}
        self._making_client = asyncio.Lock()

    def queue(self, address: Address) -> SlotQueue:
        return self._queues[address.server]

    async def client(self, address: Address) -> "httpx.AsyncClient":
        kind = (address.is_loopback, address.is_tls)
        async with self._making_client:
            if kind not in self._clients:
                # Importing httpx and loading certificates are both slow enough to stall the editor's messages.
                self._clients[kind] = await asyncio.to_thread(_make_client, *kind)
        return self._clients[kind]

    async def aclose(self) -> None:
        while self._clients:
            await self._clients.popitem()[1].aclose()


def _trusted_roots() -> "ssl.SSLContext":
    """The system's authorities, which include a company's own, and certifi's for a system that has none."""
    import ssl

    import certifi
    import truststore

    context = truststore.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    context.load_verify_locations(
        os.environ.get("SSL_CERT_FILE") or certifi.where(), os.environ.get("SSL_CERT_DIR") or None
    )
    return context


def _make_client(loopback: bool, tls: bool) -> "httpx.AsyncClient":
    import ssl

    # httpx would also load its command line, and with it rich and pygments: 5 MiB that nothing here uses.
    sys.modules.setdefault("httpx._main", None)  # type: ignore[arg-type]
    import httpx

    # Reads have no limit here, since a model's silence is timed by tokens and not by bytes.
    timeout = httpx.Timeout(None, connect=CONNECT_SECONDS)
    # The queues bound the connections. Idle ones go before the five seconds after which many servers drop them.
    limits = httpx.Limits(max_connections=None, keepalive_expiry=4)
    try:
        # Plain HTTP needs no certificates, and an empty context spares loading them.
        verify = _trusted_roots() if tls else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        # A client that is handed its transport ignores the proxy variables.
        transport = httpx.AsyncHTTPTransport(verify=verify, limits=limits) if loopback else None
        return httpx.AsyncClient(transport=transport, verify=verify, limits=limits, timeout=timeout)
    except (ImportError, OSError, ValueError, httpx.InvalidURL) as error:
        raise ModelError(
            "The proxy or certificate settings in the environment cannot be used; "
            "check HTTPS_PROXY, ALL_PROXY, NO_PROXY and SSL_CERT_FILE.",
            detail=type(error).__name__,  # The message would quote the proxy's password.
        ) from None
