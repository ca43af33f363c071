import asyncio
import json

from kognisant_lsp.core.base.events import TextEvent, ToolEvent, WorkerEvent
from kognisant_lsp.core.base.messages import ChatRequest, Message, Reply, Usage
from kognisant_lsp.core.facade.traces.records import TracedTurn
from kognisant_lsp.core.facade.traces.requests import step_view
from kognisant_lsp.core.facade.traces.turn_view import turn_view
from kognisant_lsp.core.turn.trace import Trace
from tests.support.agent import TASK, eventually
from tests.support.clock import ManualClock
from tests.support.model_server import calls, event, says


def rows_of(turn, kind):
    return [row for lane in turn["lanes"] for row in lane["rows"] if row["kind"] == kind]


def spans(row):
    return [(each["kind"], each["end"] - each["start"]) for each in row["segments"] if each["end"] > each["start"]]


def passes(agent, seconds, once=lambda: True):
    """In a reply: time passes, once the runtime has seen what came before."""
    loop = asyncio.get_running_loop()

    def advance():
        asyncio.run_coroutine_threadsafe(eventually(once), loop).result()
        agent.clock.advance(seconds=seconds)

    return advance


async def test_a_step_is_split_into_first_token_reasoning_and_generation(agent, site):
    await site.start({"a.txt": "one\n"})
    thinking = [passes(agent, 4), event({"reasoning": "Hm."}), passes(agent, 2, lambda: agent.seen("reasoning"))]
    answering = [event({"content": "It is "}), passes(agent, 1, lambda: agent.seen("text")), *says("one.")]
    agent.model.will([passes(agent, 3), *calls("read_file", path="a.txt")], thinking + answering)
    await agent.turn()
    turn = await site.turn()
    first, second = rows_of(turn, "step")
    assert spans(first) == [("prompt", 3000)] and second["caption"] == "It is one."
    assert spans(second) == [("prompt", 4000), ("reasoning", 2000), ("output", 1000)]
    assert turn["shares"] == {"prompt": 7000, "reasoning": 2000, "output": 1000}
    assert [(row["label"], row["end"] - row["start"]) for row in turn["phases"]] == [
        *(("bootstrap", 0), ("plan", 0), ("execute", 10_000), ("reflect", 0), ("persist", 0))
    ]
    assert [row["label"] for row in rows_of(turn, "tool")] == ["Read a.txt"]
    assert (turn["title"], turn["valence"], turn["reliability"]) == (TASK, 5, 0.5)


async def test_running_turns_are_listed_with_their_wait_and_keep_their_key(agent, site):
    await site.start()
    agent.model.will([agent.model.hold], [passes(agent, 2), *says("Hello.")])
    first = agent.begin("hi", turn_id="first")
    await eventually(lambda: agent.model.requests)
    agent.session = "other"
    second = agent.begin("hello")
    await eventually(lambda: agent.seen("progress"))
    agent.clock.advance(seconds=5)
    await agent.turn("/help")
    running = {each["title"]: each for each in (await site.get("/inspector/turns"))["turns"]}
    assert {title: each["shares"] for title, each in running.items()} == {
        "hi": {"prompt": 5000},
        "hello": {"wait": 5000},
    }
    (waiting,) = rows_of(await site.get(f"/inspector/turns/{running['hello']['key']}"), "step")
    assert waiting["state"] == "running" and "1 request ahead" in waiting["segments"][-1]["line"]
    agent.runtime.scheduler.cancel("first")
    await asyncio.gather(first, second)
    ended = {each["key"]: each["status"] for each in (await site.get("/inspector/turns"))["turns"]}
    assert ended == {running["hi"]["key"]: "cancelled", running["hello"]["key"]: "completed"}
    assert (await site.get(f"/inspector/turns/{running['hello']['key']}"))["shares"] == {"wait": 5000, "prompt": 2000}


async def test_a_turn_that_reached_no_model_has_its_message_and_error(agent, site):
    await site.start()
    agent.model.close()
    result = await agent.turn("hi", expect="failed")
    turn = await site.turn()
    assert (turn["title"], turn["error"], turn["steps"]) == ("hi", result.error, 0)


async def test_a_failed_turn_says_why_and_shows_its_retries(agent, site):
    await site.start()
    agent.model.will(500, 500, 500)
    result = await agent.turn("hi", expect="failed")
    turn = await site.turn()
    (step,) = rows_of(turn, "step")
    assert turn["error"] == result.error and step["state"] == "failed"
    assert any(each["line"].startswith("Retrying") for each in step["segments"])
    assert any("Retrying" in each["text"] for each in (await site.get("/inspector/log"))["entries"])
    assert (await site.get("/inspector/record"))["models"][0]["failures"] == 1


async def test_each_step_shows_what_the_server_got_in_every_tool_protocol(agent, site):
    reads = {
        "native": calls("read_file", path="a.txt"),
        "text": says('<tool_call>\n{"name": "read_file", "arguments": {"path": "a.txt"}}\n</tool_call>'),
        "schema": says('{"name": "read_file", "arguments": {"path": "a.txt"}}'),
    }
    await site.start({"a.txt": "one\n"})
    for protocol, read in reads.items():
        pool = [{"name": protocol, "base_url": agent.model.url, "tool_protocol": protocol}]
        await agent.runtime.configure("the test", {"models": pool})
        agent.session = protocol
        agent.clock.advance(seconds=1)
        agent.model.will(read)
        await agent.turn()
        step, got = await site.step(2), agent.model.requests[-1]
        assert [(each["role"], each["content"]) for each in step["messages"]] == [
            (each["role"], each["content"]) for each in got["messages"]
        ]
        assert [each["name"] for each in step["tools"]] == [each["function"]["name"] for each in got.get("tools", ())]
        assert (step["prefix"]["state"], step["prefix"]["shared"]) == ("extended", 2)


