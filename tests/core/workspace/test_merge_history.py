"""Merges that need to know more than the texts: how a hunk came about, and who made a change."""

import pytest

from tests.core.workspace.project import Project


def conflicts_of(project):
    return [hunk.conflict for change in project.draft.changes() for hunk in change.hunks]


def draft_in_a_turn(project, text):
    fork = project.draft.fork()
    path = project.root / "a"
    fork.revise(path, fork.read(path), tuple(text.splitlines(keepends=True)))
    return fork


def test_an_insertion_does_not_land_above_its_line_when_that_goes_and_comes_back(tmp_path):
    project = Project(tmp_path, {"a": "one\ntwo\nend\n"})
    project.review.revise(draft_in_a_turn(project, "one\ntwo\nafter two\nend\n"))
    project.save("a", "one\nend\n")
    project.review.revise(draft_in_a_turn(project, "after two\nend\n"))
    assert conflicts_of(project) == [False]
    project.save("a", "one\ntwo\nend\n")
    assert not project.accept().applied and project.files() == {"a": "one\ntwo\nend\n"}


def test_nor_when_the_insertion_is_the_later_of_the_two_edits(tmp_path):
    project = Project(tmp_path, {"a": "one\ntwo\nend\n"})
    project.review.revise(draft_in_a_turn(project, "two\nend\n"))
    fork = draft_in_a_turn(project, "two\nafter two\nend\n")
    project.save("a", "one\nend\n")
    project.review.revise(fork)
    assert conflicts_of(project) == [False]
    project.save("a", "one\ntwo\nend\n")
    assert conflicts_of(project) == [True]


def test_undo_does_not_put_back_a_line_that_the_user_erased_while_the_editor_skipped_the_edit(tmp_path):
    class SkippingEditor(Project):
        async def apply(self, operation):
            if self.read("a") == "two\n":
                self.open("a", "one\ntwo\ntyped\n")
                self.open("a", "two\ntyped\n")
            else:
                pytest.fail(f"The undo sent {operation}.")

    project = SkippingEditor(tmp_path, {"a": "one\ntwo\n"})
    project.open("a", "one\ntwo\n")
    project.write("a", "two\n")
    project.accept()
    outcome = project.undo()
    assert not outcome.applied and [each.hunk.new for each in outcome.conflicts] == [("one\n",)]


@pytest.mark.parametrize("accepts", [1, 2])
def test_undo_adds_no_second_form_of_a_line_after_the_buffer_is_dropped(tmp_path, accepts):
    on_disk = "start\nx = 1\nmiddle\nend\n"
    project = Project(tmp_path, {"a": "start\nlimit = read_limit()\ntyped\nmiddle\nend\nlast\n"})
    project.write("a", "start\ntyped\nmiddle\nend\n")
    for hunk_id in project.hunk_ids()[:accepts]:
        project.accept([hunk_id])
    project.save("a", on_disk + "last\n")
    assert project.undo().conflicts and project.files() == {"a": on_disk + "last\n"}
