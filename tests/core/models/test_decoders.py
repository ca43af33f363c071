import pytest
from hypothesis import given
from hypothesis import strategies as st

from kognisant_lsp.core.base.messages import ReasoningDelta, TextDelta
from kognisant_lsp.core.models.decoding.call_parsing import CUT_OFF, NOT_JSON
from kognisant_lsp.core.models.decoding.events import ErrorReport, Finish, UnreadableData
from kognisant_lsp.core.models.decoding.lines import MAX_LINE_BYTES
from kognisant_lsp.core.models.formats.chat_completions import ChatCompletionsDecoder
from kognisant_lsp.core.models.formats.ollama import OllamaDecoder
from tests.core.models.helpers import RECORDINGS, build, calls_of, cut
from tests.support.model_server import END, data, event

BODIES = sorted(RECORDINGS.glob("*/*.body"))
CUTS = st.lists(st.integers(0, 30_000), max_size=60)
A = b'{"choices":[{"delta":{"content":"a"}}]}'


def decode(kind, chunks):
    decoder = kind()
    return [event for chunk in chunks for event in decoder.feed(chunk)] + decoder.flush()


@given(st.sampled_from(BODIES), CUTS)
def test_a_recording_decodes_alike_however_it_is_cut(path, positions):
    decoder, body = OllamaDecoder if "native" in path.parent.name else ChatCompletionsDecoder, path.read_bytes()
    assert decode(decoder, cut(body, positions)) == decode(decoder, [body])


@pytest.mark.parametrize("decoder", [ChatCompletionsDecoder, OllamaDecoder])
@given(
    st.lists(
        st.sampled_from([A, END, b"data: ", b"\n", b"\r\n", b": hi", b"{", "é\u2028".encode(), b'{"done":true}'])
        | st.binary(max_size=4)
    ).map(b"".join),
    CUTS,
)
def test_broken_input_decodes_alike_however_it_is_cut(decoder, body, positions):
    assert decode(decoder, cut(body, positions)) == decode(decoder, [body])


@pytest.mark.parametrize(
    ("body", "events"),
    [
        (b": PROCESSING\r\n\r\nevent: message\r\ndata:" + A + b"\r\n\r\n" + END, [TextDelta("a"), Finish()]),
        (b"\xef\xbb\xbfdata: " + A + b"\ndata: " + A, [TextDelta("a"), TextDelta("a")]),
        (b'data: {"choices":\ndata: [{"delta":{"content":"a"}}]}\n\n', [TextDelta("a")]),
        (b"data: " + A.replace(b'"a"', '"a\u2028\x85b"'.encode()) + b"\n", [TextDelta("a\u2028\x85b")]),
        (data({"choices": []}) + data({"choices": [{"delta": None}]}) + data({"choices": 7}) + data({}), []),
        (event({"reasoning": "r", "reasoning_content": "r"}), [ReasoningDelta("r")]),
        (event({"content": [{"thinking": [{"text": "r"}]}, {"text": "a"}]}), [ReasoningDelta("r"), TextDelta("a")]),
        (data({"error": {"code": 429, "message": "slow"}}), [ErrorReport(429, "slow")]),
        (b'error: {"code":500,"message":"died"}\n\n', [ErrorReport(500, "died")]),
        (b'[{\n"error": {"code": 400, "message": "no"}\n}]\n', [ErrorReport(400, "no")]),
        (event({}, "error"), [ErrorReport(None, "the reply ended with error")]),
        (b"data: " + A[:20], []),
        (b"data: nonsense\n\n" + END, [UnreadableData("nonsense")]),
        (b"<html>\n</html>\n", [UnreadableData("<html>\n</html>")]),
    ],
)
def test_what_hosts_send(body, events):
    assert decode(ChatCompletionsDecoder, [body]) == events


@pytest.mark.parametrize("decoder", [ChatCompletionsDecoder, OllamaDecoder])
def test_an_endless_line_is_given_up(decoder):
    assert decode(decoder, [b"x" * (MAX_LINE_BYTES // 2)] * 4) == [
        UnreadableData("a line of more than 16,777,216 bytes")
    ]


def fragment(name="", arguments="", **fields):
    return {"function": {"name": name, "arguments": arguments}, **fields}


def reply_to(fragments, cut_off=False):
    return build(decode(ChatCompletionsDecoder, [event({"tool_calls": [part]}) for part in fragments]), cut_off)[0]


@pytest.mark.parametrize(
    "fragments",
    [
        [fragment("f", '{"n"', id="x"), fragment("", ":1}"), fragment("f", '{"n":2}', id="y")],
        [fragment("f", '{"n":1}', id="x", index=0), fragment("f", '{"n":2}', id="y", index=0)],
        [fragment("f", '{"n":1}', id="x", index=0), fragment("f", '{"n":2}', id="x", index=1)],
        [fragment("f", '{"n":1}', index=0), fragment("f", '{"n":2}', index=0)],
        [fragment("f", {"n": 1}), fragment("f", {"n": 2})],
        [fragment("f", index=0), fragment("f", '{"n":2}', index=1), fragment("", '{"n":1}', index=0)],
        [fragment("f", '{"n":', id="x"), fragment("f", "1}", id="x"), fragment("f", r'"{\"n\":2}"', id="y")],
    ],
)
def test_call_fragments_find_their_call(fragments):
    reply = reply_to(fragments)
    assert calls_of(reply) == [("f", {"n": 1}), ("f", {"n": 2})]
    assert len({call.id for call in reply.message.calls}) == 2


@pytest.mark.parametrize("arguments", ['{"n": 1', "[1]", '{"n": NaN}', r'{"n": "\ud83d"}', "[" * 5000])
def test_bad_arguments_are_a_fault(arguments):
    (call,) = reply_to([fragment("f", arguments)]).message.calls
    assert (call.arguments, call.fault) == ({}, NOT_JSON)


def test_the_last_call_of_a_cut_reply_is_not_believed():
    reply = reply_to([fragment("f", "", index=0), fragment("g", '{"content":"half"}', index=1)], cut_off=True)
    assert calls_of(reply) == [("f", {}), ("g", CUT_OFF)]


def test_an_emoji_cut_between_chunks_is_joined():
    events = decode(ChatCompletionsDecoder, [event({"content": half}) for half in ("a\ud83d", "\ude00\ude00")])
    assert build(events)[0].message.content == "a😀\ufffd"
