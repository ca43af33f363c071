"""Joins the HTTP chunks that arrived together. A server sends one for each token, and decoding each alone is slow."""

import asyncio
from collections.abc import AsyncGenerator, AsyncIterator
from contextlib import aclosing


async def in_bursts(chunks: AsyncIterator[bytes]) -> AsyncGenerator[bytes]:
    """The same bytes, in one piece for each time that `chunks` has to wait. No piece is held back for another."""
    arrived: list[bytes] = []
    has_news = asyncio.Event()

    async def read() -> None:
        async with aclosing(chunks):  # type: ignore[type-var]
            async for chunk in chunks:
                arrived.append(chunk)
                has_news.set()

    reading = asyncio.create_task(read())
    reading.add_done_callback(lambda _: has_news.set())
    try:
        while arrived or not reading.done():
            await has_news.wait()
            has_news.clear()
            burst = b"".join(arrived)
            arrived.clear()
            yield burst
        reading.result()
    finally:
        reading.cancel()
        await asyncio.gather(reading, return_exceptions=True)
