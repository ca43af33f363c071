"""Whether the extra `local` is installed. Importing this loads nothing of the embedded model."""

from importlib.util import find_spec

PACKAGES = ("gguf", "huggingface_hub", "ml_dtypes", "safetensors", "xllamacpp")
HOW_TO_INSTALL = 'in a clone of kognisant-lsp, run: pip install ".[local]"'


def is_installed() -> bool:
    return all(find_spec(package) for package in PACKAGES)
