"""Who may ask: checked before any route sees a request."""

import re
from collections.abc import Container

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from kognisant_lsp.web.bearer import Token
from kognisant_lsp.web.replies import refusal

# With any port, since a remote editor forwards ours to one of its own choice.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::[0-9]{1,5})?")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Cache-Control": "no-store",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class Guard:
    """Refuses a request from another host or origin, or without the token.

    `public` paths are the page's own files, which hold no data. A browser cannot send a token for those.
    """

    def __init__(self, app: ASGIApp, token: Token, public: Container[str]) -> None:
        self._app = app
        self._token = token
        self._public = public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        await (self._refusal(scope) or self._app)(scope, receive, send_with_headers)

    def _refusal(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "").lower()
        if not _LOOPBACK.fullmatch(host):
            return refusal(403, "The Host must be 127.0.0.1 or localhost.")
        if any(origin.lower() != f"http://{host}" for origin in headers.getlist("origin")):
            return refusal(403, "Pages from another origin may not ask.")
        if scope["path"] not in self._public and not self._token.is_in(headers.get("authorization", "")):
            sentence = "The token is missing or wrong; send it in the header Authorization: Bearer TOKEN."
            return refusal(401, sentence, {"WWW-Authenticate": "Bearer"})
        return None
