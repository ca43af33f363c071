"""The definitions of the workspace as a draft has it. No search waits for the stored index to be built."""

import contextlib
import hashlib
import os
import sqlite3
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from kognisant_lsp.core import syntax
from kognisant_lsp.core.text.file_kinds import belongs_to_tests, is_beside_the_product, is_code_name
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.workspace.draft import Layer
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.index.database import Database
from kognisant_lsp.core.workspace.index.entries import Entry, entries_of
from kognisant_lsp.core.workspace.index.folder_search import FolderSearch
from kognisant_lsp.core.workspace.index.terms import Query, query_of
from kognisant_lsp.core.workspace.project_files import names_of

T = TypeVar("T")
FORMAT = "v1"
_SECONDS_BETWEEN_BUILDS = 60
_MOST_REMEMBERED_CHARACTERS = 4_000_000
_MOST_FILES_WITHOUT_AN_INDEX = 20


@dataclass(frozen=True)
class Hit:
    path: Path
    entry: Entry
    score: float


class CodeIndex:
    """Its methods block on the disk."""

    def __init__(self, folders: Folders, home: Path) -> None:
        self._folders = folders
        self._folder = home.absolute() / "index" / FORMAT
        self._lock = threading.Lock()
        self._remembered: dict[tuple[str, int], list[Entry]] = {}
        self._remembered_characters = 0
        self._builders: dict[Path, tuple[float, subprocess.Popen[bytes]]] = {}
        self._is_closed = False

    def search(self, layer: Layer, query: Query, seconds: float, also: Collection[Path] = ()) -> list[Hit]:
        """Give definitions outside the tests, best first, among them all of the files in `also`.

        `seconds` is for reading the files that the stored index lacks.
        """
        _ = syntax.outline  # Importing the parser is no part of those seconds.
        hits = [
            Hit(root / entry.file, entry, score / 2 if is_beside_the_product(entry.file) else score)
            for root in self._folders.roots
            for score, entry in self._with(root, layer, lambda each: each.ranked(query, seconds, names_of(root, also)))  # noqa: B023
            if not belongs_to_tests(entry.file)
        ]
        return sorted({(hit.path, hit.entry.span): hit for hit in hits}.values(), key=lambda hit: -hit.score)

    def named(self, layer: Layer, names: Collection[str], seconds: float) -> list[Hit]:
        """Give the definitions that have one of these names, which may begin with a class's. Tests come last."""
        endings = tuple(f".{name}" for name in names)
        hits = self._by_name(layer, " ".join(name.rpartition(".")[2] for name in names), seconds)
        return [hit for hit in hits if f".{hit.entry.name}".endswith(endings)]

    def starting_with(self, layer: Layer, start: str, seconds: float) -> list[Hit]:
        """Give the definitions whose own name, or whose class's, begins so in any letter case."""
        hits = self._by_name(layer, start, seconds, start.rpartition(".")[2] or start)
        return [hit for hit in hits if f".{start}".lower() in f".{hit.entry.name}".lower()]

    def prepare(self, layer: Layer) -> None:
        """Start building where a search would not get through the files by itself."""
        for root in filter(self._is_due, self._folders.roots):
            names, is_whole = self._with(root, layer, lambda each: each.listing)
            if not is_whole or sum(map(is_code_name, names)) > _MOST_FILES_WITHOUT_AN_INDEX:
                self._build_soon(root)

    def database_of(self, root: Path) -> Path:
        return self._folder / f"{hashlib.sha256(os.fsencode(root)).hexdigest()[:16]}.db"

    def close(self) -> None:
        with self._lock:
            self._is_closed = True
            for _, builder in self._builders.values():
                with builder:
                    builder.kill()

    def _by_name(self, layer: Layer, names: str, seconds: float, start: str = "") -> list[Hit]:
        _ = syntax.outline
        query = query_of((names, 1))
        hits = [
            Hit(root / entry.file, entry, score)
            for root in self._folders.roots
            for score, entry in self._with(
                root, layer, lambda each: each.ranked(query, seconds, by_name=True, start=start)
            )
        ]
        return sorted(hits, key=lambda hit: (belongs_to_tests(hit.entry.file), is_beside_the_product(hit.entry.file)))

    def _with(self, root: Path, layer: Layer, work: Callable[[FolderSearch], T]) -> T:
        if (path := self.database_of(root)).exists():
            self._build_soon(root)
            with contextlib.suppress(sqlite3.Error), Database.opened(path) as database:
                return work(FolderSearch(root, layer, database, self._parse))
        result = work(search := FolderSearch(root, layer, None, self._parse))
        if search.is_partial:
            self._build_soon(root)
        return result

    def _parse(self, name: str, lines: Lines) -> list[Entry]:
        key = name, hash(tuple(lines))
        if (entries := self._remembered.get(key)) is None:
            entries = entries_of(name, lines)
            if self._remembered_characters > _MOST_REMEMBERED_CHARACTERS:
                self._remembered, self._remembered_characters = {}, 0
            self._remembered[key] = entries
            self._remembered_characters += 300 + sum(500 + len(each.text_terms) for each in entries)
        return entries

    def _is_due(self, root: Path) -> bool:
        if root not in self._builders:
            return not self._is_closed
        started, builder = self._builders[root]
        return (
            not self._is_closed and builder.poll() is not None and time.monotonic() - started > _SECONDS_BETWEEN_BUILDS
        )

    def _build_soon(self, root: Path) -> None:
        with self._lock, contextlib.suppress(OSError):  # A search works without the index, only less well.
            if not self._is_due(root):
                return
            if root in self._builders:
                self._builders.pop(root)[1].communicate()
            arguments = [sys.executable, "-P", "-m", f"{__package__}.builder", str(root), str(self.database_of(root))]
            quiet = subprocess.DEVNULL
            builder = subprocess.Popen(arguments, stdin=subprocess.PIPE, stdout=quiet, stderr=quiet, cwd=os.sep)
            self._builders[root] = time.monotonic(), builder
