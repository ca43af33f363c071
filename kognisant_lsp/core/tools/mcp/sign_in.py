"""Signing in to a server with OAuth, through the SDK. A request never starts a sign-in: only `sign_in` does."""

import asyncio
import contextlib
import math
import subprocess
import sys
import threading
from collections.abc import Awaitable, Callable
from typing import Any, cast

import httpx2
from mcp.client.oauth import (
    AuthorizationRequest,
    AuthorizationRequiredError,
    OAuthApp,
    OAuthError,
    PreRegistrationRequiredError,
    UserAuth,
    authorize_in_browser,
)

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.mcp.target import McpTarget
from kognisant_lsp.core.tools.mcp.tokens import TokenStore

SIGN_IN_SECONDS = 300
_MOST_REASON_CHARACTERS = 300


def auth_for(target: McpTarget, tokens: TokenStore) -> UserAuth | None:
    """What sends and refreshes a server's token. There is none for a server whose settings bring credentials."""
    settings = target.settings
    if not settings.url or any(name.lower() == "authorization" for name in settings.headers):
        return None
    app = OAuthApp("kognisant-lsp", store=tokens, http_client_factory=_http_client)
    try:
        return None if httpx2.URL(settings.url).userinfo else app.auth(settings.url, user_id="local")
    except (OAuthError, httpx2.InvalidURL):  # Connecting will say what is wrong with the address.
        return None


async def sign_in(
    target: McpTarget, demand: AuthorizationRequiredError, agrees: Callable[[str], Awaitable[bool]]
) -> bool:
    """Meet a server's demand for a sign-in, if the user `agrees` to open its address. A failure is a `Refusal`."""
    assert demand.auth
    auth = _NotingAddress(demand.auth)
    loop = asyncio.get_running_loop()
    is_listening: asyncio.Future[str] = loop.create_future()

    async def note_listening(start_url: str) -> None:
        is_listening.set_result(start_url)

    # The question is asked here and not inside the flow, whose clock would run while the user reads it.
    flow = asyncio.create_task(
        authorize_in_browser(cast(UserAuth, auth), demand.challenge, open_url=note_listening, timeout=math.inf)
    )
    try:
        ends: list[asyncio.Future[Any]] = [is_listening, flow]
        await asyncio.wait(ends, return_when=asyncio.FIRST_COMPLETED)
        if is_listening.done():
            if not await agrees(auth.address):
                return False
            await asyncio.to_thread(_open_in_browser, is_listening.result(), target)
        await asyncio.wait_for(flow, SIGN_IN_SECONDS)
    except TimeoutError:
        raise Refusal(f"was not signed in to within {SIGN_IN_SECONDS // 60} minutes") from None
    except PreRegistrationRequiredError:
        raise Refusal("refused access, and lets no new program sign in, so give it a token in its headers") from None
    except OAuthError as error:
        reason = clipped(one_line(target.redacted(str(error))), _MOST_REASON_CHARACTERS).rstrip(".")
        raise Refusal(f"refused access, and signing in failed ({reason}); try again, or check its headers") from None
    finally:
        flow.cancel()
        await asyncio.gather(flow, return_exceptions=True)
    return True


def _http_client() -> httpx2.AsyncClient:
    """A client for the authorisation server, which keeps loopback off proxies."""
    try:
        return httpx2.AsyncClient(mounts={f"all://{host}": None for host in ("localhost", "127.0.0.1", "[::1]")})
    except (ImportError, OSError, ValueError, httpx2.InvalidURL):  # The message would quote the proxy's password.
        raise OAuthError("The proxy or certificate settings in the environment cannot be used") from None


class _NotingAddress:
    """Stands in for a `UserAuth`, to learn the real address. The SDK's flow tells only a loopback redirect to it."""

    def __init__(self, auth: UserAuth) -> None:
        self._auth = auth
        self.address = ""

    def __getattr__(self, name: str) -> Any:
        return getattr(self._auth, name)

    async def start_authorization(self, *arguments: Any, **options: Any) -> AuthorizationRequest:
        request = await self._auth.start_authorization(*arguments, **options)
        self.address = request.url
        return request


def _open_in_browser(url: str, target: McpTarget) -> None:
    """Open it from a child process, since a browser would print into the stream that the editor reads."""
    with contextlib.suppress(OSError):  # The user has the address, and can open it by hand.
        opener = subprocess.Popen(
            [sys.executable, "-I", "-m", "webbrowser", url],
            env=dict(target.environ),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,
        )
        threading.Thread(target=opener.wait, daemon=True).start()  # Some browsers return only once they are closed.
