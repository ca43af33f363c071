"""A real, tiny model for tests that need the embedded engine."""

import asyncio
import functools
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.models.embedded.catalogue import TINY
from kognisant_lsp.core.models.embedded.download import ModelDownloader
from kognisant_lsp.core.models.embedded.installation import is_installed
from kognisant_lsp.core.models.embedded.store import ModelStore
from tests.support.availability import unavailable

SMALL_MODEL = TINY.name
HOME = Path(__file__).parents[2] / ".tools" / "embedded-home"


def require_extra():
    if not is_installed():
        unavailable('needs the extra: pip install ".[local]"')


async def agree(question):
    return True


def make_ready(home):
    """Fetch and convert SMALL_MODEL into `home`. It runs on a thread of its own, so async tests can call it too."""
    require_extra()
    with ThreadPoolExecutor(1) as thread:
        try:
            thread.submit(asyncio.run, ModelDownloader(ModelStore(home), agree, print).exactly(TINY)).result()
        except ModelError as error:
            if "Hugging Face hub" not in str(error):
                raise
            unavailable(str(error))


@functools.cache
def small_model_home() -> Path:
    """A home folder, kept between runs, in which SMALL_MODEL is ready. Ask for it by name: `auto` looks for better."""
    make_ready(HOME)
    return HOME
