"""Chooses the embedded model and its engine, and gives a running server."""

import asyncio
import os
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.models.embedded import catalogue
from kognisant_lsp.core.models.embedded.catalogue import CatalogueEntry, format_size
from kognisant_lsp.core.models.embedded.download import ModelDownloader
from kognisant_lsp.core.models.embedded.engines import Engine, ServerOptions, installed_engines
from kognisant_lsp.core.models.embedded.gguf_header import read_header
from kognisant_lsp.core.models.embedded.installation import HOW_TO_INSTALL, is_installed
from kognisant_lsp.core.models.embedded.machine import Memory, measure_memory
from kognisant_lsp.core.models.embedded.server_folder import ServerFolder
from kognisant_lsp.core.models.embedded.shared_server import SharedServer, join_server
from kognisant_lsp.core.models.embedded.speed import Speeds, fastest_first, speeds_of
from kognisant_lsp.core.models.embedded.store import ModelStore
from kognisant_lsp.core.models.embedded.window import choose_window

TOO_SMALL = f"{catalogue.TINY.name} is too small for real work: expect wrong answers and no usable edits."
# llama.cpp keeps earlier prompts to return to, by default up to 8 GiB of them on any machine.
PROMPT_CACHE_SHARE_OF_MEMORY = 1 / 16


@dataclass
class EmbeddedServer:
    """A running llama.cpp server, which other windows may share."""

    name: str
    shared: SharedServer
    warning: str | None = None

    @property
    def base_url(self) -> str:
        return f"{self.shared.record.address}/v1"

    @property
    def api_key(self) -> str:
        return self.shared.api_key

    @property
    def context_tokens(self) -> int:
        return self.shared.record.context_tokens

    def is_running(self) -> bool:
        return self.shared.is_running

    async def stop(self) -> None:
        """It ends unless another window uses it."""
        await self.shared.leave()


async def start_embedded_server(
    name: str,
    *,
    home: Path,
    context_tokens: int | None,
    consent: Callable[[str], Awaitable[bool]],
    report: Callable[[str], None],
) -> EmbeddedServer:
    """Serve `name`: `auto`, a catalogue name or a GGUF file. `consent` is asked before any use of the network."""
    store = ModelStore(home.absolute())  # noqa: ASYNC240  It touches no disk.
    wanted = await asyncio.to_thread(model_named, name, store)
    engines = await asyncio.to_thread(installed_engines, store, os.environ)
    downloader, memory = ModelDownloader(store, consent, report), await asyncio.to_thread(measure_memory)
    if wanted is None:
        default = model_to_offer(memory, await speeds_of(engines, store, report))
        wanted = await downloader.or_its_fallback(default, memory.available)
    elif isinstance(wanted, CatalogueEntry):
        await downloader.exactly(wanted)
    file = store.file(wanted) if isinstance(wanted, CatalogueEntry) else wanted

    async def plan() -> tuple[ServerOptions, Sequence[Engine]]:
        window = choose_window(await asyncio.to_thread(read_header, file), memory, context_tokens)
        cache_bytes, known = int(memory.total * PROMPT_CACHE_SHARE_OF_MEMORY), catalogue.find(file.stem)
        ranked = fastest_first(await speeds_of(engines, store, report)) if len(engines) > 1 else engines
        report(f"Loading {file.stem}")
        return ServerOptions(str(file), file.stem, window, cache_bytes, dict(known.sampling) if known else {}), ranked

    folder = ServerFolder(store.server_folder(file, context_tokens))
    server = EmbeddedServer(file.stem, await join_server(folder, plan, store.log_file("server")))
    if wanted is catalogue.TINY:
        server.warning = TOO_SMALL
    elif isinstance(wanted, CatalogueEntry) and wanted.memory_bytes > memory.total:
        server.warning = (
            f"{wanted.name} takes {format_size(wanted.memory_bytes)} of memory "
            f"and this machine has {format_size(memory.total)}, so it may be very slow."
        )
    return server


def model_named(name: str, store: ModelStore) -> CatalogueEntry | Path | None:
    """What a name stands for. None is `auto` with no model stored. It blocks on the disk, and uses no network."""
    if not is_installed():
        raise ModelError(f"The embedded model is not installed; {HOW_TO_INSTALL}")
    if name.casefold() == "auto":
        return catalogue.best_stored(measure_memory().total, store.has)
    if model := catalogue.find(name):
        return model
    read_header(file := _users_file(name))
    return file


def model_to_offer(memory: Memory, speeds: Speeds) -> CatalogueEntry:
    speed = speeds[fastest_first(speeds)[0]]
    return catalogue.best_to_download(
        memory.available, lambda model: speed.for_model(model.billions).usual_seconds if speed else float("inf")
    )


def _users_file(name: str) -> Path:
    try:
        file = Path(name).expanduser().absolute()
        if file.is_file():
            return file
    except (RuntimeError, OSError):  # An unknown ~user, or a name that no file could have.
        pass
    known = ", ".join(model.name for model in catalogue.CATALOGUE)
    raise ModelError(f"There is no model or file named {name}; use the path of a GGUF file, auto, or one of {known}.")
