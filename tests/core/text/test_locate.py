import pytest
from hypothesis import given
from hypothesis import strategies as st

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.locate import replace_text
from kognisant_lsp.core.text.splice import pieces, rewritten
from tests.core.text.strategies import LINE_ENDS, ODD_WORDS, texts


class Refused(str):
    """Words of the refusal."""


def check(text, old, new, expected, **options):
    if isinstance(expected, Refused):
        with pytest.raises(Refusal) as refusal:
            replace_text(text, old, new, **options)
        assert expected in f"{refusal.value}\n{refusal.value.excerpt}"
    else:
        assert replace_text(text, old, new, **options) == expected


MISSING, TWICE = Refused("not in the file"), Refused("more than once")
EDITS = {
    "exact": ("a b c\n", "b", "x", "a x c\n"),
    "literal replacement": ("X\n", "X", r"\1 $& \n", "\\1 $& \\n\n"),
    "exact beats shifted": ("a\nb\n  a\n  b\n", "a\nb", "x", "x\n  a\n  b\n"),
    "CRLF file": ("a\r\nb\r\n", "a\nb", "a\nx\nb", "a\r\nx\r\nb\r\n"),
    "CRLF from the model": ("a\nb\n", "a\r\nb", "a\r\nx\r\nb", "a\nx\nb\n"),
    "lone CR": ("a\rb\r", "a\nb", "a\nx\nb", "a\rx\rb\r"),
    "mixed line ends": ("a\r\nb\nc\r\n", "a\nb\nc", "a\nB\nc", "a\r\nB\nc\r\n"),
    "starts with a break": ("a\r\nb\r\n", "\nb", "", "a\r\n"),
    "no final newline": ("a\nb", "b", "b\nc", "a\nb\nc"),
    "a final newline that is not there": ("a\r\nb", "b\n", "c\nd\n", "a\r\nc\r\nd"),
    "a final newline is added": ("a\nb", "b", "b\n", "a\nb\n"),
    "the unterminated last line is deleted": ("a\nb", "b\n", "", "a\n"),
    "trailing space in the file": ("a  \nb\t\nc\n", "a\nb\nc", "a\nb\nx", "a  \nb\t\nx\n"),
    "trailing space from the model": ("a\nb\n", "a \nb  ", "a \nx", "a\nx\n"),
    "trailing space before the match": ("a  \nb \nc\n", "\nb\nc", "", "a  \n"),
    "trailing space is not a word's end": ("ab\n", "a ", "x", MISSING),
    "lost indent": ("if:\n\ta\n\tb\n", "a\nb", "a\nx\n\ty\nb", "if:\n\ta\n\tx\n\t\ty\n\tb\n"),
    "lost indent on the first line": ("  a\n\n  b\n", "a\n\nb\n", "a\n\nx\n\nb\n", "  a\n\n  x\n\n  b\n"),
    "a line of spaces is not shifted": ("  a\n  b\n", "a\nb", "a\n \nb", "  a\n \n  b\n"),
    "extra indent": ("a\n  b\n", "    a\n      b", "    a\n      x", "a\n  x\n"),
    "extra indent that cannot go": ("a\nb\n", "  a\n  b", "  a\nx", Refused("indented more")),
    "part of one line's indent": ("        a\n", "    a", "    a\n    x", "        a\n        x\n"),
    "part of it, before a blank": ("    a\n\n", "  a\n\n", "  a\nx\n\n", "    a\n  x\n\n"),
    "all of one line's indent": ("if:\n    a()\n", "a()", "a()\nx()", Refused("That line is indented")),
    "the next line has its indent": ("if:\n    a()\n", "a()", "a()\n    x()", "if:\n    a()\n    x()\n"),
    "uneven indent": ("  a\n    b\n", "a\nb", "x", MISSING),
    "a lost indent before a bracket": ("if:\n    a\n", "a", "a(\n    x\n)", Refused("That line is indented")),
    "a lost indent before a comment": ("if:\n    a\n", "a", "a\n# x", Refused("That line is indented")),
    "a lost indent before a body": ("if:\n    a\n", "a", "if x:\n    a", Refused("That line is indented")),
    "a lost indent before a blank": ("  a\n\n  b\n", "a\n\n", "\n", "\n  b\n"),
    "spaces for tabs": ("\ta\n\t\tb\n", "  a\n    b", "  a\n      x\n   * y", "\ta\n\t\t\tx\n\t * y\n"),
    "tabs for spaces": ("a\n    b\n", "a\n\tb", "a\n\tb\n\t\tx", "a\n    b\n        x\n"),
    "tabs of two widths": ("\ta\n\t\tb\n", "    a\n      b", "x", MISSING),
    "twice, shifted and with tabs": ("a\n    a\n", "\ta", "\tx", TWICE),
    "a deleted line takes its indent": ("  a\n  b\n", "a\n", "", "  b\n"),
    "copied numbers": ("a\n  b\nc\n", "2|  b\n3|c", "2|  x\n3|c", "a\n  x\nc\n"),
    "copied numbers in old_text only": ("a\nb\n\nc\n", "2|b\n3|\n4|c", "x", "a\nx\n"),
    "copied numbers that are out of date": ("a\nb\n", "7| b", "x", "a\nx\n"),
    "numbers from a search": ("a\n  b\n", "2:   b", "2:   x", "a\n  x\n"),
    "numbers that are keys": ("a\n'one'\n", "1: 'one'", "1: 'uno'", MISSING),
    "numbers that are content": ("1|a\n2|b\n", "2|b", "2|x", "1|a\n2|x\n"),
    "numbers on the copied lines only": ("a\nb\n", "2|b", "2|b\nx", "a\nb\nx\n"),
    "a number in new_text that may be content": ("a\nb\n", "2|b", "b\n  37|42)", MISSING),
    "numbers that skip": ("a\nb\n", "1|a\n3|b", "x", MISSING),
    "numbers in new_text only": ("a\nb\n", "b", "2|x", Refused("line number")),
    "other numbers in new_text only": ("a\nb\n", "b", "8|x\n9|y", Refused("line number")),
    "twice": ("a\nb\na\n", "a", "x", Refused("at line 1, 3")),
    "twice, overlapping": ("aaa", "aa", "x", TWICE),
    "twice, but for line ends": ("a\nb\na\r\nb\r\n", "a\nb", "x", TWICE),
    "twice, but for the final newline": ("a\na", "a\n", "x\n", TWICE),
    "twice, with trailing space": ("a \nb\na\t\nb\n", "a\nb", "x", TWICE),
    "twice, once with trailing space": ("a \nb\na\nb\n", "a\nb", "x", TWICE),
    "twice, shifted": (" a\n b\n  a\n  b\n", "a\nb", "x", TWICE),
    "twice, whatever the number": ("}\n}\n", "2|}", "x", TWICE),
    "empty": ("a\n", "", "x", Refused("is empty")),
    "only the ends match": ("a\nb\nc\n", "a\nx\nc", "y", MISSING),
    "nearest text": ("a\nb\ntotal = price\nc\nd\n", "total = prise", "x", Refused("2|b\n3|total = price\n4|c")),
    "nothing is near": ("", "a", "x", Refused("The file is empty")),
    "a long line": ("a" * 4_900_000, "a" * 2000 + "b", "x", MISSING),
    "a long run of spaces": (" " * 4_900_000 + "a", " b\n c ", "x", MISSING),
    "many places, all uneven": ("  a\n" * 20_000, "a\n" * 3000 + " a\n", "x", Refused("many places")),
    "many equal lines": ("  a\n" * 20_000, "a\n" * 5000 + "b", "x", MISSING),
}


