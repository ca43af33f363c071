import pytest

from kognisant_lsp.core.models.embedded.catalogue import GB, choose, choose_fallback, find
from kognisant_lsp.core.models.embedded.gguf_header import GgufHeader
from kognisant_lsp.core.models.embedded.machine import memory_bytes
from kognisant_lsp.core.models.embedded.window import choose_window

TINY = "SmolLM2-135M-Instruct"


@pytest.mark.parametrize(
    ("memory", "stored", "chosen"),
    [
        (64, [], "Qwen3-30B-A3B"),
        (16, [], "Qwen3-8B"),
        (8, [], "Qwen3-4B"),
        (6, [], "Qwen3-1.7B"),
        (2, [], TINY),
        (16, ["SmolLM3-3B"], "SmolLM3-3B"),
        (16, ["SmolLM3-3B", "Qwen3-4B", TINY], "Qwen3-4B"),
        (16, [TINY], "Qwen3-8B"),
        (8, ["Qwen3-30B-A3B"], "Qwen3-4B"),
    ],
)
def test_auto(memory, stored, chosen):
    assert choose(memory * GB, lambda model: model.name in stored, lambda: True).name == chosen


@pytest.mark.parametrize(
    ("memory", "stored", "chosen"),
    [(16, [], "Qwen3-4B"), (32, [], "Qwen3-4B"), (64, [], "Qwen3-30B-A3B"), (16, ["Qwen3-8B"], "Qwen3-8B")],
)
def test_the_dense_8b_model_is_not_offered_without_a_gpu(memory, stored, chosen):
    assert choose(memory * GB, lambda model: model.name in stored, lambda: False).name == chosen


@pytest.mark.parametrize("file", ["memory.max", "box/memory.max", "memory/memory.limit_in_bytes"])
def test_a_containers_limit_counts_as_its_memory(file, tmp_path):
    pytest.importorskip("psutil")
    for name, text in {"own": "0::/box/job\n", "box/job/memory.max": "max\n", file: "1000000\n"}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert memory_bytes(tmp_path, tmp_path / "own") == 1_000_000


@pytest.mark.parametrize(("memory", "chosen"), [(8, "SmolLM3-3B"), (4, TINY)])
def test_fallback(memory, chosen):
    assert choose_fallback(memory * GB).name == chosen


@pytest.mark.parametrize("name", ["SmolLM3-3B", "smollm3-3b", "huggingfacetb/SMOLLM3-3B"])
def test_names_ignore_case_and_may_be_repositories(name):
    assert find(name).name == "SmolLM3-3B"


@pytest.mark.parametrize(
    ("trained", "memory", "requested", "window"),
    [
        (40_960, 16, None, 16_384),
        (40_960, 7, None, 8_192),
        (40_960, 2, None, 4_096),
        (2_048, 16, None, 2_048),
        (40_960, 7, 32_768, 32_768),
        (8_192, 16, 32_768, 8_192),
    ],
)
def test_window(trained, memory, requested, window):
    header = GgufHeader(file_bytes=2_500_000_000, trained_tokens=trained, cache_bytes_per_token=147_456)
    assert choose_window(header, memory * GB, requested) == window
