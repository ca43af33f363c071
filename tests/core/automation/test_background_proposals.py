"""From a save to a waiting fix, and what becomes of it. The model's replies are scripted."""

import asyncio
import threading

import pytest

from kognisant_lsp.core.automation import offers
from kognisant_lsp.core.automation.fingerprint import fingerprint
from kognisant_lsp.core.base.turns import TurnRequest
from kognisant_lsp.core.workspace.buffers import Buffer
from tests.core.tools.mcp.helpers import raw
from tests.support.agent import edits, eventually
from tests.support.availability import unavailable
from tests.support.model_server import calls, event, says

CHECK = "grep -q right a.txt || { cat a.txt; date +%T.%N; exit 1; }"
ASKS = '// @on("file_saved")\npipeline fix { agent("Mend " + read("task")) }\n'


def fixes(agent, old="wrong"):
    agent.model.will(edits("a.txt", old, "right"), says("Done."))


@pytest.fixture
async def green(cycle):
    """The shipped pipeline, with its command allowed whether or not this machine has a sandbox."""
    await cycle.start(offers.source_of("keep_green", CHECK), {"a.txt": "right\n"}, autonomy="full")
    await cycle.jobs("run keep_green")
    await cycle.jobs("allow 1")
    cycle.agent.events.clear()
    return cycle


async def test_a_fix_waits_unapplied_and_is_drafted_once_even_after_a_restart(agent, green):
    fixes(agent)
    await green.save("a.txt", "wrong\n")
    (waiting,) = green.pending
    assert waiting.pipeline == "keep_green" and agent.read("a.txt") == "wrong\n" and not agent.approvals
    assert [(each.type, each.turn_id) for each in agent.events] == [("proposal", None)]
    assert [each.event for each in green.engine.events()] == ["file_saved"]
    if (await agent.runtime.services.runner.confinement(agent.runtime.settings)).is_confined:
        assert waiting.checks[0].passed
    await green.start()
    await agent.runtime.resume_proposals()
    assert green.pending == [waiting]
    await green.jobs("run keep_green")
    await green.jobs("allow 1")
    await agent.runtime.proposals.reject(waiting.id, None)
    await green.save("a.txt", "wrong\n")
    assert len(agent.model.requests) == 2 and not green.pending and green.engine.health()[0].last_error is None


async def test_a_fix_gives_way_to_a_newer_one_and_goes_when_the_command_passes(agent, green):
    for text in ("wrong", "worse"):
        fixes(agent, text)
        await green.save("a.txt", f"{text}\n")
    assert [each.files[0].hunks[0].old_lines for each in green.pending] == [["worse"]]
    await green.save("a.txt", "worse\nright after all\n")
    assert not green.pending and "proposal_rejected" not in [each.event for each in green.engine.events()]
    fixes(agent)
    await green.save("a.txt", "wrong\n")
    assert len(green.pending) == 1


async def test_a_fix_that_the_user_has_edited_is_not_withdrawn(agent, green):
    fixes(agent)
    await green.save("a.txt", "wrong\n")
    await agent.runtime.proposals.amend(green.pending[0].id, agent.root / "a.txt", "right, and mine\n", None)
    await green.save("a.txt", "wrong\n\n\nright\n")
    assert green.pending[0].files[0].hunks[0].new_lines == ["right, and mine"]


async def test_a_save_withdraws_the_fix_of_a_pipeline_that_does_not_watch_saves(agent, green):
    fixes(agent)
    source = offers.source_of("keep_green", CHECK).replace('@on("file_saved")', '@every("9h")')
    agent.write({"a.txt": "wrong\n"})
    await green.save(".kognisant/pipelines/p.sov", source)
    assert green.pending
    await green.save("a.txt", "wrong\nright\n")
    assert not green.pending


