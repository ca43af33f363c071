"""Finding the text that an edit names. Every way of matching needs a unique match; none guesses."""

import sys
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from rapidfuzz import fuzz, process

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.indentation import IndentShift, shift_between
from kognisant_lsp.core.text.line_numbers import refuse_numbered, without_numbers
from kognisant_lsp.core.text.lines import (
    Lines,
    clipped,
    content,
    indent_of,
    lacks_final_newline,
    line_end,
    numbered,
    split_lines,
    usual_line_end,
)
from kognisant_lsp.core.text.splice import pieces, respell
from kognisant_lsp.core.text.views import View

MOST_REPLACEMENTS = 20_000
_MOST_PLACES_NAMED = 5
_MOST_NEAREST_LINES = 20
_DEEPEST_INDENT = 200
_MOST_INDENTS_COMPARED = 200_000
_BLOCK_OPENERS = (":", "{", "(", "[")


class _Match(NamedTuple):
    line: int
    start: int
    end: int
    shift: IndentShift = IndentShift()


class TooLong(Refusal):
    """The result would have more characters than the caller allows, so it was not put together."""


def replace_text(text: str, old: str, new: str, *, everywhere: bool = False, longest: int = sys.maxsize) -> str:
    """`text` with `old` replaced by `new`, or a refusal that helps the model to do better."""
    if not old:
        raise Refusal("old_text is empty: give the exact text to replace.")
    lines = split_lines(text)
    usual = usual_line_end(lines)
    # A read does not show that the last line has no end, so the model may name one.
    if lacks_final_newline(lines):
        lines = (*lines[:-1], lines[-1] + usual)
    for wanted, replacement, found in _attempts(lines, "\n".join(pieces(old)), new, is_one_place=not everywhere):
        real = (match for match in found if match.start < len(text))
        if not (matches := list(islice(real, MOST_REPLACEMENTS + 1 if everywhere else _MOST_PLACES_NAMED))):
            continue
        if len(matches) > MOST_REPLACEMENTS:
            raise Refusal(f"old_text matches more than {MOST_REPLACEMENTS:,} times: give more of the text.")
        if len(matches) > 1 and not everywhere:
            places = ", ".join(dict.fromkeys(str(match.line + 1) for match in matches))
            raise Refusal(f"old_text matches more than once (at line {places}): add nearby lines, or set replace_all.")
        refuse_numbered(wanted, replacement, matches[0].line + 1)
        _refuse_lost_indentation(lines[matches[0].line], wanted, replacement, matches[0].shift)
        result = []
        for part in _spliced(text, matches, wanted, replacement, usual):
            if (longest := longest - len(part)) < 0:
                raise TooLong("The text would be too long.")
            result.append(part)
        return "".join(result)
    raise Refusal("old_text is not in the file: copy it exactly.", excerpt=_nearest(lines, old))


def _attempts(lines: Lines, old: str, new: str, *, is_one_place: bool) -> Iterator[tuple[str, str, Iterator[_Match]]]:
    """The ways to read an edit, strictest first. Line ends never count, since the model is not shown them."""
    exact = _exactly(View(lines), old)
    if not old.strip():
        yield old, new, exact
        return
    trimmed = View(lines, lambda line: line.rstrip(" \t"))
    yield old, new, _with_twins(exact, _ignoring_trailing_space(trimmed, old)) if is_one_place else exact
    yield old, new, _ignoring_trailing_space(trimmed, old)
    stripped = View(("\n", *lines), lambda line: line.strip(" \t"))
    yield old, new, _shifted(stripped, old)
    readings = list(without_numbers(old, new))
    for bare_old, bare_new, line in readings:
        found = _ignoring_trailing_space(trimmed, bare_old)
        yield (
            bare_old,
            bare_new,
            _on_line(line, (each for each in found if each.start == trimmed.real_start(each.line))),
        )
    for bare_old, bare_new, line in readings:
        yield bare_old, bare_new, _on_line(line, _shifted(stripped, bare_old))


def _with_twins(exact: Iterator[_Match], near: Iterator[_Match]) -> Iterator[_Match]:
    """The exact matches and, if there are any, the near ones too.

    Models overlook trailing space, so an exact match is not unique beside one that differs only in that.
    """
    lines = set()
    for match in exact:
        lines.add(match.line)
        yield match
    if lines:
        yield from (match for match in near if match.line not in lines)


def _on_line(line: int | None, matches: Iterator[_Match]) -> Iterator[_Match]:
    return (match for match in matches if line in (None, match.line))


