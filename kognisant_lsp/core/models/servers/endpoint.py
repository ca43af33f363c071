"""HTTP to one server. httpx's errors become ours here, and the key is kept out of them."""

import asyncio
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from kognisant_lsp.core.base.errors import ModelError, ServerFault
from kognisant_lsp.core.models.decoding.lines import MAX_LINE_BYTES
from kognisant_lsp.core.models.decoding.loose_json import compact, parse
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.connections import ServerConnections
from kognisant_lsp.core.models.servers.credentials import Credentials

if TYPE_CHECKING:
    import httpx


@dataclass(frozen=True)
class HttpAnswer:
    status: int
    body: Any
    """The JSON value, or else the text."""


def bearer_header(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"} if key else {}


class Endpoint:
    """One server's address, with the credentials for it."""

    def __init__(
        self,
        connections: ServerConnections,
        address: Address,
        credentials: Credentials | None = None,
        api_headers: Callable[[str], dict[str, str]] = bearer_header,
    ) -> None:
        """Make an endpoint. `api_headers` gives the headers that its API wants, given the key."""
        self.address = address
        self._connections = connections
        self._credentials = credentials or Credentials()
        self._api_headers = api_headers

    @property
    def has_key(self) -> bool:
        return bool(self._credentials.key or self._credentials.headers)

    def with_api_headers(self, api_headers: Callable[[str], dict[str, str]]) -> "Endpoint":
        return Endpoint(self._connections, self.address, self._credentials, api_headers)

    def redact(self, text: str) -> str:
        """Take the credentials out of a server's words. Some servers quote the key that they refuse."""
        return self._credentials.redact(text)

    async def warm_up(self) -> None:
        """Make the client, so that doing so is not counted against a server's time."""
        await self._connections.client(self.address)

    @asynccontextmanager
    async def open(self, url: str, body: dict[str, Any] | None = None) -> AsyncIterator["httpx.Response"]:
        """GET, or POST `body`. Leaving the block early closes the connection, which stops the model."""
        client = await self._connections.client(self.address)
        import httpx  # Loaded by now, and not on the event loop.

        headers = httpx.Headers(
            {name: value for name, value in self._api_headers(self._credentials.key).items() if value}
        )
        headers.update(self._credentials.headers)
        content = None
        if body is not None:
            headers["Content-Type"] = "application/json"
            content = compact(body).encode(errors="replace")
        try:
            async with client.stream("POST" if content else "GET", url, content=content, headers=headers) as response:
                self._connections.answered_at[self.address.server] = self._connections.clock.monotonic()
                yield response
        except (httpx.InvalidURL, UnicodeError) as error:
            raise ModelError(f"{self.address.shown} is not a usable address; correct base_url.") from error
        except httpx.HTTPError as error:
            self._connections.answered_at.pop(self.address.server, None)
            detail = self.redact(f"{type(error).__name__}: {error}")
            if "CERTIFICATE_VERIFY_FAILED" in detail:
                raise ModelError(
                    f"The certificate of {self.address.shown} is not trusted; "
                    "add its authority to the system's, or name it in SSL_CERT_FILE.",
                    detail=detail,
                ) from None
            if isinstance(error, httpx.ConnectError | httpx.ConnectTimeout | httpx.ProxyError):
                raise self.unreachable(detail) from None
            raise self.broke_off(detail) from None

    async def ask(self, url: str, seconds: float, body: dict[str, Any] | None = None) -> HttpAnswer:
        await self.warm_up()
        try:
            async with asyncio.timeout(seconds), self.open(url, body) as response:
                return await read_answer(response)
        except TimeoutError:
            raise self.unreachable(f"no answer within {seconds:g} s") from None

    def unreachable(self, detail: str) -> ServerFault:
        advice = "start it, or correct base_url" if self.address.is_local else "check the network and base_url"
        return ServerFault(f"The model server at {self.address.shown} cannot be reached; {advice}.", detail=detail)

    def broke_off(self, detail: str) -> ServerFault:
        return ServerFault(
            f"The model server at {self.address.shown} broke off before its reply was finished; "
            "check that it is still running, and try again.",
            detail=detail,
        )


async def read_answer(response: "httpx.Response") -> HttpAnswer:
    data = bytearray()
    async with aclosing(response.aiter_bytes()) as chunks:  # type: ignore[type-var]
        async for chunk in chunks:
            data += chunk
            if len(data) > MAX_LINE_BYTES:
                break
    text = data.decode("utf-8-sig", "replace")
    value = parse(text)
    return HttpAnswer(response.status_code, text if value is None else value)
