"""What the inspector reads: the turns, their steps, the self model and the event log."""

import asyncio

from kognisant_lsp.core.facade.traces.catalogue import Catalogue, Opened
from kognisant_lsp.core.facade.traces.requests import step_view
from kognisant_lsp.core.facade.traces.turn_view import Summary, turn_view
from kognisant_lsp.core.scheduler import TurnScheduler
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.slash.table import parse_command
from kognisant_lsp.core.storage.files import Json


class NotTraced(LookupError):
    """There is no such turn or step. The message is a sentence for the user."""


class TraceReader:
    def __init__(self, services: Services, scheduler: TurnScheduler) -> None:
        self._services = services
        self._scheduler = scheduler
        self._catalogue = Catalogue(services.stores.traces)

    async def turns(self) -> list[Summary]:
        return await asyncio.to_thread(self._catalogue.summaries, self._running())

    async def turn(self, key: str) -> Json:
        found = await self._open(key)
        return await asyncio.to_thread(turn_view, found.trace, found.earlier)

    async def step(self, key: str, number: int) -> Json:
        """Give what the model saw at a step, counted from 1."""
        found = await self._open(key)
        if not 1 <= number <= len(found.trace.steps):
            raise NotTraced("This turn has no such step.")
        return await asyncio.to_thread(step_view, found.trace, found.earlier, number)

    async def self_model(self) -> Json:
        """Give the valence, and how each model and tool has done."""
        known, now = await asyncio.to_thread(self._services.stores.self_model.load), self._services.clock.now()
        models = [
            {**each.model_dump(), "name": name, "reliability": each.estimate(), "is_resting": known.is_open(name, now)}
            for name, each in known.model_reliability.items()
        ]
        tools = [
            {**each.model_dump(), "name": name, "reliability": each.estimate()}
            for name, each in known.tool_reliability.items()
        ]
        return {"valence": round(known.valence), "models": models, "tools": tools}

    def log_entries(self) -> list[Json]:
        return [{**vars(entry), "time": entry.time.isoformat()} for entry in list(self._services.reporter.entries)]

    async def _open(self, key: str) -> Opened:
        if (found := await asyncio.to_thread(self._catalogue.open, key, self._running())) is None:
            raise NotTraced("This turn is not among the last 50.")
        return found

    def _running(self) -> list[Json]:
        """Give the running turns' traces. Call it before listing the stored ones, or one that ends is missed."""
        return [
            turn.events.trace.document(
                turn_id=turn.id,
                session_id=turn.session.id,
                model=turn.events.model_name,
                status="running",
                message=turn.request.message,
                is_background=turn.request.background is not None,
            )
            for turn in self._scheduler.all_running
            if turn.events.model_name or not parse_command(turn.request.message)
        ]
