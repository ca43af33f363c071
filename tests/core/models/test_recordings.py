"""What real servers sent, replayed over a socket."""

import pytest

from kognisant_lsp.core.base.errors import ContextOverflow, ModelError, ServerFault
from kognisant_lsp.core.base.messages import Usage, Waiting
from kognisant_lsp.core.models.decoding.call_parsing import CUT_OFF
from tests.core.models.helpers import READ_FILE, RECORDINGS, ask, be_ollama, calls_of, recorded
from tests.support.model_server import Response

LLAMA, NATIVE, V1 = ["llamacpp"], ["ollama_native"], ["ollama_v1"]
OLLAMA = NATIVE + V1
ALL = LLAMA + OLLAMA
PARIS = "The capital of France is Paris."
PARIS_LONG = "The capital of France is Paris, a city known for its historical landmarks and cultural significance."
SUM, CARRY = "17 + 25 = 42 ✓ 🙂", "17 + 25: 7 + 5 = 12, carry 1. So 42.\n"
READ_FIRST = "I need to read the file first.\n"
EDIT = {"path": "calc.py", "old": "    return a - b\n", "new": '    """Add → sum."""\n    return a + b\n'}
DRAGON = (
    "You know, one of the most iconic and fascinating dragons in history is the Lizard Dragon, named after the "
    "creature's unique ability to glow with a soft, ethereal light. The L"
)
IMPORTS = "```python\nimport os\nimport shutil\nimport shutil.copyfileobj\nimport shutil\nimport"


def reply(text="", reasoning="", calls=(), cut_off=False):
    return (text, reasoning, list(calls), cut_off)


def reads(*paths):
    return [("read_file", {"path": path}) for path in paths]


def table(*rows):
    return {f"{folder}/{name}": value for folders, names, value in rows for folder in folders for name in names.split()}


