from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kognisant_lsp.core.text.hunks import apply_hunks, diff, reverse
from kognisant_lsp.core.text.lines import content, split_lines
from kognisant_lsp.core.text.merge import carry_span, place, undoing, were_applied, with_history
from tests.core.text.strategies import REPEATED_LINES, edited, revisions, texts


def merge(base, draft, current):
    base, draft, current = map(split_lines, (base, draft, current))
    placed = place(base, diff(base, draft), current)
    return "".join(apply_hunks(current, placed)), sum(hunk.conflict for hunk in placed)


def letters(text):
    return "".join(letter + "\n" for letter in text)


@given(revisions())
def test_hunks_give_the_new_text_and_their_reverse_the_old(revision):
    old, new = map(split_lines, revision)
    hunks = diff(old, new)
    assert apply_hunks(old, hunks) == new
    assert apply_hunks(new, reverse(hunks)) == old
    assert all(first.end < second.start for first, second in pairwise(hunks))


@pytest.mark.parametrize(("old", "new"), [("aK b", "x K"), ("a Kb", "xK y")])
def test_a_kept_line_is_in_no_hunk_though_a_blank_has_crossed_it(old, new):
    hunks = diff(*(split_lines(letters(text)) for text in (old, new)))
    assert not any("K\n" in hunk.old for hunk in hunks)


@pytest.mark.parametrize(
    ("base", "draft", "current", "merged", "conflicts"),
    [
        pytest.param("abcde", "abcXe", "Yabcde", "YabcXe", 0, id="typing above"),
        pytest.param("abc", "aXc", "Ybc", "YXc", 0, id="the next line"),
        pytest.param("abcde", "XbcdZ", "Ybcde", "YbcdZ", 1, id="the same line"),
        pytest.param("abc", "aXc", "aXc", "aXc", 0, id="the same change"),
        pytest.param("ab", "aXb", "aYb", "aYb", 1, id="two insertions at one place"),
        pytest.param("abcd", "ad", "abYcd", "abYcd", 1, id="typing inside a deletion"),
        pytest.param("abcd", "abXcd", "ad", "ad", 1, id="an insertion into deleted lines"),
        pytest.param("abc", "ac", "abbc", "abbc", 1, id="a typed copy of a deleted line"),
        pytest.param("abbc", "abXc", "abc", "abc", 1, id="one of two equal lines is gone"),
        pytest.param("abbc", "abbbc", "Yabbbc", "Yabbbc", 0, id="a repeated line is added once"),
        pytest.param("abcd", "aXcd", "acbd", "acbd", 1, id="a line moved down"),
        pytest.param("abcd", "abXd", "acbd", "aXbd", 0, id="a line moved up"),
    ],
)
def test_merging(base, draft, current, merged, conflicts):
    assert merge(*map(letters, (base, draft, current))) == (letters(merged), conflicts)


@pytest.mark.parametrize(
    ("base", "draft", "current", "merged", "conflicts"),
    [
        pytest.param("a\nb\n", "a\nx\ny\n", "a\r\nb\r\n", "a\r\nx\r\ny\r\n", 0, id="converted to CRLF"),
        pytest.param("a\nb", "a\nx", "a\nb\n", "a\nx\n", 0, id="a final newline added"),
        pytest.param("a\nb\n", "a\nx\n", "a\nb", "a\nx", 0, id="a final newline removed"),
        pytest.param("a\nb", "a\nx", "a\nb\nc", "a\nx\nc", 0, id="typed after the last line"),
        pytest.param("a\n", "a\nx\n", "y", "y", 1, id="it would run on from the last line"),
        pytest.param("a\nb\n\n", "a\n\n", "y\rb\n\n", "y\rb\n\n", 1, id="a CR would swallow a blank line"),
    ],
)
def test_line_ends(base, draft, current, merged, conflicts):
    assert merge(base, draft, current) == (merged, conflicts)


@pytest.mark.parametrize(
    ("base", "draft", "current", "conflicts"),
    [
        pytest.param("a\n\n", "a\n\nrun(job)  # now\n", "a\nrun(job)\n\n", 1, id="most of an added line is there"),
        pytest.param("}\nb\n", "run(job)\nb\n", "run(job)\n}\nb\n", 1, id="a replacement is there already"),
        pytest.param("a\n\n", "a\n\nrun(job)  # now\n", "a\nru\n\n", 0, id="a line that is only begun"),
        pytest.param("a\nb\nc\nd\n", "a\nb\nc\nd\nrun(job)\n", "run(job)\na\nb\nc\nd\n", 0, id="far away"),
    ],
)
def test_a_line_that_has_appeared_close_by_is_not_added_twice(base, draft, current, conflicts):
    merged, found = merge(base, draft, current)
    assert found == conflicts and (merged == current) == bool(conflicts)


@given(st.data(), texts())
def test_a_merge_keeps_each_typed_line_whole_and_in_order(data, base):
    marks = iter(range(100))
    typing = st.sampled_from(["\n", "\r\n", "\r"]).map(lambda end: f"typed {next(marks)}{end}")
    draft, current = data.draw(edited(base)), data.draw(edited(base, typing))
    merged, _ = merge(base, draft, current)
    typed, kept = ([content(line) for line in split_lines(text) if "typed" in line] for text in (current, merged))
    assert kept == typed


