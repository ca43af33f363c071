import os
import subprocess

import pytest

from kognisant_lsp.core.workspace.project_files import belonging_among, project_files, repository_of, tracked_among


@pytest.fixture
def root(tmp_path, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


def git(folder, *arguments):
    settings = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "protocol.file.allow=always"]
    subprocess.run(["git", *settings, *arguments], cwd=folder, check=True, capture_output=True)


def write(folder, *files):
    for each in files:
        for name, text in each.items() if isinstance(each, dict) else [(each, "")]:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / name).write_text(text)


def commit(folder, *files):
    write(folder, *files)
    git(folder, "init")
    git(folder, "add", "--force", ".")
    git(folder, "commit", "-m", "Start")


def check(root, expected):
    """The list is as expected, and asking about each file on disk gives the same answer."""
    assert project_files(root) == sorted(expected)
    everything = [path for path in root.rglob("*") if path.is_symlink() or path.is_file()]
    for rule_files in ({}, {root / "elsewhere/.gitignore": b"*"}):
        assert belonging_among(root, everything, rule_files) == {root / name for name in expected}


def test_a_tracked_file_is_never_ignored(root):
    tracked = ["build/keep", "a.log", "node_modules/patched/index.js"]
    commit(root, {".gitignore": "build/\n*.log\n"}, *tracked)
    write(root, "build/out", "b.log", "node_modules/patched/new.js", "new")
    check(root, [".gitignore", "new", *tracked])
    assert tracked_among(root, [root / "a.log", root / "new", root / "build", root.parent]) == {root / "a.log"}


def test_global_excludes_and_info_exclude_count(root):
    commit(root, "a")
    write(root.parent, {"config/git/ignore": "*.swp\n"})
    write(root, {".git/info/exclude": "notes\n"}, "a.swp", "notes")
    check(root, ["a"])


@pytest.mark.parametrize("place", ["in a repository", "in none", "without git"])
def test_environments_and_folders_that_ignore_themselves(root, place, monkeypatch):
    write(root.parent, {".gitignore": "*\n"})
    if place != "in none":
        git(root, "init")
    if place == "without git":
        monkeypatch.setenv("PATH", "")
    write(root, {".gitignore": "\ufeff*.log\r\npyvenv.cfg\r\n", ".pytest_cache/.gitignore": "*"}, ".pytest_cache/v/a")
    write(root, "a.log", "env/pyvenv.cfg", "env/lib/a.py", "src/__pycache__/a", "node_modules/a", "venv/module.py")
    write(root, {".ignore": "venv", ".clineignore": "venv"})
    (root / "link").symlink_to("venv")
    os.mkfifo(root / "pipe")
    check(root, [".clineignore", ".gitignore", ".ignore", "link", "venv/module.py"])


def test_submodules_and_nested_repositories_have_their_own_rules(root):
    commit(root.parent / "library", {".gitignore": "*.o\n"}, "kept.o", "a.log")
    commit(root, {".gitignore": "*.log\nvendor/\n"})
    git(root, "submodule", "add", "--force", "../library", "vendor/library")
    commit(root / "nested", "b.log")
    commit(root / "vendor/clone", "a")
    write(root, "vendor/library/new.o", "vendor/library/new.log", "nested/c")
    library = [f"vendor/library/{name}" for name in (".gitignore", "kept.o", "a.log", "new.log")]
    check(root, [".gitignore", ".gitmodules", "nested/b.log", "nested/c", *library])
    assert tracked_among(root, [root / "vendor/library/kept.o", root / "nested/c"]) == {root / "vendor/library/kept.o"}


def test_a_plain_folder_of_repositories(root):
    commit(root / "one", {".gitignore": "*.log\n"}, "a.log")
    write(root, "one/b.log", "c.log")
    check(root, ["c.log", "one/.gitignore", "one/a.log"])


def test_a_worktree(root):
    commit(root, "a")
    write(root, {".git/info/exclude": "notes\n"})
    git(root, "worktree", "add", "../other")
    write(other := root.parent / "other", "notes", "b")
    check(other, ["a", "b"])
    found = repository_of(other)
    assert (found.top, found.git_folder, found.common_folder) == (other, root / ".git/worktrees/other", root / ".git")


