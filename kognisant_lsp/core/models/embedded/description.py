"""Says which model and engine would run, how fast, and what would be faster. It uses no network."""

import asyncio
import os
from pathlib import Path

from kognisant_lsp.core.models.embedded import catalogue
from kognisant_lsp.core.models.embedded.catalogue import CatalogueEntry, format_size
from kognisant_lsp.core.models.embedded.download import describe_download
from kognisant_lsp.core.models.embedded.engines import WHEEL, installed_engines
from kognisant_lsp.core.models.embedded.gguf_header import read_header
from kognisant_lsp.core.models.embedded.machine import has_unused_instructions, measure_memory
from kognisant_lsp.core.models.embedded.server import model_named, model_to_offer
from kognisant_lsp.core.models.embedded.speed import Speeds, fastest_first, speeds_of
from kognisant_lsp.core.models.embedded.store import ModelStore

_BYTES_A_PARAMETER = 0.6
"""At four bits, for a file whose parameters we have not counted."""


async def describe(home: Path, name: str = "auto", *, measures_anew: bool = False) -> list[str]:
    """Give a line on the model, then one for each engine and any advice. Only `measures_anew` stores anything."""
    store = ModelStore(home)
    wanted = await asyncio.to_thread(model_named, name, store)
    engines = await asyncio.to_thread(installed_engines, store, os.environ)
    speeds = await speeds_of(engines, store, lambda _: None, measures_anew=measures_anew, keeps=measures_anew)
    return await asyncio.to_thread(_lines, store, wanted, speeds)


def _lines(store: ModelStore, wanted: CatalogueEntry | Path | None, speeds: Speeds) -> list[str]:
    model = wanted or model_to_offer(measure_memory(), speeds)
    if isinstance(model, CatalogueEntry) and not store.has(model):
        state, billions = f"would ask to download {describe_download(model)}", model.billions
    else:
        file = model if isinstance(model, Path) else store.file(model)
        size = read_header(file).file_bytes
        caveat = ", but is too small for real work" if model is catalogue.TINY else ""
        state = f"{file.stem} is ready ({format_size(size)}, {file}){caveat}"
        billions = size / _BYTES_A_PARAMETER / 1e9 if isinstance(model, Path) else model.billions
    used = fastest_first(speeds)[0]
    lines = [f"Embedded model: {state}"]
    for engine, speed in sorted(speeds.items(), key=lambda each: each[0] != used):
        rates = speed and speed.for_model(billions)
        how = (
            f"reads about {rates.prompt:.0f} tokens a second, and writes {rates.reply:.0f}" if rates else "does not run"
        )
        lines.append(f"{'Engine' if engine == used else 'Not used'}: {engine.title}, which {how}")
    if used == WHEEL and has_unused_instructions() and not store.built_engine.exists():
        lines.append(
            "This processor has instructions that the package leaves out. A build for it may read twice as fast: "
            "kognisant-lsp engine --build"
        )
    return lines
