"""Choosing the code for each request: the likeliest suspects first, and then each time some that were not yet shown."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core import syntax
from kognisant_lsp.core.strategies.repair.project_code import ProjectCode
from kognisant_lsp.core.strategies.repair.suspects import Leads, Suspect, weights_of_rows

_MOST_SHOWN_AT_ONCE, _MOST_FILES_SHOWN_WHOLE = 5, 3
_SHARE_OF_A_SHORT_FILE, _SHARE_OF_ONE_FUNCTION = 0.4, 0.45
_STRETCH = 1.3
"""The room for the files that the user named, or for a likeliest function that cannot be clipped."""
_MOST_ROWS_OF_A_HEADER = 12
_SHARE_AT_FIRST = 0.6
"""Of the best score. Where one suspect stands out, the first request is short."""
_WORTH_OF_THE_REST = 0.7
"""Of a function that has been shown in part, against one of the same score that has not."""


@dataclass(frozen=True)
class Excerpt:
    """A definition or a whole file, as the model is shown it."""

    path: Path
    span: range
    text: str
    folds: tuple[syntax.folding.Fold, ...] = ()


class Excerpts:
    """It blocks on the disk. `room` is in characters of code, for each page."""

    def __init__(self, code: ProjectCode, leads: Leads, suspects: Sequence[Suspect], room: int) -> None:
        self._code, self._leads, self._suspects, self._room = code, leads, suspects, room
        self._scores = {each: each.score for each in suspects}
        self._seen_rows: dict[Path, set[int]] = {}
        self.first_page = self._first_page()
        self._leaders = [each for each in suspects if _shows(self.first_page, each)]
        self._pages = 0

    @property
    def has_more(self) -> bool:
        return bool(self._scores)

    def next_page(self) -> tuple[list[Excerpt], Suspect | None]:
        """Give what is added to the first page for another sample, and the suspect to point the model at."""
        self._pages += 1
        waiting = self._waiting()
        page = self._filled([], waiting, self._room)
        # Left to itself, a small model changes the same function again and again.
        new = [each for each in waiting if _shows(page, each)][:1]
        choices = [each for each in (*self._leaders[:3], *new) if each.entry.kind == "function"]
        return page, choices[(self._pages - 1) % len(choices)] if len(choices) > 1 else None

    def _waiting(self) -> list[Suspect]:
        return sorted(self._scores, key=lambda each: -self._scores[each])

    def _first_page(self) -> list[Excerpt]:
        """Some files are shown whole if they fit: those that the user named, those that failed outside any definition,
        and short ones, for their imports and values.
        """
        outside = [
            path
            for path, row in self._leads.failure.frames[:1]
            if not any(row in each.span for each in self._code.outline(path).definitions)
        ]
        paths = list(dict.fromkeys([*self._leads.files, *outside]))[:_MOST_FILES_SHOWN_WHOLE]
        named = [*map(self._whole, paths)]
        page, best = named if _size(named) <= self._room * _STRETCH else [], max(self._scores.values(), default=0)
        page = self._filled(page, self._suspects[:1], _size(page) + int(self._room * _STRETCH))
        page = self._filled(
            page, [each for each in self._waiting() if each.score >= best * _SHARE_AT_FIRST], self._room
        )
        page = self._filled(page, self._waiting(), int(self._room * _SHARE_OF_A_SHORT_FILE))
        for path in dict.fromkeys(each.path for each in page):
            whole, others = self._whole(path), [each for each in page if each.path != path]
            if len(whole.text) <= self._room * _SHARE_OF_A_SHORT_FILE and _size([whole, *others]) <= self._room:
                page.insert(next(place for place, each in enumerate(page) if each.path == path), whole)
                page = [each for each in page if each.path != path or each is whole]
        self._scores = {each: score for each, score in self._scores.items() if not _shows(page, each, wholly=True)}
        return page

    def _filled(self, start: Sequence[Excerpt], waiting: Sequence[Suspect], room: int) -> list[Excerpt]:
        page = list(start)
        for suspect in waiting[: 2 * _MOST_SHOWN_AT_ONCE]:
            if len(page) < _MOST_SHOWN_AT_ONCE and not _shows(page, suspect):
                excerpt = self._excerpt(suspect)
                if excerpt.text.strip() and _size([*page, excerpt]) <= room:
                    page.append(excerpt)
                    self._note_shown(suspect, excerpt)
                elif not excerpt.text.strip() or len(excerpt.text) > max(room, self._room):
                    del self._scores[suspect]
        return page

    def _note_shown(self, suspect: Suspect, excerpt: Excerpt) -> None:
        seen, code_span = self._seen_rows.setdefault(suspect.path, set()), range(suspect.entry.head, excerpt.span.stop)
        hidden = {row for each in excerpt.folds if not each.is_docstring for row in each.rows}
        fresh = set(code_span) - hidden - seen
        seen |= fresh
        self._scores[suspect] *= _WORTH_OF_THE_REST
        if not fresh or seen.issuperset(code_span):
            del self._scores[suspect]

    def _whole(self, path: Path) -> Excerpt:
        lines = self._code.lines(path)
        return Excerpt(path, range(len(lines)), self._code.outline(path).text)

    def _excerpt(self, suspect: Suspect) -> Excerpt:
        path, entry, outline = suspect.path, suspect.entry, self._code.outline(suspect.path)
        found = next((each for each in outline.definitions if each.span == entry.span), None)
        if found is None:
            span = range(entry.start, min(entry.stop, len(outline.texts)))
            return Excerpt(path, span, textwrap.dedent(outline.text_at(span)))
        span, folds = found.span, []
        if entry.kind == "function":
            seen = self._seen_rows.get(path, set())
            weights = {
                row: each / 10 if row in seen else each
                for row, each in weights_of_rows(self._code, suspect, self._leads).items()
            }
            folds = syntax.folding.folds_of(found, weights, int(self._room * _SHARE_OF_ONE_FUNCTION))
            if found.code_span.start - span.start > 3:  # A reply that lacks the comment leaves it as it is.
                span = found.code_span
        elif found.members and len(span) > _MOST_ROWS_OF_A_HEADER:
            return Excerpt(path, span, "")
        lines = syntax.folding.folded(outline.lines, folds)
        rows = range(span.start, syntax.folding.folded_row(span.stop, folds))
        headers = [outline.texts[each.head] + "\n" for each in found.ancestors()][::-1]
        return Excerpt(path, span, "".join([*headers, *(lines[row].rstrip() + "\n" for row in rows)]), tuple(folds))


def _shows(page: Sequence[Excerpt], suspect: Suspect, *, wholly: bool = False) -> bool:
    return any(
        each.path == suspect.path
        and suspect.entry.head in each.span
        and not (wholly and any(not fold.is_docstring for fold in each.folds))
        for each in page
    )


def _size(page: Sequence[Excerpt]) -> int:
    return sum(len(each.text) for each in page)
