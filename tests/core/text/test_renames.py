import pytest

from kognisant_lsp.core.text.lines import split_lines
from kognisant_lsp.core.text.renames import carried, only_renames


def carry(*texts):
    return "".join(carried(*map(split_lines, texts), "old", "new"))


@pytest.mark.parametrize(
    ("before", "renamed", "drafted", "merged"),
    [
        ("a\nold\n", "a\nnew\n", "b\nc\na\nold\n", "b\nc\na\nnew\n"),
        ("import old, x\n", "import new, x\n", "import old, y\n", "import new, y\n"),
        ("f(old=old)\r\n", "f(old=new)\r\n", "x = f(old=old)\r\n", "x = f(old=new)\r\n"),
        ("{ old }\n", "{ old: new }\n", "{ old };\n", "{ old: new };\n"),
        ("old()\nx\n", "new()\nx\n", "x\n", "x\n"),
        # What may be another symbol is left, for the model to be told of.
        ("{ old }\n", "{ old: new }\n", "f(old)\n", "f(old)\n"),
        ("a.old + b.old\n", "a.new + b.old\n", "b.old + a.old\n", "b.old + a.old\n"),
        ("x = old()\n", "x = new()\n", "x = it.old()\n", "x = it.old()\n"),
        ("x = old()\n", "x = new()\n", "old = 1\nx = old\n", "old = 1\nx = old\n"),
    ],
)
def test_a_rename_is_merged_with_the_draft(before, renamed, drafted, merged):
    assert carry(before, renamed, drafted) == merged


@pytest.mark.parametrize("after", ["f(older)", "f(new", "f(new, new)", "fnew(old)", "f()", "f(new$)"])
def test_anything_but_the_name_is_no_rename(after):
    assert only_renames("f(old)", "f(new=old)", "old", "new")
    assert not only_renames("f(old)", after, "old", "new")
