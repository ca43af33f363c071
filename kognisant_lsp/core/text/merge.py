"""Three-way merge: carry hunks made on one text over to what that text has since become."""

from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, pairwise, product

from kognisant_lsp.core.text.hunks import Hunk, apply_hunks, diff, has_words, reverse
from kognisant_lsp.core.text.lines import Lines, content, lacks_final_newline, line_end, usual_line_end

# Up to this many common lines, such as a blank or a brace, may match by chance inside a passage that was rewritten.
_CHANCE_MATCH_LINES = 2
_MOST_LINES_SOUGHT = 20


def place(base: Lines, hunks: Sequence[Hunk], current: Lines) -> list[Hunk]:
    """`hunks`, positioned on `current`. One that meets a change made since is a conflict; one already made is dropped.

    Line ends are no change: editors convert them on opening a file.
    """
    if base == current or not hunks:
        return list(hunks)
    since = _ChangesSince([*map(content, base)], [*map(content, current)])
    ends = _LineEnds(base, current)
    placed = []
    for hunk in hunks:
        if since.include(hunk):
            continue
        if hunk.conflict or since.overlap(hunk) or since.may_include(hunk) or since.may_have_restored(hunk):
            start, end = since.cover(hunk)
            placed.append(replace(hunk, start=start, end=end, conflict=True))
        elif (moved := ends.fit(hunk.shifted(since.shift_at(hunk.start)))).new != moved.old:
            placed.append(moved)
    return placed


def carry_span(base: Lines, span: range, current: Lines) -> range:
    """The lines of `current` that stand where `span` did, with whatever was added at its edges."""
    if base == current:
        return span
    since = _ChangesSince([*map(content, base)], [*map(content, current)])
    return range(*since.cover(Hunk(span.start, span.stop, (), ()), with_edges=True))


def were_applied(before: Lines, hunks: Sequence[Hunk], now: Lines) -> bool:
    """Whether `now` holds the hunks, which is so if they could be taken back cleanly."""
    visible = [hunk for hunk in reverse(hunks) if [*map(content, hunk.old)] != [*map(content, hunk.new)]]
    undone = place(apply_hunks(before, hunks), visible, now)
    return len(undone) == len(visible) and not any(hunk.conflict for hunk in undone)


def undoing(before: Lines, hunks: Sequence[Hunk], texts: Iterable[Lines]) -> list[Hunk]:
    """The hunks that take an accept back. `texts` are those that the buffer held from the sending of its edit on.

    An editor skips an edit that typing has overtaken, and may still say yes. If the change shows after such typing,
    it may be the user's own, so taking it back is a conflict.
    """
    is_doubtful = _was_overtaken(before, hunks, texts)
    return [replace(hunk, is_undo=True, conflict=is_doubtful) for hunk in reverse(hunks)]


def with_history(hunks: Iterable[Hunk], sources: Sequence[Hunk]) -> list[Hunk]:
    """`hunks`, which a new diff has made of `sources`, with what was known of the lines that they bring."""
    inserted = _lines_brought(source for source in sources if source.holds_insertion or not source.old)
    restored = _lines_brought(source for source in sources if source.is_undo)
    marked = []
    for hunk in hunks:
        lines = _lines_brought([hunk])
        marked.append(replace(hunk, holds_insertion=bool(lines & inserted), is_undo=bool(lines & restored)))
    return marked


def _lines_brought(hunks: Iterable[Hunk]) -> set[str]:
    return {content(line) for hunk in hunks if not hunk.conflict for line in hunk.new if has_words(line)}


def _was_overtaken(before: Lines, hunks: Sequence[Hunk], texts: Iterable[Lines]) -> bool:
    """Whether the buffer changed outside the hunks before it held them. An editor may report an edit in steps."""
    ends = [0, *(hunk.end for hunk in hunks)]
    starts = [*(hunk.start for hunk in hunks), len(before)]
    untouched = [content(line) for end, start in zip(ends, starts, strict=True) for line in before[end:start]]
    involved = {content(line) for hunk in hunks for line in (*hunk.old, *hunk.new)}
    expected = [line for line in untouched if line not in involved]
    for text in texts:
        if were_applied(before, hunks, text):
            return False
        if [line for line in map(content, text) if line not in involved] != expected:
            return True
    return False


