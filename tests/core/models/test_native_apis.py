"""Anthropic's Messages and OpenAI's Responses, against fakes that the providers' own SDKs vouch for."""

import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kognisant_lsp.core.base.errors import ModelError, ModelTimeout
from kognisant_lsp.core.base.messages import Message, OpaquePart, ToolCall, Usage
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.decoding.call_parsing import CUT_OFF
from kognisant_lsp.core.models.formats.anthropic import AnthropicDecoder
from kognisant_lsp.core.models.formats.responses import ResponsesDecoder
from kognisant_lsp.core.models.model import Model
from kognisant_lsp.core.models.pool import Pool
from kognisant_lsp.core.models.tool_call_proof import prove_tool_call
from tests.core.models.helpers import AFTER_A_CALL, HI, IMAGE, READ_FILE, WITH_IMAGES, ask, calls_of, cut
from tests.support.embedded import SMALL_MODEL, agree, small_model_home
from tests.support.model_server import refuses
from tests.support.provider_servers import (
    AnthropicServer,
    Call,
    ResponsesServer,
    Thought,
    claude_says,
    gpt_says,
    named_event,
)

SYSTEM = Message("system", "Be brief.")
READ = Call("read_file", {"path": "é.py"})
STEPS = (Thought("Look first."), "Reading.", Thought("Both."), READ, Call("read_file", {"path": "b"}))
FAKES = {"anthropic": (AnthropicServer, claude_says), "openai": (ResponsesServer, gpt_says)}
both = pytest.mark.parametrize("provider", FAKES)
claude = pytest.mark.parametrize("provider", ["anthropic"])
gpt = pytest.mark.parametrize("provider", ["openai"])


@pytest.fixture
def server(provider):
    with FAKES[provider][0]() as fake:
        yield fake


@pytest.fixture
def says(provider):
    return FAKES[provider][1]


@pytest.fixture
def hosted(provider, connect):
    return lambda **settings: connect(provider=provider, api_key="sk-test", **settings)


def answered(reply):
    return [reply.message, *(Message("tool", "", call_id=call.id) for call in reply.message.calls)]


def kinds(request):
    items = request.get("input") or [block for message in request["messages"] for block in message["content"]]
    return [item.get("type", item.get("role")) for item in items]


@both
async def test_a_wrong_key_is_named_and_not_retried(server, hosted):
    server.otherwise = refuses(401, "invalid x-api-key sk-test")
    with pytest.raises(ModelError, match=r"refused access .* check the API key") as caught:
        await ask(hosted())
    assert len(server.requests) == 1 and "sk-test" not in str(caught.value)


@claude
def test_anthropics_sdk_reads_the_fakes_stream(server):
    import anthropic

    server.will(claude_says(*STEPS))
    asking = {
        "model": server.name,
        "max_tokens": 99,
        "messages": [{"role": "user", "content": [{"type": "text", "text": "hi"}]}],
    }
    with (
        anthropic.Anthropic(
            base_url=server.root, api_key="k", default_headers={"x-api-key": "k"}, _strict_response_validation=True
        ) as client,
        client.messages.stream(**asking) as stream,
    ):
        message = stream.get_final_message()
    assert [block.type for block in message.content] == ["thinking", "text", "thinking", "tool_use", "tool_use"]
    assert (message.content[3].input, message.usage.output_tokens) == (READ.arguments, 50)


@gpt
def test_openais_sdk_reads_the_fakes_stream(server):
    import openai

    server.will(gpt_says(*STEPS))
    with (
        openai.OpenAI(base_url=server.url, api_key="k", _strict_response_validation=True) as client,
        client.responses.stream(
            model=server.name, input=[{"role": "user", "content": "hi"}], max_output_tokens=99
        ) as stream,
    ):
        response = stream.get_final_response()
    assert (response.output_text, json.loads(response.output[3].arguments)) == ("Reading.", READ.arguments)


@both
async def test_the_fakes_refuse_what_the_sdks_types_do_not_have(server, hosted):
    await ask(hosted(), tools=[READ_FILE])
    (request,) = server.requests
    assert "tools.0" in server.fault_in(request | {"tools": [request["tools"][0] | {"invented": 1}]})
    assert "top_k" in server.fault_in(request | {"top_k": 1})


@both
async def test_a_tool_loop_sends_reasoning_back_in_its_place(provider, server, hosted, says):
    server.will(says(*STEPS), says("Empty."))
    first = await ask(model := hosted(), SYSTEM, HI, tools=[READ_FILE], temperature=0.2)
    assert (first.message.content, first.reasoning, first.usage) == (
        "Reading.",
        "Look first.Both.",
        Usage(1000, 50, 900, 90),
    )
    assert calls_of(first) == [("read_file", {"path": "é.py"}), ("read_file", {"path": "b"})]
    assert (await ask(model, SYSTEM, HI, *answered(first), tools=[READ_FILE])).message.content == "Empty."
    assert not server.faults
    assert (
        " ".join(kinds(server.requests[1]))
        == {
            "anthropic": "text thinking text thinking tool_use tool_use tool_result tool_result",
            "openai": "developer user reasoning message reasoning function_call function_call "
            "function_call_output function_call_output",
        }[provider]
    )


