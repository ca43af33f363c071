import pytest

from kognisant_lsp.core.models.embedded.catalogue import GB, best_stored, choose_fallback, find
from kognisant_lsp.core.models.embedded.engines import WHEEL, Engine
from kognisant_lsp.core.models.embedded.gguf_header import GgufHeader
from kognisant_lsp.core.models.embedded.machine import Memory, measure_memory
from kognisant_lsp.core.models.embedded.server import model_to_offer
from kognisant_lsp.core.models.embedded.speed import Speed, fastest_first
from kognisant_lsp.core.models.embedded.window import choose_window

TINY = "SmolLM2-135M-Instruct"


@pytest.mark.parametrize(
    ("available", "prompt_speed", "chosen"),
    [
        (32, 2000, "Qwen3-30B-A3B"),
        (16, 2000, "Qwen3-8B"),
        (16, 120, "Qwen3-4B"),
        (16, 40, "Qwen3-1.7B"),
        (16, 1, "Qwen3-1.7B"),
        (6, 2000, "Qwen3-4B"),
        (3, 2000, "Qwen3-1.7B"),
        (2, 2000, TINY),
    ],
)
def test_the_download_goes_by_free_memory_and_measured_speed(available, prompt_speed, chosen):
    speeds = {WHEEL: Speed(1, 1), Engine("built", "x"): Speed(prompt_speed, prompt_speed / 4)}
    assert model_to_offer(Memory(64 * GB, available * GB), speeds).name == chosen


@pytest.mark.parametrize(
    ("total", "stored", "chosen"),
    [
        (16, ["SmolLM3-3B"], "SmolLM3-3B"),
        (16, ["SmolLM3-3B", "Qwen3-4B", TINY], "Qwen3-4B"),
        (16, [TINY], None),
        (8, ["Qwen3-30B-A3B"], None),
    ],
)
def test_a_stored_model_that_fits_comes_before_any_download(total, stored, chosen):
    assert getattr(best_stored(total * GB, lambda model: model.name in stored), "name", None) == chosen


@pytest.mark.parametrize(
    ("rates", "is_used"), [(Speed(200, 40), True), (Speed(105, 31), False), (Speed(300, 2), False), (None, False)]
)
def test_another_engine_is_used_only_if_it_is_clearly_faster(rates, is_used):
    other = Engine("other", "llama-server")
    assert fastest_first({WHEEL: Speed(100, 30), other: rates}) == ([other, WHEEL] if is_used else [WHEEL])


@pytest.mark.parametrize(
    ("folder", "limit", "use", "cache"),
    [
        ("", "memory.max", "memory.current", "inactive_file"),
        ("box", "memory.max", "memory.current", "inactive_file"),
        ("memory", "memory.limit_in_bytes", "memory.usage_in_bytes", "total_inactive_file"),
    ],
)
def test_a_containers_limit_and_use_count(folder, limit, use, cache, tmp_path):
    files = {limit: "1000000\n", use: "700000\n", "memory.stat": f"anon 5\n{cache} 100000\n"}
    files = {f"./{folder}/{name}": text for name, text in files.items()}
    for name, text in {"own": "0::/box/job\n", "box/job/memory.max": "max\n", **files}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    assert measure_memory(tmp_path, tmp_path / "own") == Memory(1_000_000, 400_000)


@pytest.mark.parametrize(("memory", "chosen"), [(8, "SmolLM3-3B"), (3, TINY)])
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
    assert choose_window(header, Memory(memory * GB, memory * GB), requested) == window
