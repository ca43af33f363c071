"""Lines as editors count them. `str.splitlines` also breaks at form feeds and U+2028, so it is never used."""

import io
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, takewhile

Lines = Sequence[str]
"""Each line keeps its line end. Only the last may lack one."""


def split_lines(text: str) -> tuple[str, ...]:
    return tuple(io.StringIO(text, newline=""))


def split_at_newlines(text: str) -> tuple[str, ...]:
    """Lines as git, Neovim, Helix and Emacs count them: a lone CR is part of its line."""
    return tuple(io.StringIO(text, newline="\n"))


def split_lines_again(earlier: str, earlier_lines: Lines, text: str, block: int = 8192) -> tuple[str, ...]:
    """As `split_lines`, but the blocks that `text` shares with an earlier text at either end are not split again."""
    if "\r" in text:
        return split_lines(text)
    head = tail = 0
    most = min(len(earlier), len(text)) - block
    while head <= most and earlier[head : head + block] == text[head : head + block]:
        head += block
    while head + tail <= most and earlier[-tail - block : -tail or None] == text[-tail - block : -tail or None]:
        tail += block
    start, end = text.rfind("\n", 0, head) + 1, text.find("\n", len(text) - tail) + 1 or len(text)
    kept_after = text.count("\n", end) + (end < len(text) and not text.endswith("\n"))
    before, after = earlier_lines[: text.count("\n", 0, start)], earlier_lines[len(earlier_lines) - kept_after :]
    return (*before, *split_lines(text[start:end]), *after)


def content(line: str) -> str:
    return line.rstrip("\r\n")


def line_end(line: str) -> str:
    return line[len(content(line)) :]


def usual_line_end(lines: Lines) -> str:
    """The line end that new lines take, judged by the first thousand."""
    counts = Counter(filter(None, map(line_end, lines[:1000])))
    return counts.most_common(1)[0][0] if counts else "\n"


def lacks_final_newline(lines: Lines) -> bool:
    return bool(lines) and not line_end(lines[-1])


def indent_of(line: str) -> str:
    return line[: len(line) - len(line.lstrip(" \t"))]


def common_indent(lines: Iterable[str]) -> str:
    columns = zip(*{indent_of(line) for line in lines if line.strip()}, strict=False)
    return "".join(column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns))


def numbered(lines: Lines, first_number: int) -> str:
    """Lines as the model is shown them."""
    return "\n".join(f"{number}|{content(line)}" for number, line in enumerate(lines, first_number))


def clipped(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def count_within(sizes: Iterable[int], room: int) -> int:
    """How many, from the first, fit in `room` together."""
    return len(list(takewhile(lambda total: total <= room, accumulate(sizes))))
