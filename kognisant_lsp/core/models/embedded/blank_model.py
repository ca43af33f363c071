"""A small model whose weights are all zero. An engine computes as much for it as for any other of its size."""

import struct
from pathlib import Path

# The layers have the shape of a 3B model's, and together they are too large for a processor's cache.
_LAYERS, _WIDTH, _INNER_WIDTH, _HEADS, _CACHED_HEADS = 4, 2048, 11008, 16, 4
_TOKENS = ["<unk>", "<s>", "</s>", *(f"<0x{byte:02X}>" for byte in range(256))]
_UINT32, _INT32, _FLOAT32, _STRING, _ARRAY = 4, 5, 6, 8, 9
_UNKNOWN_TOKEN, _CONTROL_TOKEN, _BYTE_TOKEN = 2, 3, 6
_F32, _Q4_0 = 0, 2
_ALIGNMENT = 32

_CACHED_WIDTH = _WIDTH // _HEADS * _CACHED_HEADS
_LAYER_SHAPES = {
    "attn_norm": (_WIDTH,),
    "attn_q": (_WIDTH, _WIDTH),
    "attn_k": (_WIDTH, _CACHED_WIDTH),
    "attn_v": (_WIDTH, _CACHED_WIDTH),
    "attn_output": (_WIDTH, _WIDTH),
    "ffn_norm": (_WIDTH,),
    "ffn_gate": (_WIDTH, _INNER_WIDTH),
    "ffn_up": (_WIDTH, _INNER_WIDTH),
    "ffn_down": (_INNER_WIDTH, _WIDTH),
}
_LAYER_PARAMETERS = sum(shape[0] * shape[-1] for shape in _LAYER_SHAPES.values() if len(shape) == 2)
PARAMETERS_A_REPLY_TOKEN = _LAYERS * _LAYER_PARAMETERS
# In its last layer llama.cpp leaves the inner part out for all of a prompt's tokens but one.
PARAMETERS_A_PROMPT_TOKEN = PARAMETERS_A_REPLY_TOKEN - 3 * _WIDTH * _INNER_WIDTH


def write_blank_model(path: Path) -> None:
    """Write it as a GGUF file, which takes no room on a disk that keeps holes."""
    shapes = {"token_embd": (_WIDTH, len(_TOKENS)), "output_norm": (_WIDTH,)}
    shapes |= {f"blk.{layer}.{name}": shape for layer in range(_LAYERS) for name, shape in _LAYER_SHAPES.items()}
    tensors, offset = b"", 0
    for name, shape in shapes.items():
        kind, size = (_F32, 4 * shape[0]) if len(shape) == 1 else (_Q4_0, shape[0] * shape[-1] // 32 * 18)
        tensors += _string(f"{name}.weight") + struct.pack(f"<I{len(shape)}QIQ", len(shape), *shape, kind, offset)
        offset += _aligned(size)
    entries = _metadata()
    header = b"GGUF" + struct.pack("<IQQ", 3, len(shapes), len(entries))
    header += b"".join(_string(key) + value for key, value in entries.items()) + tensors
    with path.open("wb") as file:
        file.write(header)
        file.truncate(_aligned(len(header)) + offset)


def _metadata() -> dict[str, bytes]:
    counts = {
        "context_length": 2048,
        "block_count": _LAYERS,
        "embedding_length": _WIDTH,
        "feed_forward_length": _INNER_WIDTH,
        "attention.head_count": _HEADS,
        "attention.head_count_kv": _CACHED_HEADS,
    }
    kinds = [_UNKNOWN_TOKEN, _CONTROL_TOKEN, _CONTROL_TOKEN, *[_BYTE_TOKEN] * 256]
    return {
        "general.architecture": struct.pack("<I", _STRING) + _string("llama"),
        **{f"llama.{key}": struct.pack("<II", _UINT32, count) for key, count in counts.items()},
        "llama.attention.layer_norm_rms_epsilon": struct.pack("<If", _FLOAT32, 1e-5),
        "tokenizer.ggml.model": struct.pack("<I", _STRING) + _string("llama"),
        "tokenizer.ggml.tokens": struct.pack("<IIQ", _ARRAY, _STRING, len(_TOKENS)) + b"".join(map(_string, _TOKENS)),
        "tokenizer.ggml.token_type": struct.pack(f"<IIQ{len(kinds)}i", _ARRAY, _INT32, len(kinds), *kinds),
    }


def _string(text: str) -> bytes:
    return struct.pack("<Q", len(text)) + text.encode()


def _aligned(size: int) -> int:
    return -(-size // _ALIGNMENT) * _ALIGNMENT
