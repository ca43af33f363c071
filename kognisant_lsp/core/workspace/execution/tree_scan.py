"""A fast look at every entry below a folder. Names are plain strings: a Path for each costs more than the disk does."""

import contextlib
import os
import stat
import sys
from collections.abc import Callable, Collection
from dataclasses import dataclass, field
from pathlib import Path

FOLDER, UNSETTLED = 0, -1
"""The signature of a folder, and that of a file that changed too lately for its next change to show."""

_BLOCK_BYTES = 4096
_LISTS_BY_DESCRIPTOR = os.scandir in os.supports_fd


@dataclass
class Tree:
    signatures: dict[str, int] = field(default_factory=dict)
    """By relative POSIX name. A signature changes whenever its file or link does."""
    folder_bytes: dict[str, int] = field(default_factory=dict)
    """The room that each folder's own files take, by the folder's name with its last slash."""


def signature_of(status: os.stat_result) -> int:
    return hash((status.st_mode, status.st_size, status.st_mtime_ns, status.st_ctime_ns))


def as_link(status: os.stat_result) -> os.stat_result:
    """Count a junction, which npm makes on Windows, as a link. To Python it is a folder, yet it leads elsewhere."""
    times = {"st_mtime_ns": status.st_mtime_ns, "st_ctime_ns": status.st_ctime_ns}
    return os.stat_result((stat.S_IFLNK, *status[1:]), times)


def room_for(size: int) -> int:
    return size + _BLOCK_BYTES


def scan(
    root: Path,
    left_out: Callable[[str], bool] = lambda _: False,
    *,
    absent: Collection[str] = (),
    settled_before_ns: int = sys.maxsize,
    through_link: Callable[[str], os.stat_result | None] | None = None,
    unlocks: bool = False,
) -> Tree:
    """List files, links and folders, but no `left_out` folder and no `absent` name.

    `through_link` says what stands in a link's place, if anything. With `unlocks`, a folder that its owner cannot
    enter or change is opened to them.
    """
    tree = Tree()
    signatures, waiting = tree.signatures, [""]
    for prefix in waiting:
        room = 0
        for name, status in _statuses(f"{root}/{prefix}"):
            if (name := prefix + name) in absent:
                continue
            if through_link and stat.S_ISLNK(status.st_mode):
                if (followed := through_link(name)) is None:
                    continue
                status = followed
            mode = status.st_mode
            if stat.S_ISREG(mode) or stat.S_ISLNK(mode):
                signatures[name] = signature_of(status) if status.st_ctime_ns < settled_before_ns else UNSETTLED
                room += status.st_size + _BLOCK_BYTES
            elif stat.S_ISDIR(mode) and not left_out(name):
                signatures[name] = FOLDER
                waiting.append(f"{name}/")
                if unlocks and mode & stat.S_IRWXU != stat.S_IRWXU:
                    (root / name).chmod(mode | stat.S_IRWXU)
            elif unlocks:  # A socket or a pipe that a command left.
                signatures[name] = UNSETTLED
        tree.folder_bytes[prefix] = room
    return tree


def _statuses(folder: str) -> list[tuple[str, os.stat_result]]:
    found = []
    with contextlib.suppress(OSError), contextlib.ExitStack() as stack:
        place: int | str = folder
        if _LISTS_BY_DESCRIPTOR:  # Then the kernel does not walk the whole path again for each entry.
            place = os.open(folder, os.O_RDONLY)
            stack.callback(os.close, place)
        for entry in stack.enter_context(os.scandir(place)):
            try:
                found.append((entry.name, _status(entry)))
            except OSError:
                continue
    return found


def _status(entry: os.DirEntry[str]) -> os.stat_result:
    status = entry.stat(follow_symlinks=False)
    if sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return as_link(status)
    return status
