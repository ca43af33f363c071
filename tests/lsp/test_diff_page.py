"""The shown `.diff`: a code action on one of its lines must decide the hunk that the user is looking at."""

from pathlib import Path

from hypothesis import given
from hypothesis import strategies as st
from unidiff import PatchSet

from kognisant_lsp.core.base.proposal import Proposal
from kognisant_lsp.core.text.hunks import diff
from kognisant_lsp.core.text.lines import split_lines
from kognisant_lsp.core.workspace.describe import describe_file, summary_line
from kognisant_lsp.core.workspace.file_draft import FileDraft
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.lsp.plain.diff_page import DiffPage

ROOT = Path("/project")


def editing(name, before, after):
    before = split_lines(before)
    return FileDraft.editing(ROOT / name, before, diff(before, split_lines(after)))


def page_of(*changes):
    files = [describe_file(change, Folders([ROOT]), change.path.as_uri(), {}) for change in changes]
    return DiffPage.of(Proposal(id="s.1", session_id="s", files=files, line=summary_line(files)))


def place_of(page, row):
    return page.place_at(page.text.split("\n").index(row))


@given(
    fates=st.lists(st.sampled_from(["keep", "keep", "drop", "change", "insert"]), min_size=1, max_size=25),
    line_end=st.sampled_from(["\n", "\r\n"]),
    odd=st.sampled_from(["", "😀", "\u2028"]),
)
def test_each_changed_row_belongs_to_its_own_hunk(fates, line_end, odd):
    old = [f"old{odd}{number}{line_end}" for number in range(len(fates))]
    new = [
        {"keep": line, "drop": "", "change": f"new{number}{line_end}", "insert": f"new{number}{line_end}{line}"}[fate]
        for number, (line, fate) in enumerate(zip(old, fates, strict=True))
    ]
    page = page_of(editing("a.py", "".join(old), "".join(new) + f"last{line_end}"))
    (file,) = page.proposal.files
    for hunk in file.hunks:
        for row in [*(f"-{line}" for line in hunk.old_lines), *(f"+{line}" for line in hunk.new_lines)]:
            assert place_of(page, row) == (file, hunk)
    assert "\r" not in page.text


def test_the_page_is_a_patch_whose_headers_belong_to_their_files():
    page = page_of(
        editing("a.py", "a\nb", "a\nc"),
        FileDraft.creating(ROOT / "new.py", ["made\n"]),
        FileDraft.deleting(ROOT / "gone.py", ["lost\n"]),
        editing("old.py", "same\n", "same\n").moving(ROOT / "moved.py"),
    )
    edited, created, deleted, moved = page.proposal.files
    assert [each.path for each in PatchSet(page.text)] == ["a.py", "new.py", "gone.py", "moved.py"]
    assert place_of(page, "+++ b/a.py") == (edited, None)
    assert place_of(page, "+c") == (edited, edited.hunks[0])
    assert place_of(page, "+made") == (created, created.hunks[0])
    assert place_of(page, "-lost") == (deleted, deleted.hunks[0])
    assert place_of(page, "rename to moved.py") == (moved, None)
    assert page.place_at(0) is None
    assert page.place_at(1000) is None


def test_a_conflict_is_listed_above_the_patch_and_not_in_it():
    change = editing("a.py", "a\nb\nc\nd\ne\n", "A\nb\nc\nd\nE\n").rebased(split_lines("a\nb\nc\nd\nmine\n"))
    page = page_of(change)
    (file,) = page.proposal.files
    assert place_of(page, "#  +E") == (file, file.hunks[1])
    assert place_of(page, "+A") == (file, file.hunks[0])
    assert "a.py line 5" in page.text
    assert PatchSet(page.text).added == 1


def test_rows_that_a_lone_cr_has_shifted_name_only_their_file():
    above = "a\rb\rc\rd\re\n"
    page = page_of(editing("a.py", above + "x\nkeep\ny\n", above + "X\nkeep\nY\n"))
    (file,) = page.proposal.files
    assert [place_of(page, row) for row in ("-x", "+X", "-y", "+Y")] == [(file, None)] * 4


def test_terminal_escapes_and_reordering_marks_are_spelled_out():
    page = page_of(editing("a.py", "a\n", "b\x1b[2J\u202e\f\tc\n"))
    assert "+b\\x1b[2J\\u202e\\x0c\tc\n" in page.text


def test_a_hunk_says_which_task_made_it():
    proposal = page_of(editing("a.py", "one\n", "two\n")).proposal
    (file,) = proposal.files
    file = file.model_copy(update={"hunks": [file.hunks[0].model_copy(update={"task": "Count\nhigher"})]})
    page = DiffPage.of(proposal.model_copy(update={"files": [file]}))
    assert place_of(page, "# a.py line 1: Count higher") == (file, file.hunks[0])
    assert len(PatchSet(page.text)) == 1
