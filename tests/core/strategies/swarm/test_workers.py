import asyncio
import json
import threading

from tests.core.strategies.swarm.helpers import (
    BOTH,
    BOTTOM,
    JOB,
    PLAN,
    TOP,
    WORK,
    start,
    states,
    tasks_of_hunks,
    together,
)
from tests.support.agent import TEN_LINES, edits, eventually
from tests.support.model_server import calls, event, refuses, says
from tests.support.swarm import DONE, asks_for, last_user_message, plans, requests_of, swarm


async def test_workers_run_side_by_side_and_speak_under_their_own_ids(agent):
    await start(agent)
    both = threading.Barrier(2)
    call = {"id": "same", "index": 0, "function": {"name": "read_file", "arguments": '{"path": "a.txt"}'}}
    reads = [event({"reasoning": "I look at the file first."}), event({"tool_calls": [call]}), *says()]
    agent.model.otherwise = swarm(PLAN, dict.fromkeys(WORK, together(both, reads)))
    result = await agent.turn(JOB, turn_id="t")
    assert not both.broken and states(agent) == {"a": "done", "b": "done"}
    for kind in ("reasoning", "thought", "tool"):
        assert {(each.turn_id, each.worker_id) for each in agent.seen(kind)} == {("t", "a"), ("t", "b")}
    assert len({each.call_id for each in agent.seen("tool")}) == 2
    assert [each.phase for each in agent.seen("phase")] == ["bootstrap", "plan", "execute", "reflect", "persist"]
    assert [each.delta for each in agent.seen("text") if not each.worker_id] == [result.text]
    assert "2 of them with no change" in result.text and agent.notices("No change") == ["No change was proposed."]
    assert agent.phase("reflect").line.endswith("2 tool(s)")
    assert agent.self_model()["tool_reliability"]["read_file"]["successes"] == 2


async def test_hunks_name_their_tasks_after_a_restart_and_a_later_turn(agent):
    await start(agent)
    agent.model.otherwise = swarm(PLAN, WORK)
    assert tasks_of_hunks((await agent.turn(JOB)).proposal) == [TOP, BOTTOM]
    await start(agent)
    agent.model.will(edits("a.txt", "row 4", "middle\nand more"), says("Done."))
    result = await agent.turn()
    assert tasks_of_hunks(result.proposal) == [TOP, None, BOTTOM]
    assert "tidy both ends" in agent.sent() and "2 of 2 tasks done" in agent.sent()
    await agent.accept(result, [result.proposal.files[0].hunks[0].id])
    assert tasks_of_hunks(agent.runtime.proposals.pending[0]) == [None, BOTTOM]


async def test_hunks_name_their_tasks_on_top_of_a_pending_proposal(agent):
    await start(agent)
    agent.model.will(edits("a.txt", "row 4", "middle\nand more"), says("Done."))
    await agent.turn()
    work = {
        **WORK,
        "Add a line": edits("a.txt", "row 2", "next"),
        "Add a file": calls("write_file", path="n", content="x"),
    }
    agent.model.otherwise = swarm(plans(a=TOP, b=BOTTOM, c=("Add a line", "a"), d="Add a file"), work)
    assert tasks_of_hunks((await agent.turn(JOB)).proposal) == [f"{TOP}; Add a line", None, BOTTOM, "Add a file"]


async def test_a_draft_stored_without_tasks_still_opens(agent):
    await start(agent)
    agent.model.otherwise = swarm(PLAN, WORK)
    result = await agent.turn(JOB)
    (path,) = agent.home.glob("drafts/*/test.json")
    stored = json.loads(path.read_text())
    del stored["reviews"][0]["files"][0]["tasks"]
    path.write_text(json.dumps(stored))
    await start(agent)
    await agent.accept(result)
    assert agent.read("a.txt") == BOTH


async def test_a_worker_whose_edit_meets_anothers_runs_again_on_the_merged_draft(agent):
    await start(agent, files={"a.txt": "items: end\n"})
    both = threading.Barrier(2)

    def adds(word):
        def reply(request):
            edit = edits("a.txt", "end", f"{word} end")
            return together(both, edit) if "items: end" in last_user_message(request) else edit

        return reply

    work = {"Add x to a.txt": adds("x"), "Add y to a.txt": adds("y")}
    agent.model.otherwise = swarm(plans(a="Add x to a.txt", b="Add y to a.txt"), work)
    await agent.accept(await agent.turn(JOB))
    assert agent.read("a.txt") in ("items: x y end\n", "items: y x end\n")
    assert sorted(len(requests_of(agent.model, goal)) for goal in work) == [2, 4]
    assert len({each.call_id for each in agent.seen("tool")}) == 3


