"""The models that a turn may use, wherever they came from, and the embedded engine behind some of them."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Final

from pydantic import SecretStr

from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.base.errors import KognisantError, ModelError
from kognisant_lsp.core.base.settings import ModelSettings, Settings
from kognisant_lsp.core.base.settings_sources import AUTO_MODEL
from kognisant_lsp.core.models.embedded import catalogue
from kognisant_lsp.core.models.embedded.installation import HOW_TO_INSTALL, is_installed
from kognisant_lsp.core.models.model import Model
from kognisant_lsp.core.models.outside_agents import OutsideAgent, agent_named
from kognisant_lsp.core.models.providers import completed, is_local
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.connections import ServerConnections
from kognisant_lsp.core.models.servers.credentials import read_credentials, secret_variables
from kognisant_lsp.core.models.servers.discovery import discover, list_models, local_candidates
from kognisant_lsp.core.models.terminal_pool import read_terminal_pool

if TYPE_CHECKING:
    from kognisant_lsp.core.models.embedded.server import EmbeddedServer

EMBEDDED: Final = "embedded"
NO_MODEL = (
    "No model was found; start Ollama, llama.cpp or LM Studio, set KOGNISANT_PROVIDER or KOGNISANT_BASE_URL, "
    f"or add the embedded model ({HOW_TO_INSTALL})."
)


def embedded_entry(name: str) -> ModelSettings | None:
    """The pool entry for `embedded`, a name from the catalogue or a GGUF file."""
    if name.lower() == EMBEDDED:
        return ModelSettings(name=AUTO_MODEL, api=EMBEDDED)
    return ModelSettings(name=name, api=EMBEDDED) if catalogue.find(name) or name.lower().endswith(".gguf") else None


class Pool:
    """Finds the models that the user has, and opens each of them once."""

    def __init__(self, home: Path, environ: Mapping[str, str], clock: Clock, warn: Callable[[str], None]) -> None:
        self.connections = ServerConnections(clock)
        self.chosen: str | None = None
        """The name that `/model` picked."""
        self.key_variables: set[str] = set()
        """The environment variables that hold keys of the pool."""
        self._home = home
        self._environ = environ
        self._warn = warn
        self._discovered: dict[tuple[str, ...], list[ModelSettings]] = {}
        self._models: dict[ModelSettings, Model] = {}
        self._embedded_servers: dict[ModelSettings, EmbeddedServer] = {}
        self._starting = asyncio.Lock()

    async def entries(self, settings: Settings, added: Sequence[ModelSettings]) -> list[ModelSettings]:
        """The pool, with the model to use first."""
        wanted = None if self.agent(settings, added) else self.chosen or settings.model
        if settings.models:
            entries = [*settings.models, *added]
        else:
            entries = [*added, *await asyncio.to_thread(self._terminal_pool)]
        if not entries and not (wanted and embedded_entry(wanted)):
            entries = await self.running(settings)
        entries = [completed(entry) for entry in entries]
        self.key_variables = self.key_variables.union(*map(secret_variables, entries))
        if wanted:
            first = await self.find(wanted, entries, settings)
            return [first, *(entry for entry in entries if entry != first)]
        if not entries and not is_installed():
            raise ModelError(NO_MODEL)
        return entries or [ModelSettings(name=AUTO_MODEL, api=EMBEDDED)]

    def agent(self, settings: Settings, added: Sequence[ModelSettings], name: str | None = None) -> OutsideAgent | None:
        """The outside agent of that name, or else the chosen one. A model of the same name comes first."""
        name = name or self.chosen or settings.model
        return agent_named(name, settings) if name and not _named(name, [*settings.models, *added]) else None

    async def find(self, name: str, entries: Sequence[ModelSettings], settings: Settings) -> ModelSettings:
        found = _named(name, entries) or embedded_entry(name) or _named(name, await self.running(settings))
        if found is None:
            known = ", ".join([*(entry.name for entry in entries), EMBEDDED])
            raise ModelError(f"There is no model named {name}; choose one of {known}.")
        return found

    async def running(self, settings: Settings) -> list[ModelSettings]:
        """The models on local servers. A search that found some is not repeated until `search_again`."""
        candidates = tuple(local_candidates(self._environ) if settings.discover is None else settings.discover)
        if not self._discovered.get(candidates):
            self._discovered[candidates] = await discover(self.connections, candidates)
        return self._discovered[candidates]

    def search_again(self) -> None:
        self._discovered.clear()

    async def open(
        self, entry: ModelSettings, consent: Callable[[str], Awaitable[bool]], report: Callable[[str], None]
    ) -> Model:
        """Make an entry ready for requests.

        `consent` is asked before the embedded engine downloads anything, and `report` shows its progress.
        """
        if entry.api != EMBEDDED:
            return await self.open_served(entry)
        await self._start_embedded_server(entry, consent, report)
        return self._models[entry]

    async def open_served(self, entry: ModelSettings) -> Model:
        """Open an entry that has a server of its own."""
        if entry not in self._models:
            self._models[entry] = Model(await self._with_real_name(entry), self.connections)
        return self._models[entry]

    def real_name(self, entry: ModelSettings) -> str:
        """What `auto` stands for, once that is known."""
        return self._models[entry].name if entry in self._models else entry.name

    def entry_of(self, model: Model) -> ModelSettings:
        return next(entry for entry, opened in self._models.items() if opened is model)

    async def all_named(self, name: str, entries: Sequence[ModelSettings], settings: Settings) -> list[ModelSettings]:
        """The entries of that name, of which there is one for each server that has the model."""
        return [entry for entry in entries if _named(name, [entry])] or [await self.find(name, entries, settings)]

    async def close(self) -> None:
        await asyncio.gather(self.connections.aclose(), *(server.stop() for server in self._embedded_servers.values()))

    async def _start_embedded_server(
        self, entry: ModelSettings, consent: Callable[[str], Awaitable[bool]], report: Callable[[str], None]
    ) -> None:
        from kognisant_lsp.core.models.embedded.server import start_embedded_server

        async with self._starting:
            if entry in self._embedded_servers and self._embedded_servers[entry].is_running():
                return
            while self._embedded_servers:  # A machine has memory for one.
                await self._embedded_servers.popitem()[1].stop()
            server = self._embedded_servers[entry] = await start_embedded_server(
                entry.name, home=self._home, context_tokens=entry.context_tokens, consent=consent, report=report
            )
            served = ModelSettings(
                name=server.name,
                base_url=server.base_url,
                api="openai",
                api_key=SecretStr(server.api_key),
                context_tokens=server.context_tokens,
                tool_protocol=entry.tool_protocol,
                profile=entry.profile,
                effort=entry.effort,
                temperature=entry.temperature,
                max_output_tokens=entry.max_output_tokens,
            )
            self._models[entry] = Model(served, self.connections)
            if server.warning:
                self._warn(server.warning)

    async def _with_real_name(self, entry: ModelSettings) -> ModelSettings:
        """The entry with `auto` replaced by the name of the best model at its address."""
        if entry.name != AUTO_MODEL or entry.base_url is None:
            return entry
        credentials = read_credentials(entry, self._environ)
        ranked = [] if credentials.key else [found.name for found in await discover(self.connections, [entry.base_url])]
        names = ranked or await list_models(self.connections, entry.base_url, credentials)
        if not names or (len(names) > 1 and not is_local(entry)):
            raise ModelError(f"No model is named for {Address(entry.base_url).shown}; set KOGNISANT_MODEL.")
        return entry.model_copy(update={"name": names[0]})

    def _terminal_pool(self) -> list[ModelSettings]:
        try:
            return read_terminal_pool(self._home / "models_pool.json")
        except KognisantError as error:
            self._warn(str(error))
            return []


def _named(name: str, entries: Sequence[ModelSettings]) -> ModelSettings | None:
    return next((entry for entry in entries if entry.name.lower() in (name.lower(), f"{name.lower()}:latest")), None)
