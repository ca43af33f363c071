import pytest

from kognisant_lsp.core.memory.learning import Observed
from tests.core.session.test_review import git
from tests.support.agent import TEN_LINES, Agent, edits
from tests.support.model_server import calls, says

FILES = {"a.txt": "a\n", "b.txt": "b\n", "c.txt": "c\n"}


def texts(agent):
    return "".join(agent.read(name).strip() for name in FILES)


async def propose(agent, session, *changes, message="Change the files as agreed."):
    """A change such as `a:aA` replaces a by A in a.txt."""
    agent.session = session
    agent.model.will(*(edits(f"{each[0]}.txt", each[2], each[3]) for each in changes), says("Done."))
    return await agent.turn(message)


async def accept_first_file(agent, result):
    await agent.accept(result, [result.proposal.files[0].hunks[0].id])


async def undo(agent):
    await agent.turn("/undo")
    return texts(agent)


@pytest.mark.parametrize("is_amended", [True, False])
async def test_a_proposal_that_changed_between_accepts_is_undone_whole(agent, is_amended):
    await agent.start(FILES)
    await agent.accept(await propose(agent, "s", "c:cC"))
    await accept_first_file(agent, result := await propose(agent, "s", "a:aA", "b:bB"))
    await agent.start()
    if is_amended:
        proposal = await agent.runtime.proposals.amend(result.proposal.id, agent.root / "b.txt", "X\n", None)
    else:
        proposal = (await propose(agent, "s", "b:BX")).proposal
    await agent.runtime.proposals.accept(proposal.id, None)
    assert [texts(agent), await undo(agent), await undo(agent)] == ["AXC", "abC", "abc"]


async def test_undo_goes_back_through_all_sessions_and_windows_and_tells_each(agent):
    await agent.start(FILES)
    await agent.accept(await propose(agent, "first", "a:a1"))
    other = await Agent(agent.root, agent.home).start()
    await other.accept(await propose(other, "second", "a:12"))
    await other.close()
    await agent.accept(await propose(agent, "first", "a:23"))
    await agent.start()
    agent.session = "third"
    assert [await undo(agent) for _ in range(3)] == ["2bc", "1bc", "abc"]
    assert "nothing to undo" in (await agent.turn("/undo")).text
    await propose(agent, "second")
    assert "The user undid your change to a.txt." in agent.sent()


@pytest.mark.parametrize(("between", "steps"), [("c:cX", ["abX", "abc"]), ("a:AX", ["Xbc", "Abc", "abc"])])
async def test_a_part_of_a_proposal_waits_only_for_a_later_change_to_its_files(agent, between, steps):
    await agent.start(FILES)
    await accept_first_file(agent, result := await propose(agent, "first", "a:aA", "b:bB"))
    await agent.accept(await propose(agent, "second", between))
    await agent.accept(result)
    assert [await undo(agent) for _ in steps] == steps


async def test_a_hunk_that_waits_does_not_chain_applied_turns_into_one_undo(agent):
    await agent.start(FILES)
    await propose(agent, "s", "c:cC")
    await agent.turn("/autonomy full")
    await propose(agent, "s", "a:aA")
    await propose(agent, "s", "b:bB")
    assert await undo(agent) == "Abc"


async def test_this_branchs_accepts_are_undone_before_another_branchs(agent):
    git(agent, "init", "--initial-branch=first")
    await agent.start(FILES)
    await agent.accept(await propose(agent, "first", "a:aA"))
    git(agent, "switch", "--orphan", "second")
    await agent.accept(await propose(agent, "second", "b:bB"))
    git(agent, "switch", "--orphan", "first")
    assert await undo(agent) == "aBc" and not agent.approvals
    assert await undo(agent) == "abc" and len(agent.approvals) == 1


async def test_a_change_is_named_by_its_first_request_and_forgotten_when_undone(agent):
    await agent.start(FILES)
    await propose(agent, "s", "a:aA", "b:bB", message="Add the WALRUS table.")
    await agent.start()
    await agent.accept(await propose(agent, "s", "b:BX", message="Make the WALRUS table shorter."))
    stores = agent.runtime.services.stores
    assert "Add the WALRUS table. (a.txt, b.txt)" in stores.notes.read() and "shorter" not in stores.notes.read()
    assert len(stores.journal.search("walrus", 9)) == 2
    assert agent.self_model()["model_reliability"]["scripted"]["hunks_accepted"] == 2
    await agent.start()
    agent.session = "later"
    await agent.turn("/undo")
    assert not stores.notes.read() and not stores.journal.search("walrus", 9)
    assert agent.self_model()["model_reliability"]["scripted"].get("hunks_accepted", 0) == 0


@pytest.mark.parametrize("days", [2, 3], ids=["a candidate", "an automatic rule"])
async def test_an_undo_brings_back_what_its_accept_spoke_against(agent, days):
    await agent.start()
    learning = agent.runtime.services.stores.learning
    for _ in range(days):
        agent.clock.advance(days=1)
        learning.observe(Observed.REJECTED, "big.txt")
    before = learning.candidates(), learning.promoted()
    agent.model.will(calls("write_file", path="big.txt", content=TEN_LINES))
    await agent.accept(await agent.turn())
    assert any(before) and not learning.candidates() and not learning.promoted()
    await agent.turn("/undo")
    assert (learning.candidates(), learning.promoted()) == before


async def test_after_a_restart_a_hunk_last_shown_in_conflict_is_announced_before_it_is_applied(agent):
    await agent.start(FILES)
    result = await propose(agent, "s", "a:aA", "b:bB")
    agent.write({"a.txt": "mine\n"})
    await agent.runtime.proposals.announce_all()
    await agent.start({"a.txt": "a\n"})
    await agent.accept(result)
    assert texts(agent) == "aBc"
    await agent.accept(result)
    assert texts(agent) == "ABc" and not list(agent.home.glob("drafts/*/*.withheld"))
