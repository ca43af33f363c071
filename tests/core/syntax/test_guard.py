import pytest

from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.syntax.afterword import only_talks_now, talks_after_rewriting
from kognisant_lsp.core.syntax.guard import Passed, check_change
from kognisant_lsp.core.syntax.outcomes import Refused
from kognisant_lsp.core.syntax.passage import Passage
from kognisant_lsp.core.text.lines import split_lines
from tests.core.syntax.helpers import table

TWO = "@a\ndef f():\n    return 1\n\ndef g():\n    return 2\n"
NOTEBOOK = '{"cells": [{"source": ["a = 1"]}]}\n'
UNKNOWN_SYNTAX = "function f() {\n  a |> b;\n}\n\nfunction g() {\n  c();\n}\n"
# The file, what is replaced in it, and the reason for a refusal or else the notes.
EDITS = {
    "harmless": ("a.py", TWO, "1", "3", ()),
    "broken": ("a.py", TWO, "g():", "g(:", "not valid Python"),
    "badly indented": ("a.py", TWO, "    return 2", "    a\n      b", "not valid Python"),
    "a brace lost": ("a.rs", "fn f() {\n}\n", "}", "", "not valid Rust"),
    "an end lost": ("a.rb", "def f\n  1\nend\n", "end", "", "not valid Ruby"),
    "beside syntax that is newer than ours": ("a.js", UNKNOWN_SYNTAX, "c()", "d()", ()),
    "more syntax that is newer than ours": ("a.js", UNKNOWN_SYNTAX, "c()", "a |> d", ()),
    "broken beside newer syntax": ("a.js", UNKNOWN_SYNTAX, "c();\n}", "c();", "do not pair up"),
    "a notebook": ("a.ipynb", NOTEBOOK, "a = 1", 'print("a")', "not valid JSON"),
    "a line break in a notebook": ("a.ipynb", NOTEBOOK, "a = 1", "a\nb", "not valid JSON"),
    "a notebook with no cells": ("a.ipynb", NOTEBOOK, "cells", "cell", "list of cells"),
    "JSON with comments": ("a.json", '// A.\n{"a": 1}\n', "1", "2", ()),
    "broken JSON with comments": ("a.json", '// A.\n{"a": 1}\n', "1", "", "not valid JSON"),
    "a key twice in TOML": ("a.toml", "a = 1\nb = 2\n", "b", "a", "not valid TOML"),
    "YAML": ("a.yml", "a:\n  b: 1\n", "1", "[1", "not valid YAML"),
    "a component's script": ("a.vue", "<script>\nf()\n</script>\n", "f()", "f(", "not valid"),
    "a component's end tag": ("a.vue", "<script>\nf()\n</script>\n", "</script>", "", "<script>"),
    "a fence in a page": ("a.md", "```\na\n```\n", "a\n```", "a", "fence"),
    "no grammar": ("a.zig", "fn f() {\n}\n", "}", "", "do not pair up"),
    "a definition goes": ("a.py", TWO, "def g():\n    return 2\n", "", ("Removes `g`.",)),
    "a body is emptied": ("a.py", TWO, "return 2", "pass", ("Empties `g`.",)),
    "a decorator goes": ("a.py", TWO, "@a\n", "", ("Removes `@a` from `f`.",)),
    "an overload goes": (
        "A.java",
        "class A {\n  void f() {}\n  void f(int a) {}\n}\n",
        "  void f() {}\n",
        "",
        ("Removes `A.f`.",),
    ),
}


@pytest.mark.parametrize(**table(EDITS))
def test_an_explicit_edit_has_its_losses_named_and_any_other_is_refused_for_them(case):
    name, text, old, new, expected = case
    before, after = split_lines(text), split_lines(text.replace(old, new))
    verdict = check_change(name, before, after, is_explicit=True)
    if isinstance(expected, str):
        assert isinstance(verdict, Refused) and expected in verdict.reason, verdict
    else:
        assert verdict == Passed(expected)
    assert isinstance(check_change(name, before, after), Refused) is bool(expected)


@pytest.mark.parametrize(
    ("request_text", "is_allowed"),
    [
        ("Remove g", True),
        ("delete the `g()` function from a.py", True),
        ("remove f and g", True),
        ("g を削除して", True),
        ("Fix g", False),
        ("Remove the print from g", False),
        ("Remove g from f", False),
        ("Fix f, but don't delete g", False),
    ],
)
def test_a_definition_goes_only_if_the_request_says_so(request_text, is_allowed):
    verdict = check_change("a.py", split_lines(TWO), split_lines(TWO.partition("\ndef g")[0]), request_text)
    assert (verdict == Passed(("Removes `g`.",))) is is_allowed


def test_a_new_file_must_parse():
    assert isinstance(check_change("a.json", None, ["{"]), Refused)
    assert check_change("a.json", None, ["// A.\n", "{}"]) == Passed()


OLD = "func f() int {\n\treturn 1\n}\n"


@pytest.mark.parametrize(
    ("block", "more", "is_stopped"),
    [
        (OLD.replace("1", "2"), "\n\nThis", True),
        (OLD.replace("1", "2"), "\n这", True),
        (OLD.replace("1", "2"), "\n```", False),
        (OLD, "\n\nThat", False),
        (OLD.replace("1", "g()"), "\n\nAnd", False),
        ('import "os"\n', "\n\nAnd", False),
    ],
)
def test_talk_after_a_whole_rewrite_is_noticed(block, more, is_stopped):
    assert talks_after_rewriting(Passage("a.go", split_lines(OLD), range(3)), fenced(block), more) is is_stopped


def test_a_rewrite_that_repeats_its_block_is_stopped():
    passage, block = Passage("a.go", split_lines(OLD), range(3)), fenced(OLD.replace("1", "g()"))
    assert talks_after_rewriting(passage, f"{block}\n{block}", "\n")
    assert not talks_after_rewriting(passage, f"{fenced(OLD)}\n{block}", "\n")


@pytest.mark.parametrize(
    ("after", "is_stopped"),
    [
        ("\nThen:", False),
        ("\nIt was wrong. " + "word " * 20, True),
        ("\n" + fenced(OLD), True),
        ("\n```\n" + "A b. " * 30, False),
    ],
)
def test_talk_after_any_blocks_is_noticed(after, is_stopped):
    assert only_talks_now(fenced(OLD) + after, " more") is is_stopped
