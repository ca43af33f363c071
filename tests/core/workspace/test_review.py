import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.operations import CreateFile
from kognisant_lsp.core.text.lines import split_lines
from kognisant_lsp.core.workspace import applying
from kognisant_lsp.core.workspace.branch import current_branch
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.draft import MOST_HUNKS, Draft
from tests.core.text.strategies import ODD_WORDS, revisions
from tests.core.workspace.project import Project, write_files

FIVE = "1\n2\n3\n4\n5\n"


@settings(max_examples=120)
@given(revisions(ODD_WORDS.map(lambda word: word.lstrip("\ufeff"))), st.sampled_from(["", "\ufeff"]), st.data())
def test_accepting_every_hunk_in_any_order_gives_the_draft(tmp_path_factory, revision, mark, data):
    old, new = revision
    project = Project(tmp_path_factory.mktemp("project"), {"a": mark + old})
    project.write("a", new)
    one_by_one = st.permutations([[each] for each in project.hunk_ids()])
    for ids in data.draw(st.just([project.hunk_ids()]) | one_by_one):
        assert [each.hunk.id for each in project.accept(ids).applied] == ids
        assert project.read("a") == new
    assert project.files() == {"a": mark + new} and project.review.proposal() is None
    if old != new:
        assert not project.undo().conflicts
        assert project.files() == {"a": mark + old}


def test_two_hundred_hunks_in_a_long_file(tmp_path):
    old = "".join(f"line {number}\n" for number in range(20_000))
    project = Project(tmp_path / "p", {"a": old})
    project.write("a", old.replace("00\n", "00 drafted\n").replace("line 0\n", ""))
    project.save("a", old.replace("50\n", "50 typed\n"))
    merged = project.read("a")
    assert len(project.accept().applied) == 200
    assert project.files() == {"a": merged} and merged.count("typed") == 200


def test_hunks_count_towards_the_limit_once_across_files_and_layers(tmp_path):
    def marked(mark):
        return tuple(f"{number}{mark * (number % 2)}\n" for number in range(MOST_HUNKS + 2))

    project = Project(tmp_path / "p", dict.fromkeys("ab", "".join(marked(""))))
    project.draft.revise(project.root / "a", marked(""), marked("x"))
    fork = project.draft.fork()
    fork.revise(project.root / "a", marked("x"), marked("y"))
    with pytest.raises(Refusal, match="20,002 hunks"):
        fork.revise(project.root / "b", marked(""), marked("x"))
    assert fork.own_paths() == {project.root / "a"}


def test_a_huge_change_among_equal_lines_is_one_hunk(tmp_path):
    project = Project(tmp_path / "p", {"a": "a\nb\n" * 500_000})
    project.write("a", "a\nc\n" * 500_000)
    assert len(project.hunk_ids()) == 1 and project.read("a") == "a\nc\n" * 500_000


@pytest.mark.parametrize("now", ["1\n2 mine\nx\n3\n", "1\n2\nx\n3 mine\n", "1\nx mine\n3\n", "1\n2 mine\nx mine\n3\n"])
def test_an_insertion_that_arrived_unconfirmed_and_was_typed_next_to_is_not_made_twice(tmp_path, now):
    project = Project(tmp_path / "p", {"a": "1\n2\n3\n"})
    project.write("a", "1\n2\nx\n3\n")
    project.save("a", now)
    assert not project.accept().applied and project.files() == {"a": now}


def test_an_insertion_does_not_follow_a_brace_that_matches_by_chance(tmp_path):
    project = Project(tmp_path / "p", {"a": "a\nb\n}\nc\nend\n}\n"})
    project.write("a", "a\nb\nx\n}\nc\nend\n}\n")
    project.save("a", "mine\n}\na 2\nb 2\nend\n}\n")
    assert len(project.accept().conflicts) == 1


def test_a_conflict_waits_with_its_id_and_clears_when_the_typing_is_taken_back(tmp_path):
    project = Project(tmp_path / "p", {"a": FIVE})
    project.write("a", "x\n2\n3\n4\ny\n")
    first, _ = project.hunk_ids()
    project.save("a", FIVE.replace("1", "mine"))
    assert [each.hunk.id for each in project.accept().conflicts] == [first]
    assert project.files() == {"a": "mine\n2\n3\n4\ny\n"}
    assert project.review.proposal().line == "a, +1 -1, 1 conflict"
    project.save("a", "1\n2\n3\n4\ny\n")
    assert [each.hunk.id for each in project.accept().applied] == [first]


