"""A model that saw a change which is now gone must read the file again before it rewrites it."""

import asyncio

import pytest

from tests.core.session.test_review import git
from tests.support.agent import TEN_LINES, Agent, edits, eventually
from tests.support.model_server import calls, says

FIRST = TEN_LINES.replace("row 1", "ALPHA")
BOTH = FIRST.replace("row 8", "OMEGA")
READ = calls("read_file", path="a.txt")
READ_IT_FIRST = "exists: read it first"


def writes(text):
    return calls("write_file", path="a.txt", content=text)


async def proposed(agent, **settings):
    await agent.start({"a.txt": TEN_LINES}, **settings)
    agent.model.will(READ, writes(FIRST), says("Done."))
    return await agent.turn()


async def rejects(agent, result):
    await agent.reject(result)


async def undoes(agent, result):
    await agent.accept(result)
    await agent.turn("/undo")


async def amends(agent, result):
    await agent.runtime.proposals.amend(result.proposal.id, agent.root / "a.txt", FIRST.replace("ALPHA", "mine"), None)


async def withdraws(agent, result):
    await agent.runtime.proposals.withdraw(result.proposal.id)


@pytest.mark.parametrize("decide", [rejects, undoes, amends, withdraws])
@pytest.mark.parametrize("is_elsewhere", [False, True])
async def test_a_write_after_a_decision_proposes_all_that_it_says(agent, decide, is_elsewhere):
    result = await proposed(agent)
    window = await Agent(agent.root, agent.home).start() if is_elsewhere else agent
    await decide(window, result)
    if is_elsewhere:
        await window.close()
    agent.model.will(writes(BOTH), READ, writes(BOTH), says("Done."))
    await agent.accept(await agent.turn())
    assert agent.sent().count(READ_IT_FIRST) == 1 and agent.read("a.txt") == BOTH


async def test_an_accept_costs_no_second_reading(agent):
    await agent.accept(await proposed(agent))
    agent.model.will(writes(BOTH), says("Done."))
    await agent.accept(await agent.turn())
    assert agent.read("a.txt") == BOTH


async def test_a_parked_change_is_not_left_out_on_another_branch(agent):
    git(agent, "init", "--initial-branch=first")
    await proposed(agent)
    git(agent, "switch", "--orphan", "second")
    agent.model.will(writes(BOTH), says("Done."))
    assert (await agent.turn()).proposal is None and READ_IT_FIRST in agent.sent()


async def test_a_reject_during_a_step_outlasts_what_that_step_saw(agent):
    result = await proposed(agent)
    await agent.turn("/autonomy ask")
    answer = asyncio.Future()
    agent.decide = lambda approval: answer
    agent.model.will(edits("a.txt", "row 4", "middle"), writes(BOTH), says("Done."))
    turn = agent.begin()
    await eventually(lambda: agent.approvals)
    await agent.reject(result)
    answer.set_result("once")
    await turn
    assert READ_IT_FIRST in agent.sent()
