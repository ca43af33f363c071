"""The draft's code as the guided path may read it, and the files that a test runner's names stand for."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Sequence
from itertools import chain, islice
from pathlib import Path, PurePath

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.file_kinds import is_code_name, may_hold_inline_tests
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.workspace.draft import Draft, exists_in
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.hidden_files import refuse_hidden
from kognisant_lsp.core.workspace.search import search
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.core.workspace.visible_files import files_named, has_name

_MOST_LINES, _LONGEST_NAME, _MOST_MATCHES = 20_000, 50, 20
_MOST_WALK_SECONDS = 1.0
_INSTALLED = frozenset({"node_modules", "site-packages", "dist-packages"})


class ProjectCode:
    """It blocks on the disk. It knows only code that is in the workspace and is not hidden."""

    def __init__(self, draft: Draft, folders: Folders) -> None:
        self._draft = draft
        self._folders = folders
        self._lines: dict[Path, Lines] = {}
        self._outlines: dict[Path, syntax.outline.Outline] = {}
        self._declared_tests: dict[Path, list[syntax.declared_tests.DeclaredTest]] = {}
        self._inline_tests: dict[Path, set[int]] = {}

    def name(self, path: Path) -> str:
        return self._folders.name(path)

    def is_code(self, path: Path) -> bool:
        try:
            refuse_hidden(self._folders, str(path))  # It may be a link to a hidden file.
        except Refusal:
            return False
        return is_code_name(path) and not is_secret(path) and not self._folders.is_ours(path)

    def is_test(self, path: Path) -> bool:
        return self._folders.belongs_to_tests(path)

    def is_in_tests(self, path: Path, row: int) -> bool:
        """Whether the row is in a file of tests, or among the tests that a source file holds."""
        if may_hold_inline_tests(path) and path not in self._inline_tests:
            self._inline_tests[path] = syntax.declared_tests.rows_of_inline_tests(self.outline(path))
        return self.is_test(path) or row in self._inline_tests.get(path, ())

    def lines(self, path: Path) -> Lines:
        if path not in self._lines:
            self._lines[path] = ()
            with contextlib.suppress(Refusal):
                lines = (self.is_code(path) and self._draft.read(self._folders.resolve(path))) or ()
                self._lines[path] = lines if len(lines) <= _MOST_LINES else ()
        return self._lines[path]

    def outline(self, path: Path) -> syntax.outline.Outline:
        if path not in self._outlines:
            self._outlines[path] = syntax.outline.outline_of(self.name(path), self.lines(path))
        return self._outlines[path]

    def declared_tests(self, path: Path) -> list[syntax.declared_tests.DeclaredTest]:
        if path not in self._declared_tests:
            self._declared_tests[path] = syntax.declared_tests.tests_in(self.outline(path))
        return self._declared_tests[path]

    def files_named(self, names: Iterable[str]) -> dict[str, Path]:
        """As a runner prints them: absolute, as URLs, after a Go module's path, or from some folder."""
        spelled = {name: name.replace("\\", "/").removeprefix("//") for name in names if is_code_name(name)}
        spelled = {name: each for name, each in spelled.items() if _INSTALLED.isdisjoint(each.split("/"))}
        found = {name: path for name, each in spelled.items() if (path := self._existing(PurePath(each)))}
        rest = {name: each.lstrip("./") for name, each in spelled.items() if not PurePath(each).is_absolute()}
        if rest := {name: each for name, each in rest.items() if name not in found}:
            walks = (
                files_named(root, rest.values(), depth=None, seconds=_MOST_WALK_SECONDS) for root in self._folders.roots
            )
            paths = sorted((path for walk in walks for path in walk), key=lambda path: -len(path.parts))
            found |= {name: path for name, each in rest.items() for path in paths if has_name(path, each)}
        return {name: path for name, path in found.items() if self.lines(path)}

    def tests_named(self, names: Sequence[str]) -> list[tuple[Path, int]]:
        """Where tests are declared, for a failure whose stack does not pass through them."""
        starts = dict.fromkeys(re.sub(r"[^\w ]", ".", name.partition("/")[0][:_LONGEST_NAME]) for name in names)
        pattern = rf"""(def |func |fn |\(\s*['"`])({"|".join(starts)})"""
        try:
            searches = (search(self._draft, root, root, pattern, _MOST_WALK_SECONDS) for root in self._folders.roots)
            matches = list(islice(chain.from_iterable(searches), _MOST_MATCHES)) if any(starts) else []
        except Refusal:
            return []
        rows = ((each.path, each.line_number - 1) for each in matches)
        return [(path, row) for path, row in rows if self.is_in_tests(path, row) and self.lines(path)]

    def _existing(self, name: PurePath) -> Path | None:
        is_of_a_module = name.suffix == ".go" and not name.is_absolute()
        for start in range(len(name.parts) if is_of_a_module else 1):
            for root in self._folders.roots:
                with contextlib.suppress(Refusal, OSError):
                    if exists_in(self._draft, path := self._folders.resolve(root.joinpath(*name.parts[start:]))):
                        return path
        return None
