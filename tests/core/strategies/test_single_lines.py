"""Samples of one line, on a server that says it is llama.cpp. The replies are scripted."""

from pathlib import Path

import pytest

from kognisant_lsp.core.strategies.repair.line_edits import LineEdit, with_edit
from kognisant_lsp.core.text.lines import split_lines
from tests.core.strategies.test_repair import CHECK, FILES, added, function
from tests.support.model_server import Response, says

BODY = "def f(x):\n    y = x\n    if y > 1:\n        return 1\n    return 0"


@pytest.mark.parametrize("end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("row", "inserts", "reply", "old", "new"),
    [
        (2, False, "    if y >= 1:\n", "> 1", ">= 1"),
        (2, False, "if y >= 1:\n    return 1\n", "> 1", ">= 1"),
        (2, False, "    y = x\n    if y >= 1:\n        return 1\n    return 0\n", "> 1", ">= 1"),
        (1, True, "if not x:\n    return 0\n", "    y = x", "    if not x:\n        return 0\n    y = x"),
        (1, True, "    x += 1\n    y = x\n", "    y = x", "    x += 1\n    y = x"),
        (1, True, "    y = x\n", "", ""),
        (4, False, "return -1\n", "return 0", "return -1"),
        (4, False, "\n", "", ""),
    ],
)
def test_a_line_takes_its_place_and_indentation_and_repeats_no_neighbour(row, inserts, reply, old, new, end):
    lines = split_lines(BODY.replace("\n", end))
    assert "".join(with_edit(lines, LineEdit(Path("a.py"), row, inserts), reply)) == BODY.replace(old, new).replace(
        "\n", end
    )


@pytest.mark.parametrize("echoes", [False, True])
async def test_single_lines_are_tried_after_whole_functions_and_without_a_box_each(agent, echoes):
    agent.model.pages["/props"] = {"default_generation_settings": {"n_ctx": 8192}}
    await agent.start(FILES, check_command=CHECK, evidence_seconds=0)
    versions = iter(
        ["    return price - 1  # the same", "    return price + (", "    return price * 2", "    return price"]
    )

    def reply(request):
        last = request["messages"][-1]
        if last["role"] != "assistant":
            return function("net", "price - 1")
        line = next(versions) if "price - 1" in last["content"] and "should be" in last["content"] else "    pass"
        return says(*[last["content"]] * echoes, line, "\n", "```", "\nBecause")

    agent.model.otherwise = reply
    result = await agent.turn("/fix")
    assert added(result) == ["return price"]
    assert result.proposal.checks[0].passed
    assert len({event.call_id for event in agent.seen("tool")}) == 2
    assert agent.sent(0).startswith(agent.sent(-1).partition("The bug is in")[0])
    assert agent.shown_text() == result.text


async def test_with_no_trace_the_lines_of_the_body_are_tried_whatever_their_words(agent):
    signature = "fn net<Price>(\n    price: Price,\n) -> i32\nwhere\n    Price: Net,\n{\n"
    body = (
        "    let mut n = price.net();\n" + "".join(f"    n += {n};\n" for n in range(6)) + "    if n == 0 { n = 1 }\n"
    )
    failure = "test net_price ... FAILED\ntest result: FAILED. 0 passed; 1 failed\n"
    agent.model.pages["/props"] = {"default_generation_settings": {"n_ctx": 8192}}
    await agent.start({"lib.rs": f"{signature}{body}    n\n}}\n", "failure.txt": failure}, sampling_tries=2)
    agent.model.otherwise = says("```")
    await agent.turn("/fix ! cat failure.txt")
    openings = "".join(each["messages"][-1]["content"] for each in agent.model.requests if len(each["messages"]) == 3)
    assert "if n == 0" in openings
    assert "Price" not in openings


async def test_another_server_is_never_sent_the_start_of_a_reply(agent):
    await agent.start(FILES, check_command=CHECK)
    agent.model.otherwise = function("net", "price - 1")
    await agent.turn("/fix")
    assert {request["messages"][-1]["role"] for request in agent.model.requests} == {"user"}


async def test_a_server_that_refuses_the_start_of_a_reply_costs_one_request(agent):
    agent.model.pages["/props"] = {"default_generation_settings": {"n_ctx": 8192}}
    await agent.start(FILES, check_command=CHECK)
    refusal = Response(400, {"error": {"message": "Assistant response prefill is incompatible with enable_thinking."}})
    agent.model.will(*[function("net", "price - 1")] * 3, refusal, function("net", "price"))
    assert added(await agent.turn("/fix")) == ["return price"]


@pytest.mark.parametrize(("value", "role"), [("price + 1", "user"), ("price - 2 + 1", "assistant")])
async def test_after_a_slow_sample_only_a_near_miss_comes_before_single_lines(agent, value, role):
    agent.model.pages["/props"] = {"default_generation_settings": {"n_ctx": 8192}}
    await agent.start(FILES, check_command=CHECK, evidence_seconds=0)
    right = {"user": function("net", "price"), "assistant": says("    return price\n```")}
    agent.model.will([lambda: agent.clock.advance(seconds=30), *function("net", value)])
    agent.model.otherwise = lambda request: right[request["messages"][-1]["role"]]
    await agent.turn("/fix")
    assert agent.model.requests[1]["messages"][-1]["role"] == role
