"""An outside agent's turn, with a scripted agent in the real sandbox."""

import asyncio
import json

import pytest

from kognisant_lsp.core.base.messages import ImagePart
from kognisant_lsp.core.base.turns import Attachment
from kognisant_lsp.core.text.lines import split_lines
from kognisant_lsp.core.workspace.buffers import Buffer
from tests.core.strategies.outside_agent.conftest import FILES
from tests.core.turn.shell.helpers import commit_all, git
from tests.support.acp_programs import validate
from tests.support.agent import eventually

BOTH = "shell('sed -i s/1/10/ a.py; sed -i s/2/20/ a.py'); say('Changed.')"


def hunks(result):
    return [hunk for file in result.proposal.files for hunk in file.hunks]


def type_in(agent, name, text):
    path = agent.root / name
    agent.runtime.buffers.update(path, Buffer(path.as_uri(), 1, split_lines(text)))


async def test_it_sees_unsaved_text_and_what_it_writes_is_only_proposed(set_up, method):
    agent = await set_up(method)
    type_in(agent, "b.py", "three = 33\n")
    agent.outside.will("say(shell('cat b.py')); shell('echo four = 4 >> b.py; echo new > c.txt; rm a.py')")
    result = await agent.turn()
    assert result.text == "three = 33"
    assert [(file.path, file.change) for file in result.proposal.files] == [
        ("a.py", "delete"),
        ("b.py", "edit"),
        ("c.txt", "create"),
    ]
    assert hunks(result)[1].new_lines == ["four = 4"] and hunks(result)[1].old_lines == []
    assert {name: agent.read(name) for name in FILES} == FILES and not (agent.root / "c.txt").exists()
    assert not agent.model.visits


async def test_its_updates_become_events_and_rows_and_all_that_we_send_is_valid(set_up):
    agent = await set_up()
    agent.outside.will("""
update("agent_thought_chunk", content={"type": "text", "text": "Hmm."})
say("Looking.")
update("plan", entries=[{"content": "Edit", "priority": "high", "status": "in_progress"}])
update("tool_call", toolCallId="1", title="Edit a.py", kind="edit", locations=[{"path": "a.py", "line": 1}])
update("tool_call_update", toolCallId="1", status="completed", content=[
    {"type": "diff", "path": "a.py", "oldText": "one = 1", "newText": "one = 10"}])
update("tool_call", toolCallId="2", title="make", kind="execute", status="failed", content=[
    {"type": "content", "content": {"type": "text", "text": "no rule"}}])
update("something_new", size=3)
update("tool_call", title="has no id")
permit(kind="execute", title="ls")
say("Done.")
result["usage"] = {"inputTokens": 10, "outputTokens": 5, "cachedReadTokens": 90, "totalTokens": 105}
""")
    result = await agent.turn("Look", images=(ImagePart("image/png", "aGk="),))
    assert (result.text, result.cost.input_tokens, result.cost.cached_tokens) == ("Done.", 100, 90)
    assert [each.delta for each in agent.seen("reasoning")] == ["Hmm."] and len(agent.seen("thought")) == 1
    assert [(each.text, each.state) for each in agent.seen("todos")[0].todos] == [("Edit", "doing")]
    edit, make, _ = (each for each in agent.seen("tool") if each.state != "running")
    assert (edit.uri, edit.line) == ((agent.root / "a.py").as_uri(), 0) and "-one = 1\n+one = 10\n" in edit.diff
    assert (make.state, make.output) == ("failed", "no rule")
    rows = (await agent.runtime.stored_sessions.transcript("test")).entries
    assert [row.text for row in rows] == ["Look", "Looking.", "Edit a.py", "make (failed)", "ls", "Done."]
    assert agent.outside.params("session/prompt")[0]["prompt"][1]["data"] == "aGk="
    await agent.turn("Again")
    for message in agent.outside.heard:
        validate(message, {"a2": "session/request_permission"})


async def test_its_session_goes_on_after_a_restart_and_it_hears_of_each_decision_once(set_up, method):
    agent = await set_up(method)
    agent.outside.will(BOTH, "say(shell('cat a.py'))")
    first = await agent.turn()
    await agent.accept(first, [hunks(first)[0].id])
    await agent.reject(first)
    await agent.start(**agent.chosen)
    assert (await agent.turn("And now?")).text.split() == ["one", "=", "10", "two", "=", "2"]
    told = agent.outside.prompts[1]
    assert "accepted your change to a.py at line 1" in told and "rejected" in told and "`two = 20`" in told
    assert "private draft" in agent.outside.prompts[0] and "private draft" not in told
    await agent.turn("Thanks")
    assert agent.outside.prompts[2] == "Thanks" and len(agent.outside.params("session/new")) == 1
    assert "Replayed" not in agent.shown_text()
    assert "Undid 1 hunk" in (await agent.turn("/undo")).text and agent.read("a.py") == FILES["a.py"]


