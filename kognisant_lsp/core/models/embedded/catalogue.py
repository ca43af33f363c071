"""The models that can be fetched by name, and which of them suits a machine."""

from collections.abc import Callable
from dataclasses import dataclass

GB = 10**9
MB = 10**6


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
    machine_bytes: int
    """The least memory of a machine that runs it beside an editor."""
    conversion: Conversion | None = None
    licence: str = "Apache-2.0"
    needs_gpu: bool = False
    """Whether it computes too much for each token to be offered on a CPU alone."""
    sampling: tuple[tuple[str, float], ...] = ()
    """Its makers' values for llama.cpp's sampling parameters, where its file does not hold them."""


_QWEN3_SAMPLING = (("temp", 0.6), ("top_k", 20), ("top_p", 0.95), ("min_p", 0.0))


def _qwen(
    name: str, quantization: str, download_bytes: int, machine_bytes: int, *, needs_gpu: bool = False
) -> CatalogueEntry:
    return CatalogueEntry(
        name,
        f"Qwen/{name}-GGUF",
        (f"{name}-{quantization}.gguf",),
        download_bytes,
        machine_bytes,
        needs_gpu=needs_gpu,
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
    machine_bytes=6 * GB,
    conversion=Conversion("llama-bpe", "Q4_0", 1_870 * MB),
)
TINY = CatalogueEntry(
    "SmolLM2-135M-Instruct",
    "HuggingFaceTB/SmolLM2-135M-Instruct",
    (*_DESCRIPTION_FILES, "model.safetensors"),
    download_bytes=271 * MB,
    machine_bytes=0,
    conversion=Conversion("smollm", "Q8_0", 145 * MB),
)
# Best first. Every Qwen3 here calls tools and can switch its reasoning off for one request.
CATALOGUE = (
    _qwen("Qwen3-30B-A3B", "Q4_K_M", 18_600 * MB, 40 * GB),
    _qwen("Qwen3-8B", "Q4_K_M", 5_028 * MB, 14 * GB, needs_gpu=True),
    _qwen("Qwen3-4B", "Q4_K_M", 2_500 * MB, 7 * GB),
    FALLBACK,
    _qwen("Qwen3-1.7B", "Q8_0", 1_834 * MB, 3_500 * MB),
    TINY,
)


def find(name: str) -> CatalogueEntry | None:
    wanted = name.casefold()
    return next((model for model in CATALOGUE if wanted in (model.name.casefold(), model.repository.casefold())), None)


def choose(
    memory_bytes: int, is_stored: Callable[[CatalogueEntry], bool], has_gpu: Callable[[], bool]
) -> CatalogueEntry:
    """What `auto` means: of the real models that fit, the best one stored, else the best that comes as a GGUF file."""
    fitting = [model for model in CATALOGUE if model is not TINY and model.machine_bytes <= memory_bytes]
    stored = [model for model in fitting if is_stored(model)]
    ready_made = (model for model in fitting if model.conversion is None and (not model.needs_gpu or has_gpu()))
    return stored[0] if stored else next(ready_made, TINY)


def choose_fallback(memory_bytes: int) -> CatalogueEntry:
    return FALLBACK if FALLBACK.machine_bytes <= memory_bytes else TINY


def format_size(size: int) -> str:
    return f"{size / GB:.1f} GB" if size >= GB else f"{size / MB:.0f} MB"
