"""How state reaches the disk and comes back.

Reading takes no lock, creates nothing and never raises: it warns and gives what it can. Writing holds a lock, so that
two editor windows lose none of each other's updates, and raises only StorageError. A write is also what sets a
damaged file aside. A warning comes at every read, and it is the Reporter that says it once.
"""

import contextlib
import errno
import itertools
import json
import os
import re
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, TypeVar, cast

from pydantic_core import from_json

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.files import close_to_others, write_whole
from kognisant_lsp.core.storage.git_visibility import hide_from_git, tracked_state

Warn = Callable[[str], None]
Json = dict[str, Any]
Mask = Callable[[str], str]
"""Takes the secrets out of a text that is about to be stored."""
T = TypeVar("T")

LOCK_SECONDS = 10
_VERSION_COMMENT = re.compile(r"<!--\s*kognisant\b[^>\n]*?\bversion\s+(\d{1,9})\s*-->", re.IGNORECASE)
_GITIGNORE = """\
# Kognisant's state is private to this checkout, apart from what a team would share.
/*
!/config.toml
!/context.md
!/pipelines/
!/skills/
!/specs/
.lock
.*.tmp
*.damaged*
"""
_HOLDERS_OF_REQUESTS = ("history", "journal.db")
_CAUSES = {
    errno.ENOSPC: "the disk is full",
    errno.EDQUOT: "the disk quota is used up",
    errno.EROFS: "the file system is read-only",
    errno.EACCES: "permission is denied, so it or its folder may be read-only",
    errno.ENOTDIR: "a file stands where its folder should be",
    errno.EEXIST: "a file stands where its folder should be",
    errno.EISDIR: "a folder stands in its place",
}


class StorageError(KognisantError):
    """State could not be saved. The sentence names the file and the cause."""


class ProjectState:
    """A project's `.kognisant/` folder. A cloned repository may have put anything there, links included."""

    def __init__(self, root: Path, mask: Mask = str) -> None:
        self.root = root
        self.mask = mask
        self._tracked: set[Path] | None = None

    def path(self, *parts: str) -> Path:
        relative = Path(*parts)
        if relative.anchor or ".." in relative.parts:
            raise StorageError(f"{relative} is not used, because it leads out of {self.root / '.kognisant'}.")
        path = self.root
        for part in (".kognisant", *relative.parts):
            path /= part
            if os.path.islink(path):  # noqa: PTH114 - unlike Path.is_symlink, this never raises.
                raise StorageError(f"{path} is a symbolic link, which is not followed; replace it with the real thing.")
        return path

    def writable(self, *parts: str) -> Path:
        """Give the path, once the folder and its .gitignore exist. Git must not see one for the user's requests."""
        ignore_file, path = self.path(".gitignore"), self.path(*parts)
        with _naming_failures(ignore_file):
            if not ignore_file.exists():
                write_whole(ignore_file, _GITIGNORE.encode())
            is_hidden = ignore_file.read_bytes() == _GITIGNORE.encode() or hide_from_git(self.root, path)
        if parts[0] in _HOLDERS_OF_REQUESTS:
            if self._tracked is None or path in self._tracked:
                self._tracked = tracked_state(self.root)
            if not is_hidden or path in self._tracked:
                raise StorageError(
                    f"{path} is not written, because git would see your requests in it; "
                    "have git ignore it, and untrack it with `git rm --cached`."
                )
        return path

    def readable(self, *parts: str, warn: Warn) -> Path | None:
        """Give the path, or None and a warning if it may not be used."""
        try:
            return self.path(*parts)
        except StorageError as error:
            warn(str(error))
            return None


def with_texts_changed(value: T, change: Callable[[str], str]) -> T:
    """Copy a JSON value, with `change` applied to each string that is not a key."""
    if isinstance(value, str):
        return cast("T", change(value))
    if isinstance(value, dict):
        return cast("T", {key: with_texts_changed(each, change) for key, each in value.items()})
    if isinstance(value, list | tuple):
        return cast("T", [with_texts_changed(each, change) for each in value])
    return value


@contextlib.contextmanager
def saving(path: Path) -> Iterator[None]:
    """Guard a write, so that `path` is left to its owner alone and the system's errors become a StorageError."""
    with _naming_failures(path):
        yield
    close_to_others(path)


@contextlib.contextmanager
def warning_if_unsaved(warn: Warn) -> Iterator[None]:
    """Guard a write that the work can go on without."""
    try:
        yield
    except StorageError as error:
        warn(str(error))


