"""One run of one server, through the SDK's client. Whatever goes wrong with it is a `Refusal`."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable, Callable, Coroutine
from typing import Any, TypeVar

import anyio
import httpx2
from mcp import Client, MCPError
from mcp.client.oauth import AuthorizationRequiredError, OAuthError
from mcp.shared.exceptions import ConnectionClosedError, SessionNotFoundError
from mcp.types import Implementation, Tool, ToolListChangedNotification
from pydantic import ValidationError

from kognisant_lsp import __version__
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.mcp.catalogue import McpTool
from kognisant_lsp.core.tools.mcp.over_http import over_http
from kognisant_lsp.core.tools.mcp.over_stdio import over_stdio
from kognisant_lsp.core.tools.mcp.sign_in import sign_in
from kognisant_lsp.core.tools.mcp.target import McpTarget
from kognisant_lsp.core.tools.mcp.tokens import TokenStore
from kognisant_lsp.core.tools.mcp.watch import SignInNeeded, Stalled, Watch

T = TypeVar("T")
MOST_TOOLS, _MOST_PAGES = 5000, 500
_MOST_OUTPUT_ENTRIES = 5
_MOST_REASON_CHARACTERS = 300

for _name in ("mcp", "client"):  # The SDK's two loggers, which would print a server's faults with their tracebacks.
    logging.getLogger(_name).setLevel(logging.CRITICAL)


class Connection:
    """One run of an MCP server, from its start to its end."""

    def __init__(self, name: str, target: McpTarget, tokens: TokenStore, log: Callable[[str, str], None]) -> None:
        self._name = name
        self._target = target
        self._tokens = tokens
        self._log = log
        self._demand: AuthorizationRequiredError | None = None
        self._watch = Watch()
        self._client: asyncio.Future[Client] = asyncio.get_running_loop().create_future()
        self._requests = self._output_entries = 0
        self._retired_for: str | None = None
        self.has_new_tools = True
        # The SDK's client must be left in the task that entered it.
        self.life = asyncio.create_task(self._live())

    @property
    def is_usable(self) -> bool:
        return not self._watch.over.done() and self._retired_for is None

    @property
    def fault(self) -> str | None:
        return (self._watch.over.result() if self._watch.over.done() else self._retired_for) or None

    @property
    def wants_sign_in(self) -> bool:
        return self._demand is not None

    async def sign_in(self, agrees: Callable[[str], Awaitable[bool]]) -> bool:
        """Meet the server's last demand for a sign-in, unless the user does not agree."""
        if self._demand and await sign_in(self._target, self._demand, agrees):
            self._demand = None
        return self._demand is None

    def end(self) -> None:
        self._watch.end()

    def retire(self, reason: str = "") -> None:
        """End the connection once the calls that are under way have their answers."""
        self._retired_for = self._retired_for or reason
        if not self._requests:
            self._watch.end(self._retired_for)

    async def tools(self) -> tuple[McpTool, ...]:
        self.has_new_tools = False
        try:
            return await self._request(self._list(), self._target.settings.start_seconds)
        except Refusal as refusal:
            self.retire(str(refusal))
            raise

    async def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        calling = self._client.result().call_tool(tool, arguments)
        result = await self._request(calling, self._target.settings.call_seconds)
        return result.model_dump(mode="json", by_alias=True)

    async def _list(self) -> tuple[McpTool, ...]:
        client = await asyncio.shield(self._client)
        listed: dict[str, Tool] = {}
        cursor = None
        for _ in range(_MOST_PAGES):
            page = await client.list_tools(cursor=cursor)
            listed |= {tool.name: tool for tool in page.tools}
            if len(listed) > MOST_TOOLS:
                break
            if not (cursor := page.next_cursor):
                return await asyncio.to_thread(self._read, listed)
        raise Refusal(f"lists over {MOST_TOOLS:,} tools or {_MOST_PAGES} pages of them")

    def _read(self, listed: dict[str, Tool]) -> tuple[McpTool, ...]:
        """The tools in order of name, so that a server which shuffles them does not break the request's prefix."""
        return tuple(McpTool.read(self._name, listed[name].model_dump(by_alias=True)) for name in sorted(listed))

    async def _request(self, work: Coroutine[Any, Any, T], seconds: float) -> T:
        """Await a request to the server.

        It has its own task, so a cancel does not wait while the server is told.
        """
        watch = self._watch
        watch.asked()
        self._requests += 1
        task = asyncio.create_task(work)
        task.add_done_callback(lambda done: done.cancelled() or done.exception())
        try:
            ends: list[asyncio.Future[Any]] = [task, watch.over]
            await asyncio.wait(ends, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
            if task.done() and not task.cancelled() and task.exception() is None:
                return task.result()
            raise self._failure(task, seconds)
        finally:
            task.cancel()
            self._requests -= 1
            if self._retired_for is not None:
                self.retire()
            if self.is_usable and self._output_entries < _MOST_OUTPUT_ENTRIES:
                self._log_output()

    def _failure(self, task: "asyncio.Task[Any]", seconds: float) -> Refusal:
        if self._watch.over.done():
            return Refusal(self._watch.over.result() or "was stopped")
        if not task.done() or task.cancelled():
            self.retire(reason := f"gave no answer in {seconds:g} s")
            return Stalled(reason)
        reason = self._explained(error := task.exception())
        if isinstance(error, AuthorizationRequiredError):
            return SignInNeeded(reason)
        is_gone = isinstance(error, ConnectionClosedError | SessionNotFoundError)
        if is_gone or not isinstance(error, MCPError | ValidationError | OAuthError):
            self.retire(reason)
        return Refusal(reason)

    async def _live(self) -> None:
        settings, watch = self._target.settings, self._watch
        try:
            with anyio.CancelScope() as scope:
                watch.over.add_done_callback(lambda _: scope.cancel())
                async with Client(
                    over_http(self._target, watch, self._tokens) if settings.url else over_stdio(self._target, watch),
                    client_info=Implementation(name="kognisant-lsp", version=__version__),
                    message_handler=self._on_message,
                    validate_tool_results=False,
                    cache=None,
                ) as client:
                    self._client.set_result(client)
                    await self._follow_changes(client)
                    await anyio.sleep_forever()
        except Exception as error:
            watch.end(self._explained(error))
        finally:
            watch.end()
            self._log_output()

    async def _follow_changes(self, client: Client) -> None:
        """Listen for changes to the list of tools.

        Newer servers tell of changes only to those who ask. Older ones refuse this, and tell `_on_message`.
        """
        if (tools := client.server_capabilities.tools) and tools.list_changed:
            with contextlib.suppress(Exception):
                async with client.listen(tools_list_changed=True) as changes:
                    async for _ in changes:
                        self.has_new_tools = True

    async def _on_message(self, message: object) -> None:
        self.has_new_tools |= isinstance(message, ToolListChangedNotification)
        self._watch.received(messages=1)

    def _explained(self, error: BaseException | None) -> str:
        """The words for an error. A demand for a sign-in is also kept, for `sign_in` to meet."""
        while isinstance(error, BaseExceptionGroup):
            error = error.exceptions[0]
        match error:
            case Refusal():
                reason = str(error)
            case AuthorizationRequiredError():
                self._demand, reason = error, "wants you to sign in"
            case OAuthError():
                reason = f"could not be given your sign-in ({error})"
            case MCPError() if self._watch.refusal in (401, 403):
                reason = f"refused access (HTTP {self._watch.refusal}), so check its headers"
            case ConnectionClosedError():
                reason = "broke off the connection"
            case MCPError():
                status = f" (HTTP {self._watch.refusal})" if self._watch.refusal else ""
                reason = f"answered with an error{status}: {error.message}"
            case ValidationError():
                reason = "sent an answer that is not MCP"
            case httpx2.ConnectError() | httpx2.ConnectTimeout():
                reason = f"cannot be reached ({str(error) or 'timed out'})"
            case httpx2.TransportError():
                reason = "broke off the connection"
            case _:
                reason = f"failed with {type(error).__name__}: {error}"
        return clipped(one_line(self._target.redacted(reason[:10_000])), _MOST_REASON_CHARACTERS).rstrip(".")

    def _log_output(self) -> None:
        if output := self._watch.take_output():
            self._output_entries += 1
            self._log(f"The MCP server {self._name} printed this.", self._target.redacted(output))