REPLIES = table(
    (LLAMA, "text text_usage text_nonstream unknown_model_ignored", reply(PARIS)),
    (OLLAMA, "text text_nonstream", reply(PARIS_LONG)),
    (V1, "text_usage max_completion_tokens_ignored", reply(PARIS_LONG)),
    (ALL, "finish_length", reply("Once upon a time,", cut_off=True)),
    (LLAMA, "finish_length_max_completion_tokens", reply("Once upon a time,", cut_off=True)),
    (LLAMA, "context_full_while_generating", reply("user\nWhat is the best way to write", cut_off=True)),
    (NATIVE, "context_full_while_generating", reply(DRAGON, cut_off=True)),
    (LLAMA, "json_schema", reply('{"city": "Paris", "country": "France"}')),
    (OLLAMA, "json_schema", reply('{\n  "city": "Paris",\n  "country": "France"\n}')),
    (LLAMA, "no_tools_control", reply("```python\n", cut_off=True)),
    (LLAMA, "tools_silently_ignored", reply(IMPORTS, cut_off=True)),
    (LLAMA, "prompt_progress", reply("I'm", cut_off=True)),
    (OLLAMA, "overflow_silently_truncated", reply()),
    (NATIVE, "overflow_history_dropped", reply()),
    (LLAMA, "reasoning_auto reasoning_deepseek reasoning_deepseek_legacy reasoning_none", reply(SUM, CARRY)),
    (LLAMA, "reasoning_nonstream preopened_think_auto preopened_think_none", reply(SUM, CARRY)),
    (OLLAMA, "reasoning preopened_think", reply(SUM, CARRY)),
    (ALL, "reasoning_disabled", reply(SUM)),
    (ALL, "reasoning_finish_length", reply("", "17 + 25: ", cut_off=True)),
    (ALL, "text_protocol_tool_call tool_loop_1_read", reply("", READ_FIRST, reads("calc.py"))),
    (LLAMA, "tool_call_nonstream", reply("", READ_FIRST, reads("calc.py"))),
    (ALL, "tool_loop_2_edit", reply("", "It subtracts. I will change the sign.\n", [("edit_file", EDIT)])),
    (ALL, "tool_loop_3_answer", reply("Fixed: `add` now returns `a + b`.", "The edit worked.\n")),
    (ALL, "tool_call_after_text", reply("Let me look at it.\n", "Say it, then call.\n", reads("main.py"))),
    (ALL, "tool_call_inside_think", reply("", "I will call it now.\n", reads("util.py"))),
    (ALL, "tool_calls_parallel", reply("", "Two files, so two calls.\n", reads("a.py", "b.py"))),
    (LLAMA, "tool_calls_parallel_not_requested", reply("", "Two files, so two calls.\n", reads("a.py", "b.py"))),
    (LLAMA, "tool_call_finish_length", reply("", READ_FIRST, [("read_file", CUT_OFF)], cut_off=True)),
    (OLLAMA, "tool_call_finish_length", reply("", READ_FIRST, cut_off=True)),
    (LLAMA, "tool_call_malformed", reply("", "Open it.\n", [("read_file", CUT_OFF)], cut_off=True)),
    (OLLAMA, "tool_call_malformed", reply("", "Open it.\n")),
    (LLAMA, "tool_call_unknown_tool", reply("", "Use a shell.\n", reads("main.py"))),
    (OLLAMA, "tool_call_unknown_tool", reply("", "Use a shell.\n")),
)
FAILURES = table(
    (LLAMA, "error_401", (401, ModelError, "wants an API key")),
    (LLAMA, "error_503_loading", (503, ServerFault, "still loading")),
    (LLAMA, "error_bad_json", (500, ServerFault, "parse error")),
    (LLAMA, "error_context_overflow", (400, ContextOverflow, "window of 512 tokens")),
    (LLAMA, "error_history_bad_arguments", (500, ServerFault, "Failed to parse tool call arguments")),
    (LLAMA, "error_tools_need_jinja", (500, ModelError, "has no native tool calls")),
    (LLAMA, "router_error_unknown_model", (400, ModelError, "has no model named scripted")),
    (LLAMA, "midstream_error", (200, ServerFault, "Context size has been exceeded")),
    (NATIVE, "error_context_overflow error_context_overflow_no_shift", (400, ContextOverflow, "of 8,192 tokens")),
    (NATIVE, "error_history_string_arguments", (400, ModelError, "Value looks like object")),
    (NATIVE, "error_unknown_model", (404, ModelError, "ollama pull scripted")),
    (NATIVE, "midstream_runner_died", (200, ServerFault, "unexpected EOF")),
    (OLLAMA, "error_no_thinking", (400, ModelError, "does not support thinking")),
    (OLLAMA, "error_no_tools", (400, ModelError, "has no native tool calls")),
    (V1, "error_history_bad_arguments", (400, ModelError, "invalid tool call arguments")),
    (V1, "error_history_object_arguments", (400, ModelError, "cannot unmarshal")),
    (V1, "error_unknown_model", (404, ModelError, "has no model named scripted")),
    (V1, "midstream_runner_died", (200, ServerFault, "broke off")),
)
DESCRIPTIONS = table(
    (LLAMA, "models props props_tools router_models router_props", None),
    (NATIVE, "ps show_no_tools show_tools_thinking tags version", None),
)


def replay(server, name, status=200):
    if name.startswith("ollama_native"):
        be_ollama(server)
    server.otherwise = Response(status, recorded(name))


def test_every_recording_is_accounted_for():
    names = {f"{path.parent.name}/{path.stem}" for path in RECORDINGS.glob("*/*.body")}
    assert names == {*REPLIES, *FAILURES, *DESCRIPTIONS}


@pytest.mark.parametrize("name", REPLIES)
async def test_reply(name, server, connect):
    replay(server, name)
    got = await ask(connect(), tools=[READ_FILE])
    assert (got.message.content, got.reasoning, calls_of(got), got.cut_off) == REPLIES[name]


@pytest.mark.parametrize("name", FAILURES)
async def test_failure(name, server, connect):
    status, kind, words = FAILURES[name]
    replay(server, name, status)
    with pytest.raises(ModelError, match=words) as caught:
        await ask(connect(tool_protocol="native"), tools=[READ_FILE])
    assert caught.type is kind
    assert len(server.requests) == (3 if kind is ServerFault else 1)


@pytest.mark.parametrize(
    ("name", "usage"),
    [
        ("llamacpp/text_usage", Usage(42, 8, cached_tokens=41)),
        ("llamacpp/text", None),
        ("ollama_v1/text_usage", Usage(21, 19)),
        ("ollama_native/tool_loop_2_edit", Usage(116, 90)),
    ],
)
async def test_token_counts_are_the_servers(name, usage, server, connect):
    replay(server, name)
    assert (await ask(connect())).usage == usage


async def test_progress_through_the_prompt_is_shown(server, connect):
    replay(server, "llamacpp/prompt_progress")
    await ask(connect(), deltas=(deltas := []))
    assert deltas[0] == Waiting("Reading the prompt: 24 of 131 tokens")
