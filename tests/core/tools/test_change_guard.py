import pytest

from tests.support.agent import edits
from tests.support.model_server import call_delta, calls, says, streams

TWO_FUNCTIONS = "export function one() {\n  return 1;\n}\n\nexport function two() {\n  return 2;\n}\n"
ONLY_ONE = "export function one() {\n  return 11;\n}\n"


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", "x = 1\n"),
        ("a.json", "[1]\n"),
        ("a.toml", "x = 1\n"),
        ("a.go", "package a\n\nvar x = 1\n"),
        ("a.rs", "const X: u8 = 1;\n"),
        ("a.ipynb", '{"nbformat": 1}\n'),
    ],
)
async def test_an_edit_that_breaks_the_syntax_is_refused(agent, name, text):
    await agent.start({name: text})
    agent.model.will(edits(name, "1", "(1"))
    assert (await agent.turn()).proposal is None and "would break its syntax" in agent.told()


async def test_a_file_that_was_broken_already_can_be_edited(agent):
    await agent.start({"a.py": "x = (\ny = 1\n"})
    agent.model.will(edits("a.py", "1", "2"))
    assert (await agent.turn()).proposal


async def test_edits_that_parse_only_together_pass_in_one_step(agent):
    await agent.start({"a.py": "x = 1\ny = 2\n"})
    halves = [{"old_text": "x = 1", "new_text": "x = (1,"}, {"old_text": "y = 2", "new_text": "     2)"}]
    both = [call_delta("edit_file", {"path": "a.py", **half}, index) for index, half in enumerate(halves)]
    agent.model.will(streams(*both, finish="tool_calls"))
    await agent.accept(await agent.turn())
    assert agent.read("a.py") == "x = (1,\n     2)\n"


async def test_a_whole_file_that_leaves_out_a_function_is_refused_until_the_model_insists(agent):
    await agent.start({"a.ts": TWO_FUNCTIONS})
    writing = calls("write_file", path="a.ts", content=ONLY_ONE)
    agent.model.will(calls("read_file", path="a.ts"), writing, writing, says("Done."))
    result = await agent.turn()
    assert "lacks two" in agent.told(2) and result.proposal.notes == ["Removes `two`."]


async def test_what_a_command_removes_is_named_with_its_file(agent):
    await agent.start({"a.ts": TWO_FUNCTIONS, "b.txt": "one\n"})
    agent.model.will(calls("run_command", command="sed -i '4,$d' a.ts && echo two > b.txt"))
    assert (await agent.turn()).proposal.notes == ["a.ts: Removes `two`."]
