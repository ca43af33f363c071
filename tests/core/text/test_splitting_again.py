from hypothesis import given
from hypothesis import strategies as st

from kognisant_lsp.core.text.lines import split_lines, split_lines_again

TEXTS = st.text("ab\n", max_size=20)


@given(TEXTS, st.text("a\n\r", max_size=5), st.text("a\n\r", max_size=3), TEXTS, st.integers(1, 4))
def test_splitting_again_gives_the_same_lines(start, old, new, end, block):
    earlier, text = start + old + end, start + new + end
    assert split_lines_again(earlier, split_lines(earlier), text, block) == split_lines(text)


def test_lines_far_from_the_change_are_the_same_objects():
    earlier = "".join(f"line {number}\n" for number in range(5000))
    lines = split_lines(earlier)
    again = split_lines_again(earlier, lines, earlier.replace("line 2500", "changed"))
    assert again[0] is lines[0] and again[-1] is lines[-1] and again[2500] == "changed\n"
