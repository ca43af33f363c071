"""Project files on disk: reading them as text, and carrying out accepted changes."""

import codecs
import contextlib
import os
import stat
import sys
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.files import write_whole
from kognisant_lsp.core.base.operations import CreateFile, DeleteFile, EditFile, MoveFile, Operation
from kognisant_lsp.core.text.lines import Lines, split_lines

MOST_FILE_BYTES = 5_000_000


def too_large(path: Path) -> Refusal:
    return Refusal(f"{path.name} is larger than the limit of {MOST_FILE_BYTES // 1_000_000} MB.")


def read_lines(path: Path) -> Lines | None:
    """The file's lines, without a BOM as editors show them, or None if there is no such file."""
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):
            raise Refusal(f"{path.name} is {'a folder' if stat.S_ISDIR(status.st_mode) else 'not a regular file'}.")
        if status.st_size > MOST_FILE_BYTES:
            raise too_large(path)
        text = path.read_bytes().decode("utf-8-sig")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise Refusal(f"{path.name} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        if b"\0" not in error.object:
            raise Refusal(f"{path.name} is not UTF-8: open it in the editor, or convert it.") from error
        raise Refusal(f"{path.name} is binary, or text that is not UTF-8.") from error
    if "\0" in text:
        raise Refusal(f"{path.name} is a binary file.")
    return split_lines(text)


def has_bom(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return file.read(3) == codecs.BOM_UTF8
    except OSError:
        return False


def mode(path: Path) -> int | None:
    """The permission bits, or None if there is no such file."""
    try:
        return path.stat().st_mode & 0o777
    except OSError:
        return None


def set_mode(path: Path, bits: int | None) -> None:
    if bits is not None and bits != mode(path):
        try:
            path.chmod(bits & 0o777)
        except OSError as error:
            raise Refusal(f"The mode of {path.name} cannot be set: {error.strerror}.") from error


def signature(path: Path) -> tuple[int, int] | None:
    """The file's time and size, which change whenever the file does."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_mtime_ns, status.st_size


@contextlib.contextmanager
def following_writes(path: Path) -> Iterator[Callable[[], str | None]]:
    """Watch a file for writes.

    It gives a function that returns the text if it has been written since, even once the file is deleted.
    """
    if sys.platform == "win32" or not path.is_file():  # Windows deletes no file that is held open.
        yield lambda: None
        return
    with path.open("rb") as file:
        first = file.read()

        def written() -> str | None:
            file.seek(0)
            return None if (last := file.read()) == first else last.decode(errors="replace")

        yield written


def apply_on_disk(operation: Operation) -> None:
    try:
        match operation:
            case EditFile():
                _edit(operation)
            case CreateFile():
                _create(operation)
            case DeleteFile(path):
                path.unlink()
            case MoveFile(path, to):
                _refuse_existing(to)
                to.parent.mkdir(parents=True, exist_ok=True)
                path.rename(to)
    except OSError as error:
        raise Refusal(f"{operation.path.name} cannot be changed: {error.strerror}.") from error


def _create(operation: CreateFile) -> None:
    path, data = operation.path, operation.text.encode()
    _refuse_existing(path)
    if operation.mode is None:
        write_whole(path, data)
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    # Only its owner can enter this folder, so a private text is never open to others.
    with tempfile.TemporaryDirectory(prefix=".", suffix=".tmp", dir=path.parent) as folder:
        write_whole(staged := Path(folder, path.name), data)
        set_mode(staged, operation.mode)
        staged.rename(path)


def _edit(operation: EditFile) -> None:
    path = operation.path
    if read_lines(path) != operation.before:
        raise Refusal(f"{path.name} changed just now.")
    if not os.access(path, os.W_OK):
        raise Refusal(f"{path.name} is read-only.")
    write_whole(path, operation.text.encode("utf-8-sig" if has_bom(path) else "utf-8"))


def _refuse_existing(path: Path) -> None:
    if os.path.lexists(path):
        raise Refusal(f"{path.name} already exists.")
