"""What one session sends to the client, and asks of it."""

import asyncio
from collections.abc import Mapping

from kognisant_lsp.core.base.json_rpc import Json, Peer, RpcError

Options = Mapping[str, tuple[str, str]]
"""Each option's label and kind, by its id."""


class SessionChannel:
    def __init__(self, peer: Peer) -> None:
        self.session_id = ""
        self._peer = peer
        self._questions: set[asyncio.Task[Json]] = set()
        self._is_withdrawn = False

    def update(self, name: str, /, **fields: object) -> None:
        self._peer.tell("session/update", {"sessionId": self.session_id, "update": {"sessionUpdate": name, **fields}})

    async def ask(self, method: str, **params: object) -> Json:
        return await self._peer.ask(method, {"sessionId": self.session_id, **params})

    async def choice(self, call: Json, options: Options) -> str | None:
        """Ask the user about a call. Gives None if they chose nothing."""
        if self._is_withdrawn:
            return None
        listed = [{"optionId": key, "name": label, "kind": kind} for key, (label, kind) in options.items()]
        asking = asyncio.create_task(self.ask("session/request_permission", toolCall=call, options=listed))
        self._questions.add(asking)
        try:
            await asyncio.wait([asking])
            outcome = None if asking.cancelled() else asking.result().get("outcome")
        except RpcError:
            return None
        finally:
            asking.cancel()
            self._questions.discard(asking)
        if not isinstance(outcome, dict) or outcome.get("outcome") != "selected":
            return None
        return next((key for key in options if outcome.get("optionId") == key), None)

    def withdraw_questions(self) -> None:
        """Leave open and later questions unanswered, until `allow_questions`."""
        self._is_withdrawn = True
        for asking in self._questions:
            asking.cancel()

    def allow_questions(self) -> None:
        self._is_withdrawn = False


def text_block(text: str) -> Json:
    return {"type": "text", "text": text}


def as_content(markdown: str) -> Json:
    """Give text as a part of a tool call."""
    return {"type": "content", "content": text_block(markdown)}
