"""Which lines a one-line fix is likeliest in, and putting a model's version of one in its place."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.strategies.repair.excerpts import Excerpt
from kognisant_lsp.core.strategies.repair.project_code import ProjectCode
from kognisant_lsp.core.strategies.repair.suspects import Leads, Suspect, weights_of_rows
from kognisant_lsp.core.text.hunks import has_words
from kognisant_lsp.core.text.lines import Lines, indent_of, usual_line_end

_DECIDES = re.compile(r"\b(?:if|elif|while|case)\b|[<>=!]=|\s[<>?]\s")
_HAS_NOTHING_TO_CHANGE = re.compile(
    r"\W*(?:(?:if err != nil|else|try|finally|end|break|continue|pass)\W*)?$|\s*(?:raise|throw)\b"
)
_LONGEST_LINE = 200
# What a line's chance is multiplied by.
_A_CONDITION, _EDITED, _AN_INSERTION, _ANOTHER_TRY = 1.6, 3, 0.25, 0.55
_MOST_REPLACEMENTS, _MOST_INSERTIONS = 5, 2


@dataclass(frozen=True)
class LineEdit:
    """A line to have rewritten or, with `inserts`, to have code put before."""

    path: Path
    row: int
    inserts: bool = False


def line_edits_to_try(
    code: ProjectCode, leads: Leads, suspects: Sequence[Suspect], shown: Sequence[Excerpt]
) -> list[LineEdit]:
    """Give them in the order to try. A likely one comes several times. It blocks on the disk."""
    chances: list[tuple[float, LineEdit]] = []
    for suspect in suspects:
        path, entry = suspect.path, suspect.entry
        excerpts = [each for each in shown if each.path == path and entry.head in each.span]
        if not excerpts or entry.kind == "container":
            continue
        outline, weights = code.outline(path), weights_of_rows(code, suspect, leads)
        hidden = {row for fold in excerpts[0].folds for row in fold.rows}
        ran = leads.suspicion.get(path, {}).keys() & set(entry.span)
        bodies = (each.inner_rows for each in outline.definitions if each.span == entry.span)
        start = next(bodies, entry.span).start if entry.kind == "function" else entry.head
        rows = [
            row
            for row in outline.code_rows(range(start, entry.stop))
            if row not in hidden and (row in ran or not ran) and row not in outline.string_rows
            if len(outline.texts[row]) <= _LONGEST_LINE and not _HAS_NOTHING_TO_CHANGE.match(outline.texts[row])
        ]
        repeats = Counter(text.strip() for text in outline.texts)
        best = max((weights[row] for row in rows), default=0)
        for row in rows:
            share = weights[row] / best if best else 1
            # A trace gives every line that ran some weight. Without one, a line that shares no word would get no turn.
            chance = (suspect.score * (share if ran else (1 + share) / 2)) ** 2
            chance *= _A_CONDITION if _DECIDES.search(outline.texts[row]) else 1
            chance *= _EDITED if row in leads.edited.get(path, ()) else 1
            chance /= repeats[outline.texts[row].strip()] ** 0.5  # One that a file has many times is rarely wrong.
            chances += [(chance * _ANOTHER_TRY**tries, LineEdit(path, row)) for tries in range(_MOST_REPLACEMENTS)]
            insertion = LineEdit(path, row, inserts=True)
            chances += [(chance * _AN_INSERTION * _ANOTHER_TRY**tries, insertion) for tries in range(_MOST_INSERTIONS)]
    return [edit for _, edit in sorted(chances, key=lambda each: -each[0])]


def with_edit(lines: Lines, edit: LineEdit, reply: str) -> tuple[str, ...]:
    """Put the reply's lines in place, at the line's indentation, and without those that only repeat its neighbours."""
    given = [each.rstrip() for each in reply.strip("\r\n").split("\n") if each.strip()]
    stop = edit.row + (not edit.inserts)
    after = [each.strip() for each in lines[stop : stop + 2 * len(given)] if each.strip()]
    before = [each.strip() for each in lines[max(0, edit.row - len(given)) : edit.row]]
    stripped = [each.strip() for each in given]
    repeats = (at for at in range(1, len(given)) if stripped[at:] == after[: len(given) - at])
    # A closing brace alone is as likely the reply's own as the next line's.
    tail = next((at for at in repeats if has_words("".join(stripped[at:]))), len(given))
    head = next((at for at in range(tail - 1, 0, -1) if stripped[:at] == before[-at:]), 0)
    if not given or (edit.inserts and stripped == after[: len(given)]):
        return tuple(lines)
    margin, own, end = indent_of(given[head]), indent_of(lines[edit.row]), usual_line_end(lines)
    new = [own + each.removeprefix(margin) + end for each in given[head:tail]]
    if stop == len(lines) and not lines[-1].endswith(("\r", "\n")):
        new[-1] = new[-1].removesuffix(end)
    return (*lines[: edit.row], *new, *lines[stop:])