async def test_what_the_user_wrote_by_hand_is_withdrawn_for_good(agent, cycle):
    await cycle.start(ASKS, {"a.txt": "wrong\n"})
    fixes(agent)
    await cycle.save("task", "it")
    await cycle.save("a.txt", "right\n")
    assert not cycle.pending and agent.seen("proposalClosed")
    await cycle.start(files={"a.txt": "wrong\n"})
    await agent.runtime.resume_proposals()
    assert not cycle.pending


async def test_a_fix_that_the_user_types_does_not_come_back_as_they_type_on(agent, cycle):
    await cycle.start(ASKS, {"a.txt": "wrong\n"})
    fixes(agent)
    await cycle.save("task", "it")
    _, review = await agent.runtime.proposals.find(cycle.pending[0].id)
    path = agent.root / "a.txt"
    agent.runtime.services.buffers.update(path, Buffer(path.as_uri(), 1, ("right\n",)))
    await eventually(lambda: not review.draft.files)
    assert not cycle.pending
    assert "job-" not in (await agent.turn("/sessions")).text


async def test_a_pipeline_has_one_task_at_a_time_and_the_newest_waits(agent, cycle):
    await cycle.start(ASKS, models=[{"name": "scripted", "base_url": agent.model.url, "slots": 4}])
    opened = threading.Event()
    agent.model.will([lambda: opened.wait(30), *says("No.")])
    for count, task in enumerate(("first", "second", "third"), 1):
        await cycle.save("task", task, settles=False)
        await eventually(lambda count=count: cycle.metric("pipelines_executed") == count and agent.model.requests)
    assert len(agent.model.requests) == len(agent.runtime.scheduler.all_running) == 1
    opened.set()
    await cycle.engine.settle()
    assert "Mend third" in agent.sent() and "Mend second" not in str(agent.model.requests)


async def test_a_streaming_request_yields_its_only_slot_and_goes_on_with_its_edits(agent, cycle):
    await cycle.start(ASKS, {"a.txt": "wrong\n"}, max_retries=1)
    held = [event({"content": "Let me"}), agent.model.hold]
    agent.model.will(edits("a.txt", "wrong", "right"), *[held, calls("list_files"), says("Mine.")] * 2, says("Done."))
    await cycle.save("task", "it", settles=False)
    for requests in (2, 5):
        await eventually(lambda requests=requests: len(agent.model.requests) == requests)
        assert (await asyncio.wait_for(agent.turn(), 30)).text == "Mine."
    await cycle.engine.settle()
    assert agent.model.client_left.is_set() and agent.model.requests[-1] == agent.model.requests[1]
    assert cycle.pending[0].files[0].hunks[0].new_lines == ["right"] and cycle.metric("errors") == 0


async def test_a_failure_is_tried_again_if_the_model_could_not_be_used(agent, cycle):
    await cycle.start(ASKS, {"a.txt": "wrong\n"}, max_retries=1)
    agent.model.will(503, 503)
    await cycle.save("task", "it")
    await cycle.save("task", "it")
    assert len(agent.notices("fix could not draft")) == 1
    fixes(agent)
    await cycle.save("task", "it")
    assert cycle.pending


async def test_nothing_is_drafted_in_plan_mode(agent, cycle):
    await cycle.start(ASKS, mode="plan")
    await cycle.save("task", "it")
    assert cycle.metric("pipelines_executed") == 1 and not agent.model.requests


@pytest.mark.parametrize("settings", [{"sandbox": "bare_copy"}, {"ask_before_commands": True}, {"autonomy": "ask"}])
async def test_a_refused_command_gets_one_notice_that_says_how_to_allow_it(agent, cycle, settings):
    await cycle.start('// @every("1s")\npipeline p { print(run("echo ran; touch made")["output"]) }\n', **settings)
    await cycle.tick(6)
    (notice,) = agent.notices()
    assert notice.startswith("/jobs allow 1 lets p run `echo ran; touch made`") and not agent.approvals
    assert "/jobs allow 1" in await cycle.jobs() and "Write /jobs allow N" in await cycle.jobs("allow 2")
    await cycle.jobs("allow 1")
    await cycle.tick()
    await agent.turn("/allowed clear")
    await cycle.tick()
    assert agent.notices("p: ") == ["p: ran"] and not (agent.root / "made").exists()


