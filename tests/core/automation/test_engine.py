"""Reflexes, events, health, trust and the built-ins, with the real compiler and sandbox."""

import json

import pytest

from kognisant_lsp.core.automation import errors
from kognisant_lsp.core.automation.event_queue import MOST_QUEUED
from kognisant_lsp.core.automation.reflexes import MOST_GENERATIONS
from kognisant_lsp.core.base.errors import UsageError
from tests.core.automation.cycle import Cycle
from tests.support.agent import Agent, edits
from tests.support.model_server import says

HELLO = '// @every("30s")\npipeline hello { print("hi") }\n'
BAD = '// @every("1s")\npipeline bad { return 1 / 0 }\n'
SHOW_SAVES = '// @on("file_saved")\npipeline show { print(sov_event()["path"]) }\n'
METRICS = """active tick_count started_at last_tick pipelines_executed entries_consolidated entries_pruned
    reflexes_fired decisions_made quarantined events_emitted errors uptime_seconds"""


async def test_all_metrics_are_present_before_the_tick_starts_and_nothing_runs(agent, cycle):
    cycle.write(HELLO)
    await agent.start(trusted=True)
    assert list(cycle.engine.metrics()) == METRICS.split() and not cycle.metric("active")
    assert "only in an editor" in await cycle.jobs("run hello")
    assert "`hello` (every 30s): not run yet" in await cycle.jobs()


async def test_with_no_pipelines_nothing_is_written(agent, cycle):
    await cycle.start()
    await cycle.save("a.txt", "x")
    await cycle.tick(60)
    assert [path.name for path in (*agent.root.iterdir(), *agent.home.iterdir())] == ["a.txt"]


async def test_an_interval_fires_at_once_and_then_on_time(agent, cycle):
    await cycle.start(b"\xef\xbb\xbf" + HELLO.replace("\n", "\r\n").encode())
    fired = []
    for _ in range(7):
        await cycle.tick()
        fired.append(len(agent.notices("hello: hi")))
    assert fired == [1, 1, 1, 2, 2, 2, 3]
    await agent.turn("hi")
    assert agent.phase("bootstrap").line.endswith("tools, 1 job")


async def test_events_carry_data_from_one_pipeline_to_the_next(agent, cycle):
    await cycle.start(
        'pipeline first {\n cx_remember("heron seen", ["birds"])\n sov_emit("seen", {"n": sov_run("two")})\n'
        'print("sent")\n return cx_recall("heron")[0]["tags"] }\npipeline two { return 2 }\n'
        'pipeline second { print(sov_event()["n"], cx_has_seen("heron seen")) }\n'
    )
    await cycle.engine.add_reflex("second", "on", "seen")
    ran = await cycle.engine.run("first")
    assert (ran.output, ran.result, ran.events_emitted) == ("sent\n", ["birds"], ["seen"])
    await cycle.tick()
    assert agent.notices("second") == ["second: 2 true"]
    assert [cycle.metric(name) for name in ("pipelines_executed", "reflexes_fired", "events_emitted")] == [3, 1, 1]


async def test_repeated_saves_count_once_and_the_last_save_is_never_lost(agent, cycle):
    await cycle.start(SHOW_SAVES)
    for name in ("a", "b", "a", "../outside"):
        cycle.engine.file_saved((agent.root / name).resolve())
    await cycle.tick(seconds=1)
    for name in "cdefg":
        await cycle.save(name, "", seconds=1)
    assert [text[-1] for text in agent.notices("show")] == list("abcde")
    await cycle.tick(7)
    assert [text[-1] for text in agent.notices("show")] == list("abcdeg")


@pytest.mark.parametrize(("seconds", "runs"), [(1, 5), (61, MOST_GENERATIONS)])
async def test_an_event_that_triggers_itself_dies_out(cycle, seconds, runs):
    await cycle.start('// @on("again")\npipeline echo { sov_emit("again") }\n')
    await cycle.engine.emit("again")
    await cycle.tick(80, seconds)
    assert cycle.metric("pipelines_executed") == runs


async def test_bad_requests_are_refused_and_change_nothing(cycle):
    await cycle.start(HELLO + 'pipeline loop { sov_run("loop") }\n')
    deep = json.loads("[" * 30 + "]" * 30)
    for name, data in [("two words", None), ("x", float("nan")), ("x", "y" * 70_000), ("x", deep)]:
        with pytest.raises(UsageError):
            await cycle.engine.emit(name, data)
    with pytest.raises(UsageError):
        await cycle.engine.add_reflex("hello", "every", "0s")
    with pytest.raises(errors.UnknownPipeline):
        await cycle.engine.add_reflex("nobody", "on", "x")
    assert not cycle.engine.events() and len(cycle.engine.reflexes()) == 1
    for _ in range(MOST_QUEUED):
        await cycle.engine.emit("x")
    with pytest.raises(errors.QueueFull):
        await cycle.engine.emit("x")
    with pytest.raises(errors.RunFailed, match="would run itself"):
        await cycle.engine.run("loop")
    assert (await cycle.jobs("frob it")).startswith("Write /jobs [add")


