"""`/model`."""

import asyncio
from collections.abc import Mapping

from pydantic import ValidationError

from kognisant_lsp.core.base.errors import ModelError, UsageError
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.base.wire import WireModel, first_fault
from kognisant_lsp.core.models.embedded.installation import is_installed
from kognisant_lsp.core.models.pool import EMBEDDED, embedded_entry
from kognisant_lsp.core.models.providers import PROVIDERS, completed, is_local
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.tool_call_proof import NoToolCall, prove_tool_call
from kognisant_lsp.core.permissions.secret_shapes import without_likely_keys
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.slash.command import SlashCall, bullets

_HOW_TO_ADD = "`/model add PROVIDER [NAME]`, `/model add NAME URL [KEY_VARIABLE]` or `/model add FILE.gguf`"
_NOT_THE_KEY = "Give the name of the environment variable that holds the key, not the key itself."


class ModelChoice(WireModel):
    name: str
    """`/model NAME` switches to it."""
    place: str
    """Its server's address, `embedded`, or `outside agent`."""
    is_local: bool
    is_current: bool
    reliability: float
    is_resting: bool
    """Its breaker is open."""


class ProviderChoice(WireModel):
    name: str
    """For a model's `provider`, and for `/model add`."""
    title: str
    base_url: str | None
    """Null if each account has an address of its own."""
    default_model: str | None
    key_variable: str
    has_key: bool
    """That variable is set in the server's environment."""


def provider_choices(environ: Mapping[str, str]) -> list[ProviderChoice]:
    return [
        ProviderChoice(
            name=name,
            title=provider.title,
            base_url=provider.base_url,
            default_model=provider.default_model,
            key_variable=provider.key_variable,
            has_key=bool(environ.get(provider.key_variable)),
        )
        for name, provider in PROVIDERS.items()
    ]


async def model_choices(services: Services) -> list[ModelChoice]:
    entries, settings = await _entries(services), services.loaded.settings
    if entries and all(entry.api == EMBEDDED for entry in entries) and not settings.models:
        entries = [*entries, *await services.pool.running(settings)]
    if is_installed() and not any(entry.api == EMBEDDED for entry in entries):
        entries = [*entries, *filter(None, [embedded_entry(EMBEDDED)])]
    record = await asyncio.to_thread(services.stores.self_model.load)
    chosen = await services.outside_agent()
    agent_names = [agent.name for agent in await services.outside_agents(chosen)]
    choices = [
        ModelChoice(
            name=EMBEDDED if entry == embedded_entry(EMBEDDED) else entry.name,
            place=Address(entry.base_url).shown if entry.base_url else EMBEDDED,
            is_local=is_local(entry),
            is_current=entry is entries[0] and chosen is None,
            reliability=round(record.reliability(services.pool.real_name(entry)), 2),
            is_resting=record.is_open(services.pool.real_name(entry), services.clock.now()),
        )
        for entry in entries
    ]
    return choices + [
        ModelChoice(
            name=name,
            place="outside agent",
            is_local=False,
            is_current=chosen is not None and name == chosen.name,
            reliability=round(record.reliability(name), 2),
            is_resting=False,
        )
        for name in agent_names
        if all(name.lower() != choice.name.lower() for choice in choices)
    ]


async def model(call: SlashCall) -> str:
    services = call.services
    verb, *words = call.argument.split() or [""]
    if not verb:
        services.pool.search_again()
        return bullets([*map(_row, await model_choices(services))], f"No model was found. Add one with {_HOW_TO_ADD}.")
    if verb.lower() == "add":
        return await _add(call, _new_entry(words))
    if verb.lower() == "check" and not words:
        if agent := await services.outside_agent():
            raise UsageError(f"{agent.name} is an outside agent; kognisant-lsp doctor tries it.")
        return await call.running.stoppably(_check(services, (await services.pool_entries())[0]))
    if verb.lower() == "remove":
        return await _remove(services, " ".join(words))
    entry = await services.outside_agent(call.argument) or await services.pool.find(
        call.argument, await _entries(services), services.loaded.settings
    )
    services.model_name = services.pool.chosen = EMBEDDED if call.argument.lower() == EMBEDDED else entry.name
    return f"Switched to {services.pool.chosen}. To start with it every time, set `model`."


