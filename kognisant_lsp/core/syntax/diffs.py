"""A reply that is a diff, or pairs of SEARCH and REPLACE. It is applied exactly, or refused."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.syntax.passage import ShownFile, margin_of
from kognisant_lsp.core.syntax.splicing import Edit
from kognisant_lsp.core.text.fences import Part
from kognisant_lsp.core.text.lines import clipped, usual_line_end
from kognisant_lsp.core.text.placeholders import refuse_placeholders

_HUNK_HEADER = re.compile(r"@@(?: .*)?@@|@@$")
_FILE_HEADER = re.compile(r"diff --git |index [0-9a-f]+\.\.|\\ No newline|\*\*\* (?:Begin|End|Update) ")
_SEARCH, _DIVIDER, _REPLACE = re.compile(r"<{5,} SEARCH"), re.compile(r"={5,}\s*$"), re.compile(r">{5,} REPLACE")


@dataclass
class _Hunk:
    file_name: str
    lines: list[tuple[str, str]] = field(default_factory=list)
    """Each line's sign and text."""

    def side(self, without: str) -> list[str]:
        return [text for sign, text in self.lines if sign != without]


def is_diff(part: Part, files: Sequence[ShownFile]) -> bool:
    if any(PurePath(file.name).suffix in (".diff", ".patch") for file in files):
        return False
    if part.opening and part.opening.language in ("diff", "patch", "udiff"):
        return True
    known = {text for file in files for text in file.outline.texts}
    lines = [line for line in part.lines if line.strip()]
    if any((_HUNK_HEADER.match(line) or _SEARCH.match(line)) and line not in known for line in lines):
        return True
    stripped = {text.strip() for text in known}
    is_taken_out = (line[0] == "-" and line not in known and line[1:].strip() in stripped for line in lines)
    return any(line[0] == "+" and line not in known for line in lines) and any(is_taken_out)


def edits_of_diffs(parts: Sequence[Part], files: Sequence[ShownFile]) -> dict[str, list[Edit]]:
    edits: dict[str, list[Edit]] = {}
    for part in parts:
        if part.opening and not part.is_closed:
            raise Refusal("The diff is cut short: give the whole new code.")
        is_search = any(map(_SEARCH.match, part.lines))
        for hunk in _searches(part.lines) if is_search else _hunks(part):
            if hunk.side("+") != hunk.side("-"):
                file, edit = _located(hunk, files)
                edits.setdefault(file.name, []).append(edit)
    if not edits:
        raise Refusal("The diff changes nothing: give the whole new code.")
    return edits


def _hunks(part: Part) -> list[_Hunk]:
    lines = part.lines
    first = next((row for row, line in enumerate(lines) if line.startswith(("--- ", "@@"))), 0)
    hunks, promised = [_Hunk("")], 0
    for row in range(0 if part.opening else first, len(lines)):
        line = lines[row]
        is_old_name = line.startswith("--- ") and "".join(lines[row + 1 : row + 2]).startswith("+++ ")
        if line.startswith("+++ ") and row and lines[row - 1].startswith("--- "):
            hunks.append(_Hunk(line[4:].partition("\t")[0].strip()))
        elif header := _HUNK_HEADER.match(line):
            hunks.append(_Hunk(hunks[-1].file_name))
            counts = re.match(r"@@ -\d+,\d+ \+\d+,(\d{1,6})", header[0])
            promised = int(counts[1]) if counts else 0
        elif is_old_name or _FILE_HEADER.match(line):
            continue
        elif line[:1] in "+- ":
            hunks[-1].lines.append((line[:1] or " ", line[1:]))
        elif part.opening or any(each.startswith(("+", "@@")) for each in lines[row:]):
            hunks[-1].lines.append((" ", line))
        else:
            break
    for hunk in hunks:
        while hunk.lines and hunk.lines[-1] == (" ", ""):
            hunk.lines.pop()
    # Models miscount, so the count matters only where the diff stops in the middle of a change.
    if hunks[-1].lines and hunks[-1].lines[-1][0] != " " and len(hunks[-1].side("-")) < promised:
        raise Refusal("The diff is shorter than its header says: give the whole new code.")
    return hunks


def _searches(lines: Sequence[str]) -> Iterator[_Hunk]:
    hunk, sign = _Hunk(""), ""
    for line in lines:
        if _SEARCH.match(line):
            hunk, sign = _Hunk(""), "-"
        elif sign == "-" and _DIVIDER.match(line):
            sign = "+"
        elif sign == "+" and _REPLACE.match(line):
            sign = ""
            yield hunk
        elif sign:
            hunk.lines.append((sign, line))
    if sign:
        raise Refusal("The last SEARCH has no REPLACE: give the whole new code.")


def _located(hunk: _Hunk, files: Sequence[ShownFile]) -> tuple[ShownFile, Edit]:
    old = [text.rstrip() for text in hunk.side("+")]
    if not any(old):
        raise Refusal("The diff has no lines to show where it goes: give the whole new code.")
    named = [file for file in files if PurePath(file.name).name == PurePath(hunk.file_name).name]
    if not named and PurePath(hunk.file_name).suffix:
        raise Refusal(f"The diff is for {clipped(hunk.file_name, 80)}, which was not shown.")
    places = {(file.name, row): (file, margin) for file in named or files for row, margin in _places(file, old, hunk)}
    if len(places) != 1:
        fault = "fit more than one place" if places else "are not in the code"
        raise Refusal(
            f'The diff\'s lines from "{clipped(next(filter(None, old)).strip(), 60)}" {fault}: give the whole new code.'
        )
    (((_, start), (file, margin)),) = places.items()
    refuse_placeholders("\n".join(old), "\n".join(hunk.side("-")))
    lines, row, end = [], start, usual_line_end(file.lines)
    for sign, text in hunk.lines:
        if sign == " ":
            lines.append(file.lines[row])
        elif sign == "+":
            is_in_string = row in file.outline.string_rows and row - 1 in file.outline.string_rows
            lines.append((margin + text if text.strip() and not is_in_string else text) + end)
        row += sign != "+"
    return file, Edit(range(start, row), lines)


def _places(file: ShownFile, old: list[str], hunk: _Hunk) -> Iterator[tuple[int, str]]:
    """Where the old lines are, as the file has them or as they were shown, and the margin that they lack."""
    outline = file.outline
    first_change = next(index for index, (sign, _) in enumerate(hunk.lines) if sign != " ")
    taken_out = [index for index, (sign, _) in enumerate(each for each in hunk.lines if each[0] != "+") if sign == "-"]
    for span in file.spans:
        for margin in {"", margin_of(outline, range(span.start, min(span.stop, len(file.lines))))}:
            shown = [
                (text if row in outline.string_rows else text.removeprefix(margin)).rstrip()
                for row, text in enumerate(outline.texts)
            ]
            for row in range(max(0, span.start - first_change), min(span.stop - first_change + 1, len(shown))):
                if (
                    shown[row] == old[0]
                    and shown[row : row + len(old)] == old
                    and all(row + each in span for each in taken_out)
                ):
                    yield row, margin
