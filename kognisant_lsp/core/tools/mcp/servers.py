"""The configured servers: each is started when it is needed, kept, and started afresh after a fault."""

import asyncio
import contextvars
import hashlib
import importlib
from collections.abc import Awaitable, Callable, Collection, Iterator, Mapping
from typing import TYPE_CHECKING, Any

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.settings import McpServerSettings
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.tools.mcp.catalogue import Catalogue, McpTool, catalogue_of
from kognisant_lsp.core.tools.mcp.target import McpTarget, Surroundings, target_of
from kognisant_lsp.core.tools.mcp.tokens import TokenStore
from kognisant_lsp.core.tools.mcp.watch import SignInNeeded, Stalled

if TYPE_CHECKING:
    from kognisant_lsp.core.tools.mcp.connection import Connection

Log = Callable[[str, str], None]


def fingerprint(name: str, settings: McpServerSettings) -> str:
    """What the user's answers are remembered under, so that they do not hold for a server that has changed."""
    what_runs = settings.model_dump_json(include={"command", "args", "env", "cwd", "url", "headers"})
    return f"{name} {hashlib.sha256(what_runs.encode()).hexdigest()[:32]}"


class McpServer:
    """One configured MCP server, which is started when it is needed."""

    def __init__(
        self, name: str, settings: McpServerSettings, around: Surroundings, tokens: TokenStore, log: Log
    ) -> None:
        self.name = name
        self.settings = settings
        self.around = around
        self.is_admitted: bool | None = None
        """Whether it may start. None until that is settled."""
        self.asking = asyncio.Lock()
        self.tools: tuple[McpTool, ...] = ()
        """They outlast a fault, so that the request's prefix does too."""
        self.stalled_at_start = self.was_sign_in_declined = False
        self._tokens = tokens
        self._log = log
        self._fault: str | None = None
        self._is_dropped = False
        self._connection: Connection | None = None
        self._connections: set[Connection] = set()
        self._starting: asyncio.Task[Connection | str] | None = None

    @property
    def title(self) -> str:
        return f"The MCP server {one_line(self.name)}"

    @property
    def is_starting(self) -> bool:
        return self._starting is not None and not self._starting.done()

    @property
    def is_running(self) -> bool:
        return self._connection is not None and self._connection.is_usable

    @property
    def is_gone(self) -> bool:
        return self._is_dropped and not self._connections and not self.is_starting

    @property
    def fault(self) -> str | None:
        return self._fault or (self._connection.fault if self._connection else None)

    @property
    def wants_sign_in(self) -> bool:
        return self._connection is not None and self._connection.wants_sign_in

    async def sign_in(self, agrees: Callable[[str], Awaitable[bool]]) -> bool:
        """Sign in if the user `agrees` to open the address. Turns that wait meanwhile share the outcome."""
        async with self.asking:
            if self.was_sign_in_declined or not self._connection:
                return False
            try:
                self.was_sign_in_declined = not await self._connection.sign_in(agrees)
            except Refusal as refusal:
                self._fault = str(refusal)
                raise Refusal(f"{self.title} {refusal}.") from refusal
            return not self.was_sign_in_declined

    def start(self) -> "asyncio.Task[Connection | str]":
        """Start the server, and give the connection or why there is none.

        Callers share one start, which outlives a cancelled turn.
        """
        if self._starting is None or self._starting.done():
            self._starting = asyncio.create_task(self._start(), context=contextvars.Context())
        return self._starting

    async def call(self, tool: str, arguments: dict[str, Any]) -> dict[str, Any]:
        connection = await asyncio.shield(self.start())
        if isinstance(connection, str):
            raise (SignInNeeded if self.wants_sign_in else Refusal)(f"{self.title} {connection}.")
        try:
            return await connection.call(tool, arguments)
        except SignInNeeded as demand:
            raise SignInNeeded(f"{self.title} {demand}.") from demand
        except Refusal as refusal:
            if connection.is_usable:
                raise Refusal(f"{self.title} {refusal}.") from refusal
            self._log(f"{self.title} {refusal}.", "")
            raise Refusal(f"{self.title} {refusal}. The call may have acted; the next one starts afresh.") from refusal

    def drop(self) -> None:
        """Give the server up. It never starts again, and ends once its calls have."""
        self._is_dropped = True
        if self._connection:
            self._connection.retire()

    async def close(self) -> None:
        self._is_dropped = True
        for connection in self._connections:
            connection.end()
        await asyncio.gather(*(each.life for each in self._connections), *filter(None, [self._starting]))

    async def _start(self) -> "Connection | str":
        try:
            connection = self._connection if self._connection and self.is_running else await self._connect()
            if connection.has_new_tools:
                self.tools = await connection.tools()
        except Refusal as refusal:
            self._fault, self.stalled_at_start = str(refusal), isinstance(refusal, Stalled)
            return self._fault
        self._fault, self.stalled_at_start = None, False
        return connection

    async def _connect(self) -> "Connection":
        target = await asyncio.to_thread(self._prepare)
        if self._is_dropped:
            raise Refusal("was stopped")
        from kognisant_lsp.core.tools.mcp.connection import Connection

        connection = self._connection = Connection(self.name, target, self._tokens, self._log)
        self._connections.add(connection)
        connection.life.add_done_callback(lambda _: self._connections.discard(connection))
        return connection

    def _prepare(self) -> McpTarget:
        target = target_of(self.settings, self.around)
        try:
            if self.settings.command and not self.settings.cwd:
                target.folder.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise Refusal(f"has no folder to run in ({error.strerror})") from error
        importlib.import_module("kognisant_lsp.core.tools.mcp.connection")
        return target


class McpServers:
    """The configured MCP servers."""

    def __init__(self, tokens: TokenStore, log: Log) -> None:
        self._tokens = tokens
        self._log = log
        self._by_name: dict[str, McpServer] = {}
        self._dropped: list[McpServer] = []

    def __iter__(self) -> Iterator[McpServer]:
        return iter(self._by_name.values())

    def get(self, name: str) -> McpServer | None:
        return self._by_name.get(name)

    def catalogue(self, *, read_only: bool = False) -> Catalogue:
        """The tools of all servers, by name. Safe in a worker thread."""
        named = catalogue_of(tool for server in self for tool in server.tools)
        return {name: tool for name, tool in named.items() if tool.is_read_only or not read_only}

    def follow(self, configured: Mapping[str, McpServerSettings], around: Surroundings) -> None:
        """Make the servers those that the settings now name. It starts none."""
        wanted = {name: settings for name, settings in configured.items() if not settings.disabled}
        self.drop([each.name for each in self if each.settings != wanted.get(each.name)])
        self.drop([each.name for each in self if each.around.folder != around.folder])
        self._by_name = {
            name: self.get(name) or McpServer(name, wanted[name], around, self._tokens, self._log)
            for name in sorted(wanted)
        }
        for server in self:
            server.around = around

    def drop(self, names: Collection[str]) -> None:
        leaving = [server for server in self if server.name in names]
        self._by_name = {server.name: server for server in self if server not in leaving}
        self._dropped = [server for server in self._dropped if not server.is_gone] + leaving
        for server in leaving:
            server.drop()

    async def close(self) -> None:
        await asyncio.gather(*(server.close() for server in (*self, *self._dropped)))
