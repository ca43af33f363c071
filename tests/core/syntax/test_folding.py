import pytest

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.syntax.folding import folded, folds_of, unfolded
from kognisant_lsp.core.syntax.outline import outline_of
from kognisant_lsp.core.text.lines import split_lines


def steps(form, start, stop):
    return "".join(form.format(n) for n in range(start, stop))


PYTHON = 'def f(x):\n    """Sums.\n\n    At\n    length.\n    """\n' + steps("    x += {}\n", 0, 40) + "    return x\n"
SOURCES = {
    "a.py": PYTHON,
    "crlf.py": PYTHON.replace("\n", "\r\n"),
    "a.js": "function f(x) {\n  if (x) {\n" + steps("    x += {};\n", 0, 40) + "  }\n  return x;\n}\n",
    "a.go": "package p\nfunc f(x int) {\n\tswitch x {\n" + steps("\tcase {0}:\n\t\tx += {0}\n", 0, 40) + "\t}\n}\n",
}


def clip(name):
    lines = split_lines(SOURCES[name])
    row = next(row for row, line in enumerate(lines) if "+= 20" in line)
    weights = {each: 1 / (1 + abs(each - row)) for each in range(len(lines))}
    folds = folds_of(outline_of(name, lines).definitions[0], weights, 200)
    return lines, folds, "".join(folded(lines, folds))


@pytest.mark.parametrize("name", SOURCES)
def test_a_long_function_is_clipped_around_its_suspect_lines_and_a_change_there_goes_back_exactly(name):
    lines, folds, shown = clip(name)
    assert "+= 20" in shown
    assert "+= 35" not in shown
    assert len(shown) < 220
    assert not outline_of(name, split_lines(shown)).errors
    changed = unfolded(lines, folds, split_lines(shown.replace("+= 20", "-= 20")))
    assert "".join(changed) == SOURCES[name].replace("+= 20", "-= 20")


def test_what_is_folded_away_survives_a_reply_that_drops_its_mark_or_rewords_the_docstring():
    lines, folds, shown = clip("a.py")
    reply = shown.replace(folds[-1].stand_in, "").replace("Sums.", "Adds up.").replace("+= 20", "-= 20")
    assert "".join(unfolded(lines, folds, split_lines(reply))) == PYTHON.replace("+= 20", "-= 20")


@pytest.mark.parametrize("replacement", ["    x = guess()\n", "    if x:\n    {0}", "{0}{0}"])
def test_a_reply_that_rewrites_moves_or_repeats_a_mark_is_refused(replacement):
    lines, folds, shown = clip("a.py")
    reply = shown.replace(folds[-1].stand_in, replacement.format(folds[-1].stand_in))
    with pytest.raises(Refusal, match="must stay as they are"):
        unfolded(lines, folds, split_lines(reply))
