import json

import pytest

from kognisant_lsp.core.base.errors import UsageError
from tests.core.session.test_undo import FILES, accept_first_file, propose, texts
from tests.support.agent import TEN_LINES, edits, eventually
from tests.support.git import commit_all, git
from tests.support.model_server import event, says


def rewind(agent, result, *, forks=False):
    return agent.runtime.stored_sessions.rewind(result.session_id, result.turn_id, forks=forks)


async def proposed(agent, session="s"):
    proposal = (await agent.runtime.stored_sessions.transcript(session)).proposal
    return "".join(
        line for file in (proposal.files if proposal else ()) for hunk in file.hunks for line in hunk.new_lines
    )


async def messages(agent, session="s"):
    return [each.text for each in (await agent.runtime.stored_sessions.transcript(session)).entries if each.turn_id]


@pytest.mark.parametrize("restarts", [True, False])
async def test_the_conversation_and_the_proposal_go_back(agent, restarts):
    await agent.start(FILES)
    await propose(agent, "s", "a:aA", message="Change the first file.")
    second = await propose(agent, "s", "b:bB", "a:AX", message="Change the second file.")
    last = await propose(agent, "s", "c:cC", message="Change the third file.")
    if restarts:
        await agent.start()
    rewound = await rewind(agent, second)
    assert (rewound.session_id, rewound.message) == ("s", "Change the second file.")
    assert not agent.approvals
    assert not (await agent.accept(last)).applied
    if restarts:
        await agent.start()
    assert (await messages(agent), await proposed(agent)) == (["Change the first file."], "A")
    result = await agent.turn("What else is there to do in the project?")
    assert "first file" in agent.sent() and "second file" not in agent.sent() and "third file" not in agent.sent()
    assert result.proposal.request == "Change the first file."
    assert result.session_cost.tokens == last.session_cost.tokens + result.cost.tokens
    agent.session = "another"
    await agent.turn("What about the second file of the project?")
    assert "Change the second file" not in agent.sent()


@pytest.mark.parametrize(("decision", "after", "pending"), [("once", "Abc", "B"), ("deny", "ABC", "")])
async def test_only_what_was_accepted_since_is_offered_for_undo(agent, decision, after, pending):
    await agent.start(FILES)
    await accept_first_file(agent, await propose(agent, "s", "a:aA", "b:bB"))
    await agent.accept(second := await propose(agent, "s", "c:cC"))
    await agent.start()
    agent.decide = lambda _: decision
    await rewind(agent, second)
    assert "b.txt, c.txt" in agent.approvals[0].detail
    assert (texts(agent), await proposed(agent)) == (after, pending)
    await agent.turn()
    assert ("accepted after this point" in agent.told()) == (decision == "deny")


async def test_typing_is_kept_and_an_undo_that_meets_it_waits_as_a_conflict(agent):
    await agent.start({"a.txt": TEN_LINES})
    agent.model.will(edits("a.txt", "row 1", "one"), edits("a.txt", "row 8", "eight"), says("Done."))
    await agent.accept(result := await agent.turn())
    agent.write({"a.txt": "mine\n" + agent.read("a.txt").replace("eight", "eight, mine")})
    rewound = await rewind(agent, result)
    assert agent.read("a.txt") == "mine\n" + TEN_LINES.replace("row 8", "eight, mine")
    assert "1 hunk could not be undone" in rewound.text
    assert [hunk.conflict for hunk in agent.runtime.review.pending[0].files[0].hunks] == [True]


async def test_an_amended_proposal_that_a_rewind_drops_can_be_kept(agent):
    await agent.start(FILES)
    result = await propose(agent, "s", "a:aA")
    await agent.runtime.review.amend(result.proposal.id, agent.root / "a.txt", "mine\n", None)
    assert "/keep" in (await rewind(agent, result)).text
    assert not agent.runtime.review.pending
    await agent.start()
    await agent.turn("/keep")
    assert await proposed(agent) == "mine"


