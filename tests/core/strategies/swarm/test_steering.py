import asyncio
import threading

import pytest

from tests.core.strategies.swarm.helpers import BOTH, BOTTOM, JOB, PLAN, TOP, WORK, start, states, tasks_of_hunks
from tests.support.agent import eventually
from tests.support.model_server import calls
from tests.support.swarm import plans, requests_of, swarm


async def stop_half_way(agent):
    await start(agent)
    agent.model.otherwise = swarm(PLAN, {**WORK, BOTTOM: [agent.model.hold]})
    running = agent.begin(JOB)
    await eventually(lambda: states(agent).get("a") == "done" and requests_of(agent.model, BOTTOM))
    assert "Running: 1 running, 1 done" in (await agent.turn("/status")).text
    await agent.turn("/stop")
    result = await running
    assert (result.status, result.proposal, states(agent)["b"]) == ("cancelled", None, "failed")
    await eventually(agent.model.client_left.is_set)


async def test_keep_proposes_the_tasks_that_a_stopped_swarm_finished(agent):
    await stop_half_way(agent)
    proposal = (await agent.turn("/keep")).proposal
    assert proposal.incomplete and tasks_of_hunks(proposal) == [TOP]


async def test_retry_runs_only_the_tasks_that_are_left_even_after_a_restart(agent):
    await stop_half_way(agent)
    await start(agent)
    agent.model.otherwise = swarm(None, {BOTTOM: WORK[BOTTOM]})
    result = await agent.turn("/retry")
    assert tasks_of_hunks(result.proposal) == [TOP, BOTTOM] and len(requests_of(agent.model, "planner")) == 1
    await agent.accept(result)
    assert agent.read("a.txt") == BOTH


async def test_retry_plans_again_if_the_planner_failed(agent):
    await start(agent)
    agent.model.will(401)
    agent.model.otherwise = swarm(PLAN, WORK)
    await agent.turn(JOB, expect="failed")
    assert tasks_of_hunks((await agent.turn("/retry")).proposal) == [TOP, BOTTOM]


async def test_cancel_ends_commands_questions_and_waiting_workers(agent):
    await start(agent, ask_before_commands=True)
    work = {"One": calls("run_command", command="echo begun; sleep 600"), "Two": calls("run_command", command="ls")}
    agent.model.otherwise = swarm(plans(a="One", b="Two", c="Three"), work)
    began = lambda: any("begun" in each.detail for each in agent.seen("tool"))  # noqa: E731
    work["Two"] = [lambda: asyncio.run(eventually(began)), *work["Two"]]
    agent.decide = lambda approval: asyncio.Future() if approval.detail == "ls" else "once"
    running = agent.begin(JOB, turn_id="t")
    await eventually(lambda: len(agent.approvals) == 2)
    agent.runtime.scheduler.cancel("t")
    assert (await running).status == "cancelled"
    assert states(agent) == {"a": "failed", "b": "failed", "c": "skipped"}
    assert {each.worker_id: each.state for each in agent.seen("tool")} == {"a": "failed", "b": "failed"}


async def test_a_paused_swarm_sends_nothing_until_it_is_resumed(agent):
    await start(agent, slots=1)
    release = threading.Event()
    agent.model.otherwise = swarm(PLAN, {**WORK, TOP: [lambda: release.wait(30), *WORK[TOP]]})
    running = agent.begin(JOB)
    await eventually(lambda: len(agent.model.requests) == 2)
    await agent.turn("/pause")
    release.set()
    await eventually(lambda: any(box.state == "done" for box in agent.seen("tool")))
    assert (await agent.turn("/status")).text.startswith("Paused: 1 waiting, 1 running. 2 of 240 steps")
    assert len(agent.model.requests) == 2
    await agent.turn("/resume")
    assert tasks_of_hunks((await running).proposal) == [TOP, BOTTOM]


@pytest.mark.parametrize("command", ["/status", "/pause", "/resume", "/stop"])
async def test_steering_with_no_swarm_says_so(agent, command):
    await start(agent)
    assert "No swarm" in (await agent.turn(command)).text


async def test_the_swarm_stops_at_its_steps_and_proposes_what_is_done(agent):
    await start(agent, slots=1, swarm_steps=4)
    agent.model.otherwise = swarm(plans(a=TOP, b=BOTTOM, c="Third"), WORK)
    result = await agent.turn(JOB)
    assert len(agent.model.requests) == 4 and states(agent) == {"a": "done", "b": "failed", "c": "skipped"}
    assert "swarm_steps" in result.text and result.proposal.incomplete and tasks_of_hunks(result.proposal) == [TOP]
    assert agent.self_model()["model_reliability"]["scripted"]["failures"] == 0


async def test_the_swarm_stops_at_its_tokens(agent):
    await start(agent, slots=1, swarm_tokens=500)
    agent.model.otherwise = swarm(PLAN, WORK)
    assert "swarm_tokens" in (await agent.turn(JOB, expect="failed")).error
    assert len(agent.model.requests) == 2
