import pytest

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.tools.arguments import read_call
from kognisant_lsp.core.tools.toolbox import BUILT_IN_TOOLS

TOOLS = {tool.tool_name: tool for tool in BUILT_IN_TOOLS}


@pytest.mark.parametrize(
    ("tool", "given", "meant"),
    [
        (
            "edit_file",
            {"filePath": "a", "oldString": "1", "new_str": ""},
            {"path": "a", "old_text": "1", "new_text": ""},
        ),
        ("read_file", {"target_file": "a", "end_line": "12", "startLine": 10}, {"path": "a", "offset": 10, "limit": 3}),
        ("read_file", {"path": "a", "file_path": "a", "end_line": 5, "pages": None}, {"path": "a", "limit": 5}),
        (
            "search",
            {"query": "x", "include": "*.go", "-i": True},
            {"pattern": "x", "glob": "*.go", "ignore_case": True},
        ),
        ("write_file", {"path": "a", "file_text": "x"}, {"path": "a", "content": "x"}),
        ("move_file", {"source": "a", "destination": "b"}, {"path": "a", "to": "b"}),
        ("run_command", {"cmd": "ls"}, {"command": "ls"}),
    ],
)
def test_other_tools_names_are_understood(tool, given, meant):
    call, note = read_call(TOOLS[tool], given)
    assert call.model_dump(exclude_unset=True) == meant and not note


@pytest.mark.parametrize(
    ("tool", "given"),
    [("read_file", {"path": "a", "mode": "tail"}), ("run_command", {"command": "ls", "description": "List"})],
)
def test_the_model_is_told_of_a_harmless_unknown_argument(tool, given):
    assert f"Ignored: {list(given)[-1]}." in read_call(TOOLS[tool], given)[1]


@pytest.mark.parametrize(
    ("tool", "given"),
    [
        ("write_file", {"path": "a", "content": "x", "append": True}),
        ("delete_file", {"path": "a", "file_path": "b"}),
        ("run_command", {"command": "rm x", "dry_run": True}),
    ],
)
def test_a_change_with_an_unknown_or_contrary_argument_is_refused(tool, given):
    with pytest.raises(Refusal, match=f"{list(given)[-1]} is not understood"):
        read_call(TOOLS[tool], given)