async def test_it_is_told_of_a_rewind_and_a_fork_or_a_clear_gets_another_session(set_up):
    agent = await set_up()
    agent.outside.will("say('First answer.')", BOTH, "say(shell('head -1 a.py'))")
    await agent.turn("First")
    second = await agent.turn("Second")
    fork = await agent.runtime.stored_sessions.rewind("test", second.turn_id, forks=True)
    await agent.runtime.stored_sessions.rewind("test", second.turn_id, forks=False)
    assert (await agent.turn("Third")).text == "one = 1"
    assert 'gone back to before their message "Second"' in agent.outside.prompts[2]
    await agent.turn("/clear")
    await agent.turn("Fourth")
    agent.session = fork.session_id
    await agent.turn("Fifth")
    assert [each["sessionId"] for each in agent.outside.params("session/prompt")] == ["s1", "s1", "s1", "s2", "s3"]
    assert "First" not in agent.outside.prompts[3] and "Second" not in agent.outside.prompts[4]
    assert "User: First\n\nAssistant: First answer." in agent.outside.prompts[4]


async def test_a_model_and_an_agent_each_hear_what_the_other_said(set_up):
    agent = await set_up()
    agent.outside.will("say('From the agent.')")
    await agent.turn("One")
    await agent.turn("/model scripted")
    await agent.turn("What about two?")
    assert "From the agent." in agent.sent()
    await agent.turn("/model HELPER")
    await agent.turn("Three")
    assert "User: What about two?\n\nAssistant: Done." in agent.outside.prompts[1]
    assert "From the agent" not in agent.outside.prompts[1]
    listed = (await agent.runtime.models()).models
    assert [(each.name, each.place) for each in listed if each.is_current] == [("Helper", "outside agent")]


async def test_an_agent_that_lost_its_session_gets_the_conversation(set_up):
    agent = await set_up()
    await agent.turn("Remember plums")
    agent.outside.will(session_load="error = {'code': -32002, 'message': 'Not found'}")
    await agent.turn("What was it?")
    assert "User: Remember plums" in agent.outside.prompts[1] and len(agent.outside.params("session/new")) == 2


async def test_a_failed_check_goes_back_and_the_hunks_get_their_evidence(set_up, method):
    agent = await set_up(method, check_command="grep -q 'one = 11' a.py || { echo not eleven; exit 1; }")
    agent.outside.will(BOTH, "shell('sed -i s/10/11/ a.py'); say('Mended.')")
    result = await agent.turn()
    assert "not eleven" in agent.outside.prompts[1] and result.text == "Mended." and result.proposal.checks[0].passed
    settled = await agent.runtime.settled_proposal("test")
    assert [hunk.evidence.kind for hunk in settled.files[0].hunks] == ["needed", "unnoticed"]


@pytest.mark.parametrize("is_open", [True, False])
async def test_what_the_user_saves_meanwhile_is_kept(set_up, method, is_open):
    agent = await set_up(method)
    if is_open:
        type_in(agent, "a.py", FILES["a.py"])
    agent.outside.will(
        "text = Path('a.py').read_text(); wait_for('go'); Path('a.py').write_text(text.replace('1', '10'))",
        "shell('sed -i s/1/10/ a.py')",
    )
    turn = agent.begin()
    await eventually(lambda: agent.outside.is_waiting)
    agent.write({"a.py": FILES["a.py"] + "mine = 0\n"})
    agent.runtime.buffers.update(agent.root / "a.py", None)
    agent.outside.let_go()
    await agent.accept(await turn)
    assert agent.read("a.py") == FILES["a.py"].replace("1", "10") + "mine = 0\n"
    assert len(agent.outside.prompts) == (1 if is_open else 2)


async def test_a_commit_is_dropped_and_its_files_are_kept_but_a_stash_is_never_half_proposed(set_up, method):
    agent = await set_up(method)
    commit_all(agent.root)
    agent.write({"b.py": "three = 'mine'\n"})
    as_someone = "git -c user.name=A -c user.email=a@example.invalid"
    stash, commit = f"shell('{as_someone} stash')", f"shell('sed -i s/1/10/ a.py; {as_someone} commit -m x a.py')"
    agent.outside.will(stash, commit)
    result = await agent.turn()
    assert "stash" in agent.outside.prompts[1] and [file.path for file in result.proposal.files] == ["a.py"]
    assert agent.notices("git's branches is not kept") and git(agent.root, "rev-list", "--count", "HEAD") == "1\n"


async def test_what_a_proposal_cannot_hold_is_named_and_makes_it_incomplete(set_up):
    agent = await set_up(files=FILES | {".gitignore": "build\n"})
    agent.outside.will(f"{BOTH}; Path('logo.png').write_bytes(bytes(9)); Path('build').write_text('x')")
    assert (await agent.turn()).proposal.incomplete
    assert [each.rpartition(": ")[2] for each in agent.notices("Not kept")] == ["logo.png."]


