"""What is sent, and how it changes for servers that refuse it."""

import json
import re

import pytest

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.syntax.afterword import only_talks_now
from tests.core.models.helpers import AFTER_A_CALL, HI, READ_FILE, ask, be_ollama, recorded, recorded_json
from tests.support.model_server import Response, call_delta, calls, refuses, says, streams


def roles(request):
    return [message["role"] for message in request["messages"]]


@pytest.mark.parametrize("ollama", [False, True])
async def test_a_greeting_is_small(ollama, server, connect):
    if ollama:
        be_ollama(server)
    await ask(connect(), Message("system", "s" * 60), HI)
    assert server.sizes[0] <= 300


async def test_half_a_character_does_not_stop_a_request(server, connect):
    await ask(connect(), Message("user", "é\udc80"))
    assert server.requests[0]["messages"] == [{"role": "user", "content": "é?"}]


async def test_ollama_is_asked_natively_and_may_not_truncate(server, connect):
    be_ollama(server)
    await ask(connect(), *AFTER_A_CALL, skip_reasoning=True, temperature=0)
    call = {"id": "call_0", "function": {"name": "read_file", "arguments": {"path": "a.py"}}}
    assert server.requests[0] == {
        "model": "scripted",
        "messages": [
            {"role": "user", "content": "hi"},
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "content": "x = 1", "tool_call_id": "call_0", "tool_name": "read_file"},
        ],
        "options": {"num_ctx": 8192, "num_predict": 1024, "temperature": 0},
        "truncate": False,
        "shift": False,
        "think": False,
    }


@pytest.mark.parametrize(("local", "sent"), [(True, {"enable_thinking": False}), (False, None)])
async def test_only_a_local_server_is_asked_to_skip_reasoning(local, sent, server, connect):
    await ask(connect(local=local), skip_reasoning=True)
    assert server.requests[0].get("chat_template_kwargs") == sent


@pytest.mark.parametrize(
    ("report", "changes"),
    [
        ("Unrecognized request argument: stream_options", {"stream_options": None}),
        ("chat_template_kwargs: extra inputs are not permitted", {"chat_template_kwargs": None}),
        ("Unsupported value: 'temperature' does not support 0.5", {"temperature": None}),
        (
            "'max_tokens' is not supported. Use 'max_completion_tokens'.",
            {"max_tokens": None, "max_completion_tokens": 1024},
        ),
        ("max_tokens is too large: 1024. This model supports at most 512 completion tokens", {"max_tokens": 512}),
    ],
)
async def test_a_refused_field_is_changed_for_good_and_costs_no_attempt(report, changes, server, connect):
    server.will(refuses(400, report))
    model = connect()
    for _ in range(2):
        assert (await ask(model, attempts=1, skip_reasoning=True, temperature=0.5)).attempts == 1
    first, second, third = server.requests
    assert second == third == {key: value for key, value in (first | changes).items() if value is not None}


async def test_think_is_dropped_for_a_model_that_refuses_it(server, connect):
    be_ollama(server)
    server.will(Response(400, recorded("ollama_native/error_no_thinking")))
    await ask(connect(), skip_reasoning=True)
    assert ["think" in request for request in server.requests] == [True, False]


async def test_adapting_ends_when_nothing_is_left_to_change(server, connect):
    server.otherwise = refuses(400, "stream_options, max_tokens and reasoning_content are not supported")
    with pytest.raises(ModelError):
        await ask(connect(), *AFTER_A_CALL)
    assert len(server.requests) == 3


async def test_mistrals_rules_for_history_are_learnt(server, connect):
    server.will(
        refuses(400, "Tool call id was call_0 but must be a-z, A-Z, 0-9, with a length of 9."),
        refuses(400, "Unexpected role 'user' after role 'tool'"),
    )
    await ask(connect(), *AFTER_A_CALL, HI)
    assert roles(server.requests[-1]) == ["user", "assistant", "tool", "assistant", "user"]
    assert re.fullmatch("[a-zA-Z0-9]{9}", server.requests[-1]["messages"][2]["tool_call_id"])
    assert not server.faults


async def test_a_template_that_wants_alternating_roles_gets_them(server, connect):
    server.will(refuses(500, "Conversation roles must alternate user/assistant/user/assistant/..."))
    await ask(connect(), HI, HI, attempts=1)
    assert server.requests[-1]["messages"] == [{"role": "user", "content": "hi\n\nhi"}]


async def test_an_id_that_the_conversation_already_has_is_replaced(server, connect):
    server.will(streams({"tool_calls": [{"id": "call_0", "function": {"name": "f"}}]}))
    (call,) = (await ask(connect(), *AFTER_A_CALL)).message.calls
    assert re.fullmatch("[a-zA-Z0-9]{9}", call.id)


def answered(reply):
    return HI, reply.message, Message("tool", "ok", call_id=reply.message.calls[0].id)


async def test_reasoning_goes_back_only_once_its_provider_insists(server, connect):
    thinks = streams({"reasoning_content": "ZEBRA"}, call_delta("f", {}))
    server.will(thinks, refuses(400, "Missing `reasoning_content` field in the assistant message"), thinks)
    first = await ask(model := connect())
    second = await ask(model, *answered(first))
    assert not first.message.extra_parts
    assert [request["messages"][1].get("reasoning_content") for request in server.requests[1:]] == [None, "ZEBRA"]
    assert second.message.extra_parts[0].data == {"reasoning_content": "ZEBRA"}
    await ask(connect(name="another"), *answered(second))
    assert "ZEBRA" not in json.dumps(server.requests[-1])