@contextlib.contextmanager
def _naming_failures(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise StorageError(f"{path} could not be saved: {_cause(error)}.", detail=repr(error)) from error


@contextlib.contextmanager
def locked(path: Path) -> Iterator[None]:
    """Keep other threads and processes from writing in the folder of `path`. Not re-entrant."""
    import filelock

    lock_file = path.with_name(".lock")
    with saving(path):
        path.parent.mkdir(0o700, parents=True, exist_ok=True)
        if lock_file.is_symlink():
            raise StorageError(f"{path} could not be saved: {lock_file} is a symbolic link.")
        try:
            with filelock.FileLock(lock_file).acquire(timeout=LOCK_SECONDS, poll_interval=0.005):
                yield
        except filelock.Timeout as error:
            raise StorageError(f"{path} could not be saved: another process holds {lock_file}.") from error


def delete_if_there(path: Path) -> None:
    if os.path.lexists(path):  # Or the lock would make a folder that nothing hides from git.
        with locked(path):
            path.unlink(missing_ok=True)


def set_aside(path: Path, warn: Warn) -> None:
    """Copy a damaged file to a name that is not taken, before it is written anew. The caller holds the lock."""
    write_whole(aside_name(path), path.read_bytes(), private=True)
    warn(_damaged(path))


def aside_name(path: Path) -> Path:
    names = (path.with_name(f"{path.name}.damaged-{n}") for n in itertools.count(1))
    return next(name for name in names if not os.path.lexists(name))


def _damaged(path: Path | None) -> str:
    """Word the warning of damage, the same for reading and writing, so that the user hears it once."""
    return f"{path} is damaged: what can be read is used, and any write first copies it to a .damaged-N file beside it."


def refuse_newer(path: Path, found: object, known: int) -> None:
    if isinstance(found, int | float) and found > known:
        raise StorageError(
            f"{path} is left as it is, because its format ({found}) is newer than this program; upgrade."
        )


def read_bytes(path: Path | None, warn: Warn) -> bytes:
    """Read the file's content, or nothing if it is missing or unreadable."""
    try:
        return _existing(path) if path else b""
    except OSError as error:
        warn(f"{path} could not be read: {_cause(error)}.")
        return b""


def read_text(path: Path | None, warn: Warn) -> str:
    """Read a file that people edit, without its BOM and with LF line ends."""
    data = read_bytes(path, warn)
    try:
        return data.decode("utf-8-sig").replace("\r\n", "\n")
    except UnicodeDecodeError:
        warn(f"{path} is not used, because it is not UTF-8 text.")
        return ""


def update_text(path: Path, change: Callable[[str], str], *, version: int) -> None:
    """Replace a Markdown file by `change(text)`. The text comes as it is on disk, BOM and line ends included."""
    with locked(path):
        try:
            text = _existing(path).decode()
        except UnicodeDecodeError as error:
            raise StorageError(f"{path} is left as it is, because it is not UTF-8 text.") from error
        if comment := _VERSION_COMMENT.search(text):
            refuse_newer(path, int(comment[1]), version)
        if (changed := change(text)) != text:
            write_whole(path, changed.encode(errors="replace"), private=True)


def read_json(path: Path | None, warn: Warn, *, is_sound: Callable[[Json], bool] = lambda _: True) -> Json:
    document, is_whole = _parse_document(read_bytes(path, warn))
    if not (is_whole and is_sound(document)):
        warn(_damaged(path))
    return document


def update_json(
    path: Path,
    change: Callable[[Json], Json],
    warn: Warn,
    *,
    version: int,
    is_sound: Callable[[Json], bool] = lambda _: True,
) -> None:
    """Replace a JSON object by `change(object)`. A file that does not parse, or is not sound, is first set aside."""
    with locked(path):
        document, is_whole = _parse_document(_existing(path))
        refuse_newer(path, document.get("version"), version)
        if not (is_whole and is_sound(document)):
            set_aside(path, warn)
        changed = {"version": version} | change(document) | {"version": version}
        write_whole(path, encode_json(changed, indent=2), private=True)


def read_lines(path: Path | None, warn: Warn) -> list[Json]:
    """Read every line that holds a JSON object."""
    lines = [line for line in read_bytes(path, warn).splitlines() if line.strip()]
    records = [record for line in lines if (record := _parse_object(line)) is not None]
    if len(records) < len(lines):
        warn(f"{path} has {len(lines) - len(records)} damaged line(s), which are skipped.")
    return records


def append_lines(path: Path, records: Sequence[Json], *, header: Json | None = None) -> None:
    """Append and fsync. An empty file first gets `header`, whose `version` is the newest that may be appended to."""
    with locked(path), path.open("a+b") as file:
        lead = encode_json(header) if header else b""
        if file.seek(0, os.SEEK_END):
            file.seek(0)
            if header and "version" in header:
                refuse_newer(path, (_parse_object(file.readline()) or {}).get("version"), header["version"])
            # A kill may have torn the last line, which must not take the next one with it.
            file.seek(-1, os.SEEK_END)
            lead = b"" if file.read(1) == b"\n" else b"\n"
        file.write(lead + b"".join(map(encode_json, records)))
        file.flush()
        os.fsync(file.fileno())


def encode_json(document: Json, indent: int | None = None) -> bytes:
    # Half a surrogate pair, which an editor may send, comes out as its JSON escape.
    return (json.dumps(document, ensure_ascii=False, indent=indent, default=str) + "\n").encode(
        errors="backslashreplace"
    )


def _existing(path: Path) -> bytes:
    try:
        return path.read_bytes()
    except (FileNotFoundError, NotADirectoryError):
        return b""


def _parse_object(data: bytes) -> Json | None:
    try:
        value = json.loads(data)
    except (ValueError, RecursionError):
        return None
    return value if isinstance(value, dict) else None


def _parse_document(data: bytes) -> tuple[Json, bool]:
    """Give the object, and whether it was whole. Of a damaged one, everything before the damage."""
    if not data.strip():
        return {}, True
    if (document := _parse_object(data)) is not None:
        return document, True
    text = data.decode("utf-8-sig", errors="replace")
    try:
        try:
            json.loads(text)
        except json.JSONDecodeError as error:
            text = text[: error.pos]
        salvaged = from_json(text, allow_partial=True)
    except (ValueError, RecursionError):
        return {}, False
    return salvaged if isinstance(salvaged, dict) else {}, False


def _cause(error: OSError) -> str:
    return _CAUSES.get(error.errno or 0) or (error.strerror or str(error)).lower()
