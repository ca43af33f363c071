import pytest

from kognisant_lsp.core.base.errors import NobodyToAsk
from tests.core.strategies.swarm.helpers import BOTH, BOTTOM, PLAN, TOP, WORK, start, tasks_of_hunks
from tests.support.agent import edits
from tests.support.model_server import calls, refuses, says
from tests.support.swarm import last_user_message, plans, requests_of, swarm

LIMIT = {"max_steps_hard": 3}
READS = [calls("read_file", path="a.txt", start_line=n + 1) for n in range(3)]
OVERFLOW = refuses(400, "This model's maximum context length is 32000 tokens.")
SEVERAL_JOBS = "Fix a.py. Update README.md. Add tests to test_a.py."


@pytest.mark.parametrize(
    ("script", "settings"), [(READS, LIMIT), ([*READS, says(), says()], {}), ([READS[0], OVERFLOW, OVERFLOW], {})]
)
async def test_each_trigger_hands_the_turn_to_a_swarm(agent, script, settings):
    await start(agent, **settings)
    replies, answer = list(script), swarm(PLAN, WORK)
    agent.model.otherwise = lambda r: (
        replies.pop(0) if replies and "response_format" not in r else replies.clear() or answer(r)
    )
    await agent.accept(await agent.turn())
    assert agent.read("a.txt") == BOTH and agent.notices("a swarm takes over") and not agent.approvals


async def test_workers_start_from_the_turns_draft(agent):
    await start(agent, **LIMIT)
    agent.model.will(edits("a.txt", "row 4", "begun"), *READS[:2])
    agent.model.otherwise = swarm(plans(a=TOP, b="Look at a.txt"), {**WORK, "Look at a.txt": says("Seen.")})
    assert tasks_of_hunks((await agent.turn()).proposal) == [TOP, None]
    assert "begun" in last_user_message(requests_of(agent.model, "Look at a.txt")[0])
    agent.model.will(says("Welcome."))
    await agent.turn("thanks")
    assert "2 of 2 tasks done" in agent.sent()


def nobody(_):
    raise NobodyToAsk("Nobody is there.")


@pytest.mark.parametrize(
    ("decide", "status"), [(lambda _: "once", "completed"), (lambda _: "deny", "failed"), (nobody, "failed")]
)
async def test_with_one_slot_it_asks_first(agent, decide, status):
    await start(agent, slots=1, **LIMIT)
    agent.decide = decide
    agent.model.will(*READS)
    agent.model.otherwise = swarm(PLAN, WORK)
    result = await agent.turn(expect=status)
    assert [each.kind for each in agent.approvals] == ["question"]
    assert result.proposal or ("limit of 3 steps" in result.error and len(agent.model.requests) == 3)


@pytest.mark.parametrize("planner", [says("No idea."), plans(a=TOP), 401])
async def test_without_a_plan_the_failure_stands_and_retry_is_ordinary(agent, planner):
    await start(agent, **LIMIT)
    agent.model.will(*READS, planner, says("Read."))
    assert "limit of 3 steps" in (await agent.turn(expect="failed")).error
    assert (await agent.turn("/retry")).text == "Read."


async def test_a_background_turn_never_becomes_a_swarm(agent):
    await start(agent, **LIMIT)
    agent.model.will(*READS)
    await agent.turn(SEVERAL_JOBS, expect="failed", background=agent)
    assert len(agent.model.requests) == 3 and not requests_of(agent.model, "planner")


async def test_several_jobs_in_one_message_go_to_a_swarm(agent):
    await start(agent)
    agent.model.otherwise = swarm(PLAN, WORK)
    assert tasks_of_hunks((await agent.turn(SEVERAL_JOBS)).proposal) == [TOP, BOTTOM]
    assert agent.phase("plan").line == "📋 AUTONOMOUS → delegating to agent swarm"
