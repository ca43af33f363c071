import asyncio
import threading

import pytest

from tests.support.agent import TEN_LINES, edits, eventually
from tests.support.model_server import call_delta, calls, event, says, streams


def reads(count):
    return [calls("read_file", path="a.txt", offset=n + 1) for n in range(count)]


@pytest.mark.parametrize("offsets", [(1, 1, 1, 1), (1, 2, 1, 2)])
async def test_four_rounds_that_change_nothing_fail_the_turn(agent, offsets):
    await agent.start({"a.txt": TEN_LINES})
    agent.model.will(*(calls("read_file", path="a.txt", offset=offset) for offset in offsets))
    assert "loop" in (await agent.turn(expect="failed")).error
    record = agent.self_model()
    assert len(agent.model.requests) == 4 and record["valence"] == -10
    assert record["circuit_breakers"]["scripted"]["failures_in_window"] == 0


async def test_edits_that_undo_each_other_are_a_loop(agent):
    await agent.start({"a.txt": "one\n"})
    agent.model.will(*(edits("a.txt", *pair) for pair in [("one", "two"), ("two", "one")] * 2))
    assert "loop" in (await agent.turn(expect="failed")).error


async def test_the_same_call_is_no_loop_while_it_changes_something(agent):
    await agent.start({"a.txt": "end\n"})
    agent.model.will(*(edits("a.txt", "end", "x end") for _ in range(5)))
    await agent.accept(await agent.turn())
    assert agent.read("a.txt") == "x x x x x end\n"


async def test_a_yes_at_the_step_check_buys_more_steps(agent):
    await agent.start({"a.txt": TEN_LINES}, max_steps=2)
    agent.model.will(*reads(2), says("Yes."), says("All done."))
    assert (await agent.turn()).text == agent.shown_text() == "All done."
    assert agent.sent(2).endswith("Does work remain? Reply YES, or NO and what you did.")


async def test_a_no_at_the_step_check_ends_the_turn(agent):
    await agent.start({"a.txt": TEN_LINES}, max_steps=2)
    agent.model.will(*reads(2), says("NO. I read it twice."))
    assert (await agent.turn()).text == agent.shown_text() == "I read it twice."


@pytest.mark.parametrize("settings", [{"max_steps": 3, "step_check": False}, {"max_steps": 2, "max_steps_hard": 3}])
async def test_the_step_limit_fails_the_turn(agent, settings):
    await agent.start({"a.txt": TEN_LINES}, **settings)
    agent.decide = lambda _: "deny"  # The offer of a swarm.
    agent.model.will(*reads(9))
    assert "limit of 3 steps" in (await agent.turn(expect="failed")).error
    assert len(agent.model.requests) == 3


async def test_an_empty_first_reply_fails_at_once(agent):
    await agent.start()
    agent.model.will(says(""))
    assert "empty reply" in (await agent.turn(expect="failed")).error
    assert len(agent.model.requests) == 1


async def test_an_empty_reply_after_results_gets_one_nudge(agent):
    await agent.start({"a.txt": "one\n"})
    agent.model.will(edits("a.txt", "one", "two"), says(""), says(""), says("never"))
    result = await agent.turn()
    assert result.proposal and result.text == "" and len(agent.model.requests) == 3


async def test_a_message_joins_the_running_turn_and_gets_its_result(agent):
    await agent.start()
    release = threading.Event()
    agent.model.will([lambda: release.wait(30), *says("First.")], says("Second."))
    first = agent.begin()
    await eventually(lambda: agent.model.requests)
    second = agent.begin("and mind the OTTER")
    await asyncio.sleep(0)
    release.set()
    assert await first == await second and first.result().text == "Second."
    assert agent.sent().endswith("First.\nand mind the OTTER") and agent.self_model()["total_executions"] == 1


async def test_a_command_that_only_reads_runs_beside_a_turn(agent):
    await agent.start()
    agent.model.will([agent.model.hold])
    running = agent.begin(turn_id="t")
    await eventually(lambda: agent.model.requests)
    assert "/retry" in (await agent.turn("/help")).text
    waiting = agent.begin("/clear", turn_id="queued")
    await eventually(lambda: agent.seen("progress"))
    agent.runtime.scheduler.cancel("queued")
    assert (await waiting).status == "cancelled" and not running.done()


async def stop_after_an_edit(agent):
    await agent.start({"a.txt": "one\nand\nthree\n"})
    agent.model.will(edits("a.txt", "one", "1"), [event({"content": "Next"}), agent.model.hold])
    running = agent.begin(turn_id="t")
    await eventually(lambda: agent.seen("text"))
    agent.runtime.scheduler.cancel("t")
    result = await running
    assert (result.status, result.proposal) == ("cancelled", None)


async def test_cancel_closes_the_connection_and_costs_no_valence(agent):
    await stop_after_an_edit(agent)
    await eventually(agent.model.client_left.is_set)
    assert agent.self_model()["valence"] == 0


