"""Copying one file or link of a project, so that no write to the copy can reach the original."""

import contextlib
import os
import shutil
import stat
import sys
from collections.abc import Callable, Sequence
from pathlib import Path

from kognisant_lsp.core.workspace.execution.relocation import Relocation
from kognisant_lsp.core.workspace.execution.tree_scan import as_link
from kognisant_lsp.core.workspace.folders import real_path
from kognisant_lsp.core.workspace.secret_files import is_secret

_FEWEST_CLONED_BYTES = 64_000
_FICLONE = 0x40049409


def copy_file(source: str, target: str, changed: Callable[[bytes], bytes] | None) -> None:
    """Copy it with its mode and time, by which build tools judge it. `changed` gives the content to write."""
    with open(source, "rb", buffering=0) as old, open(target, "xb") as new:  # noqa: PTH123
        status = os.fstat(old.fileno())
        if changed:
            new.write(changed(old.read()))
        elif status.st_size < _FEWEST_CLONED_BYTES or not _clone(old.fileno(), new.fileno()):
            shutil.copyfileobj(old, new)
    os.utime(target, ns=(status.st_atime_ns, status.st_mtime_ns))
    os.chmod(target, stat.S_IMODE(status.st_mode) & 0o777)  # noqa: PTH101


def link_text(link: Path, roots: Sequence[Path], relocation: Relocation | None) -> Path:
    """Give what the link's copy must say to lead to the same thing, or to that thing's copy."""
    text = link.readlink()
    if relocation is None:
        return text
    target, named = real_path(link), Path(os.path.normpath(link.parent / text))
    if not text.is_absolute() and _is_inside(named, roots):
        return text
    if _is_inside(target, roots):
        return relocation.path(target)
    return relocation.path(text) if text.is_absolute() else target


def link_stand_in(link: Path, roots: Sequence[Path]) -> tuple[os.stat_result | None, Path | None]:
    """Say what takes a link's place where no kernel guards its target: nothing, itself, or a copy of the path given."""
    target = real_path(link)
    with contextlib.suppress(OSError):
        if _is_inside(target, roots):
            return as_link(link.lstat()), None
        if is_secret(target) or any(place.is_relative_to(target) for place in (*roots, Path.home())):
            return None, None
        status = target.stat()
        return (status, target) if stat.S_ISDIR(status.st_mode) or os.access(target, os.W_OK) else (link.lstat(), None)
    return None, None


def _is_inside(path: Path, roots: Sequence[Path]) -> bool:
    return any(map(path.is_relative_to, roots))


def _clone(source: int, target: int) -> bool:
    """Share the blocks until one side is written, on a file system that can."""
    if sys.platform == "linux":
        import fcntl

        with contextlib.suppress(OSError):
            fcntl.ioctl(target, _FICLONE, source)
            return True
    return False
