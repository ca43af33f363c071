"""Starts and stops the embedded model's server. Importing this loads nothing of the extra `local`."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from importlib.util import find_spec
from pathlib import Path

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.models.embedded import catalogue, machine
from kognisant_lsp.core.models.embedded.catalogue import format_size
from kognisant_lsp.core.models.embedded.child import ChildProcess
from kognisant_lsp.core.models.embedded.download import ModelDownloader, describe_download
from kognisant_lsp.core.models.embedded.gguf_header import read_header
from kognisant_lsp.core.models.embedded.store import ModelStore
from kognisant_lsp.core.models.embedded.window import choose_window

PACKAGES = ("gguf", "huggingface_hub", "ml_dtypes", "psutil", "safetensors", "xllamacpp")
HOW_TO_INSTALL = 'in a clone of kognisant-lsp, run: pip install ".[local]"'
TOO_SMALL = f"{catalogue.TINY.name} is too small for real work: expect wrong answers and no usable edits."
# llama.cpp keeps earlier prompts to return to, by default up to 8 GiB of them on any machine.
PROMPT_CACHE_SHARE_OF_MEMORY = 1 / 16


@dataclass
class EmbeddedServer:
    """A running llama.cpp server in a child process."""

    name: str
    base_url: str
    api_key: str = field(repr=False)
    context_tokens: int
    warning: str | None
    _child: ChildProcess = field(repr=False)

    def is_running(self) -> bool:
        return self._child.process.returncode is None

    async def stop(self) -> None:
        await self._child.stop()


def is_installed() -> bool:
    return all(find_spec(package) for package in PACKAGES)


async def start_embedded_server(
    name: str,
    *,
    home: Path,
    context_tokens: int | None,
    consent: Callable[[str], Awaitable[bool]],
    report: Callable[[str], None],
) -> EmbeddedServer:
    """Serve `name`: `auto`, a catalogue name or a GGUF file. `consent` is asked before any use of the network."""
    await asyncio.to_thread(check, name)
    store = ModelStore(home.absolute())  # noqa: ASYNC240  It touches no disk.
    downloader = ModelDownloader(store, consent, report)
    memory_bytes = await asyncio.to_thread(machine.memory_bytes)
    if _is_auto(name):
        model = await downloader.best(memory_bytes)
    elif named := catalogue.find(name):
        model = await downloader.exactly(named)
    else:
        return await _serve(_users_file(name), store, memory_bytes, context_tokens, report)
    server = await _serve(store.file(model), store, memory_bytes, context_tokens, report)
    if model is catalogue.TINY:
        server.warning = TOO_SMALL
    elif model.machine_bytes > memory_bytes:
        server.warning = (
            f"{model.name} wants a machine with {format_size(model.machine_bytes)} of memory "
            f"and this one has {format_size(memory_bytes)}, so it may be very slow."
        )
    return server


def check(name: str) -> None:
    """Raise what `start_embedded_server` would, as far as that is known without the network."""
    if not is_installed():
        raise ModelError(f"The embedded model is not installed; {HOW_TO_INSTALL}")
    if not _is_auto(name) and not catalogue.find(name):
        read_header(_users_file(name))


def describe(home: Path, name: str = "auto") -> str:
    """One line on what `start_embedded_server` would run or fetch. It uses no network."""
    if not is_installed():
        return f"not installed; {HOW_TO_INSTALL}"
    store = ModelStore(home)
    model = (
        catalogue.choose(machine.memory_bytes(), store.has, machine.can_use_a_gpu)
        if _is_auto(name)
        else catalogue.find(name)
    )
    if model and not store.has(model):
        return f"would ask to download {describe_download(model)}"
    try:
        file = store.file(model) if model else _users_file(name)
        size = format_size(read_header(file).file_bytes)
    except ModelError as error:
        return str(error)
    caveat = ", but is too small for real work" if model is catalogue.TINY else ""
    return f"{file.stem} is ready ({size}, {file}){caveat}"


def _is_auto(name: str) -> bool:
    return name.casefold() == "auto"


def _users_file(name: str) -> Path:
    try:
        file = Path(name).expanduser().absolute()
        if file.is_file():
            return file
    except (RuntimeError, OSError):  # An unknown ~user, or a name that no file could have.
        pass
    known = ", ".join(model.name for model in catalogue.CATALOGUE)
    raise ModelError(f"There is no model or file named {name}; use the path of a GGUF file, auto, or one of {known}.")


async def _serve(
    file: Path, store: ModelStore, memory_bytes: int, requested_tokens: int | None, report: Callable[[str], None]
) -> EmbeddedServer:
    context_tokens = choose_window(await asyncio.to_thread(read_header, file), memory_bytes, requested_tokens)
    api_key = secrets.token_urlsafe(32)
    log, known = store.log_file("server"), catalogue.find(file.stem)
    job = {
        "file": str(file),
        "name": file.stem,
        "api_key": api_key,
        "context_tokens": context_tokens,
        "prompt_cache_bytes": int(memory_bytes * PROMPT_CACHE_SHARE_OF_MEMORY),
        "sampling": dict(known.sampling) if known else {},
        "log": str(log),
    }
    report(f"Loading {file.stem}")
    child = await ChildProcess.start("server_child", job, log)
    try:
        result = await child.result(report, f"Loading {file.stem}")
    except BaseException:
        await child.stop()
        raise
    return EmbeddedServer(file.stem, f"{result['address']}/v1", api_key, context_tokens, None, child)