async def test_signatures_go_back_to_their_provider_alone(server, connect):
    call = call_delta("f", {})
    call["tool_calls"][0]["extra_content"] = {"google": {"thought_signature": "SIGNED"}}
    parts = [{"text": "a"}, {"text": "b"}, {"signature": "SIGNED"}]
    server.will(streams(*({"reasoning_details": [{"type": "text", "index": 0, **part}]} for part in parts), call))
    history = answered(await ask(model := connect()))
    await ask(model, *history)
    sent = server.requests[-1]["messages"][1]
    assert sent["reasoning_details"] == [{"type": "text", "index": 0, "text": "ab", "signature": "SIGNED"}]
    assert sent["tool_calls"][0]["extra_content"] == {"google": {"thought_signature": "SIGNED"}}
    await ask(connect(name="another"), *history)
    assert "SIGNED" not in json.dumps(server.requests[-1])


async def test_the_text_protocol_puts_everything_in_plain_messages(server, connect):
    await ask(connect(tool_protocol="text"), Message("system", "Be brief."), *AFTER_A_CALL, tools=[READ_FILE])
    system, _, call, result = server.requests[0]["messages"]
    assert "tools" not in server.requests[0]
    assert system["content"].startswith("Be brief.\n\n")
    assert "<tools>\n- read_file(path: string, limit?: integer): Read a file.\n</tools>" in system["content"]
    assert call["content"] == '<tool_call>{"name":"read_file","arguments":{"path":"a.py"}}</tool_call>'
    assert result == {"role": "user", "content": "<tool_response>\nx = 1\n</tool_response>"}


@pytest.mark.parametrize(
    "refusal",
    [
        Response(400, recorded("ollama_v1/error_no_tools")),
        Response(500, recorded("llamacpp/error_tools_need_jinja")),
        refuses(400, '"auto" tool choice requires --enable-auto-tool-choice and --tool-call-parser to be set'),
        refuses(404, "No endpoints found that support tool use."),
    ],
)
async def test_a_server_without_tools_moves_auto_to_text(refusal, server, connect):
    server.will(refusal)
    await ask(model := connect(), tools=[READ_FILE], attempts=1)
    assert (model.tool_protocol, roles(server.requests[1])) == ("text", ["system", "user"])


async def test_a_template_that_drops_calls_means_text_whatever_was_remembered(server, connect):
    server.pages["/props"] = props = recorded_json("llamacpp/props_tools")
    props["chat_template_caps"]["supports_tool_calls"] = False
    await (model := connect()).prepare()
    model.tool_protocol = "native"
    assert model.tool_protocol == "text"


@pytest.mark.parametrize(("setting", "result"), [("auto", "text"), ("schema", "schema"), ("native", "native")])
def test_a_remembered_protocol_yields_to_the_setting(setting, result, connect):
    model = connect(tool_protocol=setting)
    model.tool_protocol = "text"
    assert model.tool_protocol == result


async def test_three_malformed_calls_in_a_row_move_auto_to_text(server, connect):
    bad, cut = streams(call_delta("f", "{oops")), streams(call_delta("f", "{"), finish="length")
    server.will(bad, bad, calls("f"), bad, cut, says(), bad, bad)
    model, protocols = connect(), []
    for _ in range(8):
        await ask(model, tools=[READ_FILE])
        protocols.append(model.tool_protocol)
    assert protocols == ["native"] * 7 + ["text"]


@pytest.mark.parametrize(("holds_to_schemas", "last"), [(True, "schema"), (False, "text")])
async def test_malformed_text_calls_move_auto_to_schema_where_the_server_has_it(
    server, connect, holds_to_schemas, last
):
    if holds_to_schemas:
        server.pages["/props"] = {"default_generation_settings": {"n_ctx": 8192}}
    server.will(*[says('<tool_call>{"name": "f", "arguments": {oops}}</tool_call>')] * 6, says("{}"))
    model, protocols = connect(), []
    for _ in range(7):
        await ask(model, tools=[READ_FILE])
        protocols.append(model.tool_protocol)
    assert protocols == ["native"] * 2 + ["text"] * 3 + [last] * 2
    assert ("response_format" in server.requests[-1]) is holds_to_schemas


@pytest.mark.parametrize(("is_afterword", "is_whole"), [(only_talks_now, False), (None, True)])
async def test_a_reply_for_code_is_stopped_once_it_only_talks(server, connect, is_afterword, is_whole):
    code = "It was wrong. " * 9 + "\n```py\na = 1\n```\nThen, in the other file:\n```py\nb = 2\n```\n"
    words = [f" word{n}" for n in range(60)]
    server.will([*says(*re.findall(r"\s*\S+", code), "\nThat is all.", *words)])
    text = (await ask(connect(), is_afterword=is_afterword)).message.content
    assert text.startswith(code)
    assert text.endswith("word59") is is_whole


async def test_calls_that_ollama_swallows_move_auto_to_text(server, connect):
    be_ollama(server)
    nothing, swallowed = (recorded(f"ollama_native/{n}") for n in ("overflow_history_dropped", "tool_call_malformed"))
    server.will([nothing], [nothing], [swallowed], [swallowed])
    model, protocols = connect(), []
    for _ in range(4):
        await ask(model, tools=[READ_FILE])
        protocols.append(model.tool_protocol)
    assert protocols == ["native"] * 3 + ["text"]
