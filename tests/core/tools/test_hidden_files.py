import os
import subprocess
from types import SimpleNamespace

import pytest

from kognisant_lsp.core.context.mentions import defining_file, mentioned_files
from kognisant_lsp.core.context.places_for_tests import place_for_tests
from kognisant_lsp.core.slash.completion import complete
from kognisant_lsp.core.strategies.repair.project_code import ProjectCode
from kognisant_lsp.core.workspace.hidden_files import AGENTS_IGNORE_FILES, HiddenFiles
from kognisant_lsp.core.workspace.index.code_index import CodeIndex
from kognisant_lsp.core.workspace.project_files import project_files
from tests.core.workspace.project import write_files

FILES = {".clineignore": "clients/\n", "clients/test_a.py": "def fee_of(): pass\n", "a.py": "fee = 1\n"}


@pytest.mark.parametrize("kind", sorted(AGENTS_IGNORE_FILES))
def test_each_kind_hides_at_any_depth_and_takes_back_only_its_own(tmp_path, kind):
    write_files(tmp_path, {f"src/{kind}": "*.csv\n!open.csv\n", **dict.fromkeys(AGENTS_IGNORE_FILES, "!*")})
    hidden = HiddenFiles(tmp_path)
    assert [hidden.hidden_by(name) for name in ("src/x/a.csv", "src/open.csv", "a.csv")] == [kind, None, None]


@pytest.mark.parametrize(
    "rules",
    [b"\xef\xbb\xbfclients/\r\n", "clients\r\n".encode("utf-16"), b"# caf\xe9\n\n/Clients/** \n", b"!include list\r\n"],
)
def test_ignore_files_as_users_save_them(tmp_path, rules):
    (tmp_path / ".clineignore").write_bytes(rules)
    (tmp_path / "list").write_text("clients\n")
    assert [HiddenFiles(tmp_path).hidden_by(name) for name in ("clients/a", "a")] == [".clineignore", None]


def test_rules_count_up_to_the_top_of_the_repository(tmp_path):
    write_files(tmp_path, {".aiexclude": "*", "top/.aiderignore": "/app/a", "top/app/a": ""})
    subprocess.run(["git", "init", "--quiet", tmp_path / "top"], check=True)
    assert [HiddenFiles(tmp_path / "top/app").hidden_by(name) for name in "ab"] == [".aiderignore", None]


def test_the_file_tools_neither_show_nor_touch_a_hidden_file(start):
    agent = start(FILES)
    (agent.root / "link").symlink_to("clients/test_a.py")
    agent.open("clients/test_a.py", "fee, unsaved")
    agent.call("delete_file", path=".clineignore")
    assert agent.call("list_files") == "a.py\nlink"
    assert agent.call("search", pattern="fee") == "a.py:1: fee = 1"
    refused = [
        agent.call("read_file", path="clients/test_a.py"),
        agent.call("read_file", path="link"),
        agent.call("edit_file", path="clients/test_a.py", old_text="fee", new_text="x"),
        agent.call("write_file", path="clients/new", content="x"),
        agent.call("delete_file", path="clients/test_a.py"),
        agent.call("move_file", path="clients/test_a.py", to="b"),
        agent.call("move_file", path="a.py", to="clients/b"),
        agent.call("list_files", path="clients"),
        agent.call("search", pattern="fee", path="clients"),
    ]
    assert [result for result in refused if ".clineignore hides" not in result] == []
    assert "clients/test_a.py" in project_files(agent.root)


def test_a_hidden_file_is_found_only_when_the_user_hands_it_over(start, home):
    agent = start(FILES)
    index = CodeIndex(agent.folders, home)
    services = SimpleNamespace(folders=agent.folders, index=index, buffers=agent.draft)
    draft, folders, root = agent.draft, agent.folders, agent.root
    (root / "link.py").symlink_to("clients/test_a.py")
    assert [each for each in mentioned_files("test_a.py, clients/test_a.py", draft, folders) if each.exists] == []
    assert [each.path for each in mentioned_files("@clients/test_a.py", draft, folders)] == [root / "clients/test_a.py"]
    assert defining_file("mend fee_of", draft, index) is None
    assert [item.text for item in complete("@a.py", [], services).items] == ["@a.py"]
    assert place_for_tests(root / "a.py", root) == root / "tests/test_a.py"
    code = ProjectCode(draft, folders)
    assert [*code.files_named(["a.py", "link.py", "clients/test_a.py"])] == ["a.py"]
    assert not code.is_code(root / "clients/test_a.py")


def test_a_name_that_is_not_utf8_reaches_no_message(start, home):
    agent = start({os.fsdecode(b"caf\xe9.py"): "def fee_of(): pass\n"})
    assert agent.call("list_files") == "caf?.py"
    assert agent.call("search", pattern="fee") == "caf?.py:1: def fee_of(): pass"
    index = CodeIndex(agent.folders, home)
    assert complete("@caf", [], SimpleNamespace(folders=agent.folders, index=index, buffers=agent.draft)).items == []
    assert defining_file("mend fee_of", agent.draft, index) is None