async def test_what_the_user_types_meanwhile_is_a_conflict_and_is_kept(agent):
    await start(agent, slots=1)
    typed = TEN_LINES.replace("row 1", "mine")
    agent.model.will(PLAN, WORK[TOP], [lambda: agent.write({"a.txt": typed}), *says("Finished.")])
    agent.model.otherwise = swarm(PLAN, WORK)
    assert len((await agent.accept(await agent.turn(JOB))).conflicts) == 1
    assert agent.read("a.txt") == typed.replace("row 8", "bottom")


async def test_a_dependent_task_sees_its_predecessors_edits_and_summary(agent):
    await start(agent)
    second = "Change top in a.txt"
    agent.model.otherwise = swarm(plans(b=(second, "a"), a=TOP), {**WORK, second: edits("a.txt", "top", "summit")})
    await agent.accept(await agent.turn(JOB))
    request = requests_of(agent.model, second)[0]
    assert "row 0\ntop\n" in last_user_message(request) and TOP not in last_user_message(request)
    assert "Changed a.txt. Finished." in request["messages"][1]["content"]
    assert agent.read("a.txt") == TEN_LINES.replace("row 1", "summit")


async def test_a_failed_task_skips_those_that_wait_on_it(agent):
    await start(agent)
    agent.model.otherwise = swarm(plans(a=TOP, b=BOTTOM, c=("Third", "b"), d=("Fourth", "c")), {**WORK, BOTTOM: says()})
    result = await agent.turn(JOB)
    assert states(agent) == {"a": "done", "b": "failed", "c": "skipped", "d": "skipped"}
    assert (
        f"{BOTTOM} (failed: scripted gave an empty reply)" in result.text
        and "Third (skipped: it needs b)" in result.text
    )
    assert result.proposal.incomplete and tasks_of_hunks(result.proposal) == [TOP]
    assert agent.self_model()["model_reliability"]["scripted"]["failures"] == 1


async def test_a_worker_that_only_prints_its_change_is_tried_as_a_rewrite(agent):
    await start(agent, files={"a.txt": "one\n", "b.txt": "two\n"})
    work = dict.fromkeys(("In a.txt, shout.", "In b.txt, shout."), says("```\nHEY\n```"))
    agent.model.otherwise = swarm(plans(a="In a.txt, shout.", b="In b.txt, shout."), work)
    await agent.accept(await agent.turn(JOB))
    assert agent.read("a.txt") == agent.read("b.txt") == "HEY\n"


async def test_the_reviewer_sees_the_diff_and_its_correction_joins_the_proposal(agent):
    await start(agent)
    work = {**WORK, "Mend the top": edits("a.txt", "top", "Top")}
    agent.model.otherwise = swarm(PLAN, work, [asks_for(a="Mend the top")])
    await agent.accept(await agent.turn(JOB))
    first, second = map(last_user_message, requests_of(agent.model, "reviewer"))
    assert "tidy both ends" in first and "+top" in first and "+bottom" in first and "+Top" in second
    assert agent.read("a.txt") == BOTH.replace("top", "Top") and list(states(agent).values()) == ["done"] * 3


async def test_there_are_two_correction_rounds_at_most(agent):
    await start(agent)
    work = {**WORK, "Add more": edits("a.txt", "row 5", "row 5!")}
    agent.model.otherwise = swarm(PLAN, work, [asks_for(x="Add more")] * 5)
    await agent.accept(await agent.turn(JOB))
    assert "row 5!!\n" in agent.read("a.txt")


async def test_the_check_runs_on_the_merged_draft_and_is_believed_over_the_reviewer(agent):
    check = "! grep top a.txt"
    await start(agent, check_command=check)
    agent.model.otherwise = swarm(PLAN, {**WORK, f"Make `{check}` pass.": edits("a.txt", "top", "peak")})
    result = await agent.turn(JOB)
    assert f"`{check}` fails" in last_user_message(requests_of(agent.model, "reviewer")[0])
    assert [each.passed for each in result.proposal.checks] == [True]
    assert not [each for each in agent.seen("tool") if each.name == "check" and each.worker_id]


