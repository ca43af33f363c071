import asyncio
import gc
import json
import re
import weakref
from pathlib import Path

import pytest

from kognisant_lsp.core.base.turns import TurnRequest
from tests.support.agent import TASK, edits
from tests.support.model_server import call_delta, calls, event, says, streams
from tests.support.stored import saved_traces

PHASES = ["bootstrap", "plan", "execute", "reflect", "persist"]


@pytest.mark.parametrize(("reply", "status"), [(says("ok"), "completed"), (401, "failed")])
async def test_every_turn_shows_five_phases_under_its_own_ids(agent, reply, status):
    await agent.start()
    agent.model.will(reply)
    result = await agent.turn(expect=status)
    assert [each.phase for each in agent.seen("phase")] == PHASES
    assert {(each.turn_id, each.session_id) for each in agent.events} == {(result.turn_id, "test")}


async def test_a_turn_with_no_usable_model_still_shows_five_phases(agent):
    await agent.start(model="nothing-of-that-name")
    result = await agent.turn(expect="failed")
    assert result.error == "There is no model named nothing-of-that-name; choose one of scripted, embedded."
    assert [each.phase for each in agent.seen("phase")] == PHASES


async def test_status_lines(agent):
    await agent.start(
        {"a.txt": "one\n", ".kognisant/skills/deploy.md": "Ship it.\n", ".kognisant/specs/x/tasks.md": ""}
    )
    usage = {"choices": [], "usage": {"prompt_tokens": 2100, "completion_tokens": 420}}
    reply = says("ok")
    agent.model.will([*reply[:-1], f"data: {json.dumps(usage)}\n\n".encode(), reply[-1]])
    await agent.turn()
    assert agent.phase("bootstrap").line == "⚡ scripted | valence: +0 | 1 skill, 11 tools, 1 spec"
    total, *parts = map(int, re.findall(r"\d+", agent.phase("plan").line))
    assert total == sum(parts) and len(parts) == 4
    assert agent.phase("reflect").line == "🔍 0.0s | 2,100 in > 420 out | valence: +5 (+5) | 0 tool(s)"


async def test_only_the_very_first_turn_welcomes(agent):
    await agent.start()
    await agent.turn("hi")
    await agent.start()
    await agent.turn("hi")
    assert len(agent.notices("Welcome")) == 1


async def test_request_sizes_stay_within_their_budgets(agent):
    code = "def f(x):\n    return x\n"
    await agent.start({f"src/module_number_{n}.py": code for n in range(10)} | {"pyproject.toml": "", "README.md": ""})
    await agent.turn("hi")
    await agent.turn()
    assert agent.model.sizes[0] <= 300
    assert agent.model.sizes[1] < 3600


async def test_need_tools_is_hidden_and_the_turn_is_planned_again(agent):
    await agent.start({"cart.py": "x = 1\n"})
    agent.model.will(says(*"NEED_TOOLS"), says("It sets x."))
    result = await agent.turn("what does cart.py do?")
    assert [each.classification for each in agent.seen("phase") if each.phase == "plan"] == ["CONTEXT", "COMPLEX"]
    assert ["tools" in request for request in agent.model.requests] == [False, True]
    assert result.text == agent.shown_text() == "It sets x."
    assert "NEED" not in "".join(each.delta for each in agent.seen("text"))
    assert [each["role"] for each in agent.model.requests[1]["messages"]] == ["system", "user"]


async def test_a_call_without_tools_on_offer_is_hidden_and_not_run(agent):
    await agent.start({"cart.py": "x = 1\n"})
    agent.model.will(edits("cart.py", "1", "2"), says("It sets x."))
    assert (await agent.turn("what does cart.py do?")).proposal is None
    assert not agent.seen("tool") and "tools" in agent.model.requests[1]


async def test_an_answer_that_starts_like_the_signal_is_shown(agent):
    await agent.start()
    agent.model.will(says("NE", "ED"))
    assert (await agent.turn("hi")).text == agent.shown_text() == "NEED"


async def test_a_session_keeps_its_tools_even_after_a_restart(agent):
    await agent.start()
    await agent.turn()
    await agent.start()
    await agent.turn("thanks")
    assert agent.model.requests[1]["tools"] == agent.model.requests[0]["tools"]


async def test_a_steps_edits_share_one_box(agent):
    await agent.start({"a.txt": "a\nb\nc\n"})
    deltas = [
        call_delta("edit_file", {"path": "a.txt", "old_text": old, "new_text": "x"}, n) for n, old in enumerate("abc")
    ]
    agent.model.will(streams(*deltas, finish="tool_calls"))
    await agent.turn()
    boxes = agent.seen("tool")
    assert len({box.call_id for box in boxes}) == 1
    assert (boxes[0].state, boxes[0].title) == ("writing", "✳ writing a.txt")
    assert (boxes[-1].state, boxes[-1].title, boxes[-1].detail) == ("done", "Edit a.txt", "3 edits applied")


