"""The models that share a swarm's tasks, and their servers' slots."""

import asyncio
import contextlib
from collections import Counter
from collections.abc import AsyncIterator, Sequence

from kognisant_lsp.core.base.errors import ModelError, ModelTimeout, ServerFault
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.memory.self_model import FAULTS_TO_OPEN
from kognisant_lsp.core.models.model import Model
from kognisant_lsp.core.models.pool import EMBEDDED
from kognisant_lsp.core.turn.turn_context import TurnContext


class ModelSlots:
    """The models that work for a swarm, and which of their servers' slots are taken."""

    def __init__(self, turn: TurnContext) -> None:
        self._turn = turn
        self._models: list[Model] = []
        self._seated: Counter[str] = Counter()
        """Workers, by server."""
        self._faults: Counter[Model] = Counter()
        self._last_fault: ModelError | None = None
        self._changed = asyncio.Event()
        self._recruiting = asyncio.Lock()

    @property
    def slots(self) -> int:
        return sum({model.server: model.slots for model in self._models}.values())

    async def gather(self) -> None:
        """Enlist those of `swarm_models` that answer, or else the turn's own model."""
        turn = self._turn
        entries = await turn.services.pool_entries()
        for name in turn.settings.swarm_models:
            try:
                named = await turn.services.pool.all_named(name, entries, turn.settings)
            except ModelError as error:
                turn.events.notice("warning", f"The swarm works without {name}. {error}")
                continue
            for entry in named:
                await self._enlist(entry)
        self._models = list(dict.fromkeys(self._models)) or [turn.model]

    @contextlib.asynccontextmanager
    async def seat(self, failed: Sequence[Model]) -> AsyncIterator[Model]:
        """Hold a slot for the whole of a worker's run, so that its server keeps its prefix.

        The `failed` models have let it down.
        """
        while not (free := [model for model in self._fit(failed) if self._seated[model.server] < model.slots]):
            if not self._fit(failed):
                raise self._last_fault or ModelError("No model is left for it.")
            self._changed.clear()
            await self._changed.wait()
        reliability = self._turn.models.self_model.reliability
        model = min(free, key=lambda each: (self._seated[each.server] / each.slots, -reliability(each.name)))
        self._seated[model.server] += 1
        try:
            yield model
        finally:
            self._seated[model.server] -= 1
            self._changed.set()

    def note_success(self, model: Model) -> None:
        del self._faults[model]

    async def can_replace(self, failed: Sequence[Model], error: ModelError) -> bool:
        """Whether another model can go on where the last of `failed` could not. One may join from the pool."""
        turn, pool = self._turn, self._turn.services.pool
        if isinstance(error, ServerFault | ModelTimeout):
            self._faults[failed[-1]] += 1
            self._last_fault = error
        async with self._recruiting:
            if all(self._faults[model] for model in self._fit(failed)):
                known = [*map(pool.entry_of, self._models)]
                others = [
                    each for each in await turn.services.pool_entries() if each not in known and self._fits_in(each)
                ]
                strictest = next((model for model in failed if model.is_local), failed[-1])
                if stand_in := await turn.models.stand_in_for(pool.entry_of(strictest), others, error.cause):
                    self._models.append(stand_in)
                    self._changed.set()
        return bool(self._fit(failed))

    def soundest(self) -> Model:
        """The turn's own model, unless its server has been failing and another may stand in for it."""
        own = self._turn.model
        return next((model for model in (own, *self._fit([own])) if not self._faults[model]), own)

    def _fit(self, failed: Sequence[Model]) -> list[Model]:
        stays_local = any(model.is_local for model in failed) and not self._turn.settings.allow_cloud_failover
        allowed = [
            model
            for model in self._models
            if model not in failed and (not stays_local or (model.is_local and not model.is_hosted))
        ]
        sound = [model for model in allowed if not self._faults[model]]
        return sound or [model for model in allowed if self._faults[model] < FAULTS_TO_OPEN]

    async def _enlist(self, entry: ModelSettings) -> None:
        turn = self._turn
        try:
            if turn.models.is_resting(entry):
                raise ModelError("It keeps failing, so it rests for a while.")
            if not self._fits_in(entry):
                raise ModelError("Only one embedded model runs at a time.")
            self._models.append(await turn.models.ready(entry))
        except ModelError as error:
            turn.services.reporter.log_failure(error)
            turn.events.notice("warning", f"The swarm works without {entry.name}. {error}")

    def _fits_in(self, entry: ModelSettings) -> bool:
        """Whether a model can run beside those in use. Starting an embedded model would end the one that is running."""
        in_use = map(self._turn.services.pool.entry_of, (self._turn.model, *self._models))
        return entry.api != EMBEDDED or all(each.api != EMBEDDED or each == entry for each in in_use)