def test_a_subfolder_obeys_its_repository(root):
    commit(root, {".gitignore": "*.log\n/app/out\n"}, "app/a.log", "other")
    write(root, "app/b.log", "app/out/a", "app/new")
    check(root / "app", ["a.log", "new"])
    assert repository_of(root / "app").common_folder == root / ".git"


@pytest.mark.parametrize("rules", ["*\n", "/*\n!.bashrc\n", "project/\n", "project/*\n", "*\n!*/\n"])
def test_a_folder_that_the_dotfiles_repository_ignores_has_no_repository(root, rules):
    commit(root.parent, {".gitignore": rules}, ".bashrc")
    write(root, {".gitignore": "*.log\n"}, "src/a", "a.log")
    assert repository_of(root) is None
    check(root, [".gitignore", "src/a"])


def test_tracked_files_that_are_gone_or_have_become_something_else(root):
    commit(root, "a", "deleted", "folder_now", "link_now/a")
    (root / "deleted").unlink()
    (root / "folder_now").unlink()
    write(root, "folder_now/a")
    (root / "link_now").rename(root.parent / "outside")
    (root / "link_now").symlink_to("../outside")
    check(root, ["a", "folder_now/a", "link_now"])
    assert belonging_among(root, [root / "link_now/new"], {}) == {root / "link_now/new"}


def test_odd_names(root):
    names = [os.fsdecode(b"caf\xe9"), "two\nlines", ":(top)a", "*", "-a", "é", 'a "b"\\']
    commit(root := root / "line\nbreak", {".gitignore": "*.log\n"}, *(f"{name}.log" for name in names))
    write(root, *names, *(f"{name}2.log" for name in names))
    check(root, [".gitignore", *names, *(f"{name}.log" for name in names)])


def test_inherited_variables_do_not_lead_to_another_repository(root, monkeypatch):
    commit(root, {".gitignore": "*.log"}, "a.log")
    commit(other := root.parent / "other", "b")
    for name, value in {"DIR": other / ".git", "INDEX_FILE": other / ".git/index", "WORK_TREE": other}.items():
        monkeypatch.setenv(f"GIT_{name}", str(value))
    monkeypatch.setenv("GIT_LITERAL_PATHSPECS", "1")
    check(root, [".gitignore", "a.log"])


def test_git_writes_nothing_and_runs_no_monitor(root):
    commit(root, {".gitignore": "*.log"}, "a.log")
    git(root, "config", "core.untrackedCache", "true")
    git(root, "config", "core.fsmonitor", f"touch {root / '.git/ran'}")
    before = {path: path.stat().st_mtime_ns for path in root.rglob("*")}
    check(root, [".gitignore", "a.log"])
    assert {path: path.stat().st_mtime_ns for path in root.rglob("*")} == before


def test_a_repository_that_git_refuses_is_a_plain_folder(root):
    commit(root, {".gitignore": "*.log"}, "a.log", "b")
    git(root, "config", "core.repositoryFormatVersion", "99")
    assert repository_of(root) is None
    check(root, [".gitignore", "b"])


@pytest.mark.parametrize("has_repository", [True, False])
def test_files_that_do_not_exist_under_rules_that_do_not_exist(root, has_repository):
    write(root, {".gitignore": "*.log\nout/\n", "src/.gitignore": "*.tmp\n"})
    if has_repository:
        git(root, "init")
    rule_files = {root / ".gitignore": b"out/\n*.o\n", root / "src/.gitignore": None, root / "cache/.gitignore": b"*"}
    kept = {root / name for name in ("a.log", "src/a.tmp", "new/deep/a", "src/out", ".kognisant/config.toml")}
    dropped = ["a.o", "out/a", "cache/.gitignore", "cache/v/a", ".git/config", "env/pyvenv.cfg", "env/bin/a", "../a"]
    paths = {*kept, *(root.joinpath(name).resolve() for name in dropped)}
    assert belonging_among(root, paths, rule_files) == kept
