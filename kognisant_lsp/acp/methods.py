"""The methods that a client may call."""

import asyncio
from collections.abc import Awaitable, Callable
from pathlib import Path

from kognisant_lsp import __version__
from kognisant_lsp.acp import messages
from kognisant_lsp.acp.session import ClientSession
from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.host import Unattended
from kognisant_lsp.core.base.json_rpc import (
    ACP_VERSION,
    INVALID_REQUEST,
    NO_SUCH_METHOD,
    NOT_FOUND,
    Json,
    Peer,
    RpcError,
)
from kognisant_lsp.core.base.turns import is_session_id
from kognisant_lsp.core.facade.editor_text import Folders
from kognisant_lsp.core.runtime import Runtime

_ABILITIES = {
    "loadSession": True,
    "promptCapabilities": {"image": True, "embeddedContext": True},
    "mcpCapabilities": {"http": True},
    "sessionCapabilities": {"list": {}, "resume": {}, "close": {}, "additionalDirectories": {}},
}


class Methods:
    """One client's connection. Each session has a runtime of its own, and so its own model and MCP servers."""

    def __init__(self, write: Callable[[bytes], None], extend: Callable[[Runtime], None]) -> None:
        self.peer = Peer(write, self._answer, self._hear)
        self._extend = extend
        self._greeting: messages.Greeting | None = None
        self._sessions: dict[str, ClientSession] = {}
        self._by_name: dict[str, Callable[[Json], Awaitable[Json]]] = {
            "session/new": self._new,
            "session/load": lambda params: self._reopen(params, replays=True),
            "session/resume": lambda params: self._reopen(params, replays=False),
            "session/list": self._list,
            "session/close": self._close,
            "session/set_mode": self._set_mode,
            "session/set_config_option": self._set_option,
            "session/prompt": self._prompt,
        }

    async def close(self) -> None:
        self.peer.end(RpcError(INVALID_REQUEST, "The editor has gone."))
        await asyncio.gather(*(session.close() for session in self._sessions.values()))

    async def _answer(self, method: str, params: Json) -> Json:
        if method == "initialize":
            self._greeting = messages.Greeting.model_validate(params)
            us = {"name": "kognisant-lsp", "title": "Kognisant", "version": __version__}
            return {"protocolVersion": ACP_VERSION, "agentCapabilities": _ABILITIES, "agentInfo": us, "authMethods": []}
        if method not in self._by_name:
            raise RpcError(NO_SUCH_METHOD, f"There is no method {method}.")
        if self._greeting is None:
            raise RpcError(INVALID_REQUEST, "The first request must be initialize.")
        return await self._by_name[method](params)

    def _hear(self, method: str, params: Json) -> None:
        if method == "session/cancel" and (session := self._sessions.get(str(params.get("sessionId")))):
            # Behind a prompt that came just before it, whose task has yet to start.
            asyncio.get_running_loop().call_soon(session.cancel)

    async def _new(self, params: Json) -> Json:
        session = await self._open(messages.NewSession.model_validate(params), None)
        return {"sessionId": session.id, **await session.introduction()}

    async def _reopen(self, params: Json, *, replays: bool) -> Json:
        asked = messages.EarlierSession.model_validate(params)
        if not is_session_id(asked.session_id):
            raise _no_session(asked.session_id)
        session = self._sessions.get(asked.session_id)
        if session is None:
            session = await self._open(asked, asked.session_id)
            if not await session.is_stored():
                await self._sessions.pop(session.id).close()
                raise _no_session(asked.session_id)
        if replays:
            await session.replay()
        return await session.introduction()

    async def _open(self, asked: messages.NewSession, session_id: str | None) -> ClientSession:
        assert self._greeting
        session = ClientSession(self.peer, self._greeting, [asked.cwd, *asked.additional_directories], session_id)
        self._sessions[session.id] = session
        await asyncio.to_thread(self._extend, session.runtime)
        servers = {server.name: server.as_setting() for server in asked.mcp_servers}
        await session.runtime.configure("the editor's settings", {"mcp_servers": servers})
        return session

    async def _list(self, params: Json) -> Json:
        asked = messages.ListSessions.model_validate(params).cwd
        in_use = [session.runtime.folders.spelled[0] for session in self._sessions.values()]
        found = []
        for folder in [asked] if asked else dict.fromkeys(in_use or [Path.cwd()]):
            runtime = Runtime(Unattended(), Folders([folder]))
            try:
                recent = (await runtime.stored_sessions.recent()).sessions
            finally:
                await runtime.close()
            found += [
                {"sessionId": each.id, "cwd": str(folder), "title": each.title, "updatedAt": each.updated_at}
                for each in recent
            ]
        return {"sessions": found}

    async def _close(self, params: Json) -> Json:
        await self._sessions.pop(self._session(params).id).close()
        return {}

    async def _set_mode(self, params: Json) -> Json:
        await self._session(params).options.choose("mode", messages.SetMode.model_validate(params).mode_id)
        return {}

    async def _set_option(self, params: Json) -> Json:
        asked, options = messages.SetOption.model_validate(params), self._session(params).options
        await options.choose(asked.config_id, asked.value)
        return {"configOptions": options.described()}

    async def _prompt(self, params: Json) -> Json:
        session = self._session(params)
        if session.is_busy:
            raise UsageError("A turn is running in this session; wait for it, or cancel it.")
        return {"stopReason": await session.prompt(messages.Prompt.model_validate(params).prompt)}

    def _session(self, params: Json) -> ClientSession:
        session_id = messages.AboutSession.model_validate(params).session_id
        if session_id not in self._sessions:
            raise _no_session(session_id)
        return self._sessions[session_id]


def _no_session(session_id: str) -> RpcError:
    return RpcError(NOT_FOUND, f"There is no session {session_id[:64]} here.")
