from pathlib import Path

import pytest

from kognisant_lsp.core.text.hunks import diff
from kognisant_lsp.core.text.lines import split_lines
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.edits_to_tests import changes_tests, edits_to_tests, with_tests_as_they_were
from kognisant_lsp.core.workspace.file_draft import FileDraft
from kognisant_lsp.core.workspace.folders import Folders

PYTHON = """\
 def test_first():
     pass
 CASES = [
{table}    5,
 ]
 @pytest.fixture
 def test_data():
{fixture}    x = 1
     return 1
 class TestA:
     def test_sum(self):
         pass
 class TestB:
{namesake}    def test_sum(self):
{namesake}        assert 5
     def test_last(self):
         pass
"""
RUST = """\
 fn net() -> i32 {{
{code}    let x = 1;
     5
 }}
 #[cfg(test)]
 mod tests {{
{helper}    use super::*;
     #[test]
     fn first() {{}}
{test}    #[tokio::test]
{test}    async fn is_net() {{}}
 }}
"""


def adding(template, part):
    """The template with the lines of that part marked as added, and without those of the others."""
    marks = {each: "+" if each == part else "?" for each in ("table", "fixture", "namesake", "code", "helper", "test")}
    return "".join(line for line in split_lines(template.format(**marks)) if line[0] != "?")


def sides(marked):
    return [tuple(line[1:] for line in split_lines(marked) if line[0] != mark) for mark in "+-"]


def edits_in(root, name, marked):
    before, after = sides(marked)
    return edits_to_tests([FileDraft.editing(root / name, before, diff(before, after))], Folders([root]))


def added(text):
    return "".join(f"+{line}" for line in split_lines(text))


@pytest.mark.parametrize(
    ("name", "marked", "own", "other"),
    [
        ("test_a.py", adding(PYTHON, "namesake"), "test_a.py::TestB::test_sum", "test_a.py::TestA::test_sum"),
        ("test_a.py", added("def test_x(): pass\n"), "test_x (t.test_a.T.test_x)", "test_x (t.test_b.T.test_x)"),
        ("test_a.py", added("def test_a(): pass\n"), "*::test_a[1]", "test_a.py::test_b[test_a]"),
        ("a_test.go", added("package a\nfunc TestSum(t *T) {}\n"), "TestSum/empty", "TestSums"),
        ("src/lib.rs", adding(RUST, "test"), "tests::is_net", "tests::first"),
        ("ATest.java", added("class ATest {\n  @Test\n  void sums() {}\n}\n"), "shop.ATest.sums", "shop.ATest.taxes"),
        ("a.test.js", added("it('sums', () => {});\n"), "cart > sums", "cart > also sums"),
        ("a.test.js", added("describe('cart', () => { it('sums #1', () => {}) });\n"), r"cart sums \#1", "sums"),
        ("a.test.ts", added("it.each([1])('adds %d up', (n) => {});\n"), "a.test.ts > adds 1 up", "adds 1"),
        ("a_spec.rb", added("describe 'cart' do\n  it 'sums' do\n  end\nend\n"), "cart sums", "cart taxes"),
    ],
)
def test_a_hunk_gets_the_failures_of_its_own_tests(tmp_path, name, marked, own, other):
    [edit] = edits_in(tmp_path, name, marked)
    assert edit.own_failures([own, other]) == [own]
    assert not edit.is_surely_not_among([own])
    assert edit.is_surely_not_among(["something::else"])


@pytest.mark.parametrize(
    ("name", "marked"),
    [
        ("test_a.py", adding(PYTHON, "table")),
        ("test_a.py", adding(PYTHON, "fixture")),
        ("src/lib.rs", adding(RUST, "helper")),
        ("a_test.go", added("package a\nfunc testSum(t *T) {}\nfunc TestMain(m *M) {}\n")),
        ("a.test.js", added("// it('sums', () => {});\nconst isWord = pattern.test('sums');\n")),
    ],
)
def test_a_table_or_a_helper_is_in_no_test(tmp_path, name, marked):
    assert [each.tests for each in edits_in(tmp_path, name, marked)] == [[]]


@pytest.mark.parametrize("title", ["title", "`${\n  title}`"])
def test_nothing_is_known_of_a_test_whose_title_is_worked_out(tmp_path, title):
    [edit] = edits_in(tmp_path, "a.test.js", added(f"it({title}, () => {{}});\n"))
    assert not edit.own_failures(["title"])
    assert not edit.is_surely_not_among(["sums"])


@pytest.mark.parametrize(
    ("name", "marked", "is_of_tests"),
    [
        ("src/lib.rs", adding(RUST, "code"), False),
        ("src/lib.rs", adding(RUST, "test"), True),
        ("src/lib.rs", adding(RUST, "test").replace("+", "-"), True),
        ("test/app.js", " a();\n+b();\n", True),
        ("lib/app.js", " a();\n+b();\n", False),
    ],
)
def test_tests_are_told_from_code_whatever_the_folders_above_are_called(tmp_path, name, marked, is_of_tests):
    root, (before, after) = tmp_path / "tests" / "project", sides(marked)
    (root / name).parent.mkdir(parents=True)
    (root / name).write_text("".join(before))
    draft = Draft(project := Buffers())
    draft.revise(root / name, before, after)
    folders = Folders([tmp_path / "first", root])
    assert changes_tests(draft, project, folders) is is_of_tests
    assert bool(edits_to_tests(draft.changes(), folders)) is is_of_tests


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.py", 'def f():\n    """Give {0}.\n\n    >>> f()\n    {1}\n    """\n    return {0}\n'),
        ("a.rs", "/// Gives {0}.\n/// ```\n/// assert_eq!(f(), {1});\n/// ```\nfn f() -> i32 {{\n    {0}\n}}\n"),
        ("a.rs", "fn f() -> i32 {{\n    {0}\n}}\n#[test]\nfn t() {{\n    assert_eq!(f(), {1});\n}}\n"),
    ],
)
def test_the_tests_in_a_source_file_are_put_back(name, text):
    before, after, wanted = (tuple(split_lines(text.format(*each))) for each in [(1, 2), (3, 3), (3, 2)])
    assert with_tests_as_they_were(Path(name), before, after) == wanted
