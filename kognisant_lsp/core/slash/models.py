"""`/model`."""

import asyncio

from pydantic import ValidationError

from kognisant_lsp.core.base.errors import ModelError, UsageError
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.base.wire import WireModel, first_fault
from kognisant_lsp.core.models.embedded.server import is_installed
from kognisant_lsp.core.models.pool import EMBEDDED, embedded_entry
from kognisant_lsp.core.models.providers import is_local
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.slash.command import SlashCall, bullets

_HOW_TO_ADD = "/model add NAME URL [KEY_VARIABLE]"


class ModelChoice(WireModel):
    name: str
    """`/model NAME` switches to it."""
    place: str
    """Its server's address, or `embedded`."""
    is_local: bool
    is_current: bool
    reliability: float
    is_resting: bool
    """Its breaker is open."""


async def model_choices(services: Services) -> list[ModelChoice]:
    entries, settings = await _entries(services), services.loaded.settings
    if entries and all(entry.api == EMBEDDED for entry in entries) and not settings.models:
        entries = [*entries, *await services.pool.running(settings)]
    if is_installed() and not any(entry.api == EMBEDDED for entry in entries):
        entries = [*entries, *filter(None, [embedded_entry(EMBEDDED)])]
    record = await asyncio.to_thread(services.stores.self_model.load)
    return [
        ModelChoice(
            name=EMBEDDED if entry == embedded_entry(EMBEDDED) else entry.name,
            place=Address(entry.base_url).shown if entry.base_url else EMBEDDED,
            is_local=is_local(entry),
            is_current=entry is entries[0],
            reliability=round(record.reliability(services.pool.real_name(entry)), 2),
            is_resting=record.is_open(services.pool.real_name(entry), services.clock.now()),
        )
        for entry in entries
    ]


async def model(call: SlashCall) -> str:
    services = call.services
    verb, *words = call.argument.split() or [""]
    if not verb:
        services.pool.search_again()
        return bullets(
            [*map(_row, await model_choices(services))], f"No model was found. Add one with `{_HOW_TO_ADD}`."
        )
    if verb.lower() == "add":
        entry = _new_entry(words)
        await asyncio.to_thread(services.stores.added_models.put, entry.name, entry)
        services.model_name = services.pool.chosen = entry.name
        return f"Added {entry.name}, and switched to it."
    if verb.lower() == "remove":
        return await _remove(services, " ".join(words))
    entry = await services.pool.find(call.argument, await _entries(services), services.loaded.settings)
    services.model_name = services.pool.chosen = EMBEDDED if call.argument.lower() == EMBEDDED else entry.name
    return f"Switched to {services.pool.chosen}. To start with it every time, set `model`."


async def _entries(services: Services) -> list[ModelSettings]:
    try:
        return await services.pool_entries()
    except ModelError as error:
        services.reporter.log(str(error))
        return []


def _row(choice: ModelChoice) -> str:
    marks = ["current"] * choice.is_current + ["hosted"] * (not choice.is_local) + ["resting"] * choice.is_resting
    return f"`{choice.name}` ({', '.join([choice.place, f'reliability {choice.reliability:.2f}', *marks])})"


def _new_entry(words: list[str]) -> ModelSettings:
    if len(words) == 1 and (entry := embedded_entry(words[0])):
        return entry
    if len(words) not in (2, 3):
        raise UsageError(f"Write it as {_HOW_TO_ADD}, or /model add FILE.gguf.")
    if words[2:] and not (words[2].isidentifier() and words[2].isupper()):
        raise UsageError("Give the name of the environment variable that holds the key, not the key itself.")
    try:
        return ModelSettings(name=words[0], base_url=words[1], api_key_env=words[2] if words[2:] else None)
    except ValidationError as error:
        raise UsageError(f"That model cannot be added, {first_fault(error)}.") from error


async def _remove(services: Services, name: str) -> str:
    store = services.stores.added_models
    if name not in [entry.name for entry in await asyncio.to_thread(store.all)]:
        raise UsageError(
            f"No model named {name or 'that'} was added with /model add; others are removed in the settings."
        )
    await asyncio.to_thread(store.put, name, None)
    if services.pool.chosen == name:
        services.model_name = services.pool.chosen = None
    return f"Removed {name}."