async def test_a_secret_is_not_shown_to_the_reviewer(agent):
    await start(agent, files={"a.txt": TEN_LINES, ".env": "KEY=hunter2\nMODE=a\n"})
    agent.model.otherwise = swarm(PLAN, {**WORK, BOTTOM: edits(".env", "MODE=a", "MODE=b")})
    assert len((await agent.turn(JOB)).proposal.files) == 2
    assert "hunter2" not in str(requests_of(agent.model, "reviewer"))


async def test_a_reviewer_that_fails_costs_no_work(agent):
    await start(agent)
    agent.model.otherwise = swarm(PLAN, WORK, [401])
    result = await agent.turn(JOB)
    assert "not reviewed" in result.text and tasks_of_hunks(result.proposal) == [TOP, BOTTOM]


async def test_the_planner_skips_reasoning_and_does_without_a_schema_that_is_refused(agent):
    await start(agent)
    agent.model.will(refuses(400, "Guided output is off."), PLAN)
    agent.model.otherwise = swarm(None, WORK)
    await agent.accept(await agent.turn(JOB))
    first, second = agent.model.requests[:2]
    assert "response_format" in first and "response_format" not in second and agent.read("a.txt") == BOTH
    assert first["chat_template_kwargs"] == {"enable_thinking": False}


async def test_the_planner_gets_the_last_answer_only_if_the_job_points_at_it(agent):
    await start(agent)
    agent.model.will(says("I would tidy the OTTER."))
    await agent.turn("hello")
    agent.model.otherwise = swarm(PLAN, WORK)
    await agent.turn("/agent do that")
    await agent.turn(JOB)
    first, second = map(last_user_message, requests_of(agent.model, "planner"))
    assert "OTTER" in first and "said before" not in second


async def test_a_plan_of_one_task_is_an_ordinary_turn_with_tools(agent):
    await start(agent)
    agent.model.will(plans(a=TOP), WORK[TOP])
    result = await agent.turn("/agent what is a monad?")
    assert tasks_of_hunks(result.proposal) == [None] and not agent.seen("worker") and agent.notices("one task")


async def test_approvals_come_one_at_a_time_and_name_their_worker(agent):
    await start(agent, autonomy="ask")
    agent.model.otherwise = swarm(PLAN, WORK)
    asked_so_far = []

    async def decide(_):
        await eventually(lambda: {e.id for e in agent.seen("worker") if "your answer" in e.detail} == {"a", "b"})
        asked_so_far.append(len(agent.approvals))
        return "once"

    agent.decide = decide
    await agent.turn(JOB)
    titles = sorted(each.title for each in agent.approvals)
    assert titles == [f"Worker a ({TOP}): Edit a.txt?", f"Worker b ({BOTTOM}): Edit a.txt?"]
    assert asked_so_far == [1, 2] and agent.read("a.txt") == BOTH


async def test_an_always_answers_the_same_question_in_the_queue_but_not_for_the_real_folder(agent):
    await start(agent, slots=3, ask_before_commands=True)
    on_draft, in_project = calls("run_command", command="true"), calls("run_command", command="true", in_project=True)
    agent.model.otherwise = swarm(
        plans(a="One", b="Two", c="Three"), {"One": on_draft, "Two": on_draft, "Three": in_project}
    )

    async def decide(_):
        await eventually(lambda: len({e.id for e in agent.seen("worker") if "your answer" in e.detail}) == 3)
        return "always"

    agent.decide = decide
    await agent.turn(JOB)
    assert sorted("real project folder" in each.title for each in agent.approvals) == [False, True]


async def test_a_message_sent_meanwhile_waits_and_is_answered(agent):
    await start(agent)
    release = threading.Event()
    agent.model.otherwise = swarm(PLAN, {**WORK, "hello": says("Hi.")}, [[lambda: release.wait(30), *DONE]])
    first = agent.begin("Fix a.py. Update README.md. Add tests to test_a.py.")
    await eventually(lambda: requests_of(agent.model, "reviewer"))
    second = agent.begin("hello")
    await asyncio.sleep(0)
    release.set()
    assert "2 of 2" in (await first).text and (await second).text == "Hi."
