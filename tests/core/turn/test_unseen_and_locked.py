"""An accept applies what was shown, and nothing changes while another window holds the session."""

import contextlib

import filelock
import pytest

from kognisant_lsp.core.session import session
from kognisant_lsp.core.workspace.buffers import Buffer
from tests.support.agent import Agent, edits, eventually
from tests.support.model_server import says

FILES = {"a.txt": "one\n", "b.txt": "one\n"}


async def propose(agent, *names):
    agent.model.will(*(edits(name, "one", "two") for name in names), says("Done."))
    return await agent.turn()


@contextlib.contextmanager
def locked(agent):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(session, "LOCK_SECONDS", 0)
        with filelock.FileLock(agent.runtime.services.stores.drafts_folder / "test.lock"):
            yield


@pytest.mark.parametrize("meanwhile", ["two\n", "mine\n"], ids=["vanished", "in conflict"])
@pytest.mark.parametrize("names", [["a.txt"], ["a.txt", "b.txt"]])
async def test_a_hunk_that_comes_back_is_announced_before_it_is_applied(agent, names, meanwhile):
    await agent.start(FILES)
    result = await propose(agent, *names)
    agent.write({"a.txt": meanwhile})
    await agent.runtime.proposals.announce_all()
    agent.write({"a.txt": "one\n"})
    outcome = await agent.accept(result)
    assert (len(outcome.applied), agent.read("a.txt")) == (len(names) - 1, "one\n")
    assert agent.seen("proposal")[-1].proposal.acceptable_ids() == set(outcome.conflicts)
    assert (await agent.accept(result)).applied == outcome.conflicts


async def test_every_proposal_is_found_after_a_restart(agent):
    await agent.start(FILES)
    for number in range(18):
        agent.session = f"s{number}"
        await propose(agent, "a.txt")
    await agent.start()
    await agent.runtime.resume_proposals()
    assert len(agent.runtime.proposals.pending) == 18


async def test_typing_in_another_file_describes_a_current_check_again(agent, monkeypatch):
    await agent.start(FILES, check_command="true")
    result = await propose(agent, "a.txt")
    assert result.proposal.checks[0].passed
    _, review = await agent.runtime.proposals.find(result.proposal.id)
    described, describe = [], review.proposal
    monkeypatch.setattr(review, "proposal", lambda: described.append(True) or describe())
    agent.runtime.services.buffers.update(agent.root / "b.txt", Buffer("file:///b.txt", 1, ("typed\n",)))
    assert await eventually(lambda: described)


async def test_a_locked_session_refuses_decisions(agent):
    await agent.start(FILES)
    result = await propose(agent, "a.txt")
    with locked(agent):
        outcome = await agent.accept(result)
        assert not outcome.applied and outcome.conflicts and agent.notices("Another window")
        with pytest.raises(session.SessionLocked):
            await agent.reject(result)
    assert agent.read("a.txt") == "one\n" and (await agent.accept(result)).applied


@pytest.mark.parametrize("autonomy", ["draft", "full"])
async def test_a_turn_that_ends_while_locked_out_survives_a_restart(agent, autonomy):
    await agent.start(FILES, autonomy=autonomy)
    with locked(agent):
        result = await propose(agent, "a.txt")
    assert (result.text, agent.read("a.txt")) == ("Done.", "one\n") and result.proposal
    await agent.start()
    await agent.runtime.resume_proposals()
    (proposal,) = agent.runtime.proposals.pending
    assert (await agent.runtime.proposals.accept(proposal.id, None)).applied


async def test_a_locked_out_turn_joins_what_the_other_window_decided(agent):
    await agent.start(FILES)
    first = await propose(agent, "a.txt")
    with locked(agent):
        second = await propose(agent, "b.txt")
    other = await Agent(agent.root, agent.home).start()
    await other.reject(first)
    await other.close()
    assert len((await agent.accept(second)).applied) == 1
    assert (agent.read("a.txt"), agent.read("b.txt")) == ("one\n", "two\n")
    assert [path.stem for path in agent.runtime.services.stores.drafts_folder.glob("*.json")] == ["test"]
