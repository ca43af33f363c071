"""Which errors an accept brought, as against old ones that moved and those that the user has typed since."""

from collections.abc import Callable, Sequence
from itertools import groupby
from pathlib import Path

from kognisant_lsp.core.base.editor import Diagnosis, Problem
from kognisant_lsp.core.base.operations import CreateFile, EditFile, MoveFile, Operation
from kognisant_lsp.core.base.wording import counted, one_line
from kognisant_lsp.core.text.hunks import diff
from kognisant_lsp.core.text.lines import Lines, clipped, split_lines
from kognisant_lsp.core.text.renames import in_draft
from kognisant_lsp.core.workspace.folders import Folders

_MOST_LISTED, _MOST_MESSAGE_CHARACTERS, _MOST_COMPARED = 10, 200, 500


class Baseline:
    """The editor's errors and open texts before an accept, and the lines that the accept then wrote."""

    def __init__(self, diagnosis: Diagnosis, texts: dict[Path, Lines]) -> None:
        self._errors = _errors_by_file(diagnosis)
        self._checked = {*diagnosis.checked, *(each.path for each in diagnosis.problems)}
        self._texts = texts
        self._written: dict[Path, set[str]] = {}
        self._origins: dict[Path, Path] = {}

    def note(self, operation: Operation) -> None:
        path = self._origins.get(operation.path, operation.path)
        written = self._written.setdefault(path, set())
        match operation:
            case EditFile(_, before, edits):
                self._texts.setdefault(path, before)
                written.update(line.strip() for edit in edits for line in split_lines(edit.text))
            case CreateFile(_, text):
                written.update(line.strip() for line in split_lines(text))
            case MoveFile(_, to):
                self._origins[to] = path

    def new_errors(self, diagnosis: Diagnosis, read: Callable[[Path], Lines]) -> list[Problem]:
        found = []
        for path, errors in _errors_by_file(diagnosis).items():
            origin, now = self._origins.get(path, path), read(path)
            was, written = self._texts.get(origin, now), self._written.get(origin, set())
            # A file that is checked only now may have had errors all along, and only the accept's lines tell.
            is_first_check = origin not in self._checked and (path in diagnosis.checked or origin in self._written)
            not_typed = written if is_first_check else written | {line.strip() for line in was}
            fresh = _unmatched(self._errors.get(origin, []), was, errors, now)
            found += [each for each in fresh if _line(now, each) in not_typed]
        return found


def summary_of(errors: Sequence[Problem], folders: Folders) -> str:
    paths = {each.path for each in errors}
    where = one_line(folders.name(min(paths))) if len(paths) == 1 else counted(len(paths), "file")
    return f"{counted(len(errors), 'new error')} in {where} since the change was applied."


def request_to_fix(errors: Sequence[Problem], folders: Folders) -> str:
    rows = [
        f"{folders.name(each.path)}:{each.line + 1}: {clipped(one_line(each.message), _MOST_MESSAGE_CHARACTERS)}"
        for each in errors[:_MOST_LISTED]
    ]
    if len(errors) > _MOST_LISTED:
        rows.append(f"and {len(errors) - _MOST_LISTED} more")
    # Fenced, so that a message's own words do not decide what kind of turn this is.
    return "\n".join(["Fix the errors that the last change caused.", "```", *rows, "```"])


def _errors_by_file(diagnosis: Diagnosis) -> dict[Path, list[Problem]]:
    errors = sorted(each for each in diagnosis.problems if each.severity == "error")
    return {path: list(of_file) for path, of_file in groupby(errors, key=lambda each: each.path)}


def _unmatched(old: list[Problem], was: Lines, errors: list[Problem], now: Lines) -> list[Problem]:
    """Give the errors that no old one accounts for, either where its line went or on the same text elsewhere."""
    if len(old) > _MOST_COMPARED:
        return []
    hunks = diff(was, now) if old else []
    went: dict[Problem, range] = {}
    for each in old:
        line, hunk = in_draft(hunks, each.line)
        went[each] = range(line, line + (len(hunk.new) if hunk else 1))
    tests: list[Callable[[Problem, Problem], bool]] = [
        lambda then, error: then.message == error.message and error.line in went[then],
        lambda then, error: then.message == error.message and _line(was, then) == _line(now, error),
        # A message may quote a name that was renamed, or a line's number.
        lambda then, error: bool(then.code) and then.code == error.code and error.line in went[then],
        # The editor has not checked the file again yet.
        lambda then, error: then.message == error.message and then.line == error.line,
    ]
    old, errors = list(old), list(errors)
    for is_same in tests:
        for then in list(old):
            if match := next((error for error in errors if is_same(then, error)), None):
                old.remove(then)
                errors.remove(match)
    return errors


def _line(lines: Lines, problem: Problem) -> str:
    return "".join(lines[problem.line : problem.line + 1]).strip()
