"""Reasoning and tool calls written as tags in the text."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kognisant_lsp.core.base.messages import CallDelta, ReasoningDelta
from kognisant_lsp.core.models.decoding.call_parsing import CUT_OFF, NO_NAME, NOT_A_CALL
from kognisant_lsp.core.models.decoding.events import CallFragment
from kognisant_lsp.core.models.decoding.tags import TAGS
from tests.core.models.helpers import build, calls_of, coalesced, cut

JSON = '{"name": "f", "arguments": {"a": 1}}'
CALL = f"<tool_call>{JSON}</tool_call>"
F = ("f", {"a": 1})


def check(text, answer, reasoning="", calls=(), cut_off=False):
    for chunks in ([text], text):
        reply, _ = build(chunks, cut_off)
        assert (reply.message.content, reply.reasoning, calls_of(reply)) == (answer, reasoning, list(calls))


@pytest.mark.parametrize(
    ("text", "answer", "reasoning"),
    [
        ("\n<think>\nhm\n</think>\n\nyes", "yes", "hm\n"),
        ("<think>\n\n</think>\n\n    indented()", "    indented()", ""),
        ("hm</think>yes", "yes", "hm"),
        ("<think>hm", "", "hm"),
        ("<think>`</think>` ends it</think>yes", "yes", "`</think>` ends it"),
        ("<think>a</think>b </think> c", "b </think> c", "a"),
        ("a stray ` here\n</think>yes", "yes", "a stray ` here\n"),
        ("<think>```py\nx\n</think>\nyes", "yes", "```py\nx\n"),
        ("<think>```\nx\n```</think>yes", "yes", "```\nx\n```"),
    ],
)
def test_reasoning(text, answer, reasoning):
    check(text, answer, reasoning)


@pytest.mark.parametrize(
    "text",
    [
        "Models write <think> and </think>.",
        "`</think>` ends it, and ``a ` </think>`` too",
        f"Write `{CALL}` to call.",
        f"```xml\n{CALL}\n</think>\n```",
        f"~~~\n```\n{CALL}\n~~~",
        f"````\n```\n{CALL}\n```\n````",
        f"1. ```json\n   {CALL}\n   ```",
        f'```py\ndef f():\n    """\n    ```\n    {CALL}\n```',
        "I use <tool_call> tags, as in <tool_call>.",
        "if a <b or a <think",
    ],
)
def test_tags_that_are_only_text(text):
    check(text, text)


@pytest.mark.parametrize(
    ("text", "answer", "calls"),
    [
        (f"On it. {CALL}", "On it. ", [F]),
        (f"{CALL}\n{CALL}", "", [F, F]),
        (f"```\nx\n```\n{CALL}", "```\nx\n```\n", [F]),
        (f"A stray ` then {CALL}", "A stray ` then ", [F]),
        (f"<tool_call>{JSON}", "", [F]),
        (f"<tool_call>{JSON}<tool_call>{JSON}", "", [F, F]),
        (f"<tool_call>\n{JSON}\n{JSON}\n</tool_call>", "", [F, F]),
        (f"<tool_call>[{JSON}]</tool_call>", "", [F]),
        (f"<tool_call>\n```json\n{JSON}\n```\n</tool_call>", "", [F]),
        (CALL.replace("arguments", "parameters"), "", [F]),
        (r'<tool_call>{"name":"f","arguments":"{\"a\":1}"}</tool_call>', "", [F]),
        ('<tool_call>{"name":"f","a":1}</tool_call>', "", [F]),
        (CALL.replace("1", '"x\ny"'), "", [("f", {"a": "x\ny"})]),
        (CALL.replace("1", r'"\"</tool_call>```\\"') + "ok", "ok", [("f", {"a": '"</tool_call>```\\'})]),
        (CALL.replace("}}", "}"), "", [("f", NOT_A_CALL)]),
        (CALL.replace("1}}", '"say("}}") more"}}'), "", [("f", NOT_A_CALL)]),
        ("<tool_call>f(a=1)</tool_call>", "", [("unknown", NOT_A_CALL)]),
        ('<tool_call>{"arguments":{}}</tool_call>', "", [("unknown", NO_NAME)]),
    ],
)
def test_calls(text, answer, calls):
    check(text, answer, calls=calls)


def test_a_cut_reply_keeps_only_its_closed_calls():
    check(f"{CALL}<tool_call>{JSON}", "", calls=[F, ("f", CUT_OFF)], cut_off=True)


def test_a_call_in_the_reasoning_counts_only_if_nothing_follows():
    check(f"<think>So: {CALL}", "", "So: ", [F])
    check(f"So: {CALL}</think>", "", "So: ", [F])
    check(f"<think>So: {CALL} No.</think>It is 4.", "It is 4.", "So:  No.")
    check(f"<think>So: {CALL}", "", "So: ", cut_off=True)


def test_text_that_proves_to_be_reasoning_is_retracted():
    assert coalesced(build("hm</think>ok")[1]) == [
        ("TextDelta", "hm"),
        ("Retract", ""),
        ("ReasoningDelta", "hm"),
        ("TextDelta", "ok"),
    ]


def test_after_a_reasoning_field_the_answer_is_not_retracted():
    assert build([ReasoningDelta("hm"), "</think>", "a </think> b"])[0].message.content == "a </think> b"


def test_call_deltas_carry_the_id_of_the_finished_call():
    reply, deltas = build(CALL)
    assert {delta.call_id for delta in deltas} == {reply.message.calls[0].id}
    assert deltas[-1] == CallDelta(reply.message.calls[0].id, "f", "}")


def test_a_call_given_both_ways_runs_once():
    assert calls_of(build([CALL, CallFragment(0, "x", "f", '{"a":1}')])[0]) == [F]


PARTS = st.sampled_from([*TAGS, CALL, JSON, "`", "``", "```", "~~~", "\n", "\n\n", " ", '"', "\\", "<", "{", "a", "."])


@settings(max_examples=1000)
@given(st.lists(PARTS, max_size=25).map("".join), st.lists(st.integers(0, 500)), st.booleans(), st.booleans())
def test_any_chunking_gives_the_same_events(text, positions, in_field, cut_off):
    def outcome(chunks):
        reply, deltas = build([ReasoningDelta(chunk) if in_field else chunk for chunk in chunks], cut_off)
        return reply.message.content, reply.reasoning, calls_of(reply), coalesced(deltas)

    assert outcome([text]) == outcome(cut(text, positions)) == outcome(text)
