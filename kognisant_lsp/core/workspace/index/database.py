"""The index on disk, in SQLite, so that a large project's takes no memory. All of it blocks."""

import contextlib
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from kognisant_lsp.core.text.file_kinds import belongs_to_tests
from kognisant_lsp.core.workspace.index.entries import Entry

_COLUMNS = ", ".join(Entry._fields)
_TERMS = "name_terms, place_terms, text_terms"
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
CREATE TABLE IF NOT EXISTS files (name TEXT PRIMARY KEY, stamp TEXT, digest TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS entries (id INTEGER PRIMARY KEY, {_COLUMNS}, is_test, sorted_name);
CREATE INDEX IF NOT EXISTS entries_by_name ON entries (sorted_name);
CREATE INDEX IF NOT EXISTS entries_by_file ON entries (file);
CREATE TABLE IF NOT EXISTS totals (files, entries);
CREATE VIRTUAL TABLE IF NOT EXISTS terms USING fts5({_TERMS}, content = entries, content_rowid = id);
CREATE VIRTUAL TABLE IF NOT EXISTS vocabulary USING fts5vocab(terms, row);
"""


def stamp_of(status: os.stat_result) -> str:
    """Changes whenever the file does."""
    return f"{status.st_mtime_ns} {status.st_ctime_ns} {status.st_size}"


class Database:
    def __init__(self, connection: sqlite3.Connection) -> None:
        self._connection = connection

    @classmethod
    @contextlib.contextmanager
    def opened(cls, path: Path, *, to_write: bool = False) -> Iterator["Database"]:
        with contextlib.closing(sqlite3.connect(path, timeout=5 if to_write else 0.02)) as connection:
            if to_write:
                connection.executescript(_SCHEMA + "PRAGMA synchronous = NORMAL;")
            yield cls(connection)

    def totals(self) -> tuple[int, int] | None:
        """The numbers of files and definitions when a build last ended, or None if none has."""
        row = self._connection.execute("SELECT files, entries FROM totals").fetchone()
        return (row[0], row[1]) if row else None

    def files(self) -> dict[str, tuple[str, str]]:
        """Each one's stamp and digest."""
        return {name: (stamp, digest) for name, stamp, digest in self._connection.execute("SELECT * FROM files")}

    def stamp(self, file: str) -> str | None:
        row = self._connection.execute("SELECT stamp FROM files WHERE name = ?", [file]).fetchone()
        return str(row[0]) if row else None

    def entries_in(self, file: str) -> list[Entry]:
        return [*map(Entry._make, self._connection.execute(f"SELECT {_COLUMNS} FROM entries WHERE file = ?", [file]))]

    def starting_with(self, start: str, most: int) -> list[Entry]:
        query = f"SELECT {_COLUMNS} FROM entries WHERE sorted_name BETWEEN ? AND ? LIMIT ?"
        return [*map(Entry._make, self._connection.execute(query, [start.lower(), f"{start.lower()}\U0010ffff", most]))]

    def holding(self, code: str) -> int:
        """How many definitions hold a term."""
        row = self._connection.execute("SELECT doc FROM vocabulary WHERE term = ?", [code]).fetchone()
        return int(row[0]) if row else 0

    def best(self, codes: Iterable[str], most: int, *, by_name: bool) -> list[Entry]:
        """Those that hold any of the terms but are no tests or, `by_name`, those whose name holds any."""
        wanted = " OR ".join(codes)
        rows = self._connection.execute(
            f"SELECT {', '.join(f'entries.{each}' for each in Entry._fields)} FROM terms "
            "JOIN entries ON id = terms.rowid WHERE terms MATCH ? AND is_test <= ? "
            "ORDER BY bm25(terms, 4, 1, 1) LIMIT ?",
            [f"name_terms: ({wanted})" if by_name else wanted, by_name, most],
        )
        return [*map(Entry._make, rows)]

    def put(self, file: str, stamp: str, digest: str, entries: Sequence[Entry] | None) -> None:
        """Without `entries`, the file's content is as it was."""
        if entries is not None:
            self.remove(file)
            rows = [(*entry, belongs_to_tests(file), entry.own_name.lower()) for entry in entries]
            self._connection.executemany(f"INSERT INTO entries VALUES (NULL{', ?' * (len(Entry._fields) + 2)})", rows)
            self._connection.execute(
                f"INSERT INTO terms (rowid, {_TERMS}) SELECT id, {_TERMS} FROM entries WHERE file = ?", [file]
            )
        self._connection.execute("REPLACE INTO files VALUES (?, ?, ?)", [file, stamp, digest])

    def remove(self, file: str) -> None:
        self._connection.execute(
            f"INSERT INTO terms (terms, rowid, {_TERMS}) SELECT 'delete', id, {_TERMS} FROM entries WHERE file = ?",
            [file],
        )
        self._connection.execute("DELETE FROM entries WHERE file = ?", [file])
        self._connection.execute("DELETE FROM files WHERE name = ?", [file])

    def commit(self, *, is_whole: bool = False) -> None:
        if is_whole:
            self._connection.execute("DELETE FROM totals")
            self._connection.execute(
                "INSERT INTO totals VALUES ((SELECT count(*) FROM files), (SELECT count(*) FROM entries))"
            )
        self._connection.commit()
