import asyncio

from kognisant_lsp.core.session.transcript import transcript
from tests.support.agent import TASK, edits, eventually
from tests.support.model_server import calls, says


async def rows_after_a_restart(agent):
    await agent.start()
    return [(each.role, each.text) for each in transcript(agent.runtime.services, "test")]


async def test_a_message_sent_during_a_cancelled_turn_is_kept_as_not_sent(agent):
    await agent.start({"a.txt": "one\n"}, autonomy="ask")
    agent.decide = lambda approval: asyncio.Future()
    agent.model.will(edits("a.txt", "one", "two"))
    first = agent.begin(turn_id="t")
    await eventually(lambda: agent.approvals)
    second = agent.begin("And mind the WALRUS.")
    await asyncio.sleep(0)
    agent.runtime.scheduler.cancel("t")
    assert (await first).not_sent == ["And mind the WALRUS."]
    await second
    assert await rows_after_a_restart(agent) == [
        ("user", TASK),
        ("tool", "Edit a.txt (failed)"),
        ("error", "Stopped."),
        ("notSent", "And mind the WALRUS."),
    ]
    await agent.turn()
    assert "WALRUS" not in agent.sent()


async def test_denials_and_failed_calls_are_kept(agent):
    await agent.start({"a.txt": "Error: one\n"}, autonomy="ask")
    agent.decide = lambda approval: "deny"
    reads = [calls("read_file", path=name) for name in ("missing.txt", "a.txt")]
    agent.model.will(*reads, edits("a.txt", "one", "two"), says("Left."))
    await agent.turn()
    rows = await rows_after_a_restart(agent)
    assert rows[1:4] == [("tool", "Read missing.txt (failed)"), ("tool", "Read a.txt"), ("tool", "Edit a.txt (failed)")]
    assert rows[4] == ("denial", agent.approvals[0].title)


async def test_a_command_is_marked_by_its_exit_code(agent):
    await agent.start()
    agent.model.will(*(calls("run_command", command=f"exit {code}") for code in (0, 3)), says("Seen."))
    await agent.turn()
    assert (await rows_after_a_restart(agent))[1:3] == [("tool", "Run exit 0"), ("tool", "Run exit 3 (failed)")]


async def test_a_request_that_reached_no_model_is_kept_with_its_error(agent):
    await agent.start(models=[])
    agent.decide = lambda approval: "deny"
    result = await agent.turn(expect="failed")
    assert (await rows_after_a_restart(agent))[-2:] == [("user", TASK), ("error", result.error)]
