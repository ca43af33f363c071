import asyncio

import pytest

from kognisant_lsp.core.models.decoding.call_parsing import CUT_OFF
from kognisant_lsp.core.models.decoding.events import CallFragment
from kognisant_lsp.core.models.decoding.reply_builder import MOST_REPLY_CHARACTERS
from tests.core.models.helpers import ask, build, calls_of
from tests.support.model_server import event


@pytest.mark.parametrize("field", ["content", "reasoning_content"])
async def test_a_looping_reply_is_stopped_and_its_connection_closed(field, server, connect):
    server.will([*[event({field: "Let me check that again. "})] * 200, server.hold])
    reply = await ask(connect())
    assert reply.cut_off
    assert len(reply.message.content + reply.reasoning) < 4000
    assert await asyncio.to_thread(server.client_left.wait, 30)


def test_a_loop_inside_a_call_faults_it():
    reply, _ = build([CallFragment(0, "x", "f", '{"a":"'), *[CallFragment(0, "", "", "`None` returns ")] * 1500])
    assert calls_of(reply) == [("f", CUT_OFF)]


def test_a_reply_that_never_ends_is_cut_off_at_its_limit():
    pieces = [f"{number} {'x' * 1_000_000}" for number in range(MOST_REPLY_CHARACTERS // 1_000_000)]
    assert not build(pieces[1:])[0].cut_off and build(pieces)[0].cut_off


def test_endless_blank_lines_are_a_loop():
    assert build(["\n"] * 20_000)[0].cut_off


@pytest.mark.parametrize(
    "chunks",
    [
        lambda: (f"w{n} " for n in range(200_000)),
        lambda: (f"The same long sentence, but for its number: {n // 10}.\n" for n in range(2000)),
        lambda: ["0, "] * 4096,
        lambda: ["```\n", *["print hello world\n"] * 500, "```"],
        lambda: ["    values[index] = None\n"] * 300,
        lambda: ["the same line\n" * 5000],
    ],
    ids=["counters", "near repeats", "a table", "fenced code", "bare code", "sent whole"],
)
def test_repetition_with_a_reason_goes_on(chunks):
    reply, _ = build(chunks())
    assert not reply.cut_off
    assert reply.message.content == "".join(chunks())
