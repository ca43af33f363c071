"""The journal's upkeep. Each job skips unless something has happened since it was last done."""

import asyncio
import json
from collections.abc import Mapping
from typing import Any

from kognisant_lsp.core.memory.journal import TELEMETRY
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.storage.files import warning_if_unsaved

_TELEMETRY_IMPORTANCE = 0.3
_JOBS = frozenset({"maintain", "count", "telemetry"})


class Upkeep:
    """Does the periodic jobs on the journal and the telemetry."""

    def __init__(self, services: Services) -> None:
        self._services = services
        self._journal = services.stores.journal
        self._owed: set[str] = set()
        self.consolidated = 0
        self.pruned = 0

    def note_activity(self) -> None:
        self._owed |= _JOBS

    async def maintain(self) -> None:
        if self._is_owed("maintain"):
            await self.consolidate()
            self.pruned += await asyncio.to_thread(self._journal.decay)

    async def consolidate(self, keep: int | None = None) -> None:
        self.consolidated += await asyncio.to_thread(self._journal.consolidate, keep)

    async def count_episodes(self) -> int:
        """The number of the journal's episodes, or 0 if none can have been added."""
        return await asyncio.to_thread(self._journal.count_episodes) if self._is_owed("count") else 0

    async def write_telemetry(self, metrics: Mapping[str, Any]) -> None:
        if self._is_owed("telemetry"):
            await asyncio.to_thread(self._add_telemetry, json.dumps(metrics))

    def _add_telemetry(self, content: str) -> None:
        with warning_if_unsaved(self._services.reporter.warn_once):
            if self._services.stores.project.path().is_dir():
                self._journal.add(content, [TELEMETRY, "metrics"], _TELEMETRY_IMPORTANCE)

    def _is_owed(self, job: str) -> bool:
        was_owed = job in self._owed
        self._owed.discard(job)
        return was_owed