@settings(max_examples=400)
@given(st.data(), st.lists(REPEATED_LINES, max_size=8))
def test_typed_lines_that_repeat_the_files_own_are_all_kept(data, base):
    """The test knows where the user typed; the merge sees only the text, and must hold back where it cannot tell."""
    hunks = diff(base, split_lines(data.draw(edited("".join(base), REPEATED_LINES))))
    typed = data.draw(st.dictionaries(st.integers(0, len(base)), st.lists(REPEATED_LINES, max_size=2), max_size=3))
    marked = []
    for number in range(len(base) + 1):
        marked += [(line, True) for line in typed.get(number, [])] + [(line, False) for line in base[number:][:1]]
    for hunk in place(base, hunks, [line for line, _ in marked]):
        assert hunk.conflict or not any(is_typed for _, is_typed in marked[hunk.start : hunk.end])


@pytest.mark.parametrize("distinct", [20_000, 7], ids=["different lines", "repeated lines"])
def test_two_hundred_hunks_in_a_long_file(distinct):
    base = [f"line {number % distinct}\n" for number in range(20_000)]
    draft, current, both = list(base), list(base), list(base)
    for number in range(0, 20_000, 100):
        draft[number] = both[number] = f"drafted {number}\n"
        current[number + 50] = both[number + 50] = f"typed {number}\n"
    assert merge(*map("".join, (base, draft, current))) == ("".join(both), 0)


@pytest.mark.parametrize(
    ("current", "carried"),
    [("Yabcd", range(2, 4)), ("abYcd", range(1, 4)), ("abcYd", range(1, 4)), ("ad", range(1, 1))],
)
def test_a_span_follows_its_lines(current, carried):
    assert carry_span(split_lines(letters("abcd")), range(1, 3), split_lines(letters(current))) == carried


@pytest.mark.parametrize(("now", "applied"), [("aXc", True), ("YaXc", True), ("abc", False), ("Yabc", False)])
def test_an_edit_that_the_editor_skipped_is_noticed(now, applied):
    before, after, now = (split_lines(letters(text)) for text in ("abc", "aXc", now))
    assert were_applied(before, diff(before, after), now) == applied


def lines(text):
    return split_lines(letters(text))


@pytest.mark.parametrize(
    ("texts", "is_conflict"),
    [
        pytest.param(["abcde", "acXe"], False, id="the edit alone"),
        pytest.param(["abcXe", "acXe"], False, id="the edit, hunk by hunk"),
        pytest.param(["abce", "abcXe", "acXe"], False, id="the edit, as a deletion and an insertion"),
        pytest.param(["acXeY"], False, id="the edit and typing in one batch"),
        pytest.param(["acXe", "acXeY"], False, id="typing after the edit"),
        pytest.param(["abcdeY", "acXeY"], True, id="typing first"),
        pytest.param(["abcd", "acX"], True, id="erasing first"),
    ],
)
def test_a_change_that_the_user_may_have_made_is_not_undone(texts, is_conflict):
    before = lines("abcde")
    undo = undoing(before, diff(before, lines("acXe")), map(lines, texts))
    assert [hunk.conflict for hunk in undo] == [is_conflict, is_conflict]


@pytest.mark.parametrize(
    ("before", "accepted", "current", "undone"),
    [
        pytest.param("aBtc", "atc", "abc", None, id="another form in place of a typed line"),
        pytest.param("atBc", "atc", "abc", None, id="another form, above"),
        pytest.param("aB}tc", "a}tc", "a}bc", None, id="another form beyond a brace"),
        pytest.param("aBc", "a}c", "ab}c", None, id="a brace that only looks like the accept's"),
        pytest.param("aBcd", "acd", "acY", "aBcY", id="typing a line further on"),
        pytest.param("aBcd", "acd", "ad", "aBd", id="the next line is erased"),
        pytest.param("aBc", "aXc", "aXY", "aBY", id="the accept's own line is still there"),
    ],
)
def test_an_undo_adds_no_line_beside_what_may_be_another_form_of_it(before, accepted, current, undone):
    before, accepted, current = map(lines, (before, accepted, current))
    (hunk,) = place(accepted, undoing(before, diff(before, accepted), []), current)
    assert hunk.conflict == (undone is None)
    assert undone is None or apply_hunks(current, [hunk]) == lines(undone)


@pytest.mark.parametrize(
    ("current", "is_conflict"), [("abtc", True), ("atbc", True), ("abY", False), ("tabc", False), ("abct", False)]
)
def test_an_insertion_that_joins_another_hunk_still_has_no_order_with_a_line_at_its_edge(current, is_conflict):
    base = lines("abc")
    joined = with_history(diff(base, lines("aXc")), diff(base, lines("abXc")))
    grown = with_history(diff(base, lines("aXZc")), joined)
    assert [hunk.conflict for hunk in place(base, grown, lines(current))] == [is_conflict]
