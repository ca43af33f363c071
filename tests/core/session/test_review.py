import json
import os
import subprocess
from datetime import timedelta

import pytest

from kognisant_lsp.core.session.revision import revision_request
from kognisant_lsp.core.workspace.buffers import Buffer
from tests.support.agent import TEN_LINES, Agent, edits, eventually
from tests.support.model_server import calls, says


async def two_hunks(agent, **settings):
    await agent.start({"a.txt": TEN_LINES}, **settings)
    agent.model.will(edits("a.txt", "row 1", "ALPHA"), edits("a.txt", "row 8", "OMEGA"))
    result = await agent.turn()
    return result, *(hunk.id for hunk in result.proposal.files[0].hunks)


def git(agent, *arguments):
    subprocess.run(["git", *arguments], cwd=agent.root, check=True, capture_output=True)


async def test_the_next_turn_is_told_once_what_was_accepted_and_rejected(agent):
    result, first, second = await two_hunks(agent)
    await agent.accept(result, [first])
    await agent.reject(result, [second])
    await agent.turn()
    told = agent.model.requests[-1]["messages"][-1]["content"]
    assert "accepted your change to a.txt at line 2 (`ALPHA`)" in told and "rejected" in told and "OMEGA" in told
    await agent.turn()
    assert agent.sent().count("accepted your change") == 1
    assert [each.proposal_id for each in agent.seen("proposalClosed")] == [result.proposal.id]
    tally = agent.self_model()["model_reliability"]["scripted"]
    assert (tally["hunks_accepted"], tally["hunks_rejected"]) == (1, 1)


async def test_only_a_revision_changes_the_id_and_the_old_one_applies_nothing(agent):
    result, *_ = await two_hunks(agent)
    assert (await agent.turn("thanks")).proposal == result.proposal
    agent.model.will(edits("a.txt", "ALPHA", "BETA"))
    revised = await agent.turn()
    assert revised.proposal.id != result.proposal.id
    assert (await agent.accept(result)).applied == [] and agent.read("a.txt") == TEN_LINES
    await agent.reject(result)
    assert len((await agent.accept(revised)).applied) == 2


@pytest.mark.parametrize("proposal_id", ["", "../../x.1", "nobody.1234"])
async def test_an_unknown_proposal_applies_nothing(agent, proposal_id):
    await two_hunks(agent)
    assert (await agent.runtime.proposals.accept(proposal_id, None)).applied == []
    assert agent.read("a.txt") == TEN_LINES


async def test_an_empty_list_of_hunks_means_none(agent):
    result, *_ = await two_hunks(agent)
    await agent.reject(result, [])
    assert (await agent.accept(result, [])).applied == []
    assert len((await agent.accept(result)).applied) == 2


async def test_typing_updates_the_proposal_and_keeps_its_ids(agent):
    result, first, second = await two_hunks(agent)
    lines = ("new\n", *TEN_LINES.replace("row 8", "mine").splitlines(keepends=True))
    agent.runtime.services.buffers.update(agent.root / "a.txt", Buffer("file:///a.txt", 2, lines))
    updated = (await eventually(lambda: agent.seen("proposal")[1:]))[0].proposal
    assert updated.id == result.proposal.id
    assert [(hunk.id, hunk.start_line, hunk.conflict) for hunk in updated.files[0].hunks] == [
        (first, 2, False),
        (second, 9, True),
    ]


async def test_a_conflict_is_redone_on_the_new_text(agent):
    await agent.start({"a.py": "def f(x):\n    return x\n"})
    agent.model.will(edits("a.py", "return x", "return x + 1"))
    result = await agent.turn()
    agent.write({"a.py": "def f(y):\n    return y\n"})
    (conflict,) = (await agent.accept(result)).conflicts
    agent.model.will(says("```\ndef f(y):\n    return y + 1\n```"))
    redone = await agent.runtime.turn(
        await revision_request(agent.runtime.proposals, result.proposal.id, conflict, None)
    )
    assert "return y" in agent.sent() and "+    return x + 1" in agent.sent()
    assert (await agent.accept(redone)).conflicts == [] and agent.read("a.py") == "def f(y):\n    return y + 1\n"


async def test_the_user_edits_the_proposed_side(agent):
    result, *_ = await two_hunks(agent)
    shown = TEN_LINES.replace("row 1", "ALPHA").replace("row 8", "OMEGA")
    agent.write({"a.txt": TEN_LINES.replace("row 4", "typed")})
    amended = await agent.runtime.proposals.amend(
        result.proposal.id, agent.root / "a.txt", shown.replace("ALPHA", "MINE"), shown
    )
    await agent.runtime.proposals.accept(amended.id, None)
    assert agent.read("a.txt") == shown.replace("ALPHA", "MINE").replace("row 4", "typed")


async def test_a_proposal_and_its_undo_survive_restarts(agent):
    result, first, second = await two_hunks(agent)
    for hunk_id in (first, second):
        await agent.start()
        assert (await agent.accept(result, [hunk_id])).applied == [hunk_id]
    await agent.start({"a.txt": agent.read("a.txt").replace("row 4", "typed")})
    assert (await agent.turn("/undo")).text == "Undid 2 hunks in a.txt."
    assert agent.read("a.txt") == TEN_LINES.replace("row 4", "typed")
    assert "nothing to undo" in (await agent.turn("/undo")).text


