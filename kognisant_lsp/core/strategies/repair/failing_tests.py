"""What a failed check's output leads to: the tests that fail, and the lines in the code that its stacks name."""

from __future__ import annotations

import re
import textwrap
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kognisant_lsp.core.strategies.repair.project_code import ProjectCode
from kognisant_lsp.core.text.failures import failure_report, places_in, symptoms_in
from kognisant_lsp.core.text.lines import clipped

_MOST_PLACES, _MOST_TESTS = 80, 6
_MOST_TEST_CHARACTERS, _MOST_LINE_CHARACTERS = 700, 200
_LINES_AROUND = 3


@dataclass(frozen=True)
class FailingTest:
    path: Path
    code: str
    """As far as the line that failed, without its middle if that is long."""
    failed_line: str


@dataclass(frozen=True)
class Failure:
    tests: list[FailingTest] = field(default_factory=list)
    symptoms: str = ""
    frames: list[tuple[Path, int]] = field(default_factory=list)
    """Files and rows outside the tests, nearest to the error first."""


def read_failure(code: ProjectCode, output: str, message: str, test_names: Sequence[str]) -> Failure:
    """`output` is a failed check's, or empty. The user's `message` may hold a stack too. It blocks on the disk."""
    text = f"{failure_report(output)}\n{message}"
    places = places_in(text)[:_MOST_PLACES]
    paths = code.files_named(place.name for place in places)
    rows = [(paths[each.name], each.line) for each in places if each.name in paths]
    rows = [(path, row) for path, row in rows if 0 <= row < len(code.lines(path))]
    symptoms, tests = symptoms_in(output), dict[tuple[Path, int], FailingTest]()
    in_tests = [(path, row) for path, row in rows if code.is_in_tests(path, row)]
    for path, row in in_tests or code.tests_named(test_names[:_MOST_TESTS]):
        for each in _rows_that_failed(code, path, row, symptoms) if len(tests) < _MOST_TESTS else ():
            span = _test_around(code, path, each)
            tests.setdefault((path, span.start), _failing_test(code, path, span, each))
    frames = [(path, row) for path, row in rows if not code.is_in_tests(path, row)]
    # Python prints the innermost frame last, and the others print it first.
    is_python = bool(frames) and frames[0][0].suffix == ".py"
    return Failure(list(tests.values())[:_MOST_TESTS], symptoms, frames[::-1] if is_python else frames)


def _rows_that_failed(code: ProjectCode, path: Path, row: int, symptoms: str) -> list[int]:
    """If an import failed, those that use what could not be imported."""
    outline, missing = code.outline(path), re.search(r"'(\w+)'", symptoms)
    if row not in outline.import_rows or not missing:
        return [row]
    uses = (each for each, text in enumerate(outline.texts) if missing[1] in re.findall(r"\w+", text))
    return [each for each in uses if each not in outline.import_rows][:_MOST_TESTS] or [row]


def _test_around(code: ProjectCode, path: Path, row: int) -> range:
    """The call that declares the test, or else its function."""
    outline = code.outline(path)
    if calls := [each for each in code.declared_tests(path) if each.is_a_call and row in each.rows]:
        return calls[-1].rows
    around = (each.code_span for each in outline.definitions if each.kind == "function" and row in each.code_span)
    return next(around, range(max(0, row - _LINES_AROUND), min(len(outline.texts), row + _LINES_AROUND)))


def _failing_test(code: ProjectCode, path: Path, span: range, row: int) -> FailingTest:
    outline = code.outline(path)
    texts = {each: clipped(outline.texts[each], _MOST_LINE_CHARACTERS) for each in outline.code_rows(span)}
    head = next((each.head for each in outline.definitions if each.code_span == span), span.start)
    kept, room = [], _MOST_TEST_CHARACTERS
    # What leads up to the failure matters more than what would have followed it.
    for each in sorted(texts, key=lambda each: 0 if each == head else max(row - each, 4 * (each - row) - 6)):
        if (room := room - len(texts[each])) < 0:
            break
        kept.append(each)
    shown = textwrap.dedent("\n".join(texts[each] for each in sorted(kept)))
    return FailingTest(path, shown, "\n".join(outline.texts[row : row + 1]))