async def test_a_box_that_was_being_written_ends_when_the_stream_breaks(agent):
    await agent.start()
    agent.model.will([event(call_delta("write_file", '{"path": "a.txt", "con'))], says("ok"))
    await agent.turn()
    assert [box.state for box in agent.seen("tool")] == ["writing", "failed"]


@pytest.mark.parametrize(
    ("reply", "told"),
    [
        (calls("run_shell", command="ls"), "There is no tool run_shell: use read_file"),
        (calls("read_file", what="a.txt"), "Bad arguments for read_file, path: field required."),
        (calls("read_file", path="gone.txt"), "gone.txt does not exist"),
        (streams(call_delta("read_file", "{not json"), finish="tool_calls"), "Error: "),
    ],
)
async def test_a_bad_call_goes_back_to_the_model(agent, reply, told):
    await agent.start()
    agent.model.will(reply)
    await agent.turn()
    assert told in agent.model.requests[1]["messages"][-1]["content"]
    assert agent.seen("tool")[-1].state == "failed"


async def test_a_write_in_the_same_step_as_the_read_was_made_unseen(agent):
    await agent.start({"a.txt": "precious\n"})
    both = [
        call_delta("read_file", {"path": "a.txt"}),
        call_delta("write_file", {"path": "a.txt", "content": "guess"}, 1),
    ]
    agent.model.will(streams(*both, finish="tool_calls"))
    assert (await agent.turn()).proposal is None


async def test_reasoning_streams_as_steps_and_ends_in_a_thought(agent):
    await agent.start()
    pieces = ["First I open the cart. Then", " I count its items.\n", "Last I report the sum."]
    agent.model.will(streams(*({"reasoning_content": piece} for piece in pieces), {"content": "3"}))
    await agent.turn(TASK)
    (thought,) = agent.seen("thought")
    assert thought.steps == ["First I open the cart.", "Then I count its items.", "Last I report the sum."]
    assert [step for each in agent.seen("reasoning") for step in each.steps] == thought.steps[:2]
    assert agent.events.index(thought) < agent.events.index(agent.seen("text")[0])


async def test_real_reasoning_reads_as_steps_and_comes_back(agent):
    await agent.start()
    agent.model.will([(Path(__file__).parents[3] / "fixtures/recordings/smollm3-reasoning.sse").read_bytes()])
    await agent.turn()
    (thought,) = agent.seen("thought")
    assert thought.steps[2] == "First, I'll look at the test code."
    assert thought.steps[14].startswith("def subtotal(items): ") and thought.steps[14].endswith(" return total")
    assert "\n3. First, I'll look at the test code.\n" in (await agent.turn("/thinking last")).text
    assert "21 steps" in (await agent.turn("/thinking list")).text


async def test_the_trace_holds_each_steps_exact_request(agent):
    await agent.start({"a.txt": "one\n"})
    agent.model.will(calls("read_file", path="a.txt"))
    result = await agent.turn()
    (trace,) = saved_traces(agent.runtime.services.stores.traces)
    first, second = trace["steps"]
    rebuilt = first["messages"][: second["kept"]] + second["messages"]
    assert trace["turn_id"] == result.turn_id and second["kept"] == 2
    assert [each.get("content", "") for each in rebuilt] == [
        each["content"] for each in agent.model.requests[1]["messages"]
    ]


async def test_a_key_is_stored_and_shown_nowhere(agent):
    key = "sk-very-secret-key"
    await agent.start(models=[{"name": "scripted", "base_url": agent.model.url, "api_key": key}])
    agent.model.will(says("ok"), 401)
    await agent.turn()
    await agent.turn(expect="failed")
    stored = [
        path.read_text("latin-1") for folder in (agent.home, agent.root) for path in folder.rglob("*") if path.is_file()
    ]
    assert stored and key not in "".join([*stored, str(agent.events), (await agent.turn("/log")).text])


async def test_a_turn_that_has_ended_is_not_kept_in_memory(agent):
    await agent.start()
    asyncio.get_running_loop().call_later(0.5, int)  # The loop drops no cancelled timer that waits behind this one.
    turns = []
    for _ in range(3):
        turns.append(weakref.ref(await agent.runtime.scheduler.submit(TurnRequest(TASK, "test"))))
    gc.collect()
    assert [turn() for turn in turns[:2]] == [None, None]
