"""Following names and imports through the draft, with no model and no language server."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.context.places_for_tests import is_test_file, tested_stem
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.hidden_files import hidden_by, refuse_hidden
from kognisant_lsp.core.workspace.project_files import names_of
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.core.workspace.visible_files import VisibleFiles, can_be_named

_CODE_SUFFIX = re.compile(r"\.(?:py|[cm]?[jt]sx?|go|rs|java|kt|rb|php|lua|[ch](?:pp)?|cs|swift)", re.IGNORECASE)
_IMPORT_LINE = re.compile(r"\s*(?:import|from|use|mod|#include|export\b.*\bfrom)\b|.*\brequire(?:_relative)?\b")
_MOST_KNOWN, _MOST_FILES, _MOST_LINES = 20_000, 24, 20_000
_MOST_WALK_SECONDS = 1.0


@dataclass(frozen=True)
class Block:
    path: Path
    span: range


class ProjectCode:
    """It blocks on the disk. It knows only the code that is the project's and is not hidden."""

    def __init__(self, draft: Draft, folders: Folders) -> None:
        self._draft = draft
        self._folders = folders
        self.files = list(dict.fromkeys(path for root in folders.roots for path in self._code_in(root)))
        self._lines: dict[Path, Lines] = {}

    def _code_in(self, root: Path) -> list[Path]:
        visible = VisibleFiles(root, _MOST_WALK_SECONDS)
        drafted = visible.among(names_of(root, self._draft.paths()))
        names = [*sorted(drafted), *sorted(sorted(visible.project.files()), key=lambda name: name.count("/"))]
        code = (name for name in names if _CODE_SUFFIX.fullmatch(name, max(0, name.rfind("."))))
        known = islice((name for name in code if visible.shows(name) and can_be_named(name)), _MOST_KNOWN)
        return [path for name in sorted(known) if not is_secret(path := root / name)]

    def is_code(self, path: Path) -> bool:
        is_open_to_model = not is_secret(path) and not hidden_by(self._folders, path)
        return is_code_name(path) and is_open_to_model and not self._folders.is_ours(path)

    def lines(self, path: Path) -> Lines:
        if path not in self._lines:
            self._lines[path] = ()
            with contextlib.suppress(Refusal):
                refuse_hidden(self._folders, str(path))  # It may be a link to a hidden file.
                lines = self._draft.read(self._folders.resolve(path)) or ()
                self._lines[path] = lines if len(lines) <= _MOST_LINES else ()
        return self._lines[path]

    def passage(self, block: Block) -> syntax.passage.Passage:
        return syntax.passage.Passage(self._folders.name(block.path), self.lines(block.path), block.span)

    def file_named(self, name: str) -> Path | None:
        """As a test runner prints it: absolute, as a URL, or relative to a folder that it doesn't say."""
        tail = "/" + name.replace("\\", "/").lstrip("./")
        fitting = [path for path in self.files if path.as_posix().endswith(tail)]
        return min(fitting, key=lambda path: len(path.parts), default=None)

    def block_at(self, path: Path, line: int) -> Block | None:
        lines = self.lines(path)
        span = syntax.blocks.definition_around(path.name, lines, line) if 0 <= line < len(lines) else None
        return Block(path, span) if span else None

    def defining(self, names: Collection[str], paths: Iterable[Path]) -> Iterator[Block]:
        for path in paths:
            for span in syntax.blocks.definitions_named(path.name, self.lines(path), names):
                yield Block(path, span)

    def reached_from(self, starts: Iterable[Path]) -> list[Path]:
        """Those files and what they import, nearest first, without tests."""
        reached = list(dict.fromkeys(starts))
        for path in reached:
            if len(reached) < _MOST_FILES:
                reached += [each for each in self._imported_by(path) if each not in reached]
        return [path for path in reached[:_MOST_FILES] if not is_test(path)]

    def _imported_by(self, path: Path) -> list[Path]:
        """By the last word of a module's name, which every language's imports spell out."""
        lines = [line[:300] for line in self.lines(path) if _IMPORT_LINE.match(line[:300])]
        words = {word for line in lines for word in re.findall(r"[\w-]+", line)} | {tested_stem(path)}
        nearest: dict[str, Path] = {}
        for other in self.files:
            module = other.parent.name if other.stem in ("__init__", "index", "mod") else other.stem
            if module in words and other != path:
                rivals = filter(None, [nearest.get(module), other])
                nearest[module] = max(rivals, key=lambda each: _closeness(each, path, words))
        return list(nearest.values())


def is_code_name(path: Path) -> bool:
    return bool(_CODE_SUFFIX.fullmatch(path.suffix))


def is_test(path: Path) -> bool:
    return is_test_file(path) or path.name == "conftest.py" or path.parent.name in ("tests", "test", "__tests__")


def _closeness(module: Path, importer: Path, words: Collection[str | None]) -> tuple[int, bool, int]:
    return sum(part in words for part in module.parts), module.parent == importer.parent, -len(module.parts)
