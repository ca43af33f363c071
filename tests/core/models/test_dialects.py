"""Calls in the markup that models are trained on, as they arrive when a server does not parse them."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kognisant_lsp.core.base.messages import ReasoningDelta, ToolSchema
from kognisant_lsp.core.models.decoding.call_parsing import CUT_OFF, NOT_ALONE, UNREADABLE
from kognisant_lsp.core.models.decoding.events import CallFragment
from tests.core.models.helpers import build, calls_of, coalesced, cut
from tests.support.model_server import says

FIELDS = {
    "text": {"type": "string"},
    "count": {"type": "integer"},
    "flag": {"type": "boolean"},
    "rows": {"type": "array"},
    "maybe": {"anyOf": [{"type": "string"}, {"type": "null"}]},
}
TOOLS = [ToolSchema(name, "", {"type": "object", "properties": FIELDS}) for name in ("put", "put_all")]
ARGUMENTS = '{"text": "30", "count": 2}'
PUT = ("put", {"text": "30", "count": 2})
JSON = f'{{"name": "put", "arguments": {ARGUMENTS}}}'
ANALYSIS = "<|channel|>analysis<|message|>Hm.<|end|><|start|>assistant"


def qwen(**values):
    rows = "".join(f"<parameter={key}>\n{value}\n</parameter>\n" for key, value in values.items())
    return f"<function=put>\n{rows}</function>"


def glm(**values):
    return "put" + "".join(f"\n<arg_key>{key}</arg_key>\n<arg_value>{text}</arg_value>" for key, text in values.items())


QWEN, GLM = qwen(text=30, count=2), glm(text=30, count=2)
MARKED = [
    QWEN,
    f"{QWEN}\n</tool_call>",
    GLM,
    f"{GLM}\n</tool_call>",
    f"<function=put>{ARGUMENTS}</function>",
    f"[TOOL_CALLS]put[ARGS]{ARGUMENTS}",
    f"[TOOL_CALLS]put[CALL_ID]a1b2c3d4e[ARGS]{ARGUMENTS}</s>",
    f"[TOOL_CALLS]put{ARGUMENTS}",
    f"[TOOL_CALLS] [{JSON}]",
    '<|tool_call>call:put{text:<|"|>30<|"|>,count:2}<tool_call|>',
    '<|tool_call>call:put(text: "30", count: 2)<tool_call|>',
    "<start_function_call>call:put{text:<escape>30<escape>,count:2}<end_function_call>",
    f"<|channel|>commentary to=functions.put <|constrain|>json<|message|>{ARGUMENTS}<|call|>",
    f"to=functions.put<|channel|>commentary json<|message|>{ARGUMENTS}",
    f"<|python_tag|>{JSON.replace('arguments', 'parameters')}<|eom_id|>",
    "<|python_tag|>put.call(text='30', count=2)",
    '<|python_tag|>[put(text="30", count=2,)]',
]
TAGGED = [f"<tool_call>\n{QWEN}\n</tool_call>", f"<tool_call>{GLM}</tool_call>"]
BARE = [
    JSON,
    f"[\n  {JSON}\n]",
    f'{{"type": "function", "function": {JSON}}}',
    f'{{"arguments": {ARGUMENTS}, "name": "put"}}',
    f"put{ARGUMENTS}",
    'call:put{text:<|"|>30<|"|>,count:2}',
]


def check(text, answer, calls=(), reasoning="", cut_off=False, tools=TOOLS):
    for chunks in ([text], text):
        reply, deltas = build(chunks, cut_off, tools)
        assert (reply.message.content, calls_of(reply), reply.reasoning.strip()) == (answer, list(calls), reasoning)
        assert "".join(text for kind, text in coalesced(deltas) if kind == "TextDelta") == answer


@pytest.mark.parametrize("call", [*MARKED, *TAGGED, *BARE])
def test_a_call_is_run_and_not_shown(call):
    check(call, "", [PUT])
    check(f"On it.\n{call}\n{call}\n", "On it.\n", [PUT, PUT])
    check(f"<think>Hm.</think>{call}", "", [PUT], "Hm.")
    if call not in BARE:
        check(f"On it.{call}", "On it.", [PUT])


@pytest.mark.parametrize("call", [*MARKED, *TAGGED, *BARE])
def test_an_example_stays_text(call):
    for text in (f"So:\n```\n{call}\n```\nSee?", f"So: `{call.replace(chr(10), '')}`"):
        check(text, text)
    if call not in TAGGED:
        check(other := f"So:\n{call}".replace("put", "output"), other)
        check(f"So:\n{call}", f"So:\n{call}", tools=())


@pytest.mark.parametrize("call", [*MARKED, *TAGGED, *BARE])
def test_no_part_of_a_call_runs_with_half_of_its_arguments(call):
    for length in range(len(call)):
        ran = [each for each in build([call[:length]], True, TOOLS)[0].message.calls if not each.fault]
        assert [(each.name, each.arguments) for each in ran] in ([], [PUT])


def test_a_cut_reply_keeps_only_the_calls_that_it_went_on_from():
    mistral = f"[TOOL_CALLS]put[ARGS]{ARGUMENTS}"
    check(mistral + mistral, "", [PUT, ("put", CUT_OFF)], cut_off=True)
    check(f"{QWEN}\n{QWEN[:40]}", "", [PUT, ("put", CUT_OFF)], cut_off=True)


@pytest.mark.parametrize("write", [qwen, glm])
@pytest.mark.parametrize(
    "text", ["", "\n  a\t\n\n", "a\r\nb\r\n", '"a', "true", "null", "[1]", "&lt;</tool_call></function>", QWEN, GLM]
)
def test_xml_text_is_kept_exactly(write, text):
    check(write(text=text, count=1), "", [("put", {"text": text, "count": 1})])


@pytest.mark.parametrize("write", [qwen, glm])
def test_xml_values_take_the_schemas_types(write):
    given = write(count="many", flag="True", rows='[{"a": 1}]', maybe="null", unknown="7")
    check(given, "", [("put", {"count": "many", "flag": True, "rows": [{"a": 1}], "maybe": None, "unknown": "7"})])


def test_xml_with_crlf_reads_the_same():
    check(QWEN.replace("\n", "\r\n"), "", [PUT])


def test_gemmas_and_llamas_literals():
    gemma = '<|tool_call>call:put{text:<|"|> "}\\n\n<|"|>,rows:[{a:true},<|"|><|"|>]}<tool_call|>'
    check(gemma, "", [("put", {"text": ' "}\\n\n', "rows": [{"a": True}, ""]})])
    llama = "<|python_tag|>[put(text='''\\d'\n'''), put_all(flag=False)]"
    check(llama, "", [("put", {"text": "\\d'\n"}), ("put_all", {"flag": False})])


@pytest.mark.parametrize(
    "call",
    [
        QWEN.removesuffix("</function>"),
        QWEN.replace("</parameter>", "", 1),
        QWEN.replace("count", "text"),
        qwen(text="<a>\n</parameter>\n</function>\nmore"),
        GLM.removesuffix("2</arg_value>"),
        GLM.removesuffix("<arg_value>2</arg_value>"),
        '[TOOL_CALLS]put[ARGS]{"text": "a"',
        '[TOOL_CALLS]put[ARGS]{"text": "say("}") more"}',
        '<|tool_call>call:put{text:<|"|>a}<tool_call|>',
        JSON[:-1],
    ],
)
def test_a_broken_call_is_asked_for_again(call):
    check(call, "", [("put", UNREADABLE)])


def test_bare_json_runs_only_where_it_cannot_be_an_example():
    check(f"Like this:\n{JSON}\nSee?", "Like this:\nSee?", [("put", NOT_ALONE)])
    check(f"On it: {JSON}", "On it: ", [("put", NOT_ALONE)])
    for text in (f"Write {JSON} to call it.", f"So:\n\n    {JSON}", '{"name": "put", "version": 1}', "Just put"):
        check(text, text)


def test_text_between_calls_is_the_answer():
    check(f"{QWEN}\nAnd then:\n{QWEN}\nDone.", "And then:\nDone.", [PUT, PUT])


def test_the_tag_makes_a_call_of_any_name():
    check("<tool_call>other</tool_call>", "", [("other", {})])


def test_harmonys_channels():
    final = "<|channel|>final<|message|>It ends in `<|end|>`.<|return|>"
    check(ANALYSIS + final, "It ends in `<|end|>`.", reasoning="Hm.", tools=())
    check(ANALYSIS.replace("Hm.", "```py\nx") + final, "It ends in `<|end|>`.", reasoning="```py\nx")
    check(f"{ANALYSIS} to=functions.put<|channel|>commentary<|message|>{ARGUMENTS}", "", [PUT], "Hm.")
    check(f"{ANALYSIS}<|channel|>analysis to=browser.open<|message|>{{}}", "", [("browser.open", {})], "Hm.")
    check(talk := "It writes <|channel|>analysis<|message|> first, then <|end|>.", talk)


def test_gemmas_thoughts():
    check("<|channel>thought\nHm.<channel|>Yes, <channel|> ends it.", "Yes, <channel|> ends it.", reasoning="Hm.")


def test_a_call_in_the_reasoning_counts_only_if_nothing_follows():
    assert calls_of(build([ReasoningDelta(f"So:\n{TAGGED[0]}")], tools=TOOLS)[0]) == [PUT]
    check(f"<think>{QWEN}</think>No.", "No.", reasoning=QWEN)
    reply = build(f"{QWEN}\n</think>No.", tools=TOOLS)[0]
    assert (reply.message.content, reply.message.calls) == ("No.", ())


@pytest.mark.parametrize("name", ["put<|channel|>commentary", "functions.put", "put <|constrain|>json"])
def test_harmonys_tokens_are_dropped_from_a_native_name(name):
    reply, deltas = build([CallFragment(0, "a", name, ARGUMENTS)])
    assert calls_of(reply) == [PUT] and deltas[0].name == "put"


SCRAPS = ["`", "```", "\n", "\n\n", " ", '"', "<", "[", "{", "a", "put", "to", "<think>", "</think>", "<|end|>"]
PARTS = st.sampled_from([*MARKED, *TAGGED, *BARE, ANALYSIS]).flatmap(
    lambda whole: st.just(whole) | st.integers(0, len(whole)).map(lambda length: whole[:length])
) | st.sampled_from([*SCRAPS, "<|channel|>final<|message|>", "<tool_call>"])


@settings(max_examples=300)
@given(st.lists(PARTS, max_size=8).map("".join), st.lists(st.integers(0, 900)), st.booleans())
def test_any_chunking_gives_the_same_events(text, positions, cut_off):
    def outcome(chunks):
        reply, deltas = build(chunks, cut_off, TOOLS)
        return reply.message.content, reply.reasoning, calls_of(reply), coalesced(deltas)

    assert outcome([text]) == outcome(cut(text, positions)) == outcome(text)


async def test_a_turn_runs_an_xml_call_and_shows_none_of_it(agent):
    await agent.start({"a.py": "def f():\n    return 1\n"})
    call = qwen(path="a.py", old_text="    return 1", new_text="    return 2").replace("=put", "=edit_file")
    agent.model.will(says(*f"Changing it.\n{call}"))
    await agent.accept(await agent.turn())
    assert agent.read("a.py") == "def f():\n    return 2\n" and agent.shown_text() == "Changing it.\nDone."