async def test_a_fork_leaves_its_session_alone_and_can_itself_be_rewound(agent):
    await agent.start(FILES)
    first = await propose(agent, "s", "a:aA", message="Change one.")
    second = await propose(agent, "s", "b:bB", message="Change two.")
    fork = (await rewind(agent, second, forks=True)).session_id
    await agent.start()
    assert (await messages(agent), await proposed(agent)) == (["Change one.", "Change two."], "AB")
    assert (await messages(agent, fork), await proposed(agent, fork)) == (["Change one."], "A")
    await agent.runtime.stored_sessions.rewind(fork, first.turn_id, forks=False)
    assert (await messages(agent, fork), await proposed(agent, fork), await proposed(agent)) == ([], "", "AB")


async def test_the_command_lists_messages_and_goes_back_past_a_summary(agent):
    await agent.start(FILES)
    agent.model.will(says("One."), says("Two."), says("A summary."))
    for message in ("hello there", "hello again", "/compact"):
        await agent.turn(message)
    assert (await agent.turn("/rewind")).text.startswith("1. hello again\n2. hello there")
    await agent.turn("/rewind 3", expect="failed")
    assert "hello again" in (await agent.turn("/rewind 1")).text
    await agent.turn("thanks")
    assert "One." in agent.sent() and "Two." not in agent.sent() and "A summary." not in agent.sent()


async def test_without_the_earlier_proposal_only_the_conversation_goes_back(agent):
    await agent.start(FILES)
    await propose(agent, "s", "a:aA")
    second = await propose(agent, "s", "b:bB")
    (stored,) = agent.home.glob("drafts/*/earlier/*.json")
    assert json.loads(stored.read_text())["version"] == 1
    stored.unlink()
    assert "only the conversation" in (await rewind(agent, second)).text
    assert (len(await messages(agent)), await proposed(agent)) == (1, "AB")


async def test_it_is_refused_on_another_branch_for_an_unknown_message_and_during_a_turn(agent):
    await agent.start(FILES)
    commit_all(agent.root)
    result = await propose(agent, "s", "a:aA")
    with pytest.raises(UsageError, match="not in this session"):
        await agent.runtime.stored_sessions.rewind("s", "unknown", forks=False)
    git(agent.root, "checkout", "-b", "other")
    with pytest.raises(UsageError, match="check it out first"):
        await rewind(agent, result)
    agent.model.will([event({"content": "Half"}), agent.model.hold])
    running = agent.begin("hello")
    await eventually(lambda: "Half" in agent.shown_text())
    with pytest.raises(UsageError, match="stop it first"):
        await rewind(agent, result)
    running.cancel()
    assert (await running).status == "cancelled"
    assert " in > " not in agent.phase("reflect").line


async def test_sessions_show_their_state_and_are_renamed_and_deleted(agent):
    await agent.start(FILES)
    sessions = agent.runtime.stored_sessions
    await accept_first_file(agent, await propose(agent, "s", "a:aA", "b:bB", message="Change the zebra files."))
    agent.session = "new"
    agent.model.will([event({"content": "Half"}), agent.model.hold])
    running = agent.begin("hello")
    await eventually(lambda: "Half" in agent.shown_text())
    await sessions.rename("s", "Two\nfiles")
    listed = [(each.title, each.is_running, each.has_proposal) for each in (await sessions.recent()).sessions]
    assert listed == [("hello", True, False), ("Two files", False, True)]
    assert await messages(agent) == ["Change the zebra files."]
    running.cancel()
    await running
    await sessions.delete("s")
    assert [each.id for each in (await sessions.recent()).sessions] == ["new"]
    assert not agent.runtime.review.pending
    await agent.turn("/undo")
    assert texts(agent) == "abc"


async def test_a_proposal_follows_a_renamed_folder(agent):
    await agent.start({"old/a.txt": "a\n"})
    agent.model.will(edits("old/a.txt", "a", "A"), says("Done."))
    result = await agent.turn()
    (agent.root / "old").rename(agent.root / "new")
    await agent.runtime.review.follow_rename(agent.root / "old", agent.root / "new")
    await agent.accept(result)
    assert agent.read("new/a.txt") == "A\n"
