"""The few facts about a GGUF file that size its window.

The gguf package's reader builds an array for every token of the vocabulary, which would add seconds to each start.
"""

import os
import struct
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

from kognisant_lsp.core.base.errors import ModelError

_NUMBER_FORMATS = {0: "B", 1: "b", 2: "H", 3: "h", 4: "I", 5: "i", 6: "f", 7: "?", 10: "Q", 11: "q", 12: "d"}
_STRING, _ARRAY = 8, 9
_LONGEST_STRING = 2**26
_BYTES_PER_CACHED_VALUE = 2


@dataclass(frozen=True)
class GgufHeader:
    file_bytes: int
    trained_tokens: int
    cache_bytes_per_token: int


def read_header(path: Path) -> GgufHeader:
    try:
        with path.open("rb") as file:
            if file.read(4) != b"GGUF":
                raise ModelError(f"{path} is not a GGUF file; name one that is, or auto, as the model.")
            return _summarize(_read_metadata(file), os.fstat(file.fileno()).st_size)
    except OSError as error:
        raise ModelError(f"The model file {path} cannot be read: {error.strerror}.") from error
    except (struct.error, KeyError, ValueError, TypeError, RecursionError) as error:
        raise ModelError(f"{path} is damaged, or is not a language model; replace or delete it.") from error


def _summarize(metadata: dict[str, Any], file_bytes: int) -> GgufHeader:
    def number(key: str, default: int = 0) -> int:
        value = metadata.get(f"{metadata['general.architecture']}.{key}", default)
        return int(max(value) if isinstance(value, list) else value)  # Some models give one for each layer.

    if not number("context_length"):
        raise ValueError("no context length")
    heads = number("attention.head_count")
    key_size = number("attention.key_length", number("embedding_length") // max(heads, 1))
    values_per_head = key_size + number("attention.value_length", key_size)
    values_per_token = number("block_count") * number("attention.head_count_kv", heads) * values_per_head
    return GgufHeader(file_bytes, number("context_length"), values_per_token * _BYTES_PER_CACHED_VALUE)


def _read_metadata(file: BinaryIO) -> dict[str, Any]:
    _version, _tensor_count, entry_count = struct.unpack("<IQQ", file.read(20))
    return {_read_value(file, _STRING): _read_value(file, _read_number(file, "I")) for _ in range(entry_count)}


def _read_value(file: BinaryIO, value_type: int) -> Any:
    if value_type == _STRING:
        length = _read_number(file, "Q")
        if length > _LONGEST_STRING:
            raise ValueError("an impossible string length")
        return file.read(length).decode(errors="replace")
    if value_type == _ARRAY:
        item_type = _read_number(file, "I")
        return [_read_value(file, item_type) for _ in range(_read_number(file, "Q"))]
    return _read_number(file, _NUMBER_FORMATS[value_type])


def _read_number(file: BinaryIO, number_format: str) -> Any:
    return struct.unpack(f"<{number_format}", file.read(struct.calcsize(f"<{number_format}")))[0]