@pytest.mark.parametrize("how", ["plan", "answer"])
async def test_nothing_is_kept_of_a_turn_that_may_only_answer(set_up, how):
    agent = await set_up(**{"mode": "plan"} if how == "plan" else {})
    agent.outside.will(BOTH)
    result = await agent.turn(style="chat" if how == "plan" else "answer", focus=agent.focus("a.py", 0, 2))
    assert result.proposal is None
    assert "selected lines 1-2 of a.py" in agent.outside.prompts[0] and "Only answer" in agent.outside.prompts[0]


@pytest.mark.parametrize(("autonomy", "decision"), [("full", None), ("ask", "once"), ("ask", "deny")])
async def test_the_tiers_hold(set_up, autonomy, decision):
    agent = await set_up(autonomy=autonomy)
    agent.decide = lambda approval: decision if approval.kind == "edit" else "once"
    agent.outside.will(BOTH)
    await agent.turn(expect="failed" if decision == "deny" else "completed")
    assert ("one = 10" in agent.read("a.py")) == (decision != "deny")
    assert [each.kind for each in agent.approvals if "+one = 10" in each.detail] == ["edit"] * bool(decision)


async def test_its_requests_for_permission_are_ours_and_never_stored_by_it(set_up):
    agent = await set_up()
    await agent.turn()
    agent.approvals.clear()
    agent.decide = lambda approval: "always" if "make" in approval.detail else "deny"
    agent.outside.will("""say(json.dumps([
    permit(kind="edit", title="Edit", locations=[{"path": "a.py"}]),
    permit(kind="edit", title="Edit", locations=[{"path": "a.py"}, {"path": str(STATE / "x")}]),
    permit(kind="execute", title="Build", rawInput={"command": "make"}),
    permit(kind="execute", title="Build", rawInput={"command": "make"}),
    permit(kind="execute", title="Build", rawInput={"command": "rm \\x1b[2Kx"}),
    ask("fs/read_text_file", path="a.py")["error"]["code"],
]))""")
    answers = json.loads((await agent.turn()).text)
    assert answers == ["allow_once", "reject_once", "allow_once", "allow_once", "reject_once", -32601]
    assert [each.detail for each in agent.approvals[1:]] == ["Build\nmake", "Build\nrm \\x1b[2Kx"]


@pytest.mark.parametrize(("typed", "content"), [("red", {"colour": "r"}), ("Teal, please", {"other": "Teal, please"})])
async def test_its_form_is_a_question_that_the_next_message_answers(set_up, typed, content):
    agent = await set_up()
    agent.has_chat = True
    fields = {"colour": {"type": "string", "oneOf": [{"const": "r", "title": "Red"}]}, "other": {"type": "string"}}
    form = {"mode": "form", "message": "Which?", "requestedSchema": {"properties": fields}}
    agent.outside.will(f"say(json.dumps(ask('elicitation/create', **{form})))")
    first = agent.begin()
    assert (await eventually(lambda: agent.seen("question")))[0].choices == ["Red"]
    results = await asyncio.gather(first, agent.begin(typed))
    assert [json.loads(each.text) for each in results] == [{"action": "accept", "content": content}] * 2


async def test_a_message_sent_meanwhile_is_its_next_turn(set_up):
    agent = await set_up()
    agent.outside.will("wait_for('go'); say('One.')", "say('Two.')")
    first = agent.begin("First")
    await eventually(lambda: agent.outside.is_waiting)
    second = agent.begin("Second")
    await asyncio.sleep(0)
    agent.outside.let_go()
    assert [each.text for each in await asyncio.gather(first, second)] == ["One.", "Two."]


async def test_the_jobs_on_the_users_changes_work_and_those_for_models_say_so(set_up):
    agent = await set_up()
    commit_all(agent.root)
    agent.write({"b.py": "three = 4\n"})
    agent.outside.will("say('b.py:1: Three is not four.')", "shell('rm a.py'); say('Make three four')")
    assert "`b.py:1` Three is not four." in (await agent.turn("/review-changes")).text
    result = await agent.turn("/commit-message")
    assert (result.text, result.proposal) == ("Make three four", None) and "+three = 4" in agent.outside.prompts[1]
    assert "needs a model" in (await agent.turn("/agent split it", expect="failed")).error


async def test_its_options_are_set_and_attachments_go_along(set_up):
    agent = await set_up(own={"options": {"model": "large"}})
    await agent.turn("Look at @b.py", attachments=(Attachment(name="terminal", text="boom"),))
    assert agent.outside.params("session/set_config_option") == [
        {"sessionId": "s1", "configId": "model", "value": "large"}
    ]
    assert "boom" in agent.outside.prompts[0] and "The message names b.py." in agent.outside.prompts[0]


async def test_a_message_from_a_selection_in_a_removed_file_goes_on(set_up):
    agent = await set_up()
    focus = agent.focus("b.py", 0, 1)
    focus.path.unlink()
    await agent.turn("What was this for?", focus=focus)
    assert "The user is in b.py." in agent.outside.prompts[0]
