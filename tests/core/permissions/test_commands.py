"""Which commands ask first, and how long an answer holds."""

import json

import pytest

from kognisant_lsp.core.storage.trust import project_digest
from tests.support.agent import edits
from tests.support.availability import unavailable
from tests.support.model_server import calls, says

BARE = {"sandbox": "bare_copy"}


def runs(command, **arguments):
    return calls("run_command", command=command, **arguments)


async def start(agent, files=None, **settings):
    await agent.start(files, **settings)
    confinement = await agent.runtime.services.runner.confinement(agent.runtime.settings)
    if "sandbox" not in settings and not confinement.is_confined:
        unavailable(confinement.fault)


@pytest.mark.parametrize(
    ("settings", "asked"),
    [
        ({}, 0),
        ({"ask_before_commands": True}, 2),
        ({**BARE, "autonomy": "full"}, 2),
        ({**BARE, "allow_commands": ["echo"]}, 1),
        ({**BARE, "allow_commands": ["echo"], "mode": "plan"}, 2),
    ],
)
async def test_who_is_asked(agent, settings, asked):
    await start(agent, **settings)
    agent.model.will(runs("echo hi"), runs("echo hi"))
    await agent.turn()
    assert len(agent.approvals) == asked and "hi\n" in agent.sent()


async def test_always_covers_the_family_and_outlives_the_server_until_it_is_cleared(agent):
    agent.decide = lambda approval: "always"
    for message, command, asked in (("/allowed", "ls", 1), ("/allowed", "ls -a", 1), ("/allowed clear", "ls", 2)):
        await start(agent, ask_before_commands=True)
        await agent.turn(message)
        agent.model.will(runs(command))
        await agent.turn()
        assert [each.always for each in agent.approvals] == ["ls … in this project"] * asked
    assert (await agent.turn("/allowed")).text == "- `ls`, also with more arguments"


async def test_a_permit_of_the_first_release_still_allows_just_its_command(agent):
    (agent.home / "permits").mkdir()
    stored = {"version": 1, "project": str(agent.root), "commands": ["echo hi"]}
    (agent.home / "permits" / f"{project_digest(agent.root)}.json").write_text(json.dumps(stored))
    await start(agent, ask_before_commands=True)
    agent.model.will(runs("echo hi"), runs("echo hi there"))
    await agent.turn()
    assert [each.detail for each in agent.approvals] == ["echo hi there"]


async def test_plan_mode_runs_a_confined_command_and_drops_its_writes(agent):
    await start(agent, {"a.txt": "one\n"}, mode="plan", autonomy="full")
    agent.model.will(runs("echo two >> a.txt; cat a.txt"), runs("rm a.txt", in_project=True))
    assert (await agent.turn()).proposal is None and not agent.approvals and agent.read("a.txt") == "one\n"
    assert "one\ntwo" in agent.sent() and "Plan mode changes nothing" in agent.sent()


@pytest.mark.parametrize("habit", ["once", "always"])
async def test_allowing_by_habit_accepts_nothing_and_in_project_asks_every_time(agent, habit):
    await agent.start({"a.txt": "one\n"}, allow_commands=["cp"])
    agent.decide = lambda approval: habit
    agent.model.will(edits("a.txt", "one", "two"), *[runs("cp a.txt b.txt", in_project=True)] * 2)
    assert (await agent.turn()).proposal
    assert agent.read("a.txt") == agent.read("b.txt") == "one\n"
    assert [(each.kind, each.always) for each in agent.approvals] == [("accept", None), ("command", None)] * 2
    assert "edits in a.txt" in agent.approvals[1].title


async def test_accept_is_no_answer_to_a_command(agent):
    await agent.start()
    agent.decide = lambda approval: "accept"
    agent.model.will(runs("touch made", in_project=True))
    await agent.turn()
    assert len(agent.approvals) == 1 and not (agent.root / "made").exists()


async def test_in_project_offers_to_accept_all_that_is_pending_first(agent):
    await agent.start({"a.txt": "one\n", "b.txt": "three\n"})
    agent.decide = lambda approval: "accept" if approval.accept else "once"
    agent.model.will(edits("a.txt", "one", "two"), says("Done."))
    await agent.turn()
    agent.model.will(edits("b.txt", "three", "four"), runs("cat a.txt b.txt", in_project=True))
    result = await agent.turn()
    offer, question = agent.approvals
    assert "+two" in offer.detail and "+four" in offer.detail and "will not see" not in question.title
    assert "two\nfour" in agent.sent()
    assert result.proposal is None and not agent.notices("No change")
    await agent.turn("/undo")
    assert agent.read("b.txt") == "three\n"
