"""One end of a JSON-RPC connection with a message on each line, as the Agent Client Protocol has it.

The protocol's own SDK is not used: it takes over a second to import, and reads a line of any length.
"""

import asyncio
import itertools
import json
import logging
from collections.abc import Awaitable, Callable
from typing import Any

from pydantic import ValidationError

from kognisant_lsp.core.base.errors import KognisantError, UsageError
from kognisant_lsp.core.base.wire import first_fault

logger = logging.getLogger(__name__)
ACP_VERSION = 1
PARSE_ERROR, INVALID_REQUEST, NO_SUCH_METHOD, INVALID_PARAMS, INTERNAL_ERROR = -32700, -32600, -32601, -32602, -32603
SIGN_IN_NEEDED, NOT_FOUND, CANCELLED = -32000, -32002, -32800
_CANCEL_REQUEST = "$/cancel_request"
_MOST_OPEN_REQUESTS = 256
Json = dict[str, Any]


class RpcError(KognisantError):
    """An error that the other end answered with, or is to be answered with."""

    def __init__(self, code: object, sentence: str, *, detail: str = "") -> None:
        super().__init__(sentence, detail=detail)
        self.code = code


class Peer:
    """Sends requests and notifications, and hands on those of the other end in the order that they came."""

    def __init__(
        self,
        write: Callable[[bytes], None],
        answer: Callable[[str, Json], Awaitable[Json]],
        hear: Callable[[str, Json], None],
    ) -> None:
        self._write, self._answer, self._hear = write, answer, hear
        self._numbers = itertools.count(1)
        self._asked: dict[int | str | None, asyncio.Future[Json]] = {}
        self._answering: dict[asyncio.Task[None], int | str] = {}
        self._ended_by: Exception | None = None

    @property
    def is_answering(self) -> bool:
        return bool(self._answering)

    async def ask(self, method: str, params: Json) -> Json:
        """Give a request's result, which is empty for null. An error is raised as an `RpcError`."""
        if self._ended_by:
            raise self._ended_by
        key = next(self._numbers)
        self._asked[key] = asyncio.get_running_loop().create_future()
        self._send({"id": key, "method": method, "params": params})
        try:
            return await self._asked[key]
        finally:
            del self._asked[key]

    def tell(self, method: str, params: Json) -> None:
        self._send({"method": method, "params": params})

    def refuse(self, key: int | str | None, code: object, sentence: str) -> None:
        self._send({"id": key, "error": {"code": code, "message": sentence}})

    def receive(self, line: bytes) -> None:
        """Take one line. If it is no message, this raises an `RpcError`."""
        try:
            message = json.loads(line)
        except (ValueError, RecursionError):
            raise RpcError(PARSE_ERROR, "The message is not valid JSON.") from None
        if not isinstance(message, dict) or not isinstance(key := message.get("id"), int | str | None):
            raise RpcError(INVALID_REQUEST, "The message is not a JSON-RPC object.")
        if isinstance(method := message.get("method"), str):
            self._dispatch(key, method, _object(message.get("params")))
        elif "result" not in message and "error" not in message:
            self.refuse(key, INVALID_REQUEST, "The message has no method.")
        elif (waiting := self._asked.get(key)) and not waiting.done():
            if (error := message.get("error")) is None:
                waiting.set_result(_object(message.get("result")))
            else:
                waiting.set_exception(_error_in(_object(error)))

    def end(self, cause: Exception) -> None:
        """Make every open and later request raise `cause`, and stop answering."""
        self._ended_by = self._ended_by or cause
        for waiting in self._asked.values():
            if not waiting.done():
                waiting.set_exception(self._ended_by)
        for task in self._answering:
            task.cancel()

    def _dispatch(self, key: int | str | None, method: str, params: Json) -> None:
        if key is None and method == _CANCEL_REQUEST:
            for task in (task for task, its_key in self._answering.items() if its_key == params.get("requestId")):
                task.cancel()
        elif key is None:
            self._hear(method, params)
        elif len(self._answering) >= _MOST_OPEN_REQUESTS:
            self.refuse(key, INVALID_REQUEST, f"{_MOST_OPEN_REQUESTS} requests are open already.")
        else:
            self._answering[task := asyncio.create_task(self._reply(key, method, params))] = key
            task.add_done_callback(self._forget)

    def _forget(self, task: asyncio.Task[None]) -> None:
        key = self._answering.pop(task)
        if task.cancelled():
            self.refuse(key, CANCELLED, "The request was cancelled.")

    async def _reply(self, key: int | str, method: str, params: Json) -> None:
        try:
            self._send({"id": key, "result": await self._answer(method, params)})
        except ValidationError as error:
            self.refuse(key, INVALID_PARAMS, f"The params of {method} are not valid, {first_fault(error)}.")
        except KognisantError as error:
            code = INVALID_PARAMS if isinstance(error, UsageError) else INTERNAL_ERROR
            self.refuse(key, error.code if isinstance(error, RpcError) else code, str(error))
        except Exception as error:
            logger.error("%s failed", method, exc_info=error)
            self.refuse(key, INTERNAL_ERROR, f"{method} failed with an internal error, which is in the server's log.")

    def _send(self, fields: Json) -> None:
        if not self._ended_by:
            self._write(json.dumps({"jsonrpc": "2.0", **fields}, ensure_ascii=False).encode(errors="replace") + b"\n")


def _object(value: object) -> Json:
    return value if isinstance(value, dict) else {}


def _error_in(error: Json) -> RpcError:
    """The SDKs say only "Internal error" in the message, and put the cause in `data.details`."""
    sentence = _object(error.get("data")).get("details") or error.get("message") or "an error"
    return RpcError(error.get("code"), str(sentence), detail=json.dumps(error))
