"""A text as it is compared when an edit is located, and the way back to the real text."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from itertools import accumulate

from kognisant_lsp.core.text.lines import Lines, content


class View:
    """The lines, each put through `trim`, with every line end as LF."""

    def __init__(self, lines: Lines, trim: Callable[[str], str] = str) -> None:
        self.lines = lines
        rows = [trim(content(line)) + "\n" for line in lines]
        self.text = "".join(rows)
        self._starts = [0, *accumulate(map(len, rows))]
        self._real_starts = [0, *accumulate(map(len, lines))]

    def find(self, wanted: str) -> Iterator[int]:
        """The offset of every match, overlapping ones too: they make an edit just as ambiguous."""
        offset = -1
        while (offset := self.text.find(wanted, offset + 1)) >= 0:
            yield offset

    def line_at(self, offset: int) -> int:
        return bisect_right(self._starts, offset) - 1

    def column_at(self, offset: int) -> int:
        return offset - self._starts[self.line_at(offset)]

    def real_offset(self, offset: int) -> int:
        """The offset in the real text. It holds only where `trim` took nothing from the start of that line."""
        return self.real_start(self.line_at(offset)) + self.column_at(offset)

    def real_start(self, line: int) -> int:
        return self._real_starts[line]

    def real_end(self, line: int) -> int:
        """The offset in the real text at which the line's line end begins."""
        return self._real_starts[line] + len(content(self.lines[line]))
