"""Private folders for copies and commands. One that a killed server left is removed by the next."""

import contextlib
import os
import shutil
import stat
import sys
import tempfile
from collections.abc import Mapping
from pathlib import Path

from kognisant_lsp.core.workspace.folders import real_path

_PREFIX, _LOCK = "kognisant-scratch-", "lock"


def temporary_folder(environ: Mapping[str, str]) -> Path:
    """Give the folder for copies. On Linux, /tmp is often held in memory."""
    prefers_disk = sys.platform == "linux" and os.access("/var/tmp", os.W_OK)
    return real_path(Path(environ.get("TMPDIR") or ("/var/tmp" if prefers_disk else tempfile.gettempdir())))


class Scratch:
    """A folder that only its owner can enter, held by a lock that the system frees if the server dies."""

    def __init__(self, parent: Path) -> None:
        import filelock

        parent.mkdir(parents=True, exist_ok=True)
        remove_abandoned(parent)
        self.path = real_path(Path(tempfile.mkdtemp(prefix=_PREFIX, dir=parent)))
        self._lock = filelock.FileLock(self.path / _LOCK, thread_local=False)
        self._lock.acquire()
        (self.path / "held").mkdir()

    def new_folder(self) -> Path:
        return Path(tempfile.mkdtemp(prefix="", dir=self.path))

    def remove(self) -> None:
        self._lock.release()
        remove_tree(self.path)


def remove_abandoned(parent: Path) -> None:
    import filelock

    for folder in parent.glob(f"{_PREFIX}*"):
        with contextlib.suppress(OSError):  # `filelock.Timeout` is one.
            is_ours = not folder.is_symlink() and (sys.platform == "win32" or folder.stat().st_uid == os.getuid())
            if is_ours and (folder / "held").exists():  # Until then, its server is about to take the lock.
                with filelock.FileLock(folder / _LOCK).acquire(blocking=False):
                    pass
                remove_tree(folder)


def remove_tree(folder: Path | str) -> None:
    """Remove it, with what a command or the kernel left read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    if os.path.lexists(folder) and not Path(folder).is_symlink():
        for parent, folders, files in os.walk(folder):
            for path in (Path(parent, name) for name in (*folders, *files)):
                with contextlib.suppress(OSError):
                    if not path.is_symlink():
                        path.chmod(stat.S_IRWXU)
        shutil.rmtree(folder, ignore_errors=True)
