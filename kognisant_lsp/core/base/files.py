"""Writing a whole file so that a crash leaves either the old content or the new."""

import contextlib
import os
import shutil
import stat
import sys
import time
import uuid
from pathlib import Path

# Windows does not replace a file that a reader, such as another window or a virus scanner, has open.
_PAUSES_FOR_READERS = (0.005, 0.02, 0.05, 0.1, 0.3, 0.5) if sys.platform == "win32" else ()


def write_whole(path: Path, data: bytes, *, private: bool = False) -> None:
    """Replace `path` by way of a temporary file beside it. An existing file keeps its mode and owner.

    A `private` file is closed to all but its owner before it holds anything.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f".{uuid.uuid4().hex[:12]}.tmp")
    try:
        with temporary.open("xb") as file:
            with contextlib.suppress(FileNotFoundError, PermissionError):
                shutil.copymode(path, temporary)
                if sys.platform != "win32":
                    os.chown(temporary, path.stat().st_uid, path.stat().st_gid)
            if private:
                close_to_others(temporary)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        _replace(temporary, path)
    finally:
        temporary.unlink(missing_ok=True)


def close_to_others(path: Path) -> None:
    """Leave a file or folder, and all in it, to its owner alone. A link, or what is not ours to change, stays."""
    with contextlib.suppress(OSError):
        mode = path.lstat().st_mode
        if sys.platform != "win32" and mode & 0o077 and not stat.S_ISLNK(mode):
            for child in path.iterdir() if stat.S_ISDIR(mode) else ():
                close_to_others(child)
            path.chmod(stat.S_IMODE(mode) & ~0o077)


def _replace(temporary: Path, path: Path) -> Path:
    for seconds in _PAUSES_FOR_READERS:
        with contextlib.suppress(PermissionError):
            return temporary.replace(path)
        time.sleep(seconds)
    return temporary.replace(path)
