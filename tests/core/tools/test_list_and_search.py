import os
import shutil
import subprocess
from pathlib import Path

import pytest

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.context.mentions import mentioned_files
from kognisant_lsp.core.workspace.search import search
from kognisant_lsp.core.workspace.secret_files import is_secret
from tests.core.workspace.project import write_files


@pytest.fixture(params=["with rg", "without rg"])
def either_way(request, monkeypatch, tmp_path_factory):
    if request.param == "without rg":
        (programs := tmp_path_factory.mktemp("programs")).joinpath("git").symlink_to(shutil.which("git"))
        monkeypatch.setenv("PATH", str(programs))
    elif not shutil.which("rg"):
        pytest.skip("ripgrep is not installed")


def found_in(result):
    return [row.partition(":")[0] for row in result.split("\n")]


@pytest.mark.usefixtures("either_way")
def test_search_leaves_out_what_is_ignored_secret_or_not_text(start, tmp_path):
    hidden = [
        "out/a",
        "src/a.log",
        "src/local",
        ".env",
        ".git/a",
        ".kognisant/a",
        "src/node_modules/a",
        "by_dot",
        "by_rg",
    ]
    shown = [".env.example", ".hidden", "src/a", "src/keep.log"]
    rules = {
        ".gitignore": "out/\n*.log\n!keep.log\n",
        "src/.gitignore": "local",
        ".ignore": "by_dot",
        ".rgignore": "by_rg",
    }
    odd = {"binary": b"needle\0", "latin": b"needle\xe9", "wide": "needle".encode("utf-16"), "huge": "needle" * 900_000}
    agent = start({**dict.fromkeys(hidden + shown, "needle\n"), **rules, **odd})
    (tmp_path / "outside").write_text("needle")
    (agent.root / "link").symlink_to("../outside")
    os.mkfifo(agent.root / "pipe")
    agent.open("out/a", "needle, unsaved")
    assert found_in(agent.call("search", pattern="needle")) == shown
    assert found_in(agent.call("search", pattern="needle", path="src")) == shown[2:]
    assert "is ignored" in agent.call("search", pattern="needle", path="out")
    assert agent.call("search", pattern="needle", path=".env") == "[No matches.]"


@pytest.mark.usefixtures("either_way")
@pytest.mark.parametrize(
    ("text", "pattern", "result"),
    [
        ("x\r\nend\r\n", "end$", "a:2: end"),
        ("x\rtop\ry", "^top$", "a:2: top"),
        ("\ufefftop\n", "^top", "a:1: top"),
        ("x\ntop\n", r"\Atop\Z", "a:2: top"),
        ("</>\n", r"\</\>", "a:1: </>"),
        ("&\n", "[a&&b]", "a:1: &"),
        ("ab\n", "(?<=a)b", "a:1: ab"),
        ("--help\n", "--help", "a:1: --help"),
        ("É\n", "(?i)é", "a:1: É"),
        pytest.param("x" * 4_000_000 + "y", "y", "a:1: …" + "x" * 100 + "y", id="a long line"),
    ],
)
def test_patterns(start, text, pattern, result):
    assert start({"a": text}).call("search", pattern=pattern) == result


@pytest.mark.parametrize(
    ("pattern", "words"), [("(", "not a valid"), ("(a{9999}){9999}", "too large"), ("a" * 3000, "too long")], ids=len
)
def test_bad_patterns(start, pattern, words):
    assert words in start({"a": "a"}).call("search", pattern=pattern)


def test_a_pattern_that_backtracks_for_ever_is_stopped(start):
    agent = start({"a": "a" * 60 + "!"})
    with pytest.raises(Refusal, match="simpler pattern"):
        list(search(agent.draft, agent.root, agent.root / "a", r"(a|aa)+\1$", seconds=0.05))


@pytest.mark.usefixtures("either_way")
def test_the_draft_and_unsaved_text_are_listed_and_searched(start):
    agent = start({"edited": "hay", "gone": "needle", "moved": "needle", "typed": "hay", "lost": "needle"})
    agent.open("typed", "needle")
    agent.open("lost", "hay")
    agent.call("edit_file", path="edited", old_text="hay", new_text="needle")
    agent.call("delete_file", path="gone")
    agent.call("move_file", path="moved", to="new/place")
    assert agent.call("list_files") == "edited\nlost\nnew/place\ntyped"
    assert found_in(agent.call("search", pattern="needle")) == ["edited", "new/place", "typed"]
    assert agent.call("list_files", path="new") == "new/place"
    assert agent.call("search", pattern="needle", path="new") == "new/place:1: needle"


