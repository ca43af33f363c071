"""Stands between one run and the model server: it sets the same terms for either agent, and records what passes."""

import asyncio
import contextlib
import http.client
import io
import json
import re
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import Any

import httpx

OPENING_CHARACTERS = 200


@dataclass
class Exchange:
    request: dict[str, Any]
    started: float
    seconds: float = 0
    status: int | None = None
    finished: bool = False
    body: bytes = b""

    def _chunks(self) -> list[dict[str, Any]]:
        text = self.body.decode(errors="replace")
        chunks = []
        for piece in re.findall(r"^data: *(\{.*)$", text, re.MULTILINE) or [text]:
            with contextlib.suppress(ValueError):  # A reply that was cut off ends in half a chunk.
                chunks.append(json.loads(piece))
        return chunks

    def summary(self) -> dict[str, Any]:
        chunks = self._chunks()
        choices = [choice for chunk in chunks for choice in chunk.get("choices") or []]
        parts = [choice.get("delta") or choice.get("message") or {} for choice in choices]
        text = "".join(part.get("content") or "" for part in parts)
        reasoning = "".join(part.get("reasoning_content") or part.get("reasoning") or "" for part in parts)
        reasoning += "".join(re.findall(r"<think>(.*?)(?:</think>|\Z)", text, re.DOTALL))
        timings = next((chunk["timings"] for chunk in reversed(chunks) if "timings" in chunk), {})
        return {
            "seconds": round(self.seconds, 2),
            "status": self.status,
            "finished": self.finished,
            "prompt_tokens": timings.get("prompt_n", 0),
            "cached_tokens": timings.get("cache_n", 0),
            "reply_tokens": timings.get("predicted_n", 0),
            "reasoning": reasoning.strip(),
            "reply": text,
            "calls": [call for part in parts for call in part.get("tool_calls") or []],
            "request": self.request,
        }


@dataclass
class Proxy:
    server: httpx.AsyncClient
    """Its base URL is the server's root, and it carries the key."""
    address: str = ""
    exchanges: list[Exchange] = field(default_factory=list)
    refused: list[str] = field(default_factory=list)
    """The other hosts that were asked for."""
    _openings: set[str] = field(default_factory=set)
    _visits: set[asyncio.Task[None]] = field(default_factory=set)

    @contextlib.asynccontextmanager
    async def listening(self) -> AsyncIterator["Proxy"]:
        async with await asyncio.start_server(self._accept, "127.0.0.1", 0) as listener:
            self.address = f"http://127.0.0.1:{listener.sockets[0].getsockname()[1]}"
            try:
                yield self
            finally:
                for visit in self._visits:
                    visit.cancel()
                await asyncio.gather(*self._visits, return_exceptions=True)

    def variables(self) -> dict[str, str]:
        """With these, a request for any other host comes here too, and is refused at once."""
        return {"http_proxy": self.address, "https_proxy": self.address, "no_proxy": "127.0.0.1"}

    def _accept(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        self._visits.add(asyncio.create_task(self._serve(reader, writer)))

    async def _serve(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with contextlib.closing(writer):
            first, _, rest = (await reader.readuntil(b"\r\n\r\n")).partition(b"\r\n")
            method, target, _ = first.decode().split()
            if not target.startswith("/"):
                self.refused.append(target)
                writer.write(b"HTTP/1.1 403 Forbidden\r\nContent-Length: 0\r\nConnection: close\r\n\r\n")
                return
            body = await reader.readexactly(int(http.client.parse_headers(io.BytesIO(rest))["Content-Length"] or 0))
            async with asyncio.TaskGroup() as group:
                relay = group.create_task(self._relay(method, target, body, writer))
                # The server stops work when its client leaves, even before the first token.
                departure = group.create_task(reader.read())
                departure.add_done_callback(lambda _: relay.cancel())
                relay.add_done_callback(lambda _: departure.cancel())

    async def _relay(self, method: str, target: str, body: bytes, writer: asyncio.StreamWriter) -> None:
        exchange = Exchange({}, time.monotonic())
        if target.endswith("/chat/completions"):
            exchange.request = self._on_equal_terms(json.loads(body))
            body = json.dumps(exchange.request).encode()
            self.exchanges.append(exchange)
        try:
            headers = {"Content-Type": "application/json"}
            async with self.server.stream(method, target, content=body, headers=headers) as response:
                exchange.status = response.status_code
                writer.write(
                    f"HTTP/1.1 {response.status_code} {response.reason_phrase}\r\n"
                    f"Content-Type: {response.headers.get('Content-Type', 'application/json')}\r\n"
                    "Transfer-Encoding: chunked\r\nConnection: close\r\n\r\n".encode()
                )
                async for piece in response.aiter_bytes():
                    exchange.body += piece
                    writer.write(b"%X\r\n%b\r\n" % (len(piece), piece))
                writer.write(b"0\r\n\r\n")
                exchange.finished = True
        finally:
            # A client may leave at the end of the stream, before the end of the response.
            exchange.finished |= exchange.body.rstrip().endswith(b"data: [DONE]")
            exchange.seconds = time.monotonic() - exchange.started

    def _on_equal_terms(self, request: dict[str, Any]) -> dict[str, Any]:
        """No reasoning, and no cached prompt unless this run has already sent one that opens the same way."""
        opening = json.dumps(request["messages"])[:OPENING_CHARACTERS]
        is_familiar = opening in self._openings
        self._openings.add(opening)
        return request | {"chat_template_kwargs": {"enable_thinking": False}, "cache_prompt": is_familiar}