def _exactly(view: View, old: str) -> Iterator[_Match]:
    is_indented_line = bool(old.strip() and indent_of(old)) and "\n" not in old.rstrip()
    for offset in view.find(old):
        line, column = view.line_at(offset), view.column_at(offset)
        match = _Match(line, view.real_offset(offset), view.real_offset(offset + len(old)))
        if is_indented_line and column < _DEEPEST_INDENT and not view.lines[line][:column].strip(" \t"):
            # The model has given only part of the line's indentation, and its new lines will lack as much.
            match = match._replace(start=match.start - column, shift=IndentShift(add=view.lines[line][:column]))
        yield match


def _ignoring_trailing_space(view: View, old: str) -> Iterator[_Match]:
    wanted = "\n".join(piece.rstrip(" \t") for piece in old.split("\n"))
    to_line_end = old.endswith((" ", "\t"))
    for offset in view.find(wanted + "\n" if to_line_end else wanted):
        line, after = view.line_at(offset), offset + len(wanted)
        start = view.real_end(line) if wanted.startswith("\n") else view.real_offset(offset)
        yield _Match(line, start, view.real_end(view.line_at(after)) if to_line_end else view.real_offset(after))


def _shifted(view: View, old: str) -> Iterator[_Match]:
    """Whole lines that differ from `old` by the same indentation on each, or by tabs for spaces.

    The view starts with an extra blank line, so that the first line too has a break before it.
    """
    wanted = old.removesuffix("\n").split("\n")
    filled = [number for number, line in enumerate(wanted) if line.strip()]
    given = [indent_of(wanted[number]) for number in filled]
    for tried, offset in enumerate(view.find("\n" + "".join(line.strip(" \t") + "\n" for line in wanted))):
        if tried * len(wanted) > _MOST_INDENTS_COMPARED:
            raise Refusal("old_text fits many places but for its indentation: copy it exactly.")
        first = view.line_at(offset + 1)
        if shift := shift_between(given, [indent_of(view.lines[first + number]) for number in filled]):
            after = first + len(wanted)
            end = view.real_start(after) if old.endswith("\n") else view.real_end(after - 1)
            yield _Match(first - 1, view.real_start(first) - 1, end - 1, shift)


def _refuse_lost_indentation(line: str, old: str, new: str, shift: IndentShift) -> None:
    """Refuse an edit that names one line without its indentation, if the new lines after it seem to lack it too."""
    first, *rest = pieces(new)
    depths, own = [len(indent_of(each)) for each in rest if each.strip()], len(indent_of(line))
    if any(shift) or not own or not depths or line.strip() != old.rstrip():
        return
    if min(depths) < own or (depths[0] == own and first.rstrip().endswith(_BLOCK_OPENERS)):
        raise Refusal("That line is indented in the file: give old_text and new_text with their indentation.")


def _spliced(text: str, matches: list[_Match], old: str, new: str, usual: str) -> Iterator[str]:
    @cache
    def replacement(found: str, shift: IndentShift) -> str:
        return respell(found, old, new, usual, shift.applied_to)

    at = 0
    # A deleted line takes its indentation along, or that would pass to the next line.
    takes_indentation = not pieces(new)[0] and old.endswith("\n") and not old.startswith("\n")
    for match in matches:
        if match.start < at:
            continue
        before = text[at : match.start]
        if takes_indentation:
            bare = before.rstrip(" \t")
            starts_line = bare.endswith(("\r", "\n")) if bare else at == 0 or text[at - 1] in "\r\n"
            before = bare if starts_line else before
        if match.end > len(text):
            spelled = replacement(text[match.start :] + usual, match.shift)
            spelled = spelled.removesuffix(line_end("".join(split_lines(spelled)[-1:])))
        else:
            spelled = replacement(text[match.start : match.end], match.shift)
        yield from (before, spelled)
        at = match.end
    yield text[at:]


def _nearest(lines: Lines, old: str) -> str:
    """The real text most like `old`. It is only shown, never edited."""
    shown = [clipped(content(line), 300) for line in lines]
    wanted = [line.strip()[:300] for line in split_lines(old)]
    telling = max(wanted, key=len)
    best = process.extractOne(telling, [line.strip() for line in shown], scorer=fuzz.ratio)
    if best is None:
        return "The file is empty."
    first = max(0, best[2] - min(wanted.index(telling) + 1, _MOST_NEAREST_LINES // 2))
    return "The nearest text:\n" + numbered(shown[first : first + min(len(wanted) + 2, _MOST_NEAREST_LINES)], first + 1)