@pytest.mark.usefixtures("either_way")
def test_listing_search_and_mentions_take_gits_answer(start, tmp_path):
    tracked = ["build/kept.py", "node_modules/patched/deep/er/index.js", "sub/a.log"]
    ignored = ["build/out.py", "node_modules/other/index.js", "b.log", "sub/build/a", ".cache/a"]
    rules = {".gitignore": "build/\n/b.log\n*.log\n*.{x,y}\n", ".cache/.gitignore": "*", ".ignore": "unsearched"}
    agent = start({**dict.fromkeys([*tracked, *ignored, "a.x", "unsearched"], "needle"), **rules})
    write_files(tmp_path, {".gitignore": "*", ".ignore": "*"})
    write_files(agent.root, {"sub/.gitignore": "build"})
    for folder, names in (("sub", ["a.log"]), (".", tracked[:2])):
        subprocess.run(["git", "init", "--quiet"], cwd=agent.root / folder, check=True)
        subprocess.run(["git", "add", "--force", *names], cwd=agent.root / folder, check=True)
    assert found_in(agent.call("search", pattern="needle")) == ["a.x", *tracked]
    for folder, name in zip(("build", "node_modules/patched", "sub"), tracked, strict=True):
        assert found_in(agent.call("search", pattern="needle", path=folder)) == [name]
    listed = [".gitignore", ".ignore", "a.x", "sub/.gitignore", "unsearched", *tracked]
    assert agent.call("list_files").split("\n") == sorted(listed)
    assert agent.call("list_files", path="node_modules/other") == "node_modules/other/index.js"
    mentions = mentioned_files("kept.py, index.js, a.log, out.py", agent.draft, agent.folders)
    assert [agent.folders.name(each.path) for each in mentions if each.exists] == tracked


def test_a_folder_inside_another_counts_once_even_if_ignored(start):
    agent = start({".gitignore": "vendor", "inner/a": "needle", "vendor/a": "needle"})
    agent.folders.set([agent.root, agent.root / "inner", agent.root / "vendor"])
    assert found_in(agent.call("search", pattern="needle")) == ["inner/a", "vendor/a"]
    assert agent.call("list_files") == ".gitignore\ninner/a\nvendor/a"


def test_long_results_are_cut_and_say_so(start):
    agent = start({"a": "needle\n" * 500, "small/a": "", **{f"big/{number}": "" for number in range(200)}})
    *matches, note = agent.call("search", pattern="needle").split("\n")
    assert len(matches) == 100 and "There are more" in note
    assert agent.call("list_files") == "a\nbig/\nsmall/a\n[There is more: list a folder, or search.]"


def test_a_listing_that_is_full_reads_no_more_folders(start, monkeypatch):
    agent = start({f"p{folder:02}/{number}": "" for folder in range(40) for number in range(100)})
    opened, scandir = set(), os.scandir
    monkeypatch.setattr(os, "scandir", lambda path: opened.add(Path(path).name) or scandir(path))
    *names, note = agent.call("list_files").split("\n")
    assert {name.partition("/")[0] for name in names} == {f"p{folder:02}" for folder in range(40)}
    assert "There is more" in note and "p00" in opened and "p39" not in opened


def test_listing_obeys_ignore_rules_and_follows_no_link(start):
    agent = start({".gitignore": "*.log\n[z-a\n", "src/a": "", "src/a.log": "", "src/__pycache__/a": "", ".git/a": ""})
    (agent.root / "up").symlink_to("..")
    assert agent.call("list_files") == ".gitignore\nsrc/a\nup/"
    assert agent.call("list_files", path="src") == "src/a"
    assert "not a folder" in agent.call("list_files", path="src/a")
    assert "does not exist" in agent.call("search", pattern="a", path="missing")


def test_which_files_are_secret():
    secret = [".env", ".env.local", ".env-prod", "prod.env", "id_rsa_work", "a.PEM", ".ssh/config", "secrets.yaml"]
    plain = [".env.example", "id_rsa.pub", "environment.py", "keys.py"]
    assert [name for name in secret + plain if is_secret(Path(name))] == secret
