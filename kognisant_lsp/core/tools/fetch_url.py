import asyncio
import base64
import re
from contextlib import aclosing
from typing import TYPE_CHECKING

from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.base.errors import ModelError, Refusal
from kognisant_lsp.core.base.messages import ImagePart
from kognisant_lsp.core.base.wording import printable, size
from kognisant_lsp.core.models.images import MEDIA_TYPES
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.connections import ServerConnections
from kognisant_lsp.core.permissions.actions import FetchUrl
from kognisant_lsp.core.tools.read_output import MOST_KEPT_CHARACTERS
from kognisant_lsp.core.tools.tool import Tool, ToolContext, ToolResult

if TYPE_CHECKING:
    import httpx

_MOST_BYTES, _MOST_SECONDS, _MOST_REDIRECTS = 3_000_000, 30, 5
_MOST_ADDRESS_CHARACTERS = 2000
_HEADERS = {"Accept": "text/markdown, text/*;q=0.9, */*;q=0.5", "Accept-Encoding": "identity"}


class Fetch(Tool):
    """Get a web page as text, once the user allows it."""

    tool_name = "fetch_url"
    verb = "Fetch"
    needs_full_profile = True

    url: str

    @property
    def subject(self) -> str:
        return self.url

    async def run(self, context: ToolContext) -> ToolResult:
        connections = ServerConnections(Clock())  # Its own, so that no page's cookies meet a model's requests.
        try:
            return await self._follow(context, connections)
        except ModelError as error:
            raise Refusal(str(error)) from error
        finally:
            await connections.aclose()

    async def _follow(self, context: ToolContext, connections: ServerConnections) -> ToolResult:
        import httpx  # The model's own request has loaded it.

        allowed_site = None
        try:
            url = httpx.URL(self.url.strip())
            for _ in range(_MOST_REDIRECTS + 1):
                if (site := _site_of(url)) != allowed_site:  # A redirect to another site asks again.
                    if not (context.user and await context.user.allows(FetchUrl(str(url), site))):
                        raise Refusal(f"The user did not allow a request to {site}.")
                    allowed_site = site
                client = await connections.client(Address(str(url)))
                async with asyncio.timeout(_MOST_SECONDS), client.stream("GET", url, headers=_HEADERS) as response:
                    if response.next_request is None:
                        return await _result(response)
                    url = response.next_request.url
        except TimeoutError:
            raise Refusal(f"{allowed_site} gave no whole answer in {_MOST_SECONDS} s.") from None
        except (httpx.HTTPError, httpx.InvalidURL, ValueError) as error:
            raise Refusal(f"The page cannot be fetched ({type(error).__name__}).") from error
        raise Refusal(f"The page redirects more than {_MOST_REDIRECTS} times.")


def _site_of(url: "httpx.URL") -> str:
    # A user name before the host would let the address pass for another site's.
    has_host = re.fullmatch(r"[\w.:-]+", url.host)
    if url.scheme not in ("http", "https") or not has_host or url.userinfo or len(str(url)) > _MOST_ADDRESS_CHARACTERS:
        raise Refusal(
            f"Give an http or https address of at most {_MOST_ADDRESS_CHARACTERS:,} characters, with no login."
        )
    return f"{url.scheme}://{url.netloc.decode()}"


async def _result(response: "httpx.Response") -> ToolResult:
    from kognisant_lsp.core.text.web_pages import page_text

    data = bytearray()
    async with aclosing(response.aiter_bytes()) as chunks:  # type: ignore[type-var]
        async for chunk in chunks:
            data += chunk
            if len(data) > _MOST_BYTES:
                raise Refusal(f"The page is larger than the limit of {_MOST_BYTES // 1_000_000} MB.")
    kind = response.headers.get("Content-Type", "").partition(";")[0].strip().lower()
    detail = f"{response.status_code} | {size(len(data))}"
    if kind in MEDIA_TYPES:
        return ToolResult("The image:", detail, images=(ImagePart(kind, base64.b64encode(data).decode()),))
    text = data.decode(response.encoding or "utf-8", "replace")
    if "\0" in text:
        raise Refusal(f"The page is not text, but {kind or 'binary data'}.")
    if "html" in kind:
        text = await asyncio.to_thread(page_text, text, str(response.url))
    status = f"[HTTP {response.status_code}]\n" if response.is_error else ""
    return ToolResult(status + printable(text)[:MOST_KEPT_CHARACTERS], detail, went_badly=response.is_error)
