import os
import sys

import pytest

from kognisant_lsp.core.tools.tool import schema_of
from kognisant_lsp.core.tools.toolbox import BUILT_IN_TOOLS
from tests.core.workspace.project import write_files

FIVE = "1\n2\n3\n4\n5\n"
CALLS = {
    "read_file": {},
    "edit_file": {"old_text": "1", "new_text": "x"},
    "write_file": {"content": "x"},
    "move_file": {"to": "moved"},
    "delete_file": {},
}


@pytest.mark.parametrize(
    ("text", "arguments", "result"),
    [
        ("\ufeffa\r\nb\f\u2028c", {}, "1|a\n2|b\f\u2028c"),
        ("", {}, "[The file is empty.]"),
        (FIVE, {"offset": 2, "limit": 2}, "2|2\n3|3\n[Lines 2-3 of 5. Read on with offset 4.]"),
        (FIVE, {"offset": 5, "limit": -1}, "5|5"),
        (FIVE, {"offset": 6}, "Error: a has only 5 lines."),
        pytest.param(
            "x" * 4_000_000,
            {},
            "1|" + "x" * 2000 + " [3,998,000 more characters: read offset 1, limit 1, column 2001.]",
            id="a long line",
        ),
    ],
)
def test_reading(start, text, arguments, result):
    assert start({"a": text}).call("read_file", path="a", **arguments) == result


def test_a_file_is_written_only_once_every_page_has_been_read(start):
    agent = start({"a": "".join(f"line {number}\n" for number in range(500))})
    assert "read it first" in agent.call("write_file", path="a", content="x")
    *rows, note = agent.call("read_file", path="a").split("\n")
    assert len("\n".join(rows)) <= agent.most_characters and f"offset {len(rows) + 1}" in note
    assert "only part" in agent.call("write_file", path="a", content="x")
    agent.call("read_file", path="a", offset=len(rows) + 1)
    assert agent.call("write_file", path="a", content="x") == "Wrote a."
    assert agent.read("a") == "x\n"


def test_a_clipped_line_has_not_been_read(start):
    agent = start({"a": "x" * 3000})
    agent.call("read_file", path="a")
    assert "only part" in agent.call("write_file", path="a", content="x")


def test_a_write_keeps_what_was_typed_since_the_read(start):
    agent = start({"a": FIVE})
    agent.call("read_file", path="a")
    agent.open("a", "mine\n2\n3\n4\n5\n")
    agent.call("edit_file", path="a", old_text="3", new_text="x")
    assert agent.call("write_file", path="a", content="1\n2\nx\n4\ny\n") == "Wrote a."
    assert "read it again" in agent.call("write_file", path="a", content="z\n2\nx\n4\ny\n")
    assert agent.read("a") == "mine\n2\nx\n4\ny\n" and agent.files() == {"a": FIVE}


@pytest.mark.parametrize(
    ("name", "arguments", "words"),
    [
        ("write_file", {"path": "a", "content": FIVE}, "already holds"),
        ("write_file", {"path": "a", "content": "1\n# ... rest of the file\n"}, "stands in for code"),
        ("write_file", {"path": "a", "content": "1|1\n2|x\n"}, "line number"),
        ("write_file", {"path": "b", "content": "\0"}, "NUL"),
        ("write_file", {"path": "b", "content": "é" * 2_600_000}, "larger than the limit"),
        ("write_file", {"path": "a/b", "content": "x"}, "share a name"),
        ("write_file", {"path": "new", "content": "x"}, "share a name"),
        ("write_file", {"path": "new/b/c", "content": "x"}, "share a name"),
        ("move_file", {"path": "a", "to": "new/b"}, "already exists"),
        ("move_file", {"path": "a", "to": "other/"}, "names a folder"),
        ("edit_file", {"path": "a", "old_text": "1", "new_text": "1"}, "changes nothing"),
        ("edit_file", {"path": "b", "old_text": "", "new_text": "x"}, "use write_file"),
        ("delete_file", {"path": "b"}, "does not exist"),
    ],
)
def test_a_refused_change_leaves_the_draft_alone(start, name, arguments, words):
    agent = start({"a": FIVE})
    agent.call("read_file", path="a")
    agent.call("write_file", path="new/b", content="b")
    before = agent.draft.files
    assert words in agent.call(name, **arguments)
    assert agent.draft.files == before


