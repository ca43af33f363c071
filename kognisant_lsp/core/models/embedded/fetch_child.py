"""The child process that puts one catalogue model into the store."""

import os
import shutil
import time
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock, Timeout

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.models.embedded import catalogue, hub
from kognisant_lsp.core.models.embedded.catalogue import CatalogueEntry, Conversion, format_size
from kognisant_lsp.core.models.embedded.child import ParentChannel, Payload, run_as_child
from kognisant_lsp.core.models.embedded.convert import convert
from kognisant_lsp.core.models.embedded.gguf_header import read_header
from kognisant_lsp.core.models.embedded.store import ModelStore

SECONDS_BETWEEN_REPORTS = 1.0


def fetch(job: Payload, parent: ParentChannel) -> Payload:
    model, store = catalogue.find(job["model"]), ModelStore(Path(job["home"]))
    assert model is not None
    lock = FileLock(store.lock_file(model))
    try:
        store.folder.mkdir(parents=True, exist_ok=True)
        try:
            lock.acquire(timeout=0)
        except Timeout:
            parent.report(f"Waiting for another process that is fetching {model.name}")
            lock.acquire()
        if not store.has(model):
            _put_into_store(model, store, parent)
    except OSError as error:
        raise ModelError(f"{model.name} could not be stored: {error}.") from error
    finally:
        lock.release()
    return {}


def _put_into_store(model: CatalogueEntry, store: ModelStore, parent: ParentChannel) -> None:
    staging = store.staging_folder(model)
    shutil.rmtree(staging, ignore_errors=True)  # What a killed attempt left.
    staging.mkdir()
    try:
        if model.conversion:
            staged = _download_and_convert(model, model.conversion, staging, parent)
        else:
            staged = _download_gguf(model, staging, parent)
        with staged.open("r+b") as file:
            os.fsync(file.fileno())
        staged.replace(store.file(model))
    finally:
        shutil.rmtree(staging, ignore_errors=True)


def _download_gguf(model: CatalogueEntry, staging: Path, parent: ParentChannel) -> Path:
    sizes = hub.ask_sizes(model, list(model.files))
    _require_disk_space(model, {staging: sum(sizes.values())})
    hub.download(model, sizes, staging, _progress(parent, f"Downloading {model.name}"))
    staged = staging / model.files[0]
    try:
        read_header(staged)  # A proxy's login page must not be kept as a model.
    except ModelError as error:
        raise ModelError(
            f"The download of {model.name} is not a usable GGUF file; check any proxy in between."
        ) from error
    return staged


def _download_and_convert(model: CatalogueEntry, conversion: Conversion, staging: Path, parent: ParentChannel) -> Path:
    # The safetensors go to the shared cache, where other programs and other home folders find them.
    hub.remove_abandoned_downloads(model)
    sizes = hub.ask_sizes(model, [file for file in model.files if not hub.find_cached(model, file)])
    hub.cache_folder().mkdir(parents=True, exist_ok=True)
    _require_disk_space(model, {hub.cache_folder(): sum(sizes.values()), staging: conversion.gguf_bytes})
    if sizes:
        # Cached files are asked for too: the repository may have moved on, and all must be of one revision.
        every_file = {file: sizes.get(file, 0) for file in model.files}
        hub.download(model, every_file, None, _progress(parent, f"Downloading {model.name}"))
    config = hub.find_cached(model, "config.json")
    assert config is not None
    staged = staging / "converted.gguf"
    try:
        convert(config.parent, staged, conversion, _progress(parent, f"Converting {model.name}"))
    except OSError:
        raise
    except Exception as error:
        raise ModelError(
            f"{model.name} could not be converted ({error}); delete {config.parents[2]} and try again."
        ) from error
    return staged


def _require_disk_space(model: CatalogueEntry, bytes_by_folder: dict[Path, int]) -> None:
    for folder in bytes_by_folder:
        disk = folder.stat().st_dev
        needed = sum(size for other, size in bytes_by_folder.items() if other.stat().st_dev == disk)
        free = shutil.disk_usage(folder).free
        if free < needed:
            raise ModelError(
                f"{model.name} needs {format_size(needed)} on the disk of {folder.parent}, "
                f"which has {format_size(free)} free; make room and try again."
            )


def _progress(parent: ParentChannel, activity: str) -> Callable[[int, int], None]:
    next_report = 0.0

    def on_progress(done: int, total: int) -> None:
        nonlocal next_report
        if time.monotonic() >= next_report:
            next_report = time.monotonic() + SECONDS_BETWEEN_REPORTS
            parent.report(f"{activity}: {100 * done // max(total, 1)}% of {format_size(total)}")

    return on_progress


if __name__ == "__main__":
    run_as_child(fetch)
