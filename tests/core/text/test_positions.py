import pytest
from hypothesis import given
from hypothesis import strategies as st

from kognisant_lsp.core.text.lines import content, split_at_newlines, split_lines
from kognisant_lsp.core.text.positions import Position, around, width
from tests.core.text.strategies import texts

ENCODINGS = st.sampled_from(["utf-8", "utf-16", "utf-32"])


def offset_of(lines, position, encoding):
    number, before, _ = around(lines, position, encoding)
    return sum(map(len, lines[:number])) + len(before)


def test_only_the_line_ends_of_lsp_end_a_line():
    text = "a\fb\u2028c\x85\vd\re\r\nf\ng"
    assert split_lines(text) == ("a\fb\u2028c\x85\vd\r", "e\r\n", "f\n", "g")
    assert split_at_newlines(text) == ("a\fb\u2028c\x85\vd\re\r\n", "f\n", "g")


@given(texts(), ENCODINGS)
def test_every_position_round_trips(text, encoding):
    lines = split_lines(text)
    for number, line in enumerate(lines):
        for index in range(len(content(line)) + 1):
            position = Position(number, width(line[:index], encoding))
            assert around(lines, position, encoding) == (number, line[:index], line[index:])


@pytest.mark.parametrize(
    ("text", "position", "encoding", "offset"),
    [
        ("é😀x", (0, 6), "utf-8", 2),
        ("é😀x", (0, 3), "utf-16", 2),
        ("é😀x", (0, 2), "utf-32", 2),
        pytest.param("é😀x", (0, 2), "utf-16", 1, id="inside a character"),
        pytest.param("é\r\nb", (0, 9), "utf-8", 1, id="past the end of a line"),
        pytest.param("a\nb", (7, 0), "utf-16", 3, id="past the last line"),
        pytest.param("é" * 2_000_000 + "x", (0, 4_000_000), "utf-8", 2_000_000, id="far into a long line"),
    ],
)
def test_columns(text, position, encoding, offset):
    assert offset_of(split_lines(text), Position(*position), encoding) == offset
