import base64

import pytest

from kognisant_lsp.core.base.messages import ImagePart
from tests.support.model_server import calls, says

LONG = "".join(f"row_{n} = 'some plain words to fill the line'\n" for n in range(3000))
PNG = b"\x89PNG\r\n\x1a\n\0\0picture"
ENCODED = base64.b64encode(PNG).decode()


def images_sent(agent):
    parts = [
        part
        for each in agent.model.requests[-1]["messages"]
        if isinstance(each["content"], list)
        for part in each["content"]
    ]
    return [part["image_url"]["url"] for part in parts if part["type"] == "image_url"]


@pytest.mark.parametrize(
    ("name", "trace"),
    [
        ("src/rows.py", 'File "{root}/src/rows.py", line 2001, in f\n  File "/usr/lib/python3/json.py", line 1'),
        ("src/rows.js", "at f (file://{root}/src/rows.js:2001:7)\n    at node:internal/main:1:1"),
        ("src/rows.go", "main.f()\n\t{root}/src/rows.go:2001 +0x1d"),
        ("src/a/b/c/Rows.java", "at a.b.c.Other.g(Native Method)\n" * 30 + "at a.b.c.Rows.f(Rows.java:2001)"),
        ("src/rows.rs", "panicked at src/rows.rs:2001:5:"),
    ],
    ids=["Python", "Node", "Go", "Java", "Rust"],
)
async def test_a_stack_trace_attaches_its_frames_and_not_their_files(agent, name, trace):
    await agent.start({name: LONG}, window=200_000, profile="full")
    await agent.turn("Why?\n" + trace.format(root=agent.root))
    assert "row_2000 " in agent.sent() and "row_10 " not in agent.sent() and len(agent.told()) < 4000


@pytest.mark.parametrize(
    "message", ["请看看@doc/plan.txt然后总结一下", "请看看doc/plan.txt然后总结", "@doc/计划.txtを見て、"]
)
async def test_a_name_needs_no_spaces_around_it_in_chinese_or_japanese(agent, message):
    await agent.start({"doc/plan.txt": "on a Tuesday\n", "doc/计划.txt": "on a Tuesday\n"})
    await agent.turn(message)
    assert "on a Tuesday" in agent.sent()


@pytest.mark.parametrize("style", ["chat", "inline"])
async def test_an_image_reaches_the_model_from_a_mention_and_outlasts_a_restart(agent, style):
    await agent.start({"shot.PNG": PNG, "a.css": "a {}\n"})
    await agent.turn("Make it look like @shot.PNG", style=style, focus=agent.focus("a.css", 0, 1))
    await agent.start()
    await agent.turn("Thanks.")
    assert images_sent(agent) == [f"data:image/png;base64,{ENCODED}"] and not agent.notices("binary")


async def test_images_come_from_the_editor_and_from_a_tool(agent):
    await agent.start({"shot.png": PNG})
    agent.model.will(calls("read_file", path="shot.png"))
    await agent.turn(images=(ImagePart("image/gif", "R0lG"),))
    assert images_sent(agent) == ["data:image/gif;base64,R0lG", f"data:image/png;base64,{ENCODED}"]


@pytest.mark.parametrize(("megabytes", "words"), [(4.5, "crop it"), (6, "larger than the limit")])
async def test_an_image_that_is_too_large_costs_one_sentence_and_not_the_message(agent, megabytes, words):
    await agent.start({"shot.png": PNG + bytes(int(megabytes * 1e6))})
    agent.model.will(says("I cannot see it."))
    await agent.turn("What is in @shot.png?")
    assert len(agent.notices(words)) == 1 and not images_sent(agent) and "What is in" in agent.told()


@pytest.mark.parametrize("lines", [(), (0, 1)], ids=["no selection", "a selection"])
async def test_a_message_from_the_tab_of_a_removed_file_goes_on(agent, lines):
    await agent.start({"a.py": "x = 1\n"})
    focus = agent.focus("a.py", *lines)
    focus.path.unlink()
    agent.model.will(says("It is gone."))
    await agent.turn("What was this for?", focus=focus)
    assert "The user is in a.py, which does not exist." in agent.told()
