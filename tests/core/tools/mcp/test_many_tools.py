import json
import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kognisant_lsp.core.base.messages import ImagePart
from kognisant_lsp.core.context.budget import tool_tokens
from kognisant_lsp.core.context.mcp_offer import found_text, offer
from kognisant_lsp.core.tools.mcp.catalogue import McpTool, catalogue_of
from kognisant_lsp.core.tools.mcp.results import read_result
from tests.core.tools.mcp.helpers import offered, raw, result_of
from tests.support.model_server import calls, says

SPEAKS = {
    "native": calls,
    "text": lambda name, **given: says(f"<tool_call>{json.dumps({'name': name, 'arguments': given})}</tool_call>"),
    "schema": lambda name, **given: says(json.dumps({"name": name, "arguments": given})),
}


def tool(server, name, description="Does a thing.", schema=None):
    return McpTool.read(server, {"name": name, "description": description, "inputSchema": schema})


@pytest.mark.parametrize("protocol", SPEAKS)
async def test_one_of_a_thousand_tools_is_found_and_called_in_a_small_window_with_the_prefix_whole(agent, protocol):
    model = {"name": "scripted", "base_url": agent.model.url, "context_tokens": 4096, "tool_protocol": protocol}
    await agent.start(models=[model], mcp_servers={"big": raw(1000), "small": raw()})
    call = SPEAKS[protocol]
    agent.model.will(
        call("find_tools", query="ticket q731z"),
        call("call_tool", tool="big__file_ticket_731", input={"title": "Leak"}),
        call("small__act"),
    )
    await agent.turn()
    first, *later = agent.model.requests
    assert 'big__file_ticket_731: File a ticket in queue q731z.\nArguments: {"type":"object"' in agent.sent(1)
    assert ' file.ticket 731 {"title": "Leak"}' in agent.sent(2) and " act {}" in agent.sent(3)
    assert "big__file_ticket_0, " in json.dumps(first) and "small__act" in json.dumps(first)
    for request in later:
        assert request["messages"][:2] == first["messages"]
        assert [request.get(key) for key in ("tools", "response_format")] == [
            first.get(key) for key in ("tools", "response_format")
        ]
    assert len((await agent.turn("/tools")).text) < 10_000


async def test_a_slip_is_forgiven_or_answered_with_what_is_needed_before_the_user_is_asked(agent):
    await agent.start(window=8000, mcp_servers={"s": raw(100)})
    assert "needs title.\ns__file_ticket_7: File a ticket in queue q7z." in await result_of(agent, "s__file_ticket_7")
    assert "try s__file_ticket_42, " in await result_of(agent, "call_tool", tool="ticket_42", input={})
    assert "takes the name of a tool" in await result_of(agent, "call_tool", tool="s__act", input=[1])
    assert "No tool matches" in await result_of(agent, "find_tools", query="weather")
    assert not agent.approvals and list(offered(agent)) == ["find_tools", "call_tool"]
    for arguments in ({"input": '{"how": "x"}'}, {"arguments": {"how": "x"}}, {"how": "x"}):
        assert ' act {"how": "x"}' in await result_of(agent, "call_tool", tool="act", **arguments)


@pytest.mark.parametrize("window", [2048, 4096, 32_000, 1_000_000])
@pytest.mark.parametrize(("servers", "each"), [(1, 3), (1, 1000), (4, 30), (200, 5)])
def test_tools_take_at_most_an_eighth_of_the_window(window, servers, each):
    catalogue = catalogue_of(tool(f"server{s}", f"tool{n}", "word " * 50) for s in range(servers) for n in range(each))
    schemas = offer(catalogue, window)
    assert 0 < tool_tokens(schemas) <= window // 8 and len(schemas) <= 100
    assert 0 < len(found_text(catalogue, "word", 400)[0]) <= 400


@given(st.sets(st.tuples(*[st.text("a_. 1é", min_size=1, max_size=3) | st.text("ab", min_size=60, max_size=70)] * 2)))
def test_names_are_safe_and_unique(pairs):
    catalogue = catalogue_of(tool(*pair) for pair in pairs)
    assert len(catalogue) == len(pairs)
    assert all(re.fullmatch(r"[A-Za-z][\w-]{0,63}", name, re.ASCII) and "__" in name for name in catalogue)


@pytest.mark.parametrize(
    ("result", "text"),
    [
        ({"content": []}, "[No output.]"),
        ({"content": [], "structuredContent": {"a": 1}}, '{"a":1}'),
        ({"content": [{"type": "text", "text": "a\0b"}]}, "[Binary data: 3 B, not shown.]"),
        ({"content": [{"type": "text", "text": "png," + "QUJD" * 1000}]}, "png,[Encoded data: 4.0 KB, not shown.]"),
        ({"content": [{"type": "resource", "resource": {"uri": "x:a", "text": "hi"}}]}, "hi"),
        (
            {"content": [{"type": "resource", "resource": {"uri": "x:a", "blob": "QUJD"}}]},
            "[Resource: x:a, 3 B, not shown.]",
        ),
        ({"content": [{"type": "resource_link", "name": "a", "uri": "x:a"}]}, "[Resource link: a, x:a.]"),
    ],
)
def test_what_is_not_text_is_described(result, text):
    assert read_result(result, 400) == (text, ())


def test_images_that_a_model_can_take_are_passed_on():
    blocks = [
        {"type": "image", "mimeType": "image/PNG", "data": "QU\nJD"},
        {"type": "resource", "resource": {"uri": "x:a", "mimeType": "image/jpg", "blob": "QUJD"}},
        {"type": "image", "mimeType": "image/tiff", "data": "QUJD"},
        {"type": "image", "mimeType": "image/png", "data": "not base64!"},
    ]
    text, images = read_result({"content": blocks}, 400)
    assert images == (ImagePart("image/png", "QUJD"), ImagePart("image/jpeg", "QUJD"))
    assert ["not shown" in line for line in text.splitlines()] == [False, False, True, True]
