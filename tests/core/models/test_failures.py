import asyncio

import pytest

from kognisant_lsp.core.base.errors import ContextOverflow, ModelError, ModelTimeout, ServerFault
from kognisant_lsp.core.base.messages import ChatRequest, Retract, TextDelta, Waiting
from kognisant_lsp.core.models.servers.whole_call_timeout import WholeCallTimeout
from tests.core.models.helpers import HI, READ_FILE, ask, be_ollama, recorded
from tests.support.model_server import Response, data, event, hang_up, refuses, says

HALF = event({"content": "half"})


@pytest.mark.parametrize(
    "failure", [429, 500, 502, 503, 504, [], [HALF], [HALF, hang_up], [HALF[:20]], [HALF, data({"error": "died"})]]
)
async def test_a_passing_fault_is_retried(failure, server, connect, clock):
    server.will(failure, says("whole"))
    reply = await ask(connect(), deltas=(deltas := []))
    assert (reply.message.content, reply.attempts, clock.slept) == ("whole", 2, [0.25])
    assert server.url in deltas[-2].retry
    assert deltas[-1] == TextDelta("whole")


@pytest.mark.parametrize("failure", [400, 401, 403, 404, 301, [b"data: what\n\n"], Response(200, b"<html>")])
async def test_a_lasting_fault_is_not(failure, server, connect):
    server.will(failure)
    with pytest.raises(ModelError, match=server.url) as caught:
        await ask(connect())
    assert (caught.type, len(server.requests)) == (ModelError, 1)


async def test_a_hosted_server_gets_longer_and_longer_pauses(server, connect, clock):
    server.otherwise = 500
    with pytest.raises(ServerFault):
        await ask(connect(local=False), attempts=4, deltas=(deltas := []))
    assert clock.slept == [1, 2, 4]
    assert sum(isinstance(delta, Retract) for delta in deltas) == 3


@pytest.mark.parametrize(("header", "pause"), [("7", 7), ("Mon, 02 Mar 2026 13:30:42 GMT", 20), ("soon", 0.25)])
async def test_retry_after_is_honoured(header, pause, server, connect, clock):
    server.will(refuses(429, "busy", Retry_After=header))
    await ask(connect())
    assert clock.slept == [pause]


async def test_a_long_retry_after_is_reported_and_not_waited_for(server, connect, clock):
    server.will(refuses(429, "busy", Retry_After=3600))
    with pytest.raises(ServerFault, match="3,600 s"):
        await ask(connect())
    assert clock.slept == []


async def test_a_loading_model_is_waited_for_and_then_measured(server, connect, clock):
    loading = Response(503, recorded("llamacpp/error_503_loading"))
    for path, name in [("/props", "props"), ("/v1/models", "models")]:
        loaded = Response(200, recorded(f"llamacpp/{name}"))
        server.pages[path] = lambda _, loaded=loaded: loading if clock.elapsed < 10 else loaded
    server.will(loading)
    reply = await ask(model := connect(), deltas=(deltas := []))
    assert (reply.attempts, model.window) == (2, 512)
    assert Waiting("Waiting for scripted to load") in deltas


async def test_a_server_that_is_down_is_named(server, connect, clock):
    server.close()
    with pytest.raises(ServerFault, match=f"{server.url} cannot be reached; start it"):
        await ask(connect())
    assert clock.slept == [0.25, 0.25]


async def test_silence_is_a_timeout_that_is_not_retried(server, connect):
    server.will([HALF, server.hold()])
    with pytest.raises(ModelTimeout, match="timeout_seconds"):
        await ask(connect(), silence_seconds=0.3)
    assert await asyncio.to_thread(server.client_left.wait, 30)
    assert len(server.requests) == 1


async def test_keep_alive_comments_do_not_end_a_silence(server, connect):
    def comments():
        while not server.client_left.wait(0.01):
            yield b": working\n\n"

    server.will(comments())
    with pytest.raises(ModelTimeout):
        await ask(connect(), silence_seconds=0.2)


@pytest.mark.parametrize("ending", ["hang up", "hold"])
async def test_a_finished_reply_survives_what_follows(ending, server, connect):
    server.will([*says("whole"), hang_up if ending == "hang up" else server.hold])
    assert (await ask(connect())).message.content == "whole"
    assert len(server.requests) == 1


async def test_ollama_gets_time_to_write_a_whole_call(server, connect):
    be_ollama(server)
    await ask(model := connect())  # 19 tokens in 0.164 s
    server.will([server.hold])
    with pytest.raises(ModelTimeout, match=r"after 0\.3 s"):
        await ask(model, tools=[READ_FILE], silence_seconds=0.1, max_tokens=23)


def test_a_streams_own_pace_stands_in_for_a_measured_rate(clock):
    silence_limit = WholeCallTimeout(ChatRequest([HI], max_tokens=1000, silence_seconds=10), None, clock)
    assert silence_limit() == 20
    for _ in range(10):
        clock.advance(seconds=0.5)
        allowed = silence_limit()
    assert allowed == 510


async def test_cancelling_closes_the_connection_and_frees_the_slot(server, connect):
    server.will([HALF, server.hold])
    model, started = connect(), asyncio.Event()
    task = asyncio.create_task(model.complete(ChatRequest([HI], 10, 30), lambda _: started.set()))
    await started.wait()
    task.cancel()
    with pytest.raises(asyncio.CancelledError):
        await task
    assert await asyncio.to_thread(server.client_left.wait, 30)
    assert (await ask(model)).message.content == "Done."


async def test_an_empty_reply_is_returned(server, connect):
    server.will(says())
    assert (await ask(connect())).message.content == ""
    assert len(server.requests) == 1


@pytest.mark.parametrize(
    ("message", "window"),
    [
        ("This model's maximum context length is 8192 tokens. However, you requested 9000 tokens", 8192),
        ("prompt is too long: 210000 tokens > 20000 maximum", 20000),
        ("Prompt contains 40000 tokens, too large for model with 16384 maximum context length", 16384),
        ("The input token count (40000) exceeds the maximum number of tokens allowed (30720).", 30720),
        ("the model is loaded with context length of only 4096 tokens, which is not enough", 4096),
        ("Please reduce the length of the messages or completion.", None),
    ],
)
async def test_an_overflow_teaches_the_window(message, window, server, connect):
    server.will(refuses(400, message))
    with pytest.raises(ContextOverflow) as caught:
        await ask(model := connect(context_tokens=64000))
    assert (caught.value.window, model.window) == (window, window or 64000)


@pytest.mark.parametrize("reply", [refuses(401, "Wrong key sk-secret"), [b"data: sk-secret\n\n"]])
async def test_the_key_is_sent_and_never_shown(reply, server, connect, monkeypatch):
    monkeypatch.setenv("SOME_KEY", "sk-secret\n")
    server.will(reply)
    with pytest.raises(ModelError) as caught:
        await ask(connect(api_key_env="SOME_KEY"))
    assert server.visits[-1][1]["Authorization"] == "Bearer sk-secret"
    assert "sk-secret" not in f"{caught.value} {caught.value.detail}"


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"api_key_env": "UNSET_KEY"}, "variable UNSET_KEY is not set"),
        ({"api_key_env": "sk-secret"}, "variable that api_key_env names is not set"),
        ({"api_key": "sk-secret…"}, "characters that no key has"),
    ],
)
async def test_an_unusable_key_is_explained(settings, words, connect):
    with pytest.raises(ModelError, match=words):
        await ask(connect(**settings))
