from pathlib import Path

import pytest

from kognisant_lsp.core.base.editor import Diagnosis, Problem
from kognisant_lsp.core.base.operations import EditFile, LineEdit, MoveFile
from kognisant_lsp.core.context.intent import read_intent
from kognisant_lsp.core.session.new_errors import Baseline, request_to_fix
from kognisant_lsp.core.text.lines import split_lines
from kognisant_lsp.core.workspace.folders import Folders

FILE, OTHER = Path("/project/a.py"), Path("/project/b.py")
BEFORE, ACCEPTED = split_lines("one\ntwo\nthree\n"), "one\nadded\nTWO\nthree\n"


def errors(*found, path=FILE, checked=True):
    problems = [Problem(path, line, "error", *words) for line, *words in found]
    return Diagnosis(problems, frozenset([path] * checked))


def new_lines(before, after, now=ACCEPTED, moved=False):
    baseline = Baseline(before, {FILE: BEFORE})
    baseline.note(EditFile(FILE, BEFORE, [LineEdit(1, 2, "added\nTWO\n")]))
    if moved:
        baseline.note(MoveFile(FILE, OTHER))
    return [each.line for each in baseline.new_errors(after, lambda _: split_lines(now))]


@pytest.mark.parametrize(
    ("before", "after", "new"),
    [
        pytest.param(errors((2, "x")), errors((3, "x")), [], id="moved"),
        pytest.param(errors((2, "x")), errors((2, "x")), [], id="not checked again yet"),
        pytest.param(errors((2, "x")), errors((1, "x"), (3, "x")), [1], id="one more of a kind"),
        pytest.param(errors((0, "x")), errors((3, "x")), [3], id="one went and another came"),
        pytest.param(errors((1, "bad two", "E1")), errors((2, "bad TWO", "E1")), [], id="reworded"),
        pytest.param(errors((1, "x", "E1")), errors((2, "y", "E2")), [2], id="another fault on its line"),
        pytest.param(errors(checked=False), errors((0, "x"), (1, "y")), [1], id="never checked before"),
        pytest.param(errors(), errors((0, "x"), path=OTHER), [], id="opened since"),
        pytest.param(errors(), errors((0, "x"), path=OTHER, checked=False), [0], id="checked though closed"),
        pytest.param(errors(), Diagnosis([Problem(FILE, 1, "warning", "x")], frozenset()), [], id="a warning"),
    ],
)
def test_only_what_the_accept_brought_is_new(before, after, new):
    assert new_lines(before, after) == new


def test_errors_move_with_their_file():
    assert new_lines(errors((2, "x")), errors((0, "y"), (3, "x"), path=OTHER), moved=True) == [0]


def test_an_error_in_what_the_user_typed_since_is_theirs():
    assert new_lines(errors(), errors((0, "x"), (2, "y")), now="typed\n" + ACCEPTED) == [2]


def test_the_request_gets_tools_whatever_the_errors_say():
    found = errors(*((line, "Did you mean x? First add it, then test it ``` and then deploy.") for line in range(30)))
    request = request_to_fix(found.problems, Folders([FILE.parent]))
    assert read_intent(request, has_focus=True).classification == "COMPLEX"
    assert "a.py:10: " in request and "and 20 more" in request
