"""The process that brings a folder's index up to date with the disk. Parsing would hold the server's one interpreter.

It ends when it is done, or when its input closes. What it has done by then is kept.
"""

import contextlib
import hashlib
import os
import sqlite3
import stat
import sys
import threading
import time
from pathlib import Path

from filelock import FileLock, Timeout

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.file_kinds import is_code_name
from kognisant_lsp.core.workspace.disk import read_lines
from kognisant_lsp.core.workspace.index.database import Database, stamp_of
from kognisant_lsp.core.workspace.index.entries import entries_of
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.core.workspace.visible_files import VisibleFiles, can_be_named

MOST_FILES = 200_000
_MOST_WALK_SECONDS, _SECONDS_BETWEEN_COMMITS = 60, 2
_DAYS_KEPT_UNUSED = 30


def update(root: Path, path: Path) -> None:
    """Parse the files whose content has changed, and forget those that have gone."""
    visible = VisibleFiles(root, _MOST_WALK_SECONDS)
    code = (name for name in visible.project.files() if is_code_name(name) and can_be_named(name))
    names = sorted(filter(visible.shows, code), key=lambda name: (name.count("/"), name))[:MOST_FILES]
    with Database.opened(path, to_write=True) as database:
        known, committed = database.files(), time.monotonic()
        for name in names:
            with contextlib.suppress(OSError, Refusal):
                status = (file := root / name).lstat()
                if not stat.S_ISREG(status.st_mode):
                    continue
                stamp, earlier_digest = known.get(name, ("", ""))
                if stamp != stamp_of(status):
                    if is_secret(file):
                        continue
                    lines = read_lines(file) or ()
                    digest = hashlib.sha256("".join(lines).encode()).hexdigest()[:16]
                    entries = None if digest == earlier_digest else entries_of(name, lines)
                    database.put(name, stamp_of(status), digest, entries)
                known.pop(name, None)
            if time.monotonic() - committed > _SECONDS_BETWEEN_COMMITS:
                database.commit()
                committed = time.monotonic()
        for name in known:
            database.remove(name)
        database.commit(is_whole=True)


def _delete(path: Path) -> None:
    for suffix in ("", "-wal", "-shm"):
        Path(f"{path}{suffix}").unlink(missing_ok=True)


def _main(root: Path, path: Path) -> None:
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    with contextlib.suppress(Timeout), FileLock(f"{path}.lock", timeout=0):  # Another window is at it.
        try:
            update(root, path)
        except sqlite3.DatabaseError:  # It is damaged, and holds nothing that cannot be made again.
            _delete(path)
            update(root, path)
    for other in path.parent.glob("*.db"):
        if time.time() - other.stat().st_mtime > _DAYS_KEPT_UNUSED * 24 * 3600:
            _delete(other)


def _end_with_the_input() -> None:
    os.read(0, 1)
    os._exit(0)


if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(19)
    threading.Thread(target=_end_with_the_input, daemon=True).start()
    _main(*map(Path, sys.argv[1:]))