@pytest.mark.parametrize("name", EDITS)
def test_one_place(name):
    check(*EDITS[name])


EVERYWHERE = {
    "each": ("a b a\n", "a", "x", "x b x\n"),
    "overlapping": ("aaa", "aa", "x", "xa"),
    "with their own line ends": ("a\nb\na\r\nb\r\n", "a\nb", "x\nb", "x\nb\nx\r\nb\r\n"),
    "with their own indent": (" a\n b\n\ta\n\tb\n", "a\nb", "x", " x\n\tx\n"),
    "deleted lines in a row": ("  a\n  a\n  b\n", "a\n", "", "  b\n"),
    "in a long file": ("a\n" * 20_000, "a", "x", "x\n" * 20_000),
    "too many": ("a" * 4_900_000, "a", "x", Refused("more than 20,000 times")),
}


@pytest.mark.parametrize("name", EVERYWHERE)
def test_every_place(name):
    check(*EVERYWHERE[name], everywhere=True)


@given(texts(), st.lists(st.tuples(ODD_WORDS, LINE_ENDS), max_size=3), texts(), texts())
def test_an_edit_changes_nothing_outside_its_span(before, rows, new, after):
    span = "<" + "".join(f"{word}.{end}" for word, end in rows) + ">"
    new = "".join(f"({piece})\n" for piece in pieces(new)) + "."
    result = replace_text(before + span + after, "\n".join(pieces(span)), new)
    assert result.startswith(before) and result.endswith(after)
    assert pieces(result[len(before) : len(result) - len(after)]) == pieces(new)


@given(texts(), texts())
def test_a_whole_rewrite_keeps_the_lines_that_it_repeats(before, after):
    original = f"top\r\n{before}<old>{after}"
    assert rewritten(original, "\n".join(pieces(original)).replace("<old>", "<new>")) == original.replace("old", "new")


@pytest.mark.parametrize(
    ("original", "wanted", "expected"),
    [("a\r\n", "\ufeffx\ny", "x\r\ny\r\n"), ("a\nb", "a\nx\n", "a\nx"), ("", "x", "x"), ("a\n", "", "")],
)
def test_a_whole_rewrite_takes_the_files_line_ends(original, wanted, expected):
    assert rewritten(original, wanted) == expected
