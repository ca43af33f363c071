import asyncio
import json
import socket

import pytest

from kognisant_lsp.core.base.errors import ModelError, NobodyToAsk
from kognisant_lsp.core.models.embedded.catalogue import FALLBACK, GB, TINY, best_to_download, find
from kognisant_lsp.core.models.embedded.download import ModelDownloader
from kognisant_lsp.core.models.embedded.store import ModelStore
from tests.core.models.embedded.samples import User, gguf_bytes, processes_in, until

DEFAULT = find("Qwen3-4B")
CONTENT = gguf_bytes(padding=1_000_000)


def obtain(home, user, memory=8 * GB):
    default = best_to_download(memory, lambda model: 10 * model.billions)
    return ModelDownloader(ModelStore(home), user.consent, user.report).or_its_fallback(default, memory)


def stored(home):
    return sorted(path.name for path in home.glob("models/v1/*.gguf"))


def publish_toy_safetensors(hub, model):
    """Just enough of a repository for the converter to accept."""
    import numpy
    from safetensors.numpy import save

    sizes = ["num_hidden_layers", "num_attention_heads", "num_key_value_heads", "vocab_size", "intermediate_size"]
    config = dict.fromkeys(sizes, 1) | {"model_type": "smollm3", "hidden_size": 32, "max_position_embeddings": 64}
    config |= {"rms_norm_eps": 1e-6, "rope_theta": 1e4, "bos_token_id": 0, "eos_token_id": 0}
    tokenizer = {"model": {"vocab": {"a": 0}, "merges": [["a", "a"]]}, "added_tokens": []}
    shards = [save({f"model.layers.0.self_attn.{p}_proj.weight": numpy.ones((512, 32), "float32")}) for p in "qk"]
    described = [json.dumps(value).encode() for value in (config, {}, tokenizer, {})]
    hub.publish(model, [*described, b"{{ 'the template' }}", *shards])


async def test_the_default_is_fetched_once_after_one_question(hub, home):
    hub.publish(DEFAULT, [CONTENT])
    user = User(True)
    assert await obtain(home, user) is DEFAULT
    assert user.questions == ["Download Qwen3-4B (2.5 GB, Apache-2.0 licence) from huggingface.co/Qwen/Qwen3-4B-GGUF?"]
    assert user.lines == ["Downloading Qwen3-4B: 100% of 1 MB"]
    assert ModelStore(home).file(DEFAULT).read_bytes() == CONTENT

    hub.requests.clear()
    assert await obtain(home, User()) is DEFAULT
    assert hub.requests == []


async def test_a_no_sends_nothing_and_says_what_else_to_do(hub, home):
    with pytest.raises(ModelError, match=r"Qwen3-4B was not downloaded.*GGUF file of your own"):
        await obtain(home, User(False))
    assert hub.requests == []


async def test_an_error_from_consent_passes_through(home):
    async def nobody(question):
        raise NobodyToAsk(question)

    with pytest.raises(NobodyToAsk):
        await ModelDownloader(ModelStore(home), nobody, print).or_its_fallback(DEFAULT, 8 * GB)


async def test_a_refused_default_leads_to_the_converted_fallback(hub, home):
    publish_toy_safetensors(hub, FALLBACK)
    user = User(True, True)
    assert await obtain(home, user) is FALLBACK
    assert user.questions[1].startswith("The Hugging Face hub refused Qwen3-4B (HTTP 403); download SmolLM3-3B (6.2 GB")
    assert stored(home) == ["SmolLM3-3B.gguf"]
    assert b"the template" in ModelStore(home).file(FALLBACK).read_bytes()


async def test_a_small_machine_is_offered_the_tiny_model_and_may_decline(hub, home):
    hub.refusal = 404
    user = User(True, False)
    with pytest.raises(ModelError, match=f"{TINY.name} was not downloaded"):
        await obtain(home, user, memory=3 * GB)
    assert "too small for real work" in user.questions[1]
    assert not any("SmolLM" in path for _, path in hub.requests)


async def test_a_hub_that_refuses_the_fallback_too(hub, home):
    with pytest.raises(ModelError, match=r"refused SmolLM3-3B.*GGUF file of your own"):
        await obtain(home, User(True, True))


async def test_an_outage_is_not_a_refusal(hub, home):
    hub.refusal = 503
    with pytest.raises(ModelError, match="try again later"):
        await obtain(home, User(True))


async def test_offline_is_not_a_refusal(hub, home, monkeypatch):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        monkeypatch.setenv("HF_ENDPOINT", f"http://127.0.0.1:{not_listening.getsockname()[1]}")
        with pytest.raises(ModelError, match="hub is unreachable"):
            await obtain(home, User(True))


async def test_disk_space_is_checked_before_downloading(hub, home):
    hub.publish(DEFAULT, [CONTENT])
    hub.claimed_size = 10**17
    with pytest.raises(ModelError, match="make room"):
        await obtain(home, User(True))
    assert hub.downloads() == []


async def test_a_login_page_is_not_kept_as_the_model(hub, home):
    hub.publish(DEFAULT, [b"<html>Please sign in</html>"])
    with pytest.raises(ModelError, match="download of Qwen3-4B is not a usable GGUF file"):
        await obtain(home, User(True))
    assert stored(home) == []


async def test_a_failed_conversion_leaves_nothing(hub, home):
    publish_toy_safetensors(hub, FALLBACK)
    hub.files[list(hub.files)[-1]] = b"not safetensors"
    with pytest.raises(ModelError, match="could not be converted"):
        await obtain(home, User(True, True))
    assert [path for path in home.glob("models/v1/*") if path.suffix != ".lock"] == []


@pytest.mark.parametrize("model", [DEFAULT, FALLBACK], ids=lambda model: model.name)
async def test_a_cancelled_download_ends_and_is_not_taken_for_whole(hub, home, tmp_path, model):
    hub.publish(DEFAULT, [CONTENT])
    publish_toy_safetensors(hub, FALLBACK)
    user = User(True, True)
    downloader = ModelDownloader(ModelStore(home), user.consent, user.report)
    hub.may_finish.clear()
    fetching = asyncio.create_task(downloader.exactly(model))
    await until(hub.halfway.is_set)
    assert processes_in(home)
    fetching.cancel()
    with pytest.raises(asyncio.CancelledError):
        await fetching
    await until(lambda: not processes_in(home))
    assert stored(home) == []
    assert list(tmp_path.rglob("*.incomplete"))

    hub.may_finish.set()
    await downloader.exactly(model)
    assert stored(home) == [f"{model.name}.gguf"]
    assert list(tmp_path.rglob("*.incomplete")) == []


async def test_two_fetches_at_once_download_once(hub, home):
    hub.publish(DEFAULT, [CONTENT])
    hub.may_finish.clear()
    first = asyncio.create_task(obtain(home, User(True)))
    await until(hub.halfway.is_set)
    latecomer = User(True)
    second = asyncio.create_task(obtain(home, latecomer))
    await until(lambda: latecomer.lines)
    hub.may_finish.set()
    assert await asyncio.gather(first, second) == [DEFAULT, DEFAULT]
    assert latecomer.lines == ["Waiting for another process that is fetching Qwen3-4B"]
    assert len(hub.downloads()) == 1
    assert ModelStore(home).file(DEFAULT).read_bytes() == CONTENT
