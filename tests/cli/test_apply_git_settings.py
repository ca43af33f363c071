"""Patches as real git makes them under its users' settings."""

import shutil
import subprocess

import pytest

from kognisant_lsp.core.base.errors import Refusal
from tests.cli.test_apply import GIT_ENVIRONMENT, our_apply
from tests.core.workspace.project import files_in, write_files

TEXT = "1\n\n2\n3\n\n4\n"
EDITED = ["src/a", "a/b", "b", "two words/é b", 'say "hi"']
BEFORE = {**dict.fromkeys(EDITED, TEXT), "src/gone": "gone\n", "a/old name": "moved\n" * 20 + "x\n"}
AFTER = {**dict.fromkeys(EDITED, TEXT.replace("3", "3\nnew")), "b.d/new name": "moved\n" * 20 + "y\n", "w/empty": ""}


def git(root, command):
    identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com"]
    return subprocess.check_output(["git", *identity, *command.split()], cwd=root, env=GIT_ENVIRONMENT).decode()


@pytest.fixture(scope="module")
def history(tmp_path_factory):
    root = tmp_path_factory.mktemp("history")
    git(root, "init --quiet")
    (root / ".git/message").write_text("Change\n\n- one reason\n+ another\n")
    for files in (BEFORE, {**BEFORE, "b": "between\n"}, AFTER):
        git(root, "rm -rq --ignore-unmatch .")
        write_files(root, files)
        git(root, "add .")
        git(root, "commit -qF .git/message")
    return root


@pytest.mark.parametrize(
    "command",
    [
        "-c diff.mnemonicPrefix=true diff HEAD~2",
        "-c diff.mnemonicPrefix=true diff --cached HEAD~2",
        "-c diff.noprefix=true diff HEAD~2",
        "-c diff.noprefix=true format-patch --stdout HEAD~2",
        "diff --src-prefix=before/ --dst-prefix=b/ HEAD~2",
        "diff -R HEAD HEAD~2",
        "-c core.quotePath=false -c diff.suppressBlankEmpty=true -c diff.renames=false diff HEAD~2",
        "-c diff.context=1 -c diff.algorithm=histogram -c core.abbrev=no log -p --reverse HEAD~2..",
        "-c format.signOff=true -c format.coverLetter=true -c format.thread=deep format-patch --stdout HEAD~2",
    ],
)
def test_applied(history, tmp_path, command):
    write_files(tmp_path / "p", BEFORE)
    our_apply(tmp_path / "p", git(history, command))
    assert files_in(tmp_path / "p") == AFTER


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("-c color.ui=always diff HEAD~2", "--no-color"),
        ("-c diff.context=0 diff HEAD~2", "-U3"),
        ("diff --src-prefix=old: --dst-prefix=new: HEAD~2", "--src-prefix=a/"),
        ("diff --src-prefix=x/y/ --dst-prefix=z/w/ HEAD~2", "--src-prefix=a/"),
        ("diff --word-diff HEAD~2", "malformed"),
        ("-c diff.external=echo diff HEAD~2", "changes no file"),
    ],
)
def test_refused(history, tmp_path, command, words):
    write_files(tmp_path / "p", BEFORE)
    with pytest.raises(Refusal, match=words):
        our_apply(tmp_path / "p", git(history, command))
    assert files_in(tmp_path / "p") == BEFORE


@pytest.mark.parametrize("style", ["short", "log"])
def test_a_submodules_change_is_not_passed_over(history, tmp_path, style):
    root = shutil.copytree(history, tmp_path / "p")
    git(root, f"update-index --add --cacheinfo 160000,{'1' * 40},zz")
    git(root, "commit -qm Add")
    git(root, f"update-index --cacheinfo 160000,{'2' * 40},zz")
    with pytest.raises(Refusal, match="submodule"):
        our_apply(root, git(root, f"-c diff.submodule={style} diff --cached"))


def test_a_namesake_in_a_subfolder_is_not_changed(history, tmp_path):
    root = shutil.copytree(history, tmp_path / "p")
    write_files(root, {"a/b": TEXT})
    with pytest.raises(Refusal, match="outside this folder"):
        our_apply(root / "a", git(root, "diff HEAD~2 HEAD -- b"))
    assert (root / "a/b").read_text() == TEXT