async def test_allowing_a_command_clears_the_error_of_every_pipeline_that_it_stopped(cycle):
    source = 'pipeline p { run("true") }\npipeline q { sov_run("p") }\npipeline r { run("false") }\n'
    await cycle.start(source, sandbox="bare_copy")
    for name in "qr":
        await cycle.jobs(f"run {name}")
    assert (await cycle.jobs()).count("failing") == 3
    await cycle.jobs("allow 1")
    await cycle.start()
    assert [each.name for each in cycle.engine.health() if each.last_error] == ["r"]
    assert (await cycle.jobs()).count("healthy") == 2


async def test_what_jobs_allow_cannot_grant_is_not_offered_to_it(agent, cycle):
    await cycle.start(ASKS, mcp_servers={"s": raw()}, allow_commands=["sh offline.sh"])
    if fault := (
        await agent.runtime.services.runner.confinement(agent.runtime.settings)
    ).fault:  # Without one, nothing at all is offered.
        unavailable(fault)
    agent.model.will(
        calls("s__act"),
        calls("run_command", command="true", in_project=True),
        calls("run_command", command="sh offline.sh"),
    )
    agent.write({"offline.sh": "echo Network is unreachable; false\n"})
    await cycle.save("task", "it")
    assert "did not allow this call" in agent.sent(3) and "did not allow this command" in agent.sent(3)
    assert not cycle.engine.commands.refused and not agent.notices("/jobs allow")


async def test_the_offered_pipelines_arrive_as_a_proposal_and_work(agent, cycle):
    await cycle.start(files={"a.py": "# TODO one\n", "node_modules/x.js": "// TODO theirs\n"})
    assert "set check_command" in await cycle.jobs("add keep_green")
    await agent.runtime.configure("the test", {"check_command": 'echo "é" \\ ok'})
    for name in offers.OFFERS:
        assert name in await cycle.jobs("add")
        result = await agent.runtime.turn(TurnRequest(f"/jobs add {name}", "test"))
    assert not (agent.root / ".kognisant/pipelines").exists() and result.proposal.pipeline is None
    await agent.accept(result)
    cycle.write("pipeline bad { return 1 / 0 }")
    await cycle.tick()
    assert not any(each.error for each in cycle.engine.pipelines()) and "already" in await cycle.jobs("add new_todos")
    await cycle.jobs("allow 1")
    await cycle.jobs("run bad")
    await cycle.tick(2, seconds=3600)
    agent.write({"a.py": "\n# TODO one\n# TODO two\n"})
    await cycle.tick(2, seconds=3600)
    assert agent.notices("new_todos:") == [f"new_todos: 1 new: a.py: # TODO {word}" for word in ("one", "two")]
    assert len(agent.notices("notice_failures: bad failed: p.sov:1:")) == 1


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("=== 1 failed in 0.12s ====", "== 1 failed in 12.40s ==="),
        ("<Cart object at 0x7f3a12>", "<Cart object at 0x55D0AB>"),
        ("2026-03-02T14:30:22.123Z refused by 127.0.0.1:5432", "2026-03-09T09:01:02.9Z refused by 127.0.0.1:40001"),
        ("cart.py:12: in total (31 ms)", "cart.py:140: in total (1m 2.5s)"),
        ("'/tmp/pytest-of-a/pytest-3/x' line 3", "'/tmp/pytest-of-a/pytest-41/x' line 9"),
    ],
)
def test_times_and_addresses_do_not_make_a_failure_new(one, other):
    assert fingerprint(one) == fingerprint(other)
    assert fingerprint(f"{one} assert 3 == 4") != fingerprint(f"{one} assert 5 == 4")
