"""Which commands ask first, and how long an answer holds."""

import pytest

from kognisant_lsp.core.turn.permission import matches_rule
from tests.core.turn.shell.helpers import last_result, runs
from tests.support.agent import edits
from tests.support.model_server import says


@pytest.fixture
def method(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(
    ("command", "is_allowed"),
    [
        *[(each, True) for each in ("pytest", "pytest -q 'tests/a b.py'", "npm  test", "make a && make b")],
        *[
            (f"pytest{rest}", False)
            for rest in ("; rm x", " && rm x", " | sh", " $(rm x)", " `rm x`", " > x", "\nrm x", "-x", " '")
        ],
        *[(each, False) for each in ("npm", "npm install", "X=1 pytest", "make a")],
    ],
)
def test_allow_rules(command, is_allowed):
    assert matches_rule(command, ["pytest", "npm test", "make a && make b", ""]) == is_allowed


@pytest.mark.parametrize(
    ("method", "settings", "asked"),
    [
        ("sandboxed", {}, 2),
        ("sandboxed", {"autonomy": "full"}, 0),
        ("sandboxed", {"allow_commands": ["echo"]}, 0),
        ("sandboxed", {"allow_commands": ["echo"], "autonomy": "ask"}, 2),
        ("mirrored", {"autonomy": "full"}, 2),
        ("mirrored", {"allow_commands": ["echo"]}, 1),
    ],
    indirect=["method"],
)
async def test_who_is_asked(method, settings, asked):
    await method.start(**settings)
    method.model.will(runs("echo hi"), runs("echo hi"))
    await method.turn()
    assert len(method.approvals) == asked


async def test_always_outlives_the_server_until_it_is_cleared(sandboxed):
    sandboxed.decide = lambda approval: "always"
    for message, asked in (("/allowed", 1), ("/allowed", 1), ("/allowed clear", 2)):
        await sandboxed.start()
        await sandboxed.turn(message)
        sandboxed.model.will(runs("echo hi"))
        await sandboxed.turn()
        assert len(sandboxed.approvals) == asked
    assert "- `echo hi`: 3 passed, 0 failed" in sandboxed.read(".kognisant/memory.md")


async def test_in_project_always_asks_and_names_what_it_will_not_see(agent):
    await agent.start({"a.txt": "one\n"}, allow_commands=["cp"])
    agent.decide = lambda approval: "always" if approval.kind == "command" else "deny"
    agent.model.will(edits("a.txt", "one", "two"), *[runs("cp a.txt b.txt", in_project=True)] * 2)
    assert (await agent.turn()).proposal
    assert agent.read("a.txt") == agent.read("b.txt") == "one\n"
    assert ["edits in a.txt" in each.title for each in agent.approvals if each.kind == "command"] == [True, True]


async def test_in_project_offers_to_accept_all_that_is_pending_first(agent):
    await agent.start({"a.txt": "one\n", "b.txt": "three\n"})
    agent.model.will(edits("a.txt", "one", "two"), says("Done."))
    await agent.turn()
    agent.model.will(edits("b.txt", "three", "four"), runs("cat a.txt b.txt", in_project=True))
    result = await agent.turn()
    offer, question = agent.approvals
    assert "+two" in offer.detail and "+four" in offer.detail and "will not see" not in question.title
    assert last_result(agent).startswith("two\nfour")
    assert result.proposal is None and not agent.notices("No change")
    await agent.turn("/undo")
    assert agent.read("b.txt") == "three\n"