async def test_a_first_step_is_compared_with_the_sessions_last_request(agent, site):
    await site.start()
    for message in ("hi", "thanks", TASK):
        await agent.turn(message)
        agent.clock.advance(seconds=1)
    prefixes = [(await site.step(1, place))["prefix"] for place in (2, 1, 0)]
    assert [each["state"] for each in prefixes] == ["first", "extended", "message"]
    was, now = (f"[system] {agent.model.requests[index]['messages'][0]['content']}" for index in (1, 2))
    broken = prefixes[2]
    assert broken["same"] + broken["was"] in was and broken["same"] + broken["now"] in now
    assert broken["shared"] == 0 and broken["was"][:1] != broken["now"][:1]


async def test_curation_names_what_it_removed(agent, site):
    await site.start({f"{n}.txt": f"line of file {n}\n" * 150 for n in range(8)}, window=6000)
    agent.model.will(*(calls("read_file", path=f"{n}.txt") for n in (0, 1, 2, 0, 3, 4, 5, 6, 7)))
    await agent.turn()
    row = next(row for row in rows_of(await site.turn(), "step") if "curated" in row["flags"])
    before, step = await site.step(row["step"] - 1), await site.step(row["step"])
    assert "prefix broke" in row["flags"] and step["prefix"]["state"] == "message"
    results = [each for each in step["removed"] if each["role"] == "tool"]
    assert results[0]["about"] == "read_file 0.txt" and results[0]["excerpt"].startswith("1|line of file 0")
    assert results[0]["fate"] in ("outdated", "dropped") and results[0]["tokens_before"] > 500
    dropped = sum(each["fate"] == "dropped" for each in step["removed"])
    assert len(step["messages"]) == len(before["messages"]) + 2 - dropped
    assert [each["content"] for each in step["messages"]] == [
        each["content"] for each in agent.model.requests[row["step"] - 1]["messages"]
    ]


async def test_a_trace_of_the_first_release_opens(site):
    await site.start()
    site.store_first_release_trace()
    turn = await site.turn()
    assert turn["title"] == "Find where invoice totals are summed"
    assert len(rows_of(turn, "step")) == 4 and all(spans(row) for row in rows_of(turn, "step"))
    assert sum(turn["shares"].values()) == turn["duration_ms"]
    assert turn["title"] in (await site.step(1))["messages"][-1]["content"]


async def test_damaged_traces_cost_only_themselves(agent, site):
    await site.start()
    site.store_first_release_trace()
    cut_short = (site.traces_folder / "00000001.json").read_text().replace('"turn_id": "', '"turn_id": "other')[:900]
    odd = {"started_at": "never", "duration_ms": -1, "events": [1, {"ms": "x"}], "steps": [{"kept": 9, "tools": 2}]}
    for number, text in enumerate(["", "[]", cut_short, json.dumps({"trace": odd})], 2):
        (site.traces_folder / f"{number:08}.json").write_text(text)
    listed = (await site.get("/inspector/turns"))["turns"]
    assert any(each["steps"] == 4 for each in listed)
    for place, each in enumerate(listed):
        assert (await site.turn(place))["key"] == each["key"]
        assert not each["steps"] or (await site.step(1, place))["number"] == 1


def test_workers_get_lanes_and_their_own_chain_of_requests():
    clock = ManualClock()
    trace = Trace(clock)

    def ask(worker_id, *texts):
        request = ChatRequest([Message("user", text) for text in texts], 10, 1)
        return trace.add_request(request, worker_id=worker_id)

    for name in "ab":
        trace.add_event(WorkerEvent(id=name, goal=f"Do {name}", state="running"))
    steps = [ask("a", "a1"), ask("b", "b1")]
    clock.advance(seconds=2)
    steps[0].mark("answer")
    for worker_id in "abababab":
        trace.add_event(TextEvent(delta="x", worker_id=worker_id))
    clock.advance(seconds=1)
    for step in steps:
        step.answered(Reply(Message("assistant", "ok")), Usage(1, 1))
    ask("a", "a1", "a2").failed("No.")
    trace.add_event(WorkerEvent(id="a", goal="Do a", state="failed"))
    stored = TracedTurn.read(trace.document())
    view = turn_view(stored, None)
    assert [(lane.worker_id, [row.step for row in lane.rows]) for lane in view["lanes"]] == [
        *((None, []), ("a", [1, 3]), ("b", [2]))
    ]
    assert (view["lanes"][1].head.label, view["lanes"][1].head.state) == ("a: Do a", "failed")
    assert view["shares"] == {"prompt": 2000, "output": 1000}
    third = step_view(stored, None, 3)
    assert [each["content"] for each in third["messages"]] == ["a1", "a2"] and third["prefix"].against == "step 1"
    assert sum(each.type == "text" for each in stored.events) == 2


def test_a_trace_does_not_grow_with_a_commands_output():
    trace = Trace(ManualClock())
    for state in ["running"] * 100 + ["done"]:
        trace.add_event(ToolEvent(call_id="c", name="run", state=state, title="Run", detail="", output="noise"))
    events = trace.document()["events"]
    assert [each["state"] for each in events] == ["running", "done"] and "noise" not in str(events)
