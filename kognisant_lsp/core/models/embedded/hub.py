"""Downloads from Hugging Face, and tells a refusal from other failures."""

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout
from huggingface_hub import constants, get_hf_file_metadata, hf_hub_download, hf_hub_url, try_to_load_from_cache
from huggingface_hub.errors import HfHubHTTPError
from tqdm import tqdm

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.models.embedded.catalogue import CatalogueEntry
from kognisant_lsp.core.models.embedded.child import HubRefusal

REFUSING_STATUSES = (401, 403, 404, 410, 451)


def cache_folder() -> Path:
    return Path(constants.HF_HUB_CACHE)


def find_cached(model: CatalogueEntry, file: str) -> Path | None:
    found = try_to_load_from_cache(model.repository, file)
    return Path(found) if isinstance(found, str) else None


def ask_sizes(model: CatalogueEntry, files: list[str]) -> dict[str, int]:
    with _translated_errors(model, "The Hugging Face hub is unreachable"):
        return {file: get_hf_file_metadata(hf_hub_url(model.repository, file)).size or 0 for file in files}


def download(
    model: CatalogueEntry, sizes: dict[str, int], folder: Path | None, on_progress: Callable[[int, int], None]
) -> None:
    """Download the files of `sizes` into `folder`, or with None into the hub's shared cache."""
    finished, total = 0, sum(sizes.values())

    class Progress(tqdm):  # type: ignore[misc]
        def __init__(self, *_: Any, initial: int = 0, **__: Any) -> None:
            super().__init__(disable=True, initial=initial)

        def update(self, count: int = 1) -> None:
            self.n += count
            on_progress(min(finished + self.n, total), total)

    for file, size in sizes.items():
        with _translated_errors(model, f"The download of {model.name} broke off"):
            hf_hub_download(model.repository, file, local_dir=folder, tqdm_class=Progress)
        finished += size


def remove_abandoned_downloads(model: CatalogueEntry) -> None:
    """Delete what killed downloads left in the hub's cache, which its client neither resumes nor removes."""
    repository = f"models--{model.repository.replace('/', '--')}"
    for partial in (cache_folder() / repository / "blobs").glob("*.incomplete"):
        lock_of_its_writer = cache_folder() / ".locks" / repository / f"{partial.name.partition('.')[0]}.lock"
        with contextlib.suppress(Timeout), FileLock(lock_of_its_writer, timeout=0):
            partial.unlink(missing_ok=True)


@contextlib.contextmanager
def _translated_errors(model: CatalogueEntry, what_happened: str) -> Iterator[None]:
    try:
        yield
    except HfHubHTTPError as error:
        status = error.response.status_code
        if status in REFUSING_STATUSES:
            raise HubRefusal(f"The Hugging Face hub refused {model.name} (HTTP {status})", detail=str(error)) from error
        raise ModelError(
            f"The Hugging Face hub cannot serve {model.name} just now (HTTP {status}); try again later.",
            detail=str(error),
        ) from error
    except Exception as error:  # Each of the client's transports has a tree of errors of its own.
        if type(error) in (OSError, PermissionError) and getattr(error, "errno", None):
            raise  # The disk's fault, not the network's.
        raise ModelError(
            f"{what_happened}; check the network and try again, or name a GGUF file of your own as the model.",
            detail=repr(error),
        ) from error
