"""The difference between two texts, by lines."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise

from rapidfuzz.distance import Indel, Levenshtein

from kognisant_lsp.core.text.lines import Lines

# Indel finds every common line but keeps a bit for each pair of lines. Past this, memory matters more.
_MOST_LINE_PAIRS = 100_000_000
# Lines times changes. Past this, a passage with no unique line to go by counts as replaced whole.
_MOST_ALIGNING_WORK = 4_000_000_000

_Run = tuple[int, int, int]
"""Equal lines: where they start in the old text and in the new, and how many they are."""


@dataclass(frozen=True)
class Hunk:
    """Lines `start` to `end` of some text, to be replaced by `new`."""

    start: int
    end: int
    old: tuple[str, ...]
    new: tuple[str, ...]
    id: str = ""
    conflict: bool = False
    """The text there is no longer `old`. Such a hunk is never applied, and its range is only where to show it."""
    holds_insertion: bool = field(default=False, compare=False)
    """Some of `new` was drafted as an insertion, so a line that appears at an edge may belong on either side."""
    is_undo: bool = field(default=False, compare=False)
    """It puts back lines that an accept removed, which a dropped buffer may have brought back in another form."""

    @property
    def growth(self) -> int:
        return len(self.new) - (self.end - self.start)

    def shifted(self, by: int) -> "Hunk":
        return replace(self, start=max(0, self.start + by), end=max(0, self.end + by))


def diff(old: Lines, new: Lines) -> list[Hunk]:
    """The hunks that make `new` of `old`, in file order, with at least one unchanged line between any two."""
    hunks = []
    old_at = new_at = 0
    for old_line, new_line, length in _common_runs(old, new):
        if old_line > old_at or new_line > new_at:
            hunks.append(Hunk(old_at, old_line, tuple(old[old_at:old_line]), tuple(new[new_at:new_line])))
        old_at, new_at = old_line + length, new_line + length
    return hunks


def apply_hunks(lines: Lines, hunks: Iterable[Hunk]) -> tuple[str, ...]:
    """`lines` with the hunks, which are in file order, applied. Conflicts are left out."""
    result: list[str] = []
    at = 0
    for hunk in hunks:
        if not hunk.conflict:
            result += [*lines[at : hunk.start], *hunk.new]
            at = hunk.end
    return (*result, *lines[at:])


def reverse(hunks: Iterable[Hunk]) -> list[Hunk]:
    """The hunks that take the result of applying `hunks` back."""
    undone = []
    shift = 0
    for hunk in hunks:
        start = hunk.start + shift
        undone.append(Hunk(start, start + len(hunk.new), hunk.new, hunk.old, hunk.id))
        shift += hunk.growth
    return undone


def has_words(line: str) -> bool:
    """Whether the line says enough to be known again, as a blank or a brace does not."""
    return any(map(str.isalnum, line))


def _common_runs(old: Lines, new: Lines) -> Iterator[_Run]:
    """The runs of lines that both texts have.

    The common start comes first and the common end last, even if they are empty.
    """
    head = _common_length(old, new)
    tail = _common_length(old[head:][::-1], new[head:][::-1])
    yield 0, 0, head
    for i, j, length in _anchored(old[head : len(old) - tail], new[head : len(new) - tail]):
        yield head + i, head + j, length
    yield len(old) - tail, len(new) - tail, tail


def _common_length(old: Lines, new: Lines) -> int:
    differing = (index for index, (one, other) in enumerate(zip(old, new, strict=False)) if one != other)
    return next(differing, min(len(old), len(new)))


def _anchored(old: Lines, new: Lines) -> Iterator[_Run]:
    """The common runs of two long texts.

    Lines that occur once on each side are paired first, which keeps the work near linear.
    """
    anchors = [(-1, -1), *_unique_lines_in_order(old, new), (len(old), len(new))]
    for (old_before, new_before), (old_after, new_after) in pairwise(anchors):
        if old_after - old_before > 1 and new_after - new_before > 1:
            for i, j, length in _aligned(old[old_before + 1 : old_after], new[new_before + 1 : new_after]):
                yield old_before + 1 + i, new_before + 1 + j, length
        if old_after < len(old):
            yield old_after, new_after, 1


def _aligned(old: Lines, new: Lines) -> list[_Run]:
    if old == new:
        return [(0, 0, len(old))]
    # Numbers rather than the lines, which rapidfuzz would compare by hash alone.
    numbers: dict[str, int] = {}
    left, right = ([numbers.setdefault(line, len(numbers)) for line in side] for side in (old, new))
    if len(old) * len(new) <= _MOST_LINE_PAIRS:
        steps = Indel.editops(left, right)
    else:
        # With a hint, the work grows with the number of changes and not with the square of the length.
        most = _MOST_ALIGNING_WORK // max(len(old), len(new))
        if (changes := Levenshtein.distance(left, right, score_cutoff=most, score_hint=64)) > most:
            return []
        steps = Levenshtein.editops(left, right, score_hint=changes)
    return [(block.a, block.b, block.size) for block in steps.as_matching_blocks() if block.size]


def _unique_lines_in_order(old: Lines, new: Lines) -> list[tuple[int, int]]:
    """The places of lines that occur once on each side, in the same order.

    A lone blank is left out. Paired across a line of text, it would show that line as deleted and added.
    """
    in_old, in_new = Counter(old), Counter(new)
    places = {line: index for index, line in enumerate(new) if in_new[line] == in_old[line] == 1 and has_words(line)}
    return _longest_rising([(index, places[line]) for index, line in enumerate(old) if line in places])


def _longest_rising(pairs: Sequence[tuple[int, int]]) -> list[tuple[int, int]]:
    """The longest selection of `pairs` whose second members rise."""
    smallest_ends: list[int] = []
    lengths = []
    for _, place in pairs:
        length = bisect_left(smallest_ends, place)
        smallest_ends[length : length + 1] = [place]
        lengths.append(length)
    chosen = []
    wanted = len(smallest_ends) - 1
    for pair, length in zip(reversed(pairs), reversed(lengths), strict=True):
        if length == wanted:
            chosen.append(pair)
            wanted -= 1
    return chosen[::-1]
