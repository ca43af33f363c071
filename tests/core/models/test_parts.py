"""Messages of several parts: how they are sent and stored."""

import json
from dataclasses import replace

import pytest

from kognisant_lsp.core.base.messages import ChatRequest, Message, OpaquePart, TextPart, ToolCall
from kognisant_lsp.core.facade.traces.records import TracedTurn
from kognisant_lsp.core.facade.traces.requests import step_view
from kognisant_lsp.core.storage.files import ProjectState
from kognisant_lsp.core.storage.history import HistoryLine, SessionHistory, conversation
from kognisant_lsp.core.turn.trace import Trace
from tests.core.models.helpers import IMAGE, READ_FILE, WITH_IMAGES, ask, be_ollama

CALL = {"id": "c1", "name": "f", "arguments": {"a": 1}, "fault": None}


def test_text_is_read_and_replaced_without_losing_other_parts():
    message = Message("tool", ["a", IMAGE, TextPart("b")], call_id="c1")
    assert (message.content, message.images) == ("ab", [IMAGE])
    assert message.with_content("c") == Message("tool", ["c", IMAGE], call_id="c1")
    assert replace(message, role="user").parts == message.parts
    assert Message("user", "") == Message("user", [])


async def test_chat_completions_take_a_results_image_from_the_user(server, connect):
    await ask(connect(), *WITH_IMAGES)
    image = {"type": "image_url", "image_url": {"url": f"data:image/png;base64,{IMAGE.data}"}}
    asked, _, first, second, shown = server.requests[0]["messages"]
    assert asked["content"] == [{"type": "text", "text": "look"}, image]
    assert (first["content"], second["content"]) == ("a chart", "plain")
    assert (shown["role"], shown["content"][1:], server.faults) == ("user", [image], [])


async def test_ollama_takes_images_beside_the_text(server, connect):
    be_ollama(server)
    server.pages["/api/show"]["capabilities"].append("vision")
    await ask(connect(), *WITH_IMAGES)
    assert [each.get("images") for each in server.requests[0]["messages"]] == [[IMAGE.data], None, [IMAGE.data], None]


@pytest.mark.parametrize("protocol", ["text", "schema"])
async def test_the_plain_protocols_keep_images(protocol, server, connect):
    await ask(connect(tool_protocol=protocol), *WITH_IMAGES, tools=[READ_FILE])
    assert json.dumps(server.requests[0]).count(IMAGE.data) == 2


def test_a_history_keeps_every_part(tmp_path, clock):
    history = SessionHistory(ProjectState(tmp_path), pytest.fail)
    messages = [*WITH_IMAGES, Message("assistant", ["Seen.", OpaquePart("host:1/m", {"items": [{"a": None}]})])]
    history.append("s", "title", [*map(HistoryLine.of, messages)], clock.now())
    assert conversation(history.lines("s")) == messages


async def test_a_history_from_before_parts_opens_whole_and_its_signature_is_sent(tmp_path, server, connect):
    model, signed = connect(), {"extra_content": {"c1": {"google": {"thought_signature": "SIGNED"}}}}
    origin = f"{model.server}/scripted"
    lines = [
        {"version": 1, "session_id": "s", "created_at": "2026-03-02T13:30:22+00:00", "title": "go"},
        {"role": "user", "content": "go", "turn_id": "t", "typed": "go"},
        {"role": "assistant", "calls": [CALL], "echo": {"origin": origin, "data": signed}, "turn_id": "t"},
        {"role": "tool", "content": "ok", "call_id": "c1", "turn_id": "t"},
    ]
    (folder := tmp_path / ".kognisant" / "history").mkdir(parents=True)
    (folder / "session_s.jsonl").write_text("".join(json.dumps(line) + "\n" for line in lines))
    messages = conversation(SessionHistory(ProjectState(tmp_path), pytest.fail).lines("s"))
    assert messages == [
        Message("user", "go"),
        Message("assistant", [OpaquePart(origin, signed)], (ToolCall(**CALL),)),
        Message("tool", "ok", call_id="c1"),
    ]
    await ask(model, *messages)
    assert server.requests[0]["messages"][1]["tool_calls"][0]["extra_content"] == signed["extra_content"]["c1"]


def test_a_trace_is_written_and_shown_as_before_parts(clock):
    trace = Trace(clock)
    made = Message("assistant", [OpaquePart("origin", {"secret": 1})], (ToolCall(**CALL),))
    trace.add_request(ChatRequest([Message("user", "go"), made, Message("tool", "ok", call_id="c1")], 10, 10))
    document = json.loads(json.dumps(trace.document()))
    assert document["steps"][0]["messages"] == [
        {"role": "user", "content": "go"},
        {"role": "assistant", "calls": [CALL]},
        {"role": "tool", "content": "ok", "call_id": "c1"},
    ]
    shown = step_view(TracedTurn.model_validate(document), None, 1)["messages"]
    assert [(each["content"], each["answers"]) for each in shown] == [("go", None), ("", None), ("ok", "f")]
