"""`journal.db` as a file: its schema, and transactions that follow the rules of `store`.

Each transaction has a connection of its own, so any thread may run one, and nothing stays open while idle.
"""

from __future__ import annotations

import contextlib
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from kognisant_lsp.core.storage.files import (
    LOCK_SECONDS,
    ProjectState,
    StorageError,
    Warn,
    aside_name,
    locked,
    refuse_newer,
)

if TYPE_CHECKING:
    from sqlite3 import Connection

T = TypeVar("T")

VERSION = 1
MOST_FILE_BYTES = 32 * 2**20
_FILE = "journal.db"
_PAGE_BYTES = 4096
# A file is recognised by these very statements, so any change to them is a new VERSION.
_SCHEMA = (
    "CREATE TABLE entries (id INTEGER PRIMARY KEY AUTOINCREMENT, kind TEXT NOT NULL, content TEXT NOT NULL, "
    "tags TEXT NOT NULL, importance REAL NOT NULL, created REAL NOT NULL, decayed REAL NOT NULL, recalled REAL)",
    "CREATE VIRTUAL TABLE words USING fts5(content, tags, content=entries, content_rowid=id, "
    "tokenize='porter unicode61')",
    "CREATE TRIGGER added AFTER INSERT ON entries BEGIN "
    "INSERT INTO words (rowid, content, tags) VALUES (new.id, new.content, new.tags); END",
    "CREATE TRIGGER deleted AFTER DELETE ON entries BEGIN "
    "INSERT INTO words (words, rowid, content, tags) VALUES ('delete', old.id, old.content, old.tags); END",
)
_STATEMENTS = """
    SELECT sql FROM sqlite_master WHERE type != 'table' OR NOT (name GLOB 'words_*' OR name GLOB 'sqlite_*')
"""


class DamagedError(Exception):
    """The file is not a sound journal."""


class JournalFile:
    def __init__(self, state: ProjectState, warn: Warn) -> None:
        self._state = state
        self._warn = warn
        self._damaged_stamp: tuple[int, int] | None = None
        """Of a file in which a read met damage, which a write might never touch."""

    @property
    def exists(self) -> bool:
        try:
            return os.path.isfile(self._path())  # noqa: PTH113 - unlike Path.is_file, this never raises.
        except StorageError as error:
            self._warn(str(error))
            return False

    def read(self, work: Callable[[Connection], T]) -> T | None:
        """Run `work` on the journal, or give None if there is no journal that can be read."""
        try:
            if not (path := self._path()).is_file():
                return None
            stamp = _stamp(path)
            try:
                return _transact(path, work, writes=False)
            except DamagedError:
                self._damaged_stamp = stamp
                self._warn(_damaged(path))
        except StorageError as error:
            self._warn(str(error))
        except OSError:
            pass  # Another process has just set it aside.
        return None

    def maintain(self, work: Callable[[Connection], T]) -> T | None:
        """Change the journal if there is one. A failure is only a warning, since nothing new is lost."""
        try:
            if self.exists:
                with locked(self._path()):
                    return self._change(work) if self.exists else None
        except StorageError as error:
            self._warn(str(error))
        return None

    def write(self, work: Callable[[Connection], bool]) -> None:
        """Change the journal, which is started if it is missing or damaged. `work` gives True."""
        self._state.writable(_FILE)
        with locked(path := self._path()):
            for _ in range(2):
                if not path.exists():
                    path.touch(0o600)
                if self._change(work):
                    return
        raise StorageError(f"{path} could not be saved: even a new file reads as damaged.")

    def _change(self, work: Callable[[Connection], T]) -> T | None:
        path = self._path()
        if _stamp(path) != self._damaged_stamp:
            with contextlib.suppress(DamagedError):
                return _transact(path, work, writes=True)
        path.rename(aside_name(path))
        self._damaged_stamp = None
        self._warn(_damaged(path))
        return None

    def _path(self) -> Path:
        path = self._state.path(_FILE)
        for suffix in ("-journal", "-wal", "-shm"):  # SQLite may open these beside it.
            if os.path.islink(f"{path}{suffix}"):  # noqa: PTH114 - for speed.
                self._state.path(_FILE + suffix)  # It refuses a link, in words for the user.
        return path


def _stamp(path: Path) -> tuple[int, int]:
    status = path.stat()
    return status.st_ino, status.st_mtime_ns


def _damaged(path: Path) -> str:
    return f"{path} is damaged: it is not used, and any write first moves it to a .damaged-N file beside it."


def _transact(path: Path, work: Callable[[Connection], T], *, writes: bool) -> T | None:
    import sqlite3

    # SQLite takes no host, so a Windows share must be part of the path.
    address = re.sub("^file://(?!/)", "file:////", f"{path.absolute().as_uri()}?mode=rw")
    try:
        with contextlib.closing(sqlite3.connect(address, timeout=LOCK_SECONDS, uri=True)) as db, db:
            db.text_factory = lambda data: data.decode(errors="replace")
            if writes and not path.stat().st_size:
                db.executescript(f"PRAGMA page_size = {_PAGE_BYTES}; PRAGMA auto_vacuum = FULL")
            db.execute("BEGIN IMMEDIATE" if writes else "BEGIN")
            if _is_blank(db, path):
                if not writes:
                    return None
                for statement in (*_SCHEMA, f"PRAGMA user_version = {VERSION}"):
                    db.execute(statement)
            db.execute(f"PRAGMA max_page_count = {MOST_FILE_BYTES // _PAGE_BYTES}")
            return work(db)
    except UnicodeDecodeError as error:  # SQLite's message quoted a damaged schema.
        raise DamagedError from error
    except sqlite3.Error as error:
        code = getattr(error, "sqlite_errorcode", 0) & 0xFF
        # A write runs only fixed statements, so if SQLite has FTS5 and rejects one, the fault is in the file.
        is_rejected = code in (sqlite3.SQLITE_ERROR, sqlite3.SQLITE_CONSTRAINT) and "no such module" not in str(error)
        if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or (writes and is_rejected):
            raise DamagedError from error
        raise StorageError(f"{path} could not be {'saved' if writes else 'read'}: {error}.") from error


def _is_blank(db: Connection, path: Path) -> bool:
    """Tell whether the file is blank. One that is not ours raises, since it could bring its own triggers and views."""
    version = db.execute("PRAGMA user_version").fetchone()[0]
    refuse_newer(path, version, VERSION)
    found = (version, {statement for (statement,) in db.execute(_STATEMENTS)})
    if found not in ((0, set()), (VERSION, set(_SCHEMA))):
        raise DamagedError
    return not version
