"""Telling the changes to tests from those to the code that they test. It parses, so it blocks."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence, Set
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.file_kinds import may_hold_inline_tests
from kognisant_lsp.core.text.hunks import Hunk, apply_hunks, diff, has_words, reverse
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.workspace.draft import Draft, Layer
from kognisant_lsp.core.workspace.file_draft import FileDraft
from kognisant_lsp.core.workspace.folders import Folders


@dataclass(frozen=True)
class EditToTests:
    hunk_id: str
    path: Path
    tests: Sequence[syntax.declared_tests.DeclaredTest]
    """Those that it declares or, if none, those that it changes. An import or a helper is in none."""
    all_in_the_file: Sequence[syntax.declared_tests.DeclaredTest]

    def own_failures(self, failures: Collection[str]) -> list[str]:
        """Those that are surely of its tests, and not of their namesakes."""
        return [each for each in failures if any(self._is_surely(test, each) for test in self.tests)]

    def is_surely_not_among(self, failures: Collection[str]) -> bool:
        return all(test.name is not None and not any(map(test.is_named_in, failures)) for test in self.tests)

    def _is_surely(self, test: syntax.declared_tests.DeclaredTest, failure: str) -> bool:
        if not test.is_named_in(failure):
            return False
        if self.path.suffix == ".py" and not _names(failure, self.path.stem) and not failure.startswith("*::"):
            return False
        namesakes = [each for each in self.all_in_the_file if each.is_named_in(failure)]
        return [test] in (namesakes, [each for each in namesakes if each.group and _names(failure, each.group)])


def edits_to_tests(changes: Sequence[FileDraft], folders: Folders) -> list[EditToTests]:
    """One for each hunk that changes nothing but tests and their helpers."""
    edits: list[EditToTests] = []
    for change in changes:
        is_of_tests = folders.belongs_to_tests(change.path)
        if is_of_tests or may_hold_inline_tests(change.path):
            edits += _edits_in(change, is_of_tests=is_of_tests)
    syntax.forget_parsed_files()
    return edits


def changes_tests(draft: Draft, project: Layer, folders: Folders) -> bool:
    """Whether any test or helper of one differs between the draft and the project."""
    paths = draft.drafted_paths()
    return any(map(folders.belongs_to_tests, paths)) or any(
        _inline_tests(draft, path) != _inline_tests(project, path) for path in paths if may_hold_inline_tests(path)
    )


def with_tests_as_they_were(path: Path, before: Lines, after: Lines) -> Lines:
    """Give a source file's new text without its changes to inline tests and doctests."""
    old, new = (syntax.outline.outline_of(path.name, each) for each in (before, after))
    old_rows, new_rows = (_inline_rows(each) | syntax.declared_tests.rows_of_doctests(each) for each in (old, new))
    hunks = diff(before, after)
    kept = (
        hunk
        for hunk, result in zip(hunks, reverse(hunks), strict=True)
        if old_rows.isdisjoint(_telling_rows(old, hunk)) and new_rows.isdisjoint(_telling_rows(new, result))
    )
    return apply_hunks(before, kept)


def _edits_in(change: FileDraft, *, is_of_tests: bool) -> list[EditToTests]:
    old, new = (syntax.outline.outline_of(change.path.name, each or ()) for each in (change.base, change.text))
    old_rows, new_rows, tests = _inline_rows(old), _inline_rows(new), syntax.declared_tests.tests_in(new)
    applicable = [hunk for hunk in change.all_hunks if not hunk.conflict]
    edits = []
    for hunk, result in zip(applicable, reverse(applicable), strict=True):
        removed, added = _telling_rows(old, hunk), _telling_rows(new, result)
        if is_of_tests or ((removed or added) and removed <= old_rows and added <= new_rows):
            # A diff may give a new test the last lines of the one before it.
            own = [each for each in tests if each.head in added]
            own = own or [each for each in tests if not added.isdisjoint(each.rows)]
            edits.append(EditToTests(hunk.id, change.path, own, tests))
    return edits


def _inline_tests(layer: Layer, path: Path) -> str:
    try:
        outline = syntax.outline.outline_of(path.name, layer.read(path) or ())
    except Refusal:
        return ""
    return outline.text_at(sorted(_inline_rows(outline)))


def _inline_rows(outline: syntax.outline.Outline) -> Set[int]:
    return syntax.declared_tests.rows_of_inline_tests(outline)


def _telling_rows(outline: syntax.outline.Outline, hunk: Hunk) -> set[int]:
    """A blank or a lone brace may belong to either of its neighbours."""
    return {row for row in range(hunk.start, hunk.end) if has_words(outline.texts[row])}


def _names(failure: str, name: str) -> bool:
    return bool(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", failure))
