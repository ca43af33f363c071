"""Each strategy in each tier: a failed or cancelled turn changes nothing, and `/retry` goes on in the same way."""

import threading
from dataclasses import dataclass, field

import pytest

from tests.support.agent import edits, eventually
from tests.support.model_server import says
from tests.support.swarm import plans, role_of, swarm

BEFORE, AFTER = "def net(p):\n    return p - 1\n", "def net(p):\n    return p\n"
CHECK = "grep -q 'p$' p.py || { echo 'p.py:2: wrong'; false; }"
EDIT, CODE = edits("p.py", "p - 1", "p"), says(f"```python\n{AFTER}```")
OTHER_TASK = "Look at the README."


def with_tools(request):
    return says("Done.") if request["messages"][-1]["role"] == "tool" else EDIT


@dataclass
class Way:
    message: str
    reply: object
    has_tools: bool = False
    profile: str = "lean"
    fields: dict = field(default_factory=dict)


WAYS = {
    "tool_loop": Way("Make net in p.py take nothing off.", with_tools, has_tools=True),
    "rewrite": Way("Take nothing off.", lambda _: CODE, fields={"style": "inline"}),
    "repair": Way("Make net in p.py take nothing off.", lambda _: CODE, profile="small"),
    "fallback_rewrite": Way("Take nothing off.", lambda _: CODE, profile="small", fields={"style": "chat"}),
    "fix_tests": Way(f"/fix {CHECK}", lambda _: CODE),
    "swarm": Way(
        "/agent Mend it all.",
        swarm(plans(a="In p.py, mend net.", b=OTHER_TASK), {"In p.py, mend net.": EDIT, OTHER_TASK: says("Seen.")}),
        has_tools=True,
    ),
}


async def start(agent, way, **settings):
    entry = {"name": "scripted", "base_url": agent.model.url, "profile": way.profile}
    await agent.start(models=[entry], sandbox="bare_copy", **settings)


@pytest.mark.parametrize("stop", ["failed", "cancelled"])
@pytest.mark.parametrize("tier", ["ask", "draft", "full"])
@pytest.mark.parametrize("strategy", WAYS)
async def test_a_stopped_turn_changes_nothing_and_is_retried_in_the_same_way(agent, strategy, tier, stop):
    way, release = WAYS[strategy], threading.Event()
    agent.write({"p.py": BEFORE})
    await start(agent, way, autonomy=tier)
    fields = way.fields and {**way.fields, "focus": agent.focus("p.py", 0, 2)}
    stopping = 401 if stop == "failed" else [lambda: release.wait(30), *CODE]
    agent.model.otherwise = lambda request: way.reply(request) if role_of(request) == "planner" else stopping
    running = agent.begin(way.message, turn_id="stopped", **fields)
    await eventually(lambda: any(role_of(each) == "worker" for each in agent.model.requests))
    if stop == "cancelled":
        agent.runtime.scheduler.cancel("stopped")
    result = await running
    release.set()
    assert (result.status, result.proposal, agent.read("p.py")) == (stop, None, BEFORE)

    first, count = next(each for each in agent.model.requests if role_of(each) == "worker"), len(agent.model.requests)
    await start(agent, way, autonomy=tier)
    agent.model.otherwise = way.reply
    result = await agent.turn("/retry")
    again = [each for each in agent.model.requests[count:] if bool(each.get("tools")) == way.has_tools]
    assert first["messages"][-1] in [each["messages"][-1] for each in again]
    assert len([each for each in agent.approvals if each.kind == "edit"]) == (tier == "ask")
    if tier == "draft":
        assert agent.read("p.py") == BEFORE
        assert [check.passed for check in result.proposal.checks] == [True] * (strategy == "fix_tests")
        await agent.accept(result)
    assert agent.read("p.py") == AFTER


@pytest.mark.parametrize("strategy", ["rewrite", "repair"])
async def test_only_the_winning_sample_is_asked_about(agent, strategy):
    way = WAYS[strategy]
    agent.write({"p.py": BEFORE})
    await start(agent, way, autonomy="ask", check_command=CHECK)
    agent.model.will(says(f"```python\n{BEFORE.replace('1', '2')}```"), CODE)
    await agent.turn("Fix the bug in net.", **(way.fields and {**way.fields, "focus": agent.focus("p.py", 0, 2)}))
    (asked,) = [each.detail for each in agent.approvals if each.kind == "edit"]
    assert "+    return p\n" in asked and agent.read("p.py") == AFTER


async def test_a_small_models_question_ends_the_turn(agent):
    agent.write({"p.py": BEFORE})
    await start(agent, WAYS["repair"])
    agent.model.will(says("Should it raise, or give None?"), CODE)
    result = await agent.turn("Make net in p.py safer.")
    assert (result.text, result.proposal, len(agent.model.requests)) == ("Should it raise, or give None?", None, 1)


async def test_corrections_share_the_turns_steps(agent):
    await agent.start({"p.py": "0\n"}, max_steps_hard=3, check_command="grep -qx 0 p.py", sandbox="bare_copy")
    agent.decide = lambda approval: "deny" if approval.kind == "question" else "once"
    agent.model.will(edits("p.py", "0", "1"), says("Done."), edits("p.py", "1", "2"), says("Done."))
    assert "limit of 3 steps" in (await agent.turn(expect="failed")).error and len(agent.model.requests) == 3


async def test_the_edits_of_two_stopped_turns_can_both_be_kept(agent):
    await agent.start({"a": "1\n", "b": "1\n"})
    agent.model.will(edits("a", "1", "2"), 401, edits("b", "1", "2"), 401, 401)
    for _ in range(3):
        await agent.turn(expect="failed")
    await agent.start()
    await agent.turn("/keep")
    assert [file.path for file in (await agent.turn("/keep")).proposal.files] == ["a", "b"]


async def test_mode_and_autonomy_belong_to_a_session(agent):
    await agent.start(autonomy="full")
    await agent.turn("/autonomy draft")
    await agent.runtime.configure("the test", {"autonomy": "full"})
    assert "`draft`" in (await agent.turn("/autonomy")).text
    agent.session = "other"
    assert "`full`" in (await agent.turn("/autonomy")).text