def test_a_moved_and_edited_file_keeps_its_mode_and_bom(start):
    agent = start({"a": "\ufeff1\r\n"})
    (agent.root / "a").chmod(0o755)
    agent.call("read_file", path="a")
    agent.call("move_file", path="a", to="sub/b")
    agent.call("write_file", path="sub/b", content="1\n2")
    agent.accept()
    assert agent.files() == {"sub/b": "\ufeff1\r\n2\r\n"}
    assert (agent.root / "sub/b").stat().st_mode & 0o777 == 0o755


CLOSED = {
    "../outside": "outside the workspace",
    "link": "outside the workspace",
    "up/outside": "outside the workspace",
    "loop/../link": "loop of symbolic links" if sys.version_info < (3, 13) else "outside the workspace",
    ".git/config": "belongs to git",
    "sub/.GIT/config": "belongs to git",
    "config": "belongs to git",
    "binary": "binary",
    "latin": "not UTF-8",
    "huge": "larger than the limit",
    "pipe": "not a regular file",
    "sub": "is a folder",
    "nul\0": "not a valid path",
    "n" * 300: "not a valid path",
}


@pytest.mark.parametrize("path", CLOSED, ids=lambda path: ascii(path[:20]))
def test_what_no_file_tool_touches(start, tmp_path, path):
    agent = start({".git/config": "1", "sub/a": "1", "binary": b"1\0", "latin": b"1\xe9", "huge": ""})
    (tmp_path / "outside").write_text("1")
    os.truncate(agent.root / "huge", 5_000_001)
    os.mkfifo(agent.root / "pipe")
    for name, target in {"link": "../outside", "up": "..", "loop": "loop", "config": ".git/config"}.items():
        (agent.root / name).symlink_to(target)
    for name, arguments in CALLS.items():
        assert CLOSED[path] in agent.call(name, path=path, **arguments)
    assert agent.call("move_file", path="sub/a", to=path).startswith("Error")
    assert not agent.draft.files


def test_a_link_is_edited_through_but_never_moved_or_deleted(start):
    agent = start({"a": "1\n"})
    (agent.root / "link").symlink_to("a")
    for name in ("move_file", "delete_file"):
        assert "symbolic link" in agent.call(name, path="link", **CALLS[name])
    agent.call("edit_file", path="link", **CALLS["edit_file"])
    agent.accept()
    assert agent.files()["a"] == "x\n" and (agent.root / "link").is_symlink()


def test_an_open_file_need_not_be_utf8_on_disk(start):
    agent = start({"a": b"\xe9"})
    agent.open("a", "é")
    assert agent.call("read_file", path="a") == "1|é"


def test_a_second_folder_is_reached_by_its_full_path(start, tmp_path):
    agent = start({"a": "1\n"})
    write_files(tmp_path / "second", {"a": "1\n"})
    agent.folders.set([agent.root, tmp_path / "second"])
    other = str(tmp_path / "second/a")
    agent.call("edit_file", path=other, **CALLS["edit_file"])
    assert agent.call("list_files") == f"a\n{other}"
    assert agent.call("search", pattern=".") == f"a:1: 1\n{other}:1: x"


def test_a_schema_holds_names_and_types_alone():
    assert schema_of(BUILT_IN_TOOLS[0]).parameters == {
        "type": "object",
        "properties": {"path": {"type": "string"}, "offset": {"type": "integer"}, "limit": {"type": "integer"}},
        "required": ["path"],
    }
