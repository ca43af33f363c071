"""Running coroutines together."""

import asyncio
from collections.abc import Coroutine, Iterable
from typing import Any


async def all_or_none(works: Iterable[Coroutine[Any, Any, None]]) -> None:
    """Run them side by side. The first failure stops the others, and is raised as it is."""
    try:
        async with asyncio.TaskGroup() as group:
            for work in works:
                group.create_task(work)
    except ExceptionGroup as raised:
        raise raised.exceptions[0] from None
