"""How large a context window a model gets on this machine."""

from kognisant_lsp.core.models.embedded.gguf_header import GgufHeader
from kognisant_lsp.core.models.embedded.machine import Memory

DEFAULT_TOKENS = 16_384
SMALLEST_USEFUL_TOKENS = 4_096
SHARE_OF_MEMORY = 0.6  # The rest is for the editor, the user's tests and the engine's working buffers.


def choose_window(header: GgufHeader, memory: Memory, requested: int | None) -> int:
    if requested is not None:
        return min(requested, header.trained_tokens)
    spare_bytes = min(memory.total * SHARE_OF_MEMORY, memory.available) - header.file_bytes
    tokens = DEFAULT_TOKENS
    while tokens > SMALLEST_USEFUL_TOKENS and tokens * header.cache_bytes_per_token > spare_bytes:
        tokens //= 2
    return min(tokens, header.trained_tokens)
