import sys

import pytest

from kognisant_lsp.core.storage.drafts import StoredFile
from kognisant_lsp.core.workspace import disk
from kognisant_lsp.core.workspace.describe import patch_of
from kognisant_lsp.core.workspace.file_draft import FileDraft
from kognisant_lsp.core.workspace.folders import Folders
from tests.cli.test_apply import git_apply, our_apply
from tests.core.workspace.project import Project

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no permission bits.")
STEPS = {
    "a move": ([("move", "a", "c")], "c"),
    "two moves": ([("move", "a", "d"), ("move", "d", "c")], "c"),
    "a move whose origin is written again": ([("move", "a", "c"), ("write", "a", ("new\n",))], "c"),
    "a move over a deleted file": ([("delete", "b"), ("move", "a", "b")], "b"),
    "a swap": ([("move", "a", "t"), ("move", "b", "a"), ("move", "t", "b")], "b"),
    "a move over a file, and on": ([("delete", "b"), ("move", "a", "b"), ("move", "b", "c")], "c"),
}


def modes(project):
    return {name: disk.mode(project.root / name) for name in project.files()}


def project_with(tmp_path, mode):
    project = Project(tmp_path / "p", {"a": "first\n", "b": "second\n"})
    (project.root / "a").chmod(mode)
    (project.root / "b").chmod(0o644)
    return project


@pytest.mark.parametrize("mode", [0o755, 0o600])
@pytest.mark.parametrize("has_a_fork_for_each_step", [False, True])
@pytest.mark.parametrize("name", STEPS)
def test_a_moved_file_keeps_its_mode_and_an_undo_restores_all(tmp_path, name, has_a_fork_for_each_step, mode):
    project = project_with(tmp_path, mode)
    before, (steps, target) = modes(project), STEPS[name]
    fork = project.draft.fork()
    for verb, *arguments in steps:
        getattr(fork, verb)(*(project.root / each if isinstance(each, str) else each for each in arguments))
        if has_a_fork_for_each_step:
            project.draft.absorb(fork)
            fork = project.draft.fork()
    assert fork.mode(project.root / target) == mode
    project.draft.absorb(fork)
    project.accept()
    assert (project.files()[target], modes(project)[target]) == ("first\n", mode)
    project.undo()
    assert modes(project) == before


@pytest.mark.parametrize("mode", [0o755, 0o600, 0o444])
def test_an_undone_deletion_has_its_mode(tmp_path, mode):
    project = project_with(tmp_path, mode)
    project.draft.delete(project.root / "a")
    project.accept()
    project.undo()
    assert modes(project) == {"a": mode, "b": 0o644}


@pytest.mark.parametrize("apply", [git_apply, our_apply])
def test_a_new_program_stays_one_through_edits_a_move_and_a_patch(tmp_path, apply):
    project = project_with(tmp_path, 0o644)
    project.draft.revise(project.root / "new", None, ("1\n",), 0o755)
    fork = project.draft.fork()
    fork.revise(project.root / "new", ("1\n",), ("2\n",))
    fork.move(project.root / "new", project.root / "run")
    project.draft.absorb(fork)
    (change,) = project.draft.changes()
    patch = patch_of(change, Folders([project.root]), for_git=True)
    apply(project.root, patch)
    assert project.files()["run"] == "2\n" and modes(project)["run"] & 0o100


def test_a_move_that_becomes_a_creation_keeps_its_bom(tmp_path):
    project = Project(tmp_path / "p", {"a": "\ufefffirst\n"})
    project.draft.move(project.root / "a", project.root / "c")
    fork = project.draft.fork()
    fork.write(project.root / "a", ("new\n",))
    project.draft.absorb(fork)
    project.accept()
    assert project.files()["c"] == "\ufefffirst\n"


def test_a_mode_is_stored_only_where_there_is_one(tmp_path):
    for mode in (None, 0o600):
        file = FileDraft.creating(tmp_path / "a", ("1\n",), mode)
        document = StoredFile.of(file).model_dump(exclude_defaults=True)
        assert ("mode" in document) == (mode is not None)
        assert StoredFile.model_validate(document).restored() == file
