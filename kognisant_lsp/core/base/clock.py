"""Time, injected so that tests need not wait for it."""

import asyncio
import time
from datetime import datetime


class Clock:
    """The system's time and sleep."""

    def now(self) -> datetime:
        """The local time, with its UTC offset."""
        return datetime.now().astimezone()

    def monotonic(self) -> float:
        return time.monotonic()

    async def sleep(self, seconds: float) -> None:
        await asyncio.sleep(seconds)