async def test_a_file_with_a_fault_is_named_once_and_stops_no_other(agent, cycle, tmp_path):
    cycle.write("pipeline broken {\n  let = 1\n}\n", "a.sov")
    cycle.write(b"\xff\xfe", "latin.sov")
    cycle.write(HELLO, "twice.SOV")
    (tmp_path / "elsewhere.sov").write_text('// @every("1s")\npipeline linked { print("followed") }')
    (agent.root / ".kognisant/pipelines/link.sov").symlink_to(tmp_path / "elsewhere.sov")
    await cycle.start(HELLO)
    await cycle.tick(11, seconds=1)
    for words in ("a.sov:2:7:", "latin.sov is not UTF-8", "symbolic link", "p.sov has a pipeline hello too", ": hi"):
        assert len(agent.notices(words)) == 1, words
    assert not agent.notices("linked:")
    with pytest.raises(errors.DoesNotCompile, match=r"a\.sov:2:7"):
        await cycle.engine.run("broken")


async def test_quarantine_outlives_the_server_and_ends_with_a_release_or_an_edit(agent, cycle):
    await cycle.start(BAD)
    await cycle.tick(10)
    assert cycle.metric("pipelines_executed") == 3 and len(cycle.decided("quarantine")) == 1
    assert [each.data["name"] for each in cycle.engine.events()] == ["bad"] * 3
    await cycle.start()
    await cycle.tick(5)
    with pytest.raises(errors.Quarantined):
        await cycle.engine.run("bad")
    assert "quarantined, 3 runs, 3 failed" in await cycle.jobs() and len(agent.notices("is quarantined")) == 1
    assert await cycle.jobs("release bad") == "`bad` is released."
    await cycle.tick(5)
    assert (cycle.metric("pipelines_executed"), cycle.metric("quarantined")) == (3, 1)
    await cycle.save(".kognisant/pipelines/p.sov", BAD.replace("/ 0", "/ 10"))
    assert (cycle.metric("pipelines_executed"), cycle.metric("quarantined")) == (4, 0)
    assert json.loads(next(agent.home.glob("automation/*.json")).read_text())["version"] == 1


async def test_a_damaged_record_costs_only_itself(agent, cycle):
    await cycle.start(HELLO)
    await cycle.tick()
    await agent.runtime.close()
    next(agent.home.glob("automation/*.json")).write_text('{"health": {"hello": 7}, "drafted": [{"pipeline": 1}, ')
    await cycle.start()
    await cycle.tick()
    assert len(agent.notices("hello: hi")) == 2 and agent.notices("is damaged")


async def test_pipelines_follow_the_projects_trust(agent, cycle):
    await cycle.start(HELLO, trusted=False)
    await cycle.tick(11)
    with pytest.raises(errors.Untrusted):
        await cycle.engine.run("hello")
    assert len(agent.notices()) == len(agent.notices("until you trust")) == 1 and not cycle.engine.pipelines()
    await agent.turn("/trust")
    await cycle.tick(seconds=30)
    agent.runtime.services.stores.trust.set(agent.root, False)  # As another window would.
    await cycle.tick()
    assert cycle.metric("pipelines_executed") == 1 and not cycle.engine.reflexes()


async def test_one_process_runs_a_project_and_a_second_takes_over(agent, cycle):
    await cycle.start(HELLO)
    second = await Cycle(Agent(agent.root, agent.home)).start()
    try:
        await second.tick(2)
        with pytest.raises(errors.HeldElsewhere):
            await second.engine.emit("x")
        assert "Another process" in await second.jobs() and not second.agent.notices()
        await agent.runtime.close()
        await second.tick()
        assert second.agent.notices() == ["hello: hi"]
    finally:
        await second.agent.close()


async def test_read_stays_in_the_workspace_and_away_from_secrets(agent, cycle, tmp_path):
    (tmp_path / "outside.txt").write_text("private")
    (agent.root / "out").symlink_to(tmp_path / "outside.txt")
    (agent.root / "alias").symlink_to(agent.root / ".env")
    wanted = {
        "a.txt": "one\ntwo",
        "../outside.txt": "outside the workspace",
        "out": "outside the workspace",
        ".env": "secrets",
        "alias": "secrets",
        ".git/config": "belongs to git",
        "nothing": "does not exist",
    }
    source = "".join(f'pipeline p{n} {{ print(read("{name}")) }}\n' for n, name in enumerate(wanted))
    await cycle.start(source, {"a.txt": "\ufeffone\r\ntwo", ".env": "KEY=1", ".git/config": ""})
    for number, words in enumerate(wanted.values()):
        assert words in await cycle.jobs(f"run p{number}")


async def test_a_slow_pipeline_delays_no_tick_and_can_be_stopped(agent, cycle):
    await cycle.start('// @every("1s")\npipeline spin { while true { let x = 1 } }\n')
    await cycle.tick(30, settles=False)
    await agent.turn("hi")
    assert cycle.engine.health()[0].running and cycle.metric("reflexes_fired") == 1
    await cycle.jobs("stop spin")
    await cycle.engine.settle()
    assert not cycle.engine.health()[0].running and cycle.metric("errors") == 0


async def test_turns_and_decisions_on_proposals_are_events(agent, cycle):
    await cycle.start(files={"a.txt": "one\n"})
    agent.model.will(edits("a.txt", "one", "two"), says("Done."), edits("a.txt", "two", "three"), says("Done."), 400)
    await agent.accept(await agent.turn())
    await agent.reject(await agent.turn())
    await agent.turn(expect="failed")
    names = [each.event for each in cycle.engine.events()]
    assert names == ["turn_completed", "proposal_applied", "turn_completed", "proposal_rejected", "turn_failed"]
    assert cycle.engine.events()[1].data["paths"] == ["a.txt"]