@pytest.mark.parametrize(
    ("change", "saved"),
    [
        pytest.param(lambda draft, root: draft.delete(root / "a"), "a", id="delete of a changed file"),
        pytest.param(lambda draft, root: draft.move(root / "a", root / "b"), "a", id="move of a changed file"),
        pytest.param(lambda draft, root: draft.move(root / "a", root / "b"), "b", id="move onto a file"),
        pytest.param(lambda draft, root: draft.write(root / "b", ("x\n",)), "b", id="create onto a file"),
    ],
)
def test_a_whole_file_change_gives_way_to_the_user(tmp_path, change, saved):
    project = Project(tmp_path / "p", {"a": FIVE})
    change(project.draft, project.root)
    project.save(saved, "mine\n")
    assert len(project.accept().conflicts) == 1
    assert project.files() == {"a": FIVE, saved: "mine\n"}


def test_typing_at_any_moment_of_a_merge_is_not_undone(tmp_path):
    path = tmp_path / "a"

    class Typist(Buffers):
        def __init__(self, reads_before_typing):
            self.left = reads_before_typing

        def read(self, _):
            self.left -= 1
            return split_lines(FIVE if self.left >= 0 else FIVE.replace("3", "mine"))

        def paths(self):
            return {path}

    for moment in range(2, 20):
        typist = Typist(moment)
        draft = Draft(typist)
        draft.write(path, split_lines("x\n2\n3\n4\n5\n"))
        draft.revise(path, split_lines("x\n2\n3\n4\n5\n"), split_lines("x\n2\n3\n4\ny\n"))
        typist.left = 0
        assert "".join(draft.read(path)) == "x\n2\nmine\n4\ny\n"


def test_nothing_is_deleted_after_a_failure(tmp_path):
    class Full(Project):
        async def apply(self, operation):
            if isinstance(operation, CreateFile):
                raise Refusal("The disk is full.")
            await super().apply(operation)

    project = Full(tmp_path / "p", {"a": FIVE})
    project.write("b", FIVE)
    project.draft.delete(project.root / "a")
    assert project.accept().refusals == ["The disk is full."]
    assert project.files() == {"a": FIVE} and len(project.hunk_ids()) == 2


def test_an_edit_that_the_editor_only_claims_stays_pending(tmp_path, monkeypatch):
    monkeypatch.setattr(applying, "_CONFIRM_SECONDS", 0.01)
    project = Project(tmp_path / "p", {"a": FIVE})
    project.open("a", FIVE)
    project.write("a", "x\n")
    assert "did not apply" in project.accept().refusals[0]
    assert len(project.hunk_ids()) == 1


def test_a_file_that_became_a_link_is_not_written_through(tmp_path):
    project = Project(tmp_path / "p", {"a": FIVE, "b": FIVE})
    project.write("a", "x\n")
    (project.root / "a").unlink()
    (project.root / "a").symlink_to("b")
    assert "has become a link" in project.accept().refusals[0]
    assert project.files()["b"] == FIVE


def test_undo_keeps_what_was_typed_since(tmp_path):
    project = Project(tmp_path / "p", {"a": FIVE})
    project.write("a", "x\n2\n3\n4\ny\n")
    project.accept()
    project.save("a", "x\n2\nmine\n4\nmine too\n")
    assert len(project.undo().conflicts) == 1
    assert project.files() == {"a": "1\n2\nmine\n4\nmine too\n"}


def test_a_deleted_file_comes_back_with_its_bom_and_can_be_edited(tmp_path):
    project = Project(tmp_path / "p", {"a": "\ufeff1\r\n"})
    project.draft.delete(project.root / "a")
    project.accept()
    project.undo()
    project.write("a", "1\r\n2\r\n")
    assert not project.accept().refusals
    assert project.files() == {"a": "\ufeff1\r\n2\r\n"}


@pytest.mark.parametrize(
    ("files", "branch"),
    [
        ({".git/HEAD": "ref: refs/heads/fix/one\n"}, "fix/one"),
        ({".git/HEAD": "0123abcd\n"}, None),
        ({".git": "gitdir: real\n", "real/HEAD": "ref: refs/heads/tree\n"}, "tree"),
    ],
)
def test_the_branch(tmp_path, files, branch):
    write_files(tmp_path, files)
    assert current_branch(tmp_path / "below") == branch


@pytest.mark.parametrize("other_half", ["create", "move", "edit"])
def test_a_deletion_waits_for_another_change_that_is_in_conflict(tmp_path, other_half):
    project = Project(tmp_path / "p", {"a": FIVE, "c": "c\n", **({"z": "z\n"} if other_half == "edit" else {})})
    project.draft.delete(project.root / "a")
    if other_half == "move":
        project.draft.move(project.root / "c", project.root / "z")
    else:
        project.write("z", FIVE)
    project.save("z", "mine\n")
    for _ in range(2):
        outcome = project.accept()
        assert not outcome.applied and "a is not deleted" in outcome.refusals[0]
    assert project.files()["a"] == FIVE
    assert project.accept(project.hunk_ids()[:1]).applied and "a" not in project.files()