async def test_a_cancel_before_the_first_phase_is_not_lost(agent):
    await agent.start()
    running = agent.begin(turn_id="t")
    await asyncio.sleep(0)
    agent.runtime.scheduler.cancel("t")
    assert (await running).status == "cancelled" and not agent.model.requests


async def test_the_next_message_is_told_that_the_stopped_edits_are_gone(agent):
    await stop_after_an_edit(agent)
    assert (await agent.turn()).proposal is None
    assert "none of its edits were kept" in agent.sent()


@pytest.mark.parametrize("restart", [False, True])
async def test_retry_goes_on_from_where_the_turn_stopped(agent, restart):
    await stop_after_an_edit(agent)
    if restart:
        await agent.start()
    agent.model.will(edits("a.txt", "three", "3"))
    await agent.accept(await agent.turn("/retry"))
    assert agent.model.requests[2]["messages"] == agent.model.requests[1]["messages"]
    assert agent.read("a.txt") == "1\nand\n3\n"
    assert "No turn" in (await agent.turn("/retry", expect="failed")).error


async def test_retry_sends_the_message_of_a_turn_that_never_reached_a_model(agent):
    await agent.start(model="missing")
    await agent.turn("Rename the HERON.", expect="failed")
    await agent.start()
    await agent.turn("/retry")
    assert agent.sent().endswith("Rename the HERON.")


async def test_keep_proposes_a_stopped_turns_edits_as_incomplete(agent):
    await stop_after_an_edit(agent)
    result = await agent.turn("/keep")
    assert result.proposal.incomplete
    await agent.accept(result)
    assert agent.read("a.txt") == "1\nand\nthree\n"


async def test_a_failed_turn_leaves_the_pending_proposal_as_it_was(agent):
    await agent.start({"a.txt": "one\n"})
    agent.model.will(edits("a.txt", "one", "two"), says("ok"), edits("a.txt", "two", "three"), 400)
    first = await agent.turn()
    await agent.turn(expect="failed")
    await agent.accept(first)
    assert agent.read("a.txt") == "two\n"


async def test_ask_shows_each_edit_and_applies_only_those_allowed(agent):
    await agent.start({"a.txt": TEN_LINES}, autonomy="ask")
    agent.decide = lambda approval: "deny" if "+no" in approval.detail else "once"
    agent.model.will(edits("a.txt", "row 1", "yes"), edits("a.txt", "row 8", "no"))
    assert (await agent.turn()).proposal is None
    assert agent.read("a.txt") == TEN_LINES.replace("row 1", "yes") and "declined" in agent.sent()


async def test_always_stops_the_asking(agent):
    await agent.start({"a.txt": TEN_LINES}, autonomy="ask")
    agent.decide = lambda approval: "always"
    agent.model.will(edits("a.txt", "row 1", "a"), edits("a.txt", "row 8", "b"))
    await agent.turn()
    assert len(agent.approvals) == 1 and "b\n" in agent.read("a.txt")


async def test_full_applies_all_but_our_own_folder(agent):
    await agent.start({"a.txt": "one\n"}, autonomy="full")
    agent.model.will(
        edits("a.txt", "one", "two"), calls("write_file", path=".kognisant/config.toml", content="x = 1\n")
    )
    result = await agent.turn()
    assert agent.read("a.txt") == "two\n" and [file.path for file in result.proposal.files] == [
        ".kognisant/config.toml"
    ]
    await agent.turn("/undo")
    assert agent.read("a.txt") == "one\n"


@pytest.mark.parametrize(
    "reply",
    [calls("read_file", path=".env"), edits(".env", "TOKEN=x", "y"), calls("move_file", path=".env", to="open.txt")],
)
async def test_a_secrets_file_needs_approval(agent, reply):
    await agent.start({".env": "TOKEN=hunter2\n"}, autonomy="full")
    agent.decide = lambda approval: "deny"
    agent.model.will(reply, calls("read_file", path="open.txt"))
    await agent.turn("Tidy up .env and the rest.", focus=agent.focus(".env", 0, 1))
    assert {each.kind for each in agent.approvals} == {"read"} and "hunter2" not in str(agent.model.requests)


async def test_a_cancel_between_calls_answers_every_call(agent):
    await agent.start({"a.txt": "a\nb\n"}, autonomy="ask")
    agent.decide = lambda approval: asyncio.Event().wait()
    deltas = [
        call_delta("edit_file", {"path": "a.txt", "old_text": old, "new_text": "x"}, n) for n, old in enumerate("ab")
    ]
    agent.model.will(streams(*deltas, finish="tool_calls"))
    running = agent.begin(turn_id="t")
    await eventually(lambda: agent.approvals)
    agent.runtime.scheduler.cancel("t")
    await running
    assert agent.seen("tool")[-1].state == "failed"
    await agent.turn()
    assert agent.sent().count("Not run") == 2
