import json
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kognisant_lsp.core.base.messages import ChatRequest, Message, TextDelta, ToolCall
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.decoding.events import Finish
from kognisant_lsp.core.models.decoding.reply_builder import ReplyBuilder
from kognisant_lsp.core.models.model import Model
from kognisant_lsp.core.models.pool import Pool
from kognisant_lsp.core.tools.tool import schema_of
from kognisant_lsp.core.tools.toolbox import BUILT_IN_TOOLS
from tests.support.embedded import SMALL_MODEL, agree, small_model_home
from tests.support.ollama import real_ollama

TOOLS = {tool.tool_name: tool for tool in BUILT_IN_TOOLS}
SCHEMAS = [*map(schema_of, BUILT_IN_TOOLS)]
WORDS = st.text(st.sampled_from('ab "\\{}\né😀'), min_size=1).map(lambda text: "x" + text)


def read(text, cuts=(), cut_off=False):
    builder = ReplyBuilder(lambda _: None, is_json_step=True)
    edges = sorted({0, len(text), *(cut % len(text) for cut in cuts)})
    for start, end in pairwise(edges):
        builder.add(TextDelta(text[start:end]))
    builder.add(Finish(cut_off=cut_off))
    message = builder.build().message
    return message.content, [(call.name, call.arguments, call.fault is None) for call in message.calls]


@given(WORDS, st.lists(st.integers(0, 500)), st.sampled_from([None, 2]), st.booleans())
def test_a_step_reads_the_same_however_it_is_cut(words, cuts, indent, escaped):
    def step(name, **arguments):
        return json.dumps({"name": name, "arguments": arguments}, indent=indent, ensure_ascii=escaped) + "\n"

    assert read(step("answer", text=words), cuts) == (words, [])
    assert read(step("search", pattern=words), cuts) == ("", [("search", {"pattern": words}, True)])
    assert read(step("list_files"), cuts) == ("", [("list_files", {}, True)])


@pytest.mark.parametrize("length", range(1, 66, 4))
def test_a_call_that_is_cut_off_anywhere_never_runs(length):
    text, calls = read('{"name":"write_file","arguments":{"path":"a","content":"half of it"}}'[:length], cut_off=True)
    assert text == "" and [is_sound for *_, is_sound in calls] == [False]


def test_a_server_that_ignores_the_schema_or_its_order_is_still_understood():
    assert read("Plain words.") == ("Plain words.", [])
    assert read('{"arguments":{"path":"a"},"name":"read_file"}') == ("", [("read_file", {"path": "a"}, True)])


async def ask(model, *messages, max_tokens=100):
    return await model.complete(ChatRequest(messages, max_tokens, 300, SCHEMAS), lambda _: None)


async def test_the_history_is_sent_as_steps(server, connect):
    call = Message("assistant", "", (ToolCall("1", "read_file", {"path": "a"}),))
    history = [Message("user", "go"), call, Message("tool", "text", call_id="1"), Message("assistant", "Read.")]
    await ask(connect(tool_protocol="schema"), *history, Message("user", "on"))
    (request,) = server.requests
    said = [each["content"] for each in request["messages"] if each["role"] == "assistant"]
    assert said == ['{"name":"read_file","arguments":{"path":"a"}}', '{"name":"answer","arguments":{"text":"Read."}}']
    assert (
        "tools" not in request and len(request["response_format"]["json_schema"]["schema"]["anyOf"]) == len(TOOLS) + 1
    )


async def assert_steps_are_well_formed(model, count):
    asks = ["Read cart.py.", "Find where total is used.", "List the files.", "Delete old.txt.", "What is 2 + 2?"]
    whole = 0
    for number in range(count):
        reply = await ask(model, Message("user", asks[number % len(asks)]), max_tokens=60)
        whole += not reply.cut_off
        for call in reply.message.calls:
            assert (call.fault is not None) == reply.cut_off
            assert reply.cut_off or set(call.arguments) >= set(
                schema_of(TOOLS[call.name]).parameters.get("required", ())
            )
        assert reply.cut_off or not reply.message.content.startswith('{"name"')
    assert whole


async def test_a_real_tiny_models_steps_are_well_formed_on_the_embedded_engine(clock):
    pool = Pool(small_model_home(), {}, clock, print)
    try:
        model = await pool.open(ModelSettings(name=SMALL_MODEL, api="embedded", tool_protocol="schema"), agree, print)
        await assert_steps_are_well_formed(model, 20)
    finally:
        await pool.close()


async def test_a_real_tiny_models_steps_are_well_formed_on_ollama(servers):
    with real_ollama() as (url, name):
        await assert_steps_are_well_formed(
            Model(ModelSettings(name=name, base_url=url, tool_protocol="schema"), servers), 8
        )
