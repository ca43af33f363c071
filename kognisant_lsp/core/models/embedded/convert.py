"""Converts SmolLM2 (`llama`) and SmolLM3 (`smollm3`) from safetensors to GGUF, one tensor at a time."""

import json
import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gguf
import ml_dtypes  # noqa: F401  Without it numpy cannot read bfloat16.
import numpy
from gguf import GGMLQuantizationType, GGUFWriter, TokenType
from numpy.typing import NDArray
from safetensors import safe_open

from kognisant_lsp.core.models.embedded.catalogue import Conversion

# Quantizing makes several float copies of its input, so a large matrix goes through in bands.
ROWS_PER_BAND = 512


@dataclass(frozen=True)
class Tensor:
    shard: Path
    name: str
    shape: tuple[int, ...]
    encoding: GGMLQuantizationType

    @property
    def packed_shape(self) -> tuple[int, ...]:
        return gguf.quant_shape_to_byte_shape(self.shape, self.encoding)

    @property
    def packed_bytes(self) -> int:
        return math.prod(self.packed_shape)


def convert(source: Path, target: Path, conversion: Conversion, on_progress: Callable[[int, int], None]) -> None:
    """Write the model in the folder `source` to `target`. `on_progress` gets the bytes written and their total."""
    config = _read_json(source / "config.json")
    writer = GGUFWriter(target, config["model_type"])
    writer.add_file_type(gguf.LlamaFileType[f"MOSTLY_{conversion.quantization}"])
    _add_architecture(writer, config)
    _add_tokenizer(writer, source, config, conversion.pre_tokenizer)
    _add_chat_defaults(writer, source)

    tensors = list(_list_tensors(source, GGMLQuantizationType[conversion.quantization]))
    names = gguf.get_tensor_name_map(gguf.MODEL_ARCH[config["model_type"].upper()], config["num_hidden_layers"])
    for tensor in tensors:
        gguf_name = f"{names[tensor.name.removesuffix('.weight')]}.weight"
        writer.add_tensor_info(gguf_name, tensor.shape, numpy.dtype("float32"), tensor.packed_bytes, tensor.encoding)

    written, total = 0, sum(tensor.packed_bytes for tensor in tensors)
    try:
        writer.write_header_to_file()
        writer.write_kv_data_to_file()
        writer.write_ti_data_to_file()
        for tensor in tensors:
            writer.write_tensor_data(_pack(tensor, _head_size(config)))
            written += tensor.packed_bytes
            on_progress(written, total)
    finally:
        writer.close()


def _read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def _head_size(config: dict[str, Any]) -> int:
    return int(config["hidden_size"] // config["num_attention_heads"])


def _add_architecture(writer: GGUFWriter, config: dict[str, Any]) -> None:
    writer.add_context_length(config["max_position_embeddings"])
    writer.add_vocab_size(config["vocab_size"])
    writer.add_block_count(config["num_hidden_layers"])
    writer.add_embedding_length(config["hidden_size"])
    writer.add_feed_forward_length(config["intermediate_size"])
    writer.add_layer_norm_rms_eps(config["rms_norm_eps"])
    writer.add_head_count(config["num_attention_heads"])
    writer.add_head_count_kv(config["num_key_value_heads"])
    writer.add_rope_dimension_count(_head_size(config))
    writer.add_rope_freq_base(config["rope_theta"])


def _add_tokenizer(writer: GGUFWriter, source: Path, config: dict[str, Any], pre_tokenizer: str) -> None:
    tokenizer = _read_json(source / "tokenizer.json")
    texts = [""] * config["vocab_size"]
    types = [TokenType.NORMAL] * config["vocab_size"]
    for text, token_id in tokenizer["model"]["vocab"].items():
        texts[token_id] = text
    for token in tokenizer["added_tokens"]:
        texts[token["id"]] = token["content"]
        # Control tokens are left out of a reply, which must not happen to <think> and <tool_call>.
        types[token["id"]] = TokenType.CONTROL if token["special"] else TokenType.USER_DEFINED
    merges = [merge if isinstance(merge, str) else " ".join(merge) for merge in tokenizer["model"]["merges"]]

    writer.add_tokenizer_model("gpt2")
    writer.add_tokenizer_pre(pre_tokenizer)
    writer.add_token_list(texts)
    writer.add_token_types(types)
    writer.add_token_merges(merges)
    writer.add_bos_token_id(config["bos_token_id"])
    writer.add_eos_token_id(config["eos_token_id"])
    writer.add_add_bos_token(False)  # Both models' prompts begin with their template's first token.


def _add_chat_defaults(writer: GGUFWriter, source: Path) -> None:
    template_file = source / "chat_template.jinja"
    if template_file.exists():
        writer.add_chat_template(template_file.read_text(encoding="utf-8"))
    else:
        writer.add_chat_template(_read_json(source / "tokenizer_config.json")["chat_template"])
    sampling = _read_json(source / "generation_config.json")
    if "temperature" in sampling:
        writer.add_sampling_temp(sampling["temperature"])
    if "top_p" in sampling:
        writer.add_sampling_top_p(sampling["top_p"])


def _list_tensors(source: Path, quantization: GGMLQuantizationType) -> Iterator[Tensor]:
    for shard in sorted(source.glob("*.safetensors")):
        with safe_open(shard, "numpy") as weights:
            shapes = {name: tuple(weights.get_slice(name).get_shape()) for name in weights.offset_keys()}
        for name, shape in shapes.items():
            if len(shape) == 1:
                yield Tensor(shard, name, shape, GGMLQuantizationType.F32)
            elif "embed_tokens" in name:  # It doubles as the output layer, where rounding hurts most.
                yield Tensor(shard, name, shape, GGMLQuantizationType.Q8_0)
            else:
                yield Tensor(shard, name, shape, quantization)


def _pack(tensor: Tensor, head_size: int) -> NDArray[Any]:
    # Opened for each tensor, so that the pages read so far leave this process's memory.
    with safe_open(tensor.shard, "numpy") as weights:
        if tensor.encoding is GGMLQuantizationType.F32:
            return numpy.asarray(weights.get_tensor(tensor.name), dtype=numpy.float32)
        rows = weights.get_slice(tensor.name)
        packed = numpy.empty(tensor.packed_shape, dtype=numpy.uint8)
        for start in range(0, len(packed), ROWS_PER_BAND):
            end = min(start + ROWS_PER_BAND, len(packed))
            packed[start:end] = gguf.quantize(rows[start:end].astype(numpy.float32), tensor.encoding)
    if tensor.name.endswith(("q_proj.weight", "k_proj.weight")):
        return packed[_rotary_row_order(len(packed), head_size)]
    return packed


def _rotary_row_order(row_count: int, head_size: int) -> list[int]:
    """The order of rows that puts each rotary pair side by side. Transformers keeps them half a head apart."""
    half = head_size // 2
    heads = range(0, row_count, head_size)
    return [head + row + offset for head in heads for row in range(half) for offset in (0, half)]