async def test_undo_leaves_lines_that_the_user_changed_as_a_conflict(agent):
    result, *_ = await two_hunks(agent)
    await agent.accept(result)
    agent.write({"a.txt": agent.read("a.txt").replace("OMEGA", "mine")})
    undone = await agent.turn("/undo")
    assert agent.read("a.txt") == TEN_LINES.replace("row 8", "mine")
    assert [hunk.conflict for hunk in undone.proposal.files[0].hunks] == [True]


async def test_undo_takes_back_creating_deleting_and_moving(agent):
    files = {"old.txt": "x\n", "from.txt": "y\n"}
    await agent.start(files)
    agent.model.will(
        calls("write_file", path="new.txt", content="n\n"),
        calls("delete_file", path="old.txt"),
        calls("move_file", path="from.txt", to="to.txt"),
        edits("to.txt", "y", "z"),
    )
    await agent.accept(await agent.turn())
    assert {path.name: path.read_text() for path in agent.root.glob("*.txt")} == {"new.txt": "n\n", "to.txt": "z\n"}
    await agent.turn("/undo")
    assert {path.name: path.read_text() for path in agent.root.glob("*.txt")} == files


async def test_on_another_branch_the_draft_is_parked_and_accepting_asks(agent):
    git(agent, "init", "--initial-branch=first")
    result, *_ = await two_hunks(agent)
    git(agent, "switch", "--orphan", "second")
    agent.model.will(calls("read_file", path="a.txt"))
    assert (await agent.turn()).proposal is None
    assert "ALPHA" not in agent.model.requests[-1]["messages"][-1]["content"]
    agent.decide = lambda approval: "deny"
    assert (await agent.accept(result)).applied == [] and "branch first" in agent.approvals[0].detail
    git(agent, "switch", "--orphan", "first")
    assert len((await agent.accept(result)).applied) == 2 and len(agent.approvals) == 1


async def test_two_windows_on_one_session_see_each_others_decisions(agent):
    result, first, second = await two_hunks(agent)
    other = await Agent(agent.root, agent.home).start()
    await other.reject(result, [first])
    await other.close()
    assert (await agent.accept(result)).applied == [second]


@pytest.mark.parametrize(
    "damage", [lambda text: text[: len(text) // 2], lambda text: text.replace('"start": 1,', '"start": 0,')]
)
async def test_a_damaged_draft_applies_nothing_and_is_kept_aside(agent, damage):
    result, *_ = await two_hunks(agent)
    (stored,) = agent.home.glob("drafts/*/test.json")
    stored.write_text(damaged := damage(stored.read_text()))
    await agent.start()
    assert (await agent.turn()).text == "Done."
    await agent.accept(result)
    assert agent.read("a.txt") == TEN_LINES and len(agent.notices(str(stored))) == 1
    assert stored.with_name("test.json.damaged-1").read_text() == damaged


async def test_a_draft_of_a_newer_format_is_neither_used_nor_overwritten(agent):
    result, *_ = await two_hunks(agent)
    (stored,) = agent.home.glob("drafts/*/test.json")
    stored.write_text(newer := json.dumps(json.loads(stored.read_text()) | {"version": 99}))
    await agent.start()
    await agent.turn()
    await agent.accept(result)
    assert stored.read_text() == newer and agent.notices("newer") and agent.read("a.txt") == TEN_LINES


async def test_a_significant_accepted_change_is_noted_for_later_sessions(agent):
    await agent.start()
    agent.model.will(calls("write_file", path="big.txt", content=TEN_LINES))
    await agent.accept(await agent.turn("Add the WALRUS table."))
    agent.session = "later"
    await agent.turn()
    assert "WALRUS" in agent.sent() and "big.txt" in agent.read(".kognisant/history/changes.md")


@pytest.mark.parametrize("learning", [True, False])
async def test_what_the_user_changes_in_accepted_lines_becomes_a_rule(agent, learning):
    await agent.start({"a.py": "a = 1\n", "b.py": "b = 1\n"}, learning=learning)
    for name in "ab":
        agent.model.will(edits(f"{name}.py", "1", '"text"'))
        await agent.accept(await agent.turn())
        agent.write({f"{name}.py": f"{name} = 'text'\n"})
    await agent.turn()
    assert ("single" in (await agent.turn("/learn")).text) == learning
    if learning:
        await agent.turn("/learn accept 1")
        agent.session = "later"
        await agent.turn()
        assert "single" in agent.sent().partition("Rules:")[2]


async def test_a_restart_brings_back_pending_proposals_and_drops_old_undos(agent):
    pending, *_ = await two_hunks(agent)
    agent.session = "settled"
    agent.model.will(edits("a.txt", "row 4", "x"))
    await agent.accept(await agent.turn())
    for path in agent.home.glob("drafts/*/*.json"):
        os.utime(path, (0, (agent.clock.now() - timedelta(days=31)).timestamp()))
    await agent.start()
    await agent.runtime.resume_proposals()
    assert [proposal.id for proposal in agent.runtime.proposals.pending] == [pending.proposal.id]
    assert [path.name for path in agent.home.glob("drafts/*/*.json")] == ["test.json"]
