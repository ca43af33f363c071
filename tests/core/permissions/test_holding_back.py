"""Nothing unreviewed and failing is written, whatever strategy drafted it."""

import shlex
import sys

import pytest

from tests.support.agent import edits
from tests.support.model_server import says
from tests.support.swarm import plans, swarm

FILES = {"a.txt": "right\n", "b.txt": "one\n"}
CHECK = "grep -q right a.txt"
PRICES = "def net(price):\n    return price - 1\n\n\ndef tax(price):\n    return 0\n"
TESTS = "import unittest\nfrom prices import net, tax\nclass T(unittest.TestCase):\n    def test_net(self):\n"
TESTS += "        assert net(5) == 5\n    def test_tax(self):\n        assert tax(5) == 1\n"
UNITTEST = f"{shlex.quote(sys.executable)} -S -m unittest"


def assert_waits(agent, result, why):
    assert result.proposal and why in result.held_back and agent.notices(result.held_back)
    assert agent.self_model()["valence"] <= 0


@pytest.mark.parametrize("autonomy", ["full", "ask"])
async def test_steps_that_break_the_check_wait(agent, autonomy):
    await agent.start(FILES, autonomy=autonomy, check_command=CHECK)
    agent.model.will(edits("a.txt", "right", "wrong"))
    result = await agent.turn()
    assert_waits(agent, result, "breaks the check")
    assert agent.read("a.txt") == "right\n" and (await agent.accept(result)).applied


@pytest.mark.parametrize(
    ("message", "is_applied"),
    [("Change b.txt as agreed.", True), ("Fix it by editing b.txt.", False), ("Edit b.txt to get CI green.", False)],
)
async def test_a_check_that_failed_before_holds_back_only_what_was_meant_to_mend_it(agent, message, is_applied):
    await agent.start({**FILES, "a.txt": "wrong\n"}, autonomy="full", check_command=CHECK)
    agent.model.will(edits("b.txt", "one", "two"))
    result = await agent.turn(message)
    assert (agent.read("b.txt") == "two\n", result.held_back is None) == (is_applied, is_applied)
    assert (agent.self_model()["valence"] > 0) == is_applied


async def test_a_check_that_did_not_run_holds_back(agent):
    await agent.start(FILES, autonomy="full", check_command=CHECK, sandbox="bare_copy")
    agent.decide = lambda approval: "deny"
    agent.model.will(edits("b.txt", "one", "two"))
    assert_waits(agent, await agent.turn(), "did not run")
    assert agent.read("b.txt") == "one\n"


async def test_a_later_turn_does_not_write_half_of_what_was_checked(agent):
    await agent.start({"a.txt": "x\n", "b.txt": "x\n"}, autonomy="full", check_command="cmp a.txt b.txt")
    for name in ("a.txt", "b.txt"):
        agent.model.will(edits(name, "x", "y"))
        result = await agent.turn()
    assert result.proposal.checks[0].passed and "earlier changes" in result.held_back
    assert agent.read("a.txt") == agent.read("b.txt") == "x\n"


async def test_a_rewrite_that_breaks_the_check_waits(agent):
    await agent.start({"a.py": "right = 1\n"}, autonomy="full", check_command="grep -q right a.py", sampling_tries=1)
    agent.model.will(says("```\nwrong = 1\n```"))
    assert_waits(agent, await agent.turn("Rename it", focus=agent.focus("a.py", 0, 1), style="rewrite"), "breaks")
    assert agent.read("a.py") == "right = 1\n"


@pytest.mark.parametrize("message", [f"/fix {UNITTEST}", "Fix net in prices.py"])
async def test_a_repair_that_mends_only_some_tests_waits(agent, message):
    models = [{"name": "tiny-3B", "base_url": agent.model.url}]
    check = None if message.startswith("/") else UNITTEST
    files = {"prices.py": PRICES, "test_prices.py": TESTS}
    await agent.start(files, models=models, autonomy="full", sampling_tries=1, check_command=check, sandbox="bare_copy")
    agent.model.otherwise = says("```python\ndef net(price):\n    return price\n```")
    assert_waits(agent, await agent.turn(message), "check fails")
    assert agent.read("prices.py") == PRICES


async def test_a_swarm_that_breaks_the_check_waits(agent):
    await agent.start(FILES, autonomy="full", check_command=CHECK)
    answer = swarm(plans(a="One", b="Two"), {"One": edits("a.txt", "right", "no"), "Two": edits("b.txt", "one", "2")})
    agent.model.otherwise = lambda request: says("No.") if f"`{CHECK}`" in str(request) else answer(request)
    result = await agent.turn("/agent Change both files.")
    assert "breaks the check" in result.held_back and {name: agent.read(name) for name in FILES} == FILES


async def test_a_check_that_never_saw_the_change_holds_back(agent):
    await agent.start({**FILES, "credentials.json": '{"a": 1}\n'}, autonomy="full", check_command=CHECK)
    agent.model.will(edits("credentials.json", "1}", "2}"))
    assert_waits(agent, await agent.turn(), "proves nothing")
    assert agent.read("credentials.json") == '{"a": 1}\n'