@dataclass(frozen=True)
class _Zone:
    """Base lines that a change touched, or may have: among repeated lines, nobody can tell which was meant."""

    start: int
    end: int
    is_insertion: bool = False

    def overlaps(self, hunk: Hunk) -> bool:
        if self.is_insertion and hunk.start == hunk.end:
            return self.start <= hunk.start <= self.end
        return self.start < hunk.end and hunk.start < self.end


class _ChangesSince:
    def __init__(self, base: Lines, current: Lines) -> None:
        self._base = base
        self._current = current
        self._length = len(current)
        self._changes = diff(base, current)
        self._starts = [change.start for change in self._changes]
        self._ends = [change.end for change in self._changes]
        self._shifts = [0, *accumulate(change.growth for change in self._changes)]
        self._made = {self._earliest_form(change) for change in self._changes}
        zones = [_Zone(change.start, change.end, not change.old) for change in self._changes]
        zones += [*self._doubtful_matches(current), *self._chance_matches()]
        self._zones = sorted(zones, key=lambda zone: zone.start)
        self._reach = list(accumulate((zone.end for zone in self._zones), max))

    def include(self, hunk: Hunk) -> bool:
        return not hunk.conflict and self._earliest_form(hunk) in self._made

    def may_include(self, hunk: Hunk) -> bool:
        """Whether a change made since may hold the hunk's lines.

        Lines that were added, and then typed in or next to, show only as part of a larger change.
        """
        first = bisect_left(self._ends, hunk.start - _CHANCE_MATCH_LINES)
        near = self._changes[first : bisect_right(self._starts, hunk.end + _CHANCE_MATCH_LINES)]
        if (not hunk.old or hunk.holds_insertion) and any(change.growth > 0 and _meet(change, hunk) for change in near):
            return True
        telling = _telling(hunk) if near else []
        return any(_brings_any(change, telling) or _brings_most_of_one(change, telling) for change in near)

    def may_have_restored(self, hunk: Hunk) -> bool:
        """Whether other lines have come to stand where an undo would put its own back.

        An undo that replaces a line of the accept's needs no such care: that line shows that the accept still holds.
        """
        if not hunk.is_undo or not all(self._is_common(content(line)) for line in hunk.old):
            return False
        start, end = hunk.start, hunk.end
        while start > 0 and self._is_common(self._base[start - 1]):
            start -= 1
        while end < len(self._base) and self._is_common(self._base[end]):
            end += 1
        near = self._changes[bisect_left(self._ends, start) : bisect_right(self._starts, end)]
        return any(map(_telling, near))

    def overlap(self, hunk: Hunk) -> bool:
        first = bisect_left(self._reach, hunk.start)
        last = bisect_right(self._zones, hunk.end, key=lambda zone: zone.start)
        return any(zone.overlaps(hunk) for zone in self._zones[first:last])

    def shift_at(self, line: int) -> int:
        return self._shifts[bisect_right(self._ends, line)]

    def cover(self, hunk: Hunk, *, with_edges: bool = False) -> tuple[int, int]:
        """The current lines that stand where the hunk's did."""
        first = bisect_right(self._ends, hunk.start - with_edges)
        last = max(first, bisect_left(self._starts, hunk.end + with_edges))
        met = [hunk, *self._changes[first:last]]
        start = min(each.start for each in met) + self._shifts[first]
        end = max(each.end for each in met) + self._shifts[last]
        return min(start, self._length), min(end, self._length)

    def _earliest_form(self, hunk: Hunk) -> tuple[int, int, tuple[str, ...]]:
        """One spelling for all the hunks that make the same text."""
        new = tuple(map(content, hunk.new))
        back = self._slack(hunk)
        return hunk.start - back, hunk.end - back, (*self._base[hunk.start - back : hunk.start], *new)[: len(new)]

    def _slack(self, hunk: Hunk) -> int:
        """How far up a pure insertion or deletion can slide and still make the same text."""
        if bool(hunk.old) == bool(hunk.new):
            return 0
        block = [*map(content, hunk.old or hunk.new)][::-1]
        steps = 0
        while steps < hunk.start and self._base[hunk.start - 1 - steps] == block[steps % len(block)]:
            steps += 1
        return steps

    def _doubtful_matches(self, current: Lines) -> Iterator[_Zone]:
        """Lines that count as unchanged, where an equal line that was deleted or typed could be the one instead."""
        changed = {number for change in self._changes for number in range(change.start, change.end)}
        numbers = [number for number in range(len(self._base)) if number not in changed]
        kept = [self._base[number] for number in numbers]
        yield from (_Zone(first, last + 1) for first, last in _leeway(kept, self._base) if first < last)
        for number, (first, last) in zip(numbers, _leeway(kept, current), strict=True):
            if first < last:
                yield _Zone(number, number + 1, is_insertion=True)

    def _chance_matches(self) -> list[_Zone]:
        gaps = [(a.end, b.start) for a, b in pairwise(self._changes) if b.start - a.end <= _CHANCE_MATCH_LINES]
        doubtful = (gap for gap in gaps if all(map(self._is_common, self._base[slice(*gap)])))
        return [_Zone(start, end, is_insertion=True) for start, end in doubtful]  # Nor is their edge a sure place.

    def _is_common(self, line: str) -> bool:
        return self._counts[line] > 2 or not has_words(line)

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter([*self._base, *self._current])


