"""What a developer would look at before making the change: the failing tests, and the code that they lead to."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from kognisant_lsp.core import syntax
from kognisant_lsp.core.context.mentions import defining_file, mentioned_files
from kognisant_lsp.core.strategies.repair.project_code import Block, ProjectCode, is_test
from kognisant_lsp.core.text.failures import Place, places_in, symptoms_in
from kognisant_lsp.core.turn.masking import fit_for_file
from kognisant_lsp.core.turn.turn_context import TurnContext

_MOST_FILES, _MOST_TESTS, _MOST_PLACES = 3, 3, 40
_MOST_TEST_LINES = 25
_CALL_DEPTH = 3


@dataclass(frozen=True)
class Evidence:
    files: dict[Path, syntax.passage.Passage]
    """Each as a whole, the likeliest to need the change first. One that is yet to be made has no lines."""
    suspects: list[Block]
    """The definitions in them that the request or the failure leads to, likeliest first."""
    tests: list[str]
    symptoms: str
    unmask: Callable[[Path, str], str]
    """Puts a file's own secrets back into text for it, or raises a `Refusal`."""


def gather(turn: TurnContext, failure: str) -> Evidence | None:
    """`failure` is a failed check's output, or empty. None if nothing leads to any code. It blocks on the disk."""
    message, folders = turn.request.message, turn.services.folders
    code = ProjectCode(turn.draft, folders)
    places = [
        (path, place)
        for place in places_in(f"{failure}\n{message}")[:_MOST_PLACES]
        if (path := code.file_named(place.name))
    ]
    failed = [(path, place) for path, place in places if is_test(path)]
    symptoms = symptoms_in(failure)
    tests = list(dict.fromkeys(text for path, place in failed for text in _tests_at(code, path, place, symptoms)))
    raised = [(path, place) for path, place in reversed(places) if not is_test(path)]
    named = _named_files(turn, code)
    reached = code.reached_from([*named, *(path for path, _ in (*raised, *failed))]) or _all_of_a_small_project(code)
    suspects = [
        *(block for path, place in raised if (block := code.block_at(path, place.line))),
        *code.defining(_words(message), reached),
        *code.defining(_words("\n".join(tests)), reached),
    ]
    suspects = _with_callees(code, suspects, reached)
    likely = [*(path for path in named if not is_test(path)), *(block.path for block in suspects)]
    paths = list(dict.fromkeys(likely or reached))[:_MOST_FILES]
    files = {path: code.passage(Block(path, range(len(code.lines(path))))) for path in paths}
    suspects = [block for block in suspects if block.path in files]
    return Evidence(files, suspects, tests[:_MOST_TESTS], symptoms, partial(fit_for_file, turn)) if files else None


def _named_files(turn: TurnContext, code: ProjectCode) -> list[Path]:
    request, folders = turn.request, turn.services.folders
    mentions = mentioned_files(request.message, turn.draft, folders)
    # A traceback names files that are not the project's.
    paths = [each.path for each in mentions if each.exists or not places_in(request.message)]
    if not paths and (defining := defining_file(request.message, turn.draft, folders)):
        paths = [defining]
    paths = paths or ([request.focus.path] if request.focus else sorted(turn.draft.drafted_paths()))
    return [path for path in paths if code.is_code(path)]


def _all_of_a_small_project(code: ProjectCode) -> list[Path]:
    sources = [path for path in code.files if not is_test(path) and path.name != "__init__.py"]
    return sources if len(sources) <= _MOST_FILES else []


def _tests_at(code: ProjectCode, path: Path, place: Place, symptoms: str) -> Iterator[str]:
    """The test around a place. If an import failed, the tests that use what could not be imported."""
    lines = code.lines(path)
    if block := code.block_at(path, place.line):
        blocks = [block]
    else:
        missing = set(re.findall(r"'(\w+)'", symptoms)[:1])
        uses = (number for number, line in enumerate(lines) if missing & _words(line))
        blocks = [found for number in uses if (found := code.block_at(path, number))]
    for each in blocks:
        stop = each.span.stop if len(each.span) <= _MOST_TEST_LINES or not block else place.line + 1
        yield code.passage(Block(path, range(max(each.span.start, stop - _MOST_TEST_LINES), stop))).code
    if not blocks:  # A test that is a callback, which has no definition.
        yield code.passage(Block(path, range(max(0, place.line - 3), min(len(lines), place.line + 2)))).code


def _with_callees(code: ProjectCode, suspects: Sequence[Block], reached: Sequence[Path]) -> list[Block]:
    found = list(dict.fromkeys(suspects))
    for _ in range(_CALL_DEPTH):
        called = {name for block in found for name in re.findall(r"(\w+)\(", code.passage(block).code)}
        found = list(dict.fromkeys([*found, *code.defining(called, reached)]))
    return found


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text))