async def _entries(services: Services) -> list[ModelSettings]:
    try:
        return await services.pool_entries()
    except ModelError as error:
        services.reporter.log(str(error))
        return []


def _row(choice: ModelChoice) -> str:
    facts = {"current": choice.is_current, "hosted": not choice.is_local, "resting": choice.is_resting}
    marks = [mark for mark, holds in facts.items() if holds]
    return f"`{choice.name}` ({', '.join([choice.place, f'reliability {choice.reliability:.2f}', *marks])})"


async def _add(call: SlashCall, entry: ModelSettings) -> str:
    """Store an entry and switch to it. A provider's is tried first, so that a wrong key or name stores nothing."""
    services, settings = call.services, call.settings
    sentences = [f"Added {entry.name}, and switched to it."]
    if entry.provider:
        call.running.events.progress(f"Asking {PROVIDERS[entry.provider].title} for a tool call")
        sentences.append(await call.running.stoppably(_check(services, completed(entry))))
    await asyncio.to_thread(services.stores.added_models.put, entry.name, entry)
    services.model_name = services.pool.chosen = entry.name
    if settings.models or settings.model:
        sentences.append("To start with it every time, set `model`.")
    return " ".join(sentences)


async def _check(services: Services, entry: ModelSettings) -> str:
    """Ask a model for one tool call, with nothing of the project. A wrong key or name raises a `ModelError`."""
    if entry.api == EMBEDDED:
        raise UsageError("The embedded model has no key or address to check.")
    opened = await services.pool.open_served(entry)
    try:
        return f"{opened.name} works: {await prove_tool_call(opened)}."
    except NoToolCall as error:
        return str(error)


def _new_entry(words: list[str]) -> ModelSettings:
    if len(words) == 1 and (entry := embedded_entry(words[0])):
        return entry
    # Before an address, a provider's name is that of a model.
    names_a_provider = bool(words) and words[0].lower() in PROVIDERS and "://" not in "".join(words[1:2])
    try:
        entry = ModelSettings.model_validate(_provider_fields(words) if names_a_provider else _server_fields(words))
    except ValidationError as error:
        raise UsageError(f"That model cannot be added, {first_fault(error)}.") from error
    # The store knows an entry by its name, which `auto` would not tell from another provider's.
    return entry.model_copy(update={"name": completed(entry).name})


def _provider_fields(words: list[str]) -> dict[str, str]:
    """Read `PROVIDER [NAME [URL]] [KEY_VARIABLE]`."""
    provider, *rest = words
    fields = {"provider": provider}
    if rest and _is_variable(rest[-1]):
        fields["api_key_env"] = rest.pop()
    if rest[2:] or (rest[1:] and "://" not in rest[1]):
        raise UsageError("Write it as `/model add PROVIDER [NAME [URL]] [KEY_VARIABLE]`, never with the key itself.")
    if rest and without_likely_keys(rest[0], "") != rest[0]:
        raise UsageError(_NOT_THE_KEY)
    return fields | dict(zip(("name", "base_url"), rest, strict=False))


def _server_fields(words: list[str]) -> dict[str, str]:
    """Read `NAME URL [KEY_VARIABLE]`."""
    if len(words) not in (2, 3):
        raise UsageError(f"Write it as {_HOW_TO_ADD}; the providers are {', '.join(PROVIDERS)}.")
    if words[2:] and not _is_variable(words[2]):
        raise UsageError(_NOT_THE_KEY)
    return dict(zip(("name", "base_url", "api_key_env"), words, strict=False))


def _is_variable(word: str) -> bool:
    return word.isidentifier() and word.isupper()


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
