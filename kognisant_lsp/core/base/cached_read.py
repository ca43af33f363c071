"""Reading files again only when they have changed."""

import os
import time
from collections.abc import Callable
from pathlib import Path
from typing import Generic, TypeVar

T = TypeVar("T")
Watch = Callable[[Path], Path]
"""Notes a file or folder, which may be missing, before it is read. It gives the path back."""
_Stamp = tuple[int, int, int, int] | None

# A second change within one tick of the file system's clock would leave the stamp as it was.
_TICK_NS, _COARSE_TICK_NS = 30_000_000, 2_000_000_000


class CachedRead(Generic[T]):
    """Keeps what was made of some files, for as long as they stay as they were. It blocks, and any thread may ask."""

    def __init__(self) -> None:
        self._kept: tuple[object, dict[str, _Stamp], T] | None = None

    def get(self, read: Callable[[Watch], T], key: object = None) -> T:
        """Give the last result of `read`, unless `key` or a path that it watched has changed."""
        kept = self._kept
        if kept and kept[0] == key and all(_stamp(name) == stamp for name, stamp in kept[1].items()):
            return kept[2]
        stamps: dict[str, _Stamp] = {}

        def watch(path: Path) -> Path:
            stamps.setdefault(str(path), _stamp(str(path)))
            return path

        started = time.time_ns()
        value = read(watch)
        is_settled = all(_is_settled(max(stamp[:2]), started) for stamp in stamps.values() if stamp)
        self._kept = (key, stamps, value) if is_settled else None
        return value


def _stamp(name: str) -> _Stamp:
    try:
        status = os.stat(name)  # noqa: PTH116 - for speed.
    except (OSError, ValueError):
        return None
    return status.st_mtime_ns, status.st_ctime_ns, status.st_size, status.st_ino


def _is_settled(changed_ns: int, now_ns: int) -> bool:
    return now_ns - changed_ns > (_TICK_NS if changed_ns % 1_000_000_000 else _COARSE_TICK_NS)
