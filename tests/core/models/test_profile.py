import pytest

from tests.core.models.helpers import be_ollama, recorded_json


@pytest.mark.parametrize(
    ("name", "local", "profile"),
    [
        *[(name, True, "small") for name in ("tiny-3B", "qwen2.5-coder:1.5b", "SmolLM2-135M-Instruct")],
        *[(name, True, "lean") for name in ("qwen3-30b-a3b", "big-model-4-1m", "gpt-oss-20b", "mixtral-8x7b", "mine")],
        *[
            (name, True, "full")
            for name in ("claude-opus-5-6", "bedrock/us.anthropic.claude-opus-5", "openai/GPT-6.2-sol")
        ],
        ("qwen3-8b-claude-opus-distill", True, "lean"),
        ("anything", False, "full"),
        ("ministral-3b", False, "small"),
    ],
)
async def test_a_silent_server_leaves_it_to_the_table(name, local, profile, connect):
    await (model := connect(name=name, local=local)).prepare()
    assert (model.profile, model.is_local) == (profile, local)


@pytest.mark.parametrize(
    ("name", "parameters", "profile"), [("tiny-3b", 8e9, "lean"), ("big-70b", 3e9, "small"), ("gpt-5", 8e9, "lean")]
)
async def test_the_servers_word_counts_before_the_name(name, parameters, profile, server, connect):
    server.pages["/props"] = recorded_json("llamacpp/props_tools")
    server.pages["/v1/models"] = {"data": [{"id": name, "meta": {"n_params": int(parameters)}}]}
    await (model := connect(name=name)).prepare()
    assert model.profile == profile


async def test_a_model_that_ollama_relays_is_hosted(server, connect):
    be_ollama(server)
    server.pages["/api/show"] = {"remote_host": "https://example.com", "capabilities": ["completion", "tools"]}
    await (model := connect()).prepare()
    assert model.profile == "full"


async def test_the_setting_counts_before_all_else(server, connect):
    be_ollama(server)
    await (model := connect(name="tiny-3b", profile=" Full")).prepare()
    assert model.profile == "full"
