import asyncio
import shlex
import sys

import pytest

from tests.support.agent import edits, eventually
from tests.support.model_server import says

CHECK = f"{shlex.quote(sys.executable)} -S -m unittest"
HEAD = "import unittest\nfrom prices import *\n\n\nclass T(unittest.TestCase):\n"
FILES = {
    "prices.py": "LABEL = 'net'\n\n\ndef net(price):\n    return price - 1\n",
    "test_prices.py": f"{HEAD}    def test_first(self):\n        assert LABEL\n"
    "\n    def test_last(self):\n        pass\n",
}
FIX, ASIDE = edits("prices.py", "price - 1", "price"), edits("prices.py", "'net'", "'gross'")


def new_test(name, claim, before="test_first"):
    return edits(
        "test_prices.py", f"    def {before}", f"    def {name}(self):\n        assert {claim}\n\n    def {before}"
    )


async def propose(agent, *steps, files=FILES, **settings):
    await agent.start(files, **{"check_command": CHECK, **settings})
    agent.model.will(*steps, *[says("Done.")] * 2)
    return await agent.turn()


async def hunks_of(agent):
    proposal = await agent.runtime.settled_proposal(agent.session)
    return [hunk for file in proposal.files for hunk in file.hunks]


async def labels(agent):
    return [hunk.evidence and hunk.evidence.line for hunk in await hunks_of(agent)]


async def test_each_hunk_is_labelled_after_the_proposal_is_shown(agent):
    result = await propose(
        agent, ASIDE, FIX, new_test("test_net", "net(5) == 5"), new_test("test_idle", "1", "test_last")
    )
    assert not any(hunk.evidence for file in result.proposal.files for hunk in file.hunks)
    assert await labels(agent) == [
        "No test notices it",
        "Needed by test_net",
        "Fails without the change: test_net",
        "This test does not fail without the change",
    ]
    assert agent.seen("proposal")[-1].proposal.id == result.proposal.id
    assert agent.read("prices.py") == FILES["prices.py"]

    agent.write({"other.py": "x = 1\n"})
    await agent.runtime.status()
    assert await labels(agent) == [None] * 4
    await agent.turn("/check")
    assert all(await labels(agent))


async def test_a_case_added_to_a_table_belongs_to_the_test_below_it(agent):
    table = "@pytest.mark.parametrize('price', [\n    0.5,\n])\ndef test_net(price):\n    assert net(price) != 4\n"
    tests = f"import pytest\nfrom prices import net\n\ndef test_first():\n    pass\n\n{table}"
    command = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {shlex.quote(sys.executable)} -m pytest -qq"
    case = edits("test_prices.py", "    0.5,\n", "    0.5,\n    5,\n")
    await propose(agent, FIX, case, files={**FILES, "test_prices.py": tests}, check_command=command)
    assert await labels(agent) == ["Needed by test_net", "Fails without the change: test_net"]


async def test_a_test_that_a_run_never_reached_gets_no_label(agent):
    tests = new_test("test_a", "net(5) == 5"), new_test("test_b", "net(6) == 6", "test_last")
    await propose(agent, FIX, *tests, check_command=f"{CHECK} --failfast")
    assert await labels(agent) == ["Needed by test_a", "Fails without the change: test_a", None]


async def test_a_test_that_fails_anyway_is_not_blamed_on_a_hunk(agent):
    failing = {**FILES, "test_old.py": f"{HEAD}    def test_old(self):\n        assert False\n"}
    await propose(agent, ASIDE, FIX, files=failing)
    assert await labels(agent) == ["No test notices it"] * 2


@pytest.mark.parametrize("answer", ["once", "deny"])
async def test_a_partial_accept_that_is_known_to_fail_asks_first(agent, answer):
    result = await propose(agent, ASIDE, FIX, new_test("test_net", "net(5) == 5"))
    aside, fix, test = await hunks_of(agent)
    agent.decide = lambda _: answer
    accept = agent.runtime.review.accept
    assert (await accept(result.proposal.id, [aside.id], warns=True)).applied
    assert not agent.approvals
    await agent.reject(result, [fix.id])
    outcome = await accept(result.proposal.id, warns=True)
    assert [each.detail for each in agent.approvals] == ["Failing without the rest: test_net"]
    assert outcome.applied == ([test.id] if answer == "once" else [])


async def test_a_program_that_does_not_ask_for_warnings_gets_no_question(agent):
    result = await propose(agent, FIX, new_test("test_net", "net(5) == 5"))
    _, test = await hunks_of(agent)
    assert (await agent.accept(result, [test.id])).applied
    assert not agent.approvals


async def test_a_slow_run_delays_neither_a_turn_nor_an_accept(agent):
    result = await propose(agent, FIX, check_command="grep -q 'price$' prices.py || sleep 100", sandbox="bound_copy")
    await eventually(lambda: agent.runtime.services.runner._commands_copy.lock.locked())
    async with asyncio.timeout(50):
        assert "passes" in (await agent.turn("/check")).text
        assert (await agent.accept(result)).applied


@pytest.mark.parametrize("settings", [{"evidence_seconds": 0}, {"evidence_seconds": 0.001}, {"check_command": "false"}])
async def test_nothing_is_claimed_that_was_not_seen(agent, settings):
    await propose(agent, FIX, **settings)
    assert await labels(agent) == [None]


async def test_it_never_asks_to_run(agent):
    await agent.start(FILES, sandbox="bare_copy")
    agent.model.will(FIX, says("Done."))
    await agent.turn()
    await agent.turn("/autonomy ask")
    await agent.turn(f"/check {CHECK}")
    assert await labels(agent) == [None]
    assert len(agent.approvals) == 1
