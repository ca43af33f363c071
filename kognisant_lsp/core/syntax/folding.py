"""Showing a long function without the statements that do not matter, and putting them back into a reply's version."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.syntax.outline import Definition, Outline
from kognisant_lsp.core.text.hunks import apply_hunks, diff, has_words
from kognisant_lsp.core.text.lines import Lines, indent_of, line_end

if TYPE_CHECKING:
    from tree_sitter import Node

_HOLDS_STATEMENTS = ("block", "statement_list", "statements", "body", "compound_statement", "_case", "body_statement")
_COMMENT_MARKS = {"python": "...  #", "ruby": "# ...", "shell": ": # ...", "lua": "-- ..."}
_FEWEST_ROWS_FOLDED = 3


@dataclass(frozen=True)
class Fold:
    """Rows of a file, and the one line that is shown in their place."""

    rows: range
    stand_in: str
    is_docstring: bool = False


def folds_of(function: Definition, weights: Mapping[int, float], most_characters: int) -> list[Fold]:
    """Fold the statements whose rows weigh least, until the rest fits. A long docstring keeps its first line."""
    source = function.source
    docstring = _docstring_fold(function)
    rows = [row for row in source.code_rows(function.code_span) if row > function.head]
    heaviest = sorted(rows, key=lambda row: -weights.get(row, 0))

    def folds_keeping(count: int) -> list[Fold]:
        kept = {*function.docstring_span, *heaviest[:count]}
        return [*docstring, *_statement_folds(source, function.node, kept)]

    def is_too_long(count: int) -> bool:
        saved = sum(len(source.text_at(each.rows)) - len(each.stand_in) for each in folds_keeping(count))
        return len(source.text_at(function.code_span)) - saved > most_characters

    if not is_too_long(len(rows)):
        return docstring
    return folds_keeping(max(1, bisect_left(range(len(rows)), True, key=is_too_long) - 1))


def folded(lines: Lines, folds: Sequence[Fold]) -> tuple[str, ...]:
    result = list(lines)
    for fold in sorted(folds, key=lambda each: -each.rows.start):
        result[fold.rows.start : fold.rows.stop] = [fold.stand_in]
    return tuple(result)


def folded_row(row: int, folds: Sequence[Fold]) -> int:
    """Where a row outside the folds lies once they are folded."""
    return row - sum(len(each.rows) - 1 for each in folds if each.rows.stop <= row)


def unfolded(lines: Lines, folds: Sequence[Fold], changed: Lines) -> tuple[str, ...]:
    """Make in `lines` the change from their folded form to `changed`. What was folded away never changes."""
    by_row = {folded_row(each.rows.start, folds): each for each in folds}
    hunks = []
    for hunk in diff(folded(lines, folds), changed):
        met = [by_row[row] for row in range(hunk.start, hunk.end) if row in by_row]
        if not met and not any(each.stand_in.strip() == line.strip() for each in folds for line in hunk.new):
            shift = sum(len(each.rows) - 1 for row, each in by_row.items() if row < hunk.start)
            hunks.append(replace(hunk, start=hunk.start + shift, end=hunk.end + shift))
            continue
        is_alone = met and len(met) == sum(map(has_words, hunk.old))
        if not is_alone or (any(map(has_words, hunk.new)) and not all(each.is_docstring for each in met)):
            raise Refusal("Lines that stand for code which is left out must stay as they are, and where they are.")
    return apply_hunks(lines, hunks)


def _docstring_fold(function: Definition) -> list[Fold]:
    rows, source = function.docstring_span, function.source
    if len(rows) <= _FEWEST_ROWS_FOLDED or rows.start <= function.head:
        return []
    words = (source.texts[row].strip().removeprefix('r"').strip("\"'").strip() for row in rows)
    summary = next(filter(None, words), "").replace("\\", "").replace('"', "'")
    first = source.lines[rows.start]
    return [Fold(rows, f'{indent_of(first)}"""{summary}"""{line_end(first)}', is_docstring=True)]


def _statement_folds(source: Outline, node: Node, kept: Collection[int]) -> Iterator[Fold]:
    waiting = [node]
    for parent in waiting:
        runs: list[list[Node]] = [[]]
        for child in parent.named_children:
            if child.is_extra and source.text_before(child).strip():
                continue  # A comment at the end of a line shares that line's fate.
            if _can_go(source, parent, child) and not any(row in kept for row in source.rows_of(child)):
                runs[-1].append(child)
            else:
                runs.append([])
                waiting += [child] if child.end_point[0] > child.start_point[0] else []
        for run in filter(None, runs):
            rows = range(run[0].start_point[0], source.rows_of(run[-1]).stop)
            if len(rows) >= _FEWEST_ROWS_FOLDED and source.code_rows(rows):
                first, mark = source.lines[rows.start], _COMMENT_MARKS.get(source.language.name, "// ...")
                yield Fold(rows, f"{indent_of(first)}{mark} lines {rows.start + 1}-{rows.stop}{line_end(first)}")


def _can_go(source: Outline, parent: Node, child: Node) -> bool:
    """Whether it is a statement or a case on lines of its own, without which the code still parses."""
    is_statement = parent.type.endswith(_HOLDS_STATEMENTS) or child.type.endswith("_case")
    has_own_lines = not source.text_before(child).strip() and not source.text_after(child).strip()
    return is_statement and has_own_lines and not child.type.endswith("_clause")
