"""One file's part of a draft, and how it stands against the file as it is now."""

import secrets
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import accumulate
from pathlib import Path

from kognisant_lsp.core.base.proposal import ChangeKind
from kognisant_lsp.core.text.hunks import Hunk, apply_hunks, reverse
from kognisant_lsp.core.text.lines import Lines, content
from kognisant_lsp.core.text.merge import place


def with_new_id(hunk: Hunk) -> Hunk:
    return replace(hunk, id=secrets.token_hex(5))


class HunkIndex:
    """Finds the hunks that overlap or touch another, without going through them all."""

    def __init__(self, hunks: Iterable[Hunk]) -> None:
        self._hunks = sorted(hunks, key=lambda hunk: hunk.start)
        self._reach = list(accumulate((hunk.end for hunk in self._hunks), max))

    def meeting(self, hunk: Hunk) -> list[Hunk]:
        first = bisect_left(self._reach, hunk.start)
        last = bisect_right(self._hunks, hunk.end, key=lambda each: each.start)
        return [each for each in self._hunks[first:last] if hunk.start <= each.end]


def same_text(one: Lines | None, other: Lines | None) -> bool:
    """Whether two texts are equal but for line ends, which editors convert."""
    if one is None or other is None:
        return one is other
    return one == other or [*map(content, one)] == [*map(content, other)]


@dataclass(frozen=True)
class FileDraft:
    """The drafted change to one file: an edit, a creation, a deletion or a move."""

    path: Path
    kind: ChangeKind
    base: Lines | None
    """The text that the hunks count in. None where there is no file."""
    hunks: tuple[Hunk, ...] = ()
    """Changes to the text of a file that is edited or moved."""
    whole: Hunk | None = None
    """The creation, deletion or move itself, which is accepted or rejected as one hunk."""
    to: Path | None = None
    tasks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The goals of the swarm's tasks that made each hunk, by its id."""
    mode: int | None = None
    """The permission bits of a file to create, or of one that takes the place of another. None leaves the usual."""
    has_bom: bool = False
    """Whether a file to create starts with a byte order mark, which is no part of its text."""

    @classmethod
    def creating(cls, path: Path, lines: Lines, mode: int | None = None) -> "FileDraft":
        return cls(path, "create", None, whole=with_new_id(Hunk(0, 0, (), tuple(lines))), mode=mode)

    @classmethod
    def deleting(cls, path: Path, lines: Lines) -> "FileDraft":
        return cls(path, "delete", lines, whole=with_new_id(Hunk(0, len(lines), tuple(lines), ())))

    @classmethod
    def editing(cls, path: Path, base: Lines, hunks: Iterable[Hunk]) -> "FileDraft":
        named = (hunk if hunk.id else with_new_id(hunk) for hunk in hunks)
        return cls(path, "edit", base, tuple(sorted(named, key=lambda hunk: (hunk.start, hunk.end))))

    def moving(self, to: Path) -> "FileDraft":
        return replace(self, kind="move", to=to, whole=with_new_id(Hunk(0, 0, (), ())))

    def made_by(self, goal: str) -> "FileDraft":
        return replace(self, tasks={hunk.id: (goal,) for hunk in self.all_hunks})

    def crediting(self, earlier: "FileDraft | None", later: "FileDraft") -> "FileDraft":
        """A copy with the tasks of the two drafts that it is the sum of.

        It starts as one does and ends as the other.
        """
        known = {**(earlier.tasks if earlier else {}), **later.tasks}
        before = earlier.all_hunks if earlier else ()
        kept = {hunk.id for hunk in before}
        results = {hunk.id: hunk for hunk in self._results()}
        earlier_hunks, later_results = HunkIndex(before), HunkIndex(later._results())
        tasks = {}
        for hunk in self.all_hunks:
            if hunk.id in kept or hunk.id in known:
                sources = [hunk]
            elif hunk.id in results:
                sources = earlier_hunks.meeting(hunk)
                sources += later_results.meeting(results[hunk.id]) or later.all_hunks
            else:
                sources = [*before, *later.all_hunks]
            if goals := tuple(dict.fromkeys(goal for each in sources for goal in known.get(each.id, ()))):
                tasks[hunk.id] = goals
        return replace(self, tasks=tasks)

    def _results(self) -> list[Hunk]:
        """Where the hunks lie in the text that they make."""
        return reverse(hunk for hunk in self.hunks if not hunk.conflict)

    @property
    def all_hunks(self) -> tuple[Hunk, ...]:
        return (self.whole, *self.hunks) if self.whole else self.hunks

    @property
    def effect(self) -> ChangeKind:
        """What accepting it would do: a creation, deletion or move in conflict does not happen."""
        return self.kind if self.whole and not self.whole.conflict else "edit"

    @property
    def text(self) -> Lines | None:
        """The file's lines once all that can be applied is, wherever it then lies."""
        if self.whole and self.effect == "create":
            return self.whole.new
        return None if self.base is None or self.effect == "delete" else apply_hunks(self.base, self.hunks)

    def rebased(self, current: Lines | None, *, blocked: bool = False) -> "FileDraft":
        """The same draft on `current`. `blocked` says that the file cannot be read or its target exists."""
        whole = self.whole
        if whole and self.kind != "move" and not blocked:
            goal = whole.new if self.kind == "create" else None
            whole = None if same_text(current, goal) else whole
        if whole and (blocked or not same_text(self.base, current)):
            whole = replace(whole, conflict=True)
        if current is None or self.base is None:
            hunks = [replace(hunk, start=0, end=0, conflict=True) for hunk in self.hunks]
        else:
            hunks = place(self.base, self.hunks, current)
        return replace(self, base=current, hunks=tuple(hunks), whole=whole)

    def without(self, ids: Collection[str]) -> "FileDraft":
        kept = replace(self, hunks=tuple(hunk for hunk in self.hunks if hunk.id not in ids))
        return replace(kept, kind="edit", whole=None, to=None) if self.whole and self.whole.id in ids else kept

    def after_applying(self, ids: Collection[str]) -> "FileDraft":
        """What is left once these hunks have joined the base."""
        left = self.without(ids)
        hunks = []
        shift = 0
        for hunk in self.hunks:
            if hunk.id in ids:
                shift += hunk.growth
            else:
                hunks.append(hunk.shifted(shift))
        base = None if self.base is None else apply_hunks(self.base, (h for h in self.hunks if h.id in ids))
        return replace(left, path=self.to if self.to and not left.to else self.path, base=base, hunks=tuple(hunks))
