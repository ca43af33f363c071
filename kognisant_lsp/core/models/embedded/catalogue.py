"""The models that can be fetched by name, and which of them suits a machine."""

from collections.abc import Callable
from dataclasses import dataclass

GB = 10**9
MB = 10**6
_MOST_USUAL_SECONDS = 60
"""How long a small change may take on a model that is offered."""


@dataclass(frozen=True)
class Conversion:
    """How a repository's safetensors become a GGUF file."""

    pre_tokenizer: str
    """llama.cpp's name for the way in which this model's tokenizer splits text."""
    quantization: str
    gguf_bytes: int


@dataclass(frozen=True)
class CatalogueEntry:
    """A model that can be downloaded by name."""

    name: str
    repository: str
    files: tuple[str, ...]
    download_bytes: int
    memory_bytes: int
    """What it takes while it runs, with its smallest useful window."""
    billions: float
    """The parameters that it computes with for each token."""
    conversion: Conversion | None = None
    licence: str = "Apache-2.0"
    sampling: tuple[tuple[str, float], ...] = ()
    """Its makers' values for llama.cpp's sampling parameters, where its file does not hold them."""


_QWEN3_SAMPLING = (("temp", 0.6), ("top_k", 20), ("top_p", 0.95), ("min_p", 0.0))


def _qwen(name: str, quantization: str, download_bytes: int, memory_bytes: int, billions: float) -> CatalogueEntry:
    return CatalogueEntry(
        name,
        f"Qwen/{name}-GGUF",
        (f"{name}-{quantization}.gguf",),
        download_bytes,
        memory_bytes,
        billions,
        sampling=_QWEN3_SAMPLING,
    )


_DESCRIPTION_FILES = ("config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json")

FALLBACK = CatalogueEntry(
    "SmolLM3-3B",
    "HuggingFaceTB/SmolLM3-3B",
    (
        *_DESCRIPTION_FILES,
        "chat_template.jinja",
        "model-00001-of-00002.safetensors",
        "model-00002-of-00002.safetensors",
    ),
    download_bytes=6_168 * MB,
    memory_bytes=4 * GB,
    billions=3.1,
    conversion=Conversion("llama-bpe", "Q4_0", 1_870 * MB),
)
TINY = CatalogueEntry(
    "SmolLM2-135M-Instruct",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    (*_DESCRIPTION_FILES, "model.safetensors"),
    download_bytes=271 * MB,
    memory_bytes=0,
    billions=0.135,
    conversion=Conversion("smollm", "Q8_0", 145 * MB),
)
# Best first. Every Qwen3 here calls tools and can switch its reasoning off for one request.
CATALOGUE = (
    _qwen("Qwen3-30B-A3B", "Q4_K_M", 18_600 * MB, 24 * GB, 3.3),
    _qwen("Qwen3-8B", "Q4_K_M", 5_028 * MB, 8 * GB, 8.2),
    _qwen("Qwen3-4B", "Q4_K_M", 2_500 * MB, 4_500 * MB, 4.0),
    FALLBACK,
    _qwen("Qwen3-1.7B", "Q8_0", 1_834 * MB, 3 * GB, 1.7),
    TINY,
)


def find(name: str) -> CatalogueEntry | None:
    wanted = name.casefold()
    return next((model for model in CATALOGUE if wanted in (model.name.casefold(), model.repository.casefold())), None)


def best_stored(total_bytes: int, is_stored: Callable[[CatalogueEntry], bool]) -> CatalogueEntry | None:
    """The best real model at hand that the machine can hold. A busy moment does not cause another download."""
    fitting = (model for model in CATALOGUE if model is not TINY and model.memory_bytes <= total_bytes)
    return next(filter(is_stored, fitting), None)


def best_to_download(available_bytes: int, usual_seconds: Callable[[CatalogueEntry], float]) -> CatalogueEntry:
    """The best that comes as a GGUF file, fits the free memory and is fast enough, or else the smallest that fits."""
    fitting = [model for model in CATALOGUE if model.conversion is None and model.memory_bytes <= available_bytes]
    return next((model for model in fitting if usual_seconds(model) <= _MOST_USUAL_SECONDS), [TINY, *fitting][-1])


def choose_fallback(available_bytes: int) -> CatalogueEntry:
    return FALLBACK if FALLBACK.memory_bytes <= available_bytes else TINY


def format_size(size: int) -> str:
    return f"{size / GB:.1f} GB" if size >= GB else f"{size / MB:.0f} MB"