def _meet(one: Hunk, other: Hunk) -> bool:
    return one.start <= other.end and other.start <= one.end


def _telling(change: Hunk) -> list[str]:
    """The lines that it adds, without those that say too little to be known again."""
    old = {line.strip() for line in change.old}
    added = (line.strip() for line in change.new)
    return [line for line in added if line not in old and has_words(line)][:_MOST_LINES_SOUGHT]


def _brings_any(change: Hunk, texts: Sequence[str]) -> bool:
    old, new = "\n".join(change.old), "\n".join(change.new)
    return any(text in new and text not in old for text in texts)


def _brings_most_of_one(change: Hunk, lines: Sequence[str]) -> bool:
    """Whether the change brings at least half of one of `lines`.

    Less could be the start of anything that is being typed.
    """
    return any(part in line and 2 * len(part) >= len(line) for part, line in product(_telling(change), lines))


def _leeway(kept: Lines, lines: Lines) -> Iterator[tuple[int, int]]:
    """For each of the `kept` lines, which are all in `lines` in this order: the first and the last that it could be."""

    def earliest(wanted: Lines, among: Lines) -> list[int]:
        number = -1
        return [number := among.index(each, number + 1) for each in wanted]

    last = len(lines) - 1
    latest = [last - number for number in reversed(earliest(kept[::-1], lines[::-1]))]
    return zip(earliest(kept, lines), latest, strict=True)


class _LineEnds:
    """Gives a hunk the line ends and the final newline that the file has now."""

    def __init__(self, base: Lines, current: Lines) -> None:
        self._current = current
        self._usual = usual_line_end(current)
        self._converted = self._usual != usual_line_end(base)
        self._unterminated = lacks_final_newline(current)
        self._final_newline_changed = self._unterminated != lacks_final_newline(base)

    def fit(self, hunk: Hunk) -> Hunk:
        at_end = hunk.end == len(self._current)
        new = [content(line) + self._usual if self._converted and line_end(line) else line for line in hunk.new]
        if new and at_end and self._final_newline_changed and self._unterminated:
            new[-1] = content(new[-1])
        elif new and not line_end(new[-1]) and (self._final_newline_changed or not at_end):
            new[-1] += self._usual
        new = [line for line in new if line]
        seam = [*self._current[max(0, hunk.start - 1) : hunk.start], *new, *self._current[hunk.end : hunk.end + 1]]
        if any(not line_end(one) or (one.endswith("\r") and other == "\n") for one, other in pairwise(seam)):
            return replace(hunk, conflict=True)  # Two lines would run together.
        return replace(hunk, old=tuple(self._current[hunk.start : hunk.end]), new=tuple(new))