@both
async def test_a_cut_reaches_the_text_and_calls_and_costs_no_refusal(server, hosted, says):
    server.will(says(Thought("Hm."), "A long passage.", READ))
    made, result = answered(await ask(model := hosted(), SYSTEM, HI))
    made = replace(made.with_content("Cut."), calls=(replace(made.calls[0], arguments={"path": "short"}),))
    await ask(model, Message("system", "Refreshed."), HI, made, result)
    sent = json.dumps(server.requests[1])
    assert ("Hm." in sent, "Cut." in sent, "short" in sent, "passage" in sent, server.faults) == (
        True,
        True,
        True,
        False,
        [],
    )


@claude
async def test_without_the_beta_outdated_thinking_is_left_out_for_good(server, hosted):
    server.has_betas = False
    server.will(claude_says(Thought("Old."), READ), claude_says(Thought("New."), READ))
    history = [Message("system", "Refreshed."), HI, *answered(await ask(model := hosted(), SYSTEM, HI))]
    history += answered(await ask(model, *history, attempts=1))
    await ask(model, *history)
    sent = json.dumps(server.requests[-1])
    assert ("Old." in sent, "New." in sent, len(server.faults)) == (False, True, 2)
    assert server.requests[-1]["thinking"] == {"type": "adaptive", "display": "summarized"}


@gpt
async def test_reasoning_that_openai_cannot_decrypt_is_left_out(server, hosted):
    server.will(gpt_says(*STEPS))
    made, *results = answered(await ask(model := hosted()))
    made.extra_parts[0].data["items"][0]["signed"]["encrypted_content"] = "of another organisation"
    await ask(model, HI, made, *results, attempts=1)
    assert "reasoning" not in kinds(server.requests[-1]) and len(server.faults) == 1


@both
async def test_another_models_history_is_made_acceptable(server, hosted):
    call = ToolCall("functions.read:0", "read file", {})
    foreign = Message("assistant", ["\n", OpaquePart("elsewhere", {"items": [{"signed": {"type": "x"}}]})], (call,))
    history = [
        HI,
        Message("assistant", ""),
        Message("user", " "),
        foreign,
        Message("tool", "", call_id=call.id),
        HI,
        HI,
    ]
    await ask(hosted(), *history, answer_schema={"type": "object"}, max_tokens=1)
    assert not server.faults


@both
async def test_images_go_with_the_question_and_inside_a_result(server, hosted):
    await ask(hosted(), *WITH_IMAGES)
    assert (json.dumps(server.requests[0]).count(IMAGE.data), server.faults) == (2, [])


@claude
async def test_each_request_marks_the_prefix_that_the_next_one_repeats(server, hosted):
    server.otherwise = claude_says(Thought("Next."), READ)
    model, history = hosted(), [SYSTEM, HI]
    for _ in range(4):
        history += answered(await ask(model, *history, tools=[READ_FILE]))
    before, after = server.requests[-2:]
    assert "cache_control" in after["system"][-1]
    assert after["messages"][len(before["messages"]) - 1] == before["messages"][-1]
    assert ["cache_control" in message["content"][-1] for message in after["messages"]] == [False] * 4 + [
        True,
        False,
        True,
    ]


@gpt
async def test_nothing_is_stored_at_openai_and_a_conversation_keeps_its_cache_key(server, hosted):
    await ask(model := hosted(effort="low"), SYSTEM, HI)
    await ask(model, SYSTEM, *AFTER_A_CALL)
    first, second = server.requests
    assert (first["store"], first["reasoning"]) == (False, {"effort": "low", "summary": "auto"})
    assert first["prompt_cache_key"] == second["prompt_cache_key"]


@both
@pytest.mark.parametrize(
    ("settings", "asked", "window", "sent"),
    [
        ({}, 1, 200_000, 16_384),
        ({"context_tokens": 900_000}, 112_500, 900_000, 32_000),
        ({"max_output_tokens": 999}, 5000, 200_000, 999),
    ],
)
async def test_the_window_and_the_reply_limit(settings, asked, window, sent, server, hosted):
    await ask(model := hosted(**settings), max_tokens=asked)
    request = server.requests[0]
    assert (model.window, request.get("max_tokens") or request["max_output_tokens"]) == (window, sent)
    assert (model.profile, model.is_local, model.slots) == ("full", False, 4)


@both
async def test_cached_tokens_cost_less(hosted):
    await (model := hosted()).prepare()
    assert 0 < model.dollars(Usage(100_000, 50, 90_000, 1000)) < model.dollars(Usage(100_000, 50)) / 3


@claude
@pytest.mark.parametrize(("effort", "thinking"), [(None, None), ("low", {"type": "enabled", "budget_tokens": 2048})])
@pytest.mark.parametrize("is_described", [True, False])
async def test_an_older_claude_thinks_on_a_budget(effort, thinking, is_described, server, hosted):
    server.capabilities["thinking"]["types"] = {"adaptive": {"supported": False}, "enabled": {"supported": True}}
    server.described["max_tokens"] = 8192
    if not is_described:
        server.pages.clear()
    await ask(hosted(effort=effort), attempts=1)
    request = server.requests[-1]
    assert (request.get("thinking"), request["max_tokens"], request.get("output_config")) == (thinking, 8192, None)
    assert bool(server.faults) is not is_described


