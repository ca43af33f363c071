"""Positions in the three encodings of LSP."""

from bisect import bisect_right
from typing import Literal, NamedTuple

from kognisant_lsp.core.text.lines import Lines, content, lacks_final_newline

Encoding = Literal["utf-8", "utf-16", "utf-32"]
_CODE_UNITS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}


class Position(NamedTuple):
    """A line and a column, as LSP counts them."""

    line: int
    character: int


def width(text: str, encoding: Encoding) -> int:
    """The length of `text` in code units."""
    codec, size = _CODE_UNITS[encoding]
    return len(text.encode(codec, "surrogatepass")) // size


def index_in_line(line: str, character: int, encoding: Encoding) -> int:
    """The string index of a column. One past the end means the end; one inside a character, its start."""
    text = content(line)
    if encoding == "utf-32" or text.isascii():
        return min(character, len(text))
    return bisect_right(range(1, len(text) + 1), character, key=lambda index: width(text[:index], encoding))


def around(lines: Lines, position: Position, encoding: Encoding) -> tuple[int, str, str]:
    """The number of the line at `position`, and its text before and after it."""
    if position.line < len(lines):
        line = lines[position.line]
        index = index_in_line(line, position.character, encoding)
        return position.line, line[:index], line[index:]
    if lacks_final_newline(lines):
        return len(lines) - 1, lines[-1], ""
    return len(lines), "", ""
