"""Measuring the embedded model's engines again, and building a faster one."""

import asyncio
import os
from collections.abc import Callable

from kognisant_lsp.core.base.settings_sources import home_folder
from kognisant_lsp.core.models.embedded.description import describe
from kognisant_lsp.core.models.embedded.native_build import build_engine
from kognisant_lsp.core.models.embedded.server import model_named
from kognisant_lsp.core.models.embedded.store import ModelStore


def tune_engine(show: Callable[[str], None], *, builds: bool) -> None:
    """Show each engine's speed, and keep the result for the next start. It blocks."""
    store = ModelStore(home_folder(os.environ))
    model_named("auto", store)  # Without the extra, this says so before minutes of compiling.
    if builds:
        build_engine(store, os.environ, show)
    for line in asyncio.run(describe(store.home, measures_anew=True)):
        show(line)
