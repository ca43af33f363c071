"""Turning a reply's lines into a file's: its indentation and line ends, and its own bytes where nothing changed."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.syntax.languages import MAKE
from kognisant_lsp.core.syntax.outline import Outline
from kognisant_lsp.core.syntax.passage import without_margin
from kognisant_lsp.core.syntax.source import BOM
from kognisant_lsp.core.text.hunks import diff
from kognisant_lsp.core.text.lines import Lines, content, indent_of, lacks_final_newline, line_end, usual_line_end


@dataclass(frozen=True)
class Edit:
    span: range
    lines: Sequence[str]
    """A line with no end gets the file's usual one."""


def edited(lines: Lines, edits: Iterable[Edit]) -> tuple[str, ...]:
    """`lines` with the edits, keeping a BOM and the final newline or the lack of one."""
    result: list[str] = []
    at = 0
    for edit in sorted(edits, key=lambda edit: (edit.span.start, edit.span.stop)):
        if edit.span.start < at:
            raise Refusal("The reply changes the same lines twice: give each part once.")
        result += [*lines[at : edit.span.start], *edit.lines]
        at = edit.span.stop
    result += lines[at:]
    end = usual_line_end(lines)
    result = [line if line_end(line) else line + end for line in result]
    if result and lacks_final_newline(lines):
        result[-1] = content(result[-1])
    if result and lines and lines[0].startswith(BOM) and result[0] != lines[0]:
        result = [line.removeprefix(BOM) for line in result]
        result[0] = BOM + result[0]
    return tuple(filter(None, result))


def fitted(given: Outline, rows: range, given_margin: str, file: Outline, span: range, margin: str) -> list[str]:
    """The `rows` of a reply, as the lines that take the place of `span`. Rows inside strings are not indented."""
    old = [
        text if text.strip() or row in file.string_rows else ""
        for row, text in zip(span, without_margin(file, span, margin), strict=True)
    ]
    new = without_margin(given, rows, given_margin)
    strings = {row - rows.start for row in rows if row in given.string_rows}
    code = [index for index in range(len(new)) if index not in strings]
    if file.language is MAKE:
        new = _with_tabs_for_recipes(new)
    elif file.language.kind != "document":
        like = [text for row, text in zip(span, old, strict=True) if row not in file.string_rows]
        like = (
            like
            if any(map(_is_indented, like))
            else [file.texts[row] for row in range(len(file.texts)) if row not in file.string_rows]
        )
        for index, text in zip(code, _restyled([new[index] for index in code], like), strict=True):
            new[index] = text if text.strip() else ""
    # A line that stands outside the margin, as `#if` does, cannot move with the rest.
    outdented = {file.texts[row].strip(): file.texts[row] for row in span if not file.texts[row].startswith(margin)}
    for index in code:
        if new[index] and not given.texts[rows.start + index].startswith(given_margin):
            new[index] = outdented.get(new[index].strip(), new[index])
    if given_margin != margin:
        _restore_strings(new, strings, file.text_at(span), given_margin, margin)
    result: list[str] = []
    at = 0
    for hunk in diff(old, new):
        result += file.lines[span.start + at : span.start + hunk.start]
        for offset, text in enumerate(hunk.new):
            index = len(result)
            is_outdented = not given.texts[rows.start + index].startswith(given_margin)
            end = line_end(file.lines[span.start + hunk.start + offset]) if offset < len(hunk.old) else ""
            result.append((text if index in strings or is_outdented or not text else margin + text) + end)
        at = hunk.end
    return [*result, *file.lines[span.start + at : span.stop]]


def _restore_strings(new: list[str], strings: set[int], old: str, given_margin: str, margin: str) -> None:
    """A model that moves all of a method to the left also moves the lines of its strings, and does not mean to."""
    for _, run in groupby(enumerate(sorted(strings)), key=lambda pair: pair[1] - pair[0]):
        indexes = [index for _, index in run]
        texts = [new[index] for index in indexes]
        shifted = [margin + text.removeprefix(given_margin) if text.strip() else text for text in texts]
        if "\n".join(["", *texts, ""]) not in old and "\n".join(["", *shifted, ""]) in old:
            new[indexes[0] : indexes[-1] + 1] = shifted


def _restyled(texts: list[str], like: Sequence[str]) -> list[str]:
    """With tabs for spaces, or the reverse, where `like` has only the one and `texts` only the other."""
    theirs, ours = ({text[0] for text in side if _is_indented(text)} for side in (texts, like))
    if len(theirs) != 1 or len(ours) != 1 or theirs == ours:
        return texts
    given, step = ("\t", _step(like)) if theirs == {"\t"} else (_step(texts), "\t")
    return [indent_of(text).replace(given, step) + text.lstrip(" \t") for text in texts]


def _step(texts: Sequence[str]) -> str:
    widths = [0, *(len(indent_of(text)) for text in texts if text.strip() and not text.lstrip().startswith("*"))]
    steps = Counter(below - above for above, below in pairwise(widths) if below > above)
    return " " * (steps.most_common(1)[0][0] if steps else 4)


def _with_tabs_for_recipes(texts: list[str]) -> list[str]:
    result: list[str] = []
    is_in_rule = False
    for text in texts:
        if text.strip() and not (result and result[-1].endswith("\\")):
            if is_in_rule and text[0] == " ":
                text = "\t" + text.lstrip()
            elif not text.startswith(("\t", " ", "#", "if", "else", "endif")):
                is_in_rule = bool(re.match(r"[^=:]*:(?!:?=)", text))
        result.append(text)
    return result


def _is_indented(text: str) -> bool:
    # The one space before a comment's star is not a level.
    return text.startswith((" ", "\t")) and not text.startswith(" *") and not text.isspace()
