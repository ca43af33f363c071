"""pygls' JSON-RPC, mended so that every request gets an answer and none holds a traceback."""

import inspect
import json
import logging
from collections.abc import Callable
from typing import Any

from lsprotocol import converters, types
from pygls.exceptions import JsonRpcException, JsonRpcInternalError, JsonRpcInvalidParams
from pygls.protocol import JsonRPCNotification, JsonRPCProtocol, JsonRPCRequestMessage, JsonRPCResponseMessage
from pygls.server import JsonRPCServer

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.stdio import MOST_MESSAGE_BYTES, Stdio

logger = logging.getLogger(__name__)
Handler = Callable[[Any], Any]
_BEHIND_BYTES = 1_000_000


class Connection(JsonRPCProtocol):
    """The JSON-RPC connection to the editor.

    Standard methods get lsprotocol's types as params. Ours get plain JSON, which pydantic then checks.
    """

    ready = False

    def __init__(self, server: JsonRPCServer, converter: Any) -> None:
        super().__init__(server, converter)
        self._at_arrival: dict[str, Handler] = {}

    @classmethod
    def create(cls) -> "Connection":
        logging.getLogger("pygls").setLevel(logging.CRITICAL)  # It logs whole messages, keys included.
        connection = JsonRPCServer(cls, converters.get_converter).protocol
        assert isinstance(connection, cls)
        return connection

    def on(self, method: str, handler: Handler, at_arrival: Handler | None = None) -> None:
        """Register a method's handler.

        `at_arrival` runs in the order of the messages, while a handler that is a coroutine starts later.
        """
        if at_arrival:
            self._at_arrival[method] = at_arrival

        def plain(params: Any) -> Any:
            try:
                return handler(params)
            except Exception as error:
                raise _as_response(method, error) from error

        async def waiting(params: Any) -> Any:
            try:
                return await handler(params)
            except Exception as error:
                raise _as_response(method, error) from error

        self.fm.add_builtin_feature(method, waiting if inspect.iscoroutinefunction(handler) else plain)

    def receive(self, body: bytes | None) -> None:
        if body is None:
            self._refuse(None, types.ErrorCodes.InvalidRequest, f"A message is over {MOST_MESSAGE_BYTES:,} bytes.")
            return
        try:
            message = json.loads(body)
        except (ValueError, RecursionError):
            self._refuse(None, types.ErrorCodes.ParseError, "The message is not valid JSON.")
            return
        if not isinstance(message, dict) or not isinstance(message.get("id"), int | str | None):
            self._refuse(None, types.ErrorCodes.InvalidRequest, "The message is not a JSON-RPC object.")
        elif isinstance(message.get("method"), str):
            self._dispatch(message.get("id"), message["method"], message.get("params"))
        elif "result" in message or "error" in message:
            # A refusal from the client, whatever its shape, reads as a null result.
            self.handle_message(JsonRPCResponseMessage(message.get("id", ""), self.VERSION, message.get("result")))
        else:
            self._refuse(message.get("id"), types.ErrorCodes.InvalidRequest, "The message has no method.")

    def tell(self, method: str, params: object) -> None:
        self._send_data({"jsonrpc": self.VERSION, "method": method, "params": params})

    def is_behind(self) -> bool:
        """Whether the client has left much unread."""
        return isinstance(self.writer, Stdio) and self.writer.unread_bytes > _BEHIND_BYTES

    async def ask(self, method: str, params: object) -> dict[str, Any]:
        """Send a request and give its result, which is empty if it answered with null or an error."""
        result = await self.send_request_async(method, params)
        return result if isinstance(result, dict) else {}

    def _dispatch(self, key: int | str | None, method: str, params: object) -> None:
        if not self.ready and method not in (types.INITIALIZE, types.EXIT):
            if key is not None:
                self._refuse(key, types.ErrorCodes.ServerNotInitialized, "The server is not initialized.")
            return
        known = method in self.fm.builtin_features or method == types.CANCEL_REQUEST
        shape = types.METHOD_TO_TYPES[method][2] if known and method in types.METHOD_TO_TYPES else None
        try:
            params = self._converter.structure(params or {}, shape) if isinstance(shape, type) else params
        except Exception:  # cattrs and lsprotocol's own hooks raise many kinds.
            if key is not None:
                self._refuse(key, types.ErrorCodes.InvalidParams, f"The params of {method} are not valid.")
            return
        if method in self._at_arrival:
            self._at_arrival[method](params)
        if key is None:
            self.handle_message(JsonRPCNotification(method, self.VERSION, params))
        else:
            self.handle_message(JsonRPCRequestMessage(key, method, self.VERSION, params))

    def _refuse(self, key: int | str | None, code: types.ErrorCodes, sentence: str) -> None:
        self._send_data({"jsonrpc": self.VERSION, "id": key, "error": {"code": code.value, "message": sentence}})


def _as_response(method: str, error: Exception) -> JsonRpcException:
    if isinstance(error, KognisantError):
        return JsonRpcInvalidParams(str(error))
    logger.error("%s failed", method, exc_info=error)
    return JsonRpcInternalError(f"{method} failed with an internal error, which is in the server's log.")
