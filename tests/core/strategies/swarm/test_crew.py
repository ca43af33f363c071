import threading

import pytest

from tests.core.strategies.swarm.helpers import BOTH, BOTTOM, JOB, PLAN, TOP, WORK, entry, start, states, together
from tests.support.model_server import event, hang_up, says
from tests.support.swarm import plans, requests_of, role_of, swarm


@pytest.mark.parametrize("other_name", ["other", "scripted"])
async def test_tasks_fill_the_slots_of_every_named_server_and_no_more(agent, other_name):
    other = agent.another_model(other_name)
    await start(agent, models=[entry(agent.model, 2), entry(other, 1)], swarm_models=["scripted", other_name, "absent"])
    three = threading.Barrier(3)
    goals = {f"t{n}": f"Goal {n}" for n in range(6)}
    agent.model.otherwise = other.otherwise = swarm(
        plans(**goals), dict.fromkeys(goals.values(), together(three, says("Ok.")))
    )
    await agent.turn(JOB)
    assert not three.broken and len(other.requests) == 2 and agent.notices("works without absent")
    now, most = {}, 0
    for row in agent.seen("worker"):
        now[row.id] = row.state
        most = max(most, [*now.values()].count("running"))
    assert most == 3


async def test_a_worker_whose_server_dies_goes_on_with_another_of_the_pool(agent):
    other = agent.another_model("other")
    await start(agent, models=[entry(agent.model), entry(other)])
    agent.model.will(PLAN, WORK[TOP], [event({"content": "Fini"}), agent.model.close, hang_up])
    other.otherwise = swarm(None, WORK)
    await agent.accept(await agent.turn(JOB))
    assert agent.read("a.txt") == BOTH and len(agent.notices("Switching → other")) == 1
    assert [each["messages"][-1]["role"] for each in requests_of(other, TOP)] == ["tool"]
    assert requests_of(other, "reviewer")
    record = agent.self_model()
    assert record["model_reliability"]["scripted"]["failures"] == 1
    assert record["circuit_breakers"]["scripted"]["failures_in_window"] == 1
    assert record["model_reliability"]["other"]["successes"] == 3


@pytest.mark.parametrize("allowed", [False, True])
async def test_a_worker_leaves_for_a_hosted_model_only_if_that_is_allowed(agent, monkeypatch, allowed):
    hosted = agent.another_model("hosted")
    # The fake is the proxy too, so the hosted address is never looked up.
    for name in ("HTTP_PROXY", "http_proxy"):
        monkeypatch.setenv(name, hosted.root)
    for name in ("NO_PROXY", "no_proxy"):
        monkeypatch.delenv(name, raising=False)
    pool = [entry(agent.model), entry(hosted, base_url="http://models.example.com/v1", api="openai")]
    await start(agent, models=pool, allow_cloud_failover=allowed)
    agent.model.otherwise = swarm(PLAN, {**WORK, BOTTOM: 500})
    hosted.otherwise = swarm(None, WORK)
    await agent.turn(JOB)
    assert states(agent) == {"a": "done", "b": "done" if allowed else "failed"}
    assert bool(hosted.visits) is allowed


async def test_with_no_model_left_the_breaker_opens_and_the_turn_fails(agent):
    await start(agent, slots=1, max_retries=1)
    agent.model.will(plans(**{f"t{n}": f"Goal {n}" for n in range(6)}))
    agent.model.otherwise = 500
    assert "HTTP 500" in (await agent.turn(JOB, expect="failed")).error
    assert [*map(role_of, agent.model.requests)] == ["planner", *["worker"] * 3]
    assert set(states(agent).values()) == {"failed"}
    assert agent.self_model()["circuit_breakers"]["scripted"]["state"] == "open"
