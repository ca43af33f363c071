import pytest

from tests.support.agent import edits
from tests.support.model_server import data, says
from tests.support.swarm import plans, swarm

PRICED = "claude-sonnet-4-5"  # $3 a million tokens in, $0.30 from the cache, and $15 out.


def using(reply, prompt=100_000, cached=80_000, output=1000):
    usage = {"prompt_tokens": prompt, "completion_tokens": output, "prompt_tokens_details": {"cached_tokens": cached}}
    return [*reply[:-1], data({"choices": [], "usage": usage}), reply[-1]]


async def start(agent, name=PRICED, **settings):
    model = {"name": name, "base_url": agent.model.url, "context_tokens": 200_000}
    await agent.start({"a.txt": "one\n"}, models=[model], **settings)


async def test_a_turn_and_its_session_show_tokens_the_cached_share_and_money(agent):
    for _ in range(2):
        await start(agent)
        agent.model.will(using(says("Done.")))
        result = await agent.turn()
    assert "100,000 in (80% cached) > 1,000 out | $0.099" in agent.phase("reflect").line
    assert result.cost.dollars == pytest.approx(0.099) and result.session_cost.input_tokens == 200_000
    assert result.cost_line == "Session: 200,000 in (80% cached) > 2,000 out | $0.20"
    assert "$0.20" in (await agent.turn("/context")).text


async def test_a_model_with_no_price_shows_no_money(agent):
    await start(agent, "scripted")
    agent.model.will(using(says("Done."), cached=0))
    assert (await agent.turn()).cost_line == "Session: 100,000 in > 1,000 out"


@pytest.mark.parametrize("budget", [{"turn_budget_dollars": 0.05}, {"turn_budget_tokens": 50_000}])
async def test_a_budget_stops_a_turn_before_its_next_request_and_loses_nothing(agent, budget):
    await start(agent, **budget)
    agent.model.will(using(edits("a.txt", "one", "two")), using(says("Done.")))
    assert next(iter(budget)) in (await agent.turn(expect="failed")).error and len(agent.model.requests) == 1
    await agent.accept(await agent.turn("/retry"))
    assert agent.read("a.txt") == "two\n"


async def test_a_swarms_workers_share_the_turns_budget(agent):
    await start(agent, "scripted", turn_budget_tokens=150_000)
    first = using(edits("a.txt", "one", "two"))
    agent.model.otherwise = swarm(using(plans(a="One", b=("Two", "a"))), {"One": first, "Two": says("Done.")})
    result = await agent.turn("/agent Change it.", expect="failed")
    assert "turn_budget_tokens" in result.error and result.cost.input_tokens == 200_000
