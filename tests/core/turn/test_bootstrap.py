import json

import pytest

from kognisant_lsp.core.models import pool
from tests.support.model_server import ModelServer, refuses, says


def entry(server, **fields):
    return {"name": server.name, "base_url": server.url, **fields}


@pytest.fixture
def closed():
    with ModelServer("gone") as server:
        pass
    return server


async def test_valence_decays_by_the_day(agent):
    await agent.start()
    for _ in range(4):
        await agent.turn("hi")
    agent.clock.advance(days=7)
    await agent.turn("hi")
    assert agent.phase("bootstrap").valence == round(20 * 0.9**7)


async def test_a_success_after_a_retry_is_worth_three(agent):
    await agent.start()
    agent.model.will(503, says("ok"))
    await agent.turn("hi")
    assert agent.phase("reflect").valence == 3 and "Retrying" in (await agent.turn("/log")).text


async def test_a_breaker_opens_gets_one_trial_and_closes(agent):
    spare = agent.another_model("spare")
    await agent.start(models=[entry(agent.model), entry(spare)], max_retries=1)

    async def answered_by(expect="completed"):
        await agent.turn("hi", expect=expect)
        return agent.phase("bootstrap").model

    agent.model.will(*[500] * 4)
    assert [await answered_by("failed") for _ in range(3)] == ["scripted"] * 3
    assert await answered_by() == "spare"
    assert agent.notices("⚡ Switching → spare (reliability 0.50): scripted keeps failing")
    agent.clock.advance(seconds=61)
    assert await answered_by("failed") == "scripted"
    agent.clock.advance(seconds=100)
    assert await answered_by() == "spare"
    agent.clock.advance(seconds=21)
    assert [await answered_by() for _ in range(2)] == ["scripted"] * 2


async def test_an_unreachable_server_is_named_with_what_to_do(agent, closed):
    await agent.start(models=[entry(closed)])
    error = (await agent.turn("hi", expect="failed")).error
    assert closed.root in error and ";" in error and "\n" not in error


async def test_an_unreachable_server_gives_way_to_the_most_reliable_other(agent, closed):
    good = agent.another_model("good")
    record = {"model_reliability": {"good": {"successes": 9, "failures": 0, "reliability": 0.91}}, "theirs": 1}
    (agent.home / "self_model.json").write_text(json.dumps(record))
    await agent.start(models=[entry(closed), entry(agent.model), entry(good)])
    await agent.turn("hi")
    assert len(good.requests) == 1 and agent.self_model()["theirs"] == 1


@pytest.mark.parametrize("allowed", [False, True])
async def test_a_hosted_model_stands_in_only_if_allowed(agent, closed, monkeypatch, allowed):
    # No test may reach a real host, so the fake is merely counted as one.
    monkeypatch.setattr("kognisant_lsp.core.turn.model_choice.is_local", lambda each: each.name == "gone")
    await agent.start(models=[entry(closed), entry(agent.model)], allow_cloud_failover=allowed)
    await agent.turn("hi", expect="completed" if allowed else "failed")
    assert len(agent.model.requests) == allowed


async def test_the_terminal_programs_pool_comes_before_running_servers(agent):
    running = agent.another_model("running")
    models = [{"name": "scripted", "model_id": "scripted", "api_base_url": agent.model.url}]
    text = json.dumps({"selected_models": [{"provider": "local", "api_key": "your-key", "models": models}]})
    (agent.home / "models_pool.json").write_text(text)
    await agent.start(models=[], discover=[running.root])
    await agent.turn("hi")
    agent.model.close()
    agent.clock.advance(seconds=31)
    await agent.turn("hi")
    assert (len(agent.model.requests), len(running.requests)) == (1, 1)
    assert (agent.home / "models_pool.json").read_text() == text


async def test_with_no_model_at_all_the_error_says_how_to_get_one(agent, monkeypatch):
    monkeypatch.setattr(pool, "is_installed", lambda: False)
    await agent.start(models=[])
    assert (await agent.turn("hi", expect="failed")).error.startswith("No model was found; start Ollama")


async def test_the_embedded_model_is_not_fetched_without_a_yes(agent):
    pytest.importorskip("xllamacpp")
    await agent.start(models=[])
    agent.decide = lambda approval: "deny"
    await agent.turn("hi", expect="failed")
    assert [each.kind for each in agent.approvals] == ["question"] and not list(agent.home.rglob("*.gguf"))


async def test_choosing_the_embedded_model_searches_for_no_server_until_models_are_listed(agent):
    await agent.start(models=[], model="embedded", discover=[agent.model.root])
    agent.decide = lambda approval: "deny"
    await agent.turn("hi", expect="failed")
    assert not agent.model.visits
    assert "scripted" in (await agent.turn("/model")).text


async def test_broken_model_settings_do_not_send_code_elsewhere(agent):
    await agent.start(models=[{"name": "mine", "base_url": "localhost:99"}], discover=[agent.model.root])
    assert "models.0.base_url" in (await agent.turn("hi", expect="failed")).error and not agent.model.requests


async def test_a_move_to_text_calls_is_remembered_after_a_restart(agent):
    await agent.start()
    agent.model.will(refuses(400, "scripted does not support tools"))
    await agent.turn()
    await agent.start()
    await agent.turn()
    assert ["tools" in request for request in agent.model.requests] == [True, False, False]