@gpt
async def test_a_model_that_does_not_reason_is_not_asked_to(server, hosted):
    encrypted = refuses(400, "Encrypted content is not supported with this model.")
    encrypted.body["error"]["param"] = "include"
    server.will(encrypted, refuses(400, "Unsupported parameter: 'reasoning.summary' is not supported with this model."))
    await ask(hosted(), attempts=1)
    assert not {"include", "reasoning"} & server.requests[-1].keys()


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("anthropic", claude_says(READ, stop="max_tokens")),
        ("anthropic", claude_says(READ, stop="model_context_window_exceeded")),
        ("openai", gpt_says(READ, ending="incomplete", incomplete_details={"reason": "max_output_tokens"})),
    ],
)
async def test_a_call_at_the_token_limit_never_runs(reply, server, hosted):
    server.will(reply)
    assert calls_of(await ask(hosted())) == [("read_file", CUT_OFF)]


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("anthropic", claude_says("Well", stop="refusal")),
        ("openai", gpt_says(ending="incomplete", incomplete_details={"reason": "content_filter"})),
    ],
)
async def test_a_refusal_is_named_and_not_retried(reply, server, hosted):
    server.will(reply)
    with pytest.raises(ModelError, match="declined the request"):
        await ask(hosted())
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("provider", "reply"),
    [
        ("anthropic", [named_event("error", error={"type": "overloaded_error", "message": "Overloaded"})]),
        ("anthropic", lambda request: claude_says(READ)(request)[:-2]),
        ("openai", [named_event("error", code="server_error", message="Oops")]),
        ("openai", gpt_says("half", ending="failed", error={"code": "server_error", "message": "Oops"})),
        ("openai", lambda request: gpt_says(READ)(request)[:-1]),
    ],
)
async def test_a_stream_that_fails_or_breaks_is_retried(reply, server, hosted):
    server.will(reply)
    reply = await ask(hosted())
    assert (reply.message.content, reply.message.calls, reply.attempts) == ("Done.", (), 2)


@both
@pytest.mark.parametrize(("step", "limit"), [(Thought("Hm."), "2.5 s"), ("Half", "0.5 s")])
async def test_a_model_that_is_reasoning_may_be_silent_for_longer(provider, step, limit, server, hosted, says):
    await ask(model := hosted())  # The fake's first check is slow.
    server.will(lambda request: [*says(step)(request)[:4], server.hold])
    with pytest.raises(ModelTimeout, match=f"after {limit}"):
        await ask(model, silence_seconds=0.5)


@both
async def test_an_answer_may_speak_of_a_closing_think_tag(server, hosted, says):
    server.will(says("Strip all before </think> from it."))
    assert (await ask(hosted())).message.content == "Strip all before </think> from it."


@both
async def test_a_tool_call_is_proved_through_to_its_result(server, hosted, says):
    server.will(says("Sure."), says(Thought("Hm."), READ))
    assert await prove_tool_call(hosted()) == "it made a native tool call and took the result"
    assert (len(server.requests), server.faults) == (3, [])
    with pytest.raises(ModelError, match="made no usable native tool call"):
        await prove_tool_call(hosted())


@pytest.mark.parametrize(("decoder", "says"), [(AnthropicDecoder, claude_says), (ResponsesDecoder, gpt_says)])
@given(cuts=st.lists(st.integers(0, 9999), max_size=20))
def test_a_stream_reads_the_same_however_it_is_cut(decoder, says, cuts):
    def read(pieces):
        reading = decoder()
        return [event for piece in pieces for event in reading.feed(piece)] + reading.flush()

    stream = b"".join(says(*STEPS)({"model": "m", "messages": []}))
    assert read(cut(stream, cuts)) == read([stream])


async def test_a_real_llama_cpp_runs_a_turn_through_both_apis(agent, clock, servers):
    pool = Pool(small_model_home(), {}, clock, print)
    try:
        embedded = await pool.open(ModelSettings(name=SMALL_MODEL, api="embedded"), agree, print)
        for api in ("anthropic", "responses"):
            model = Model(embedded._settings.model_copy(update={"api": api, "tool_protocol": "native"}), servers)
            history = [
                SYSTEM,
                *AFTER_A_CALL,
                Message("assistant", "Read."),
                Message("user", "What is the capital of France?"),
            ]
            reply = await ask(model, *history, tools=[READ_FILE], max_tokens=30, temperature=0, silence_seconds=120)
            assert "Paris" in reply.message.content and reply.usage.input_tokens > 20

            key = embedded._settings.api_key.get_secret_value()
            entry = {"name": SMALL_MODEL, "base_url": embedded.base_url, "api": api, "api_key": key}
            await agent.start(models=[entry | {"temperature": 0, "max_output_tokens": 30}])
            agent.session = api
            assert "Paris" in (await agent.turn("What is the capital of France?")).text
    finally:
        await pool.close()
