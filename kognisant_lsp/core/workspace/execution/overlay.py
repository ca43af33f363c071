"""The draft as an overlay on the project, which the kernel never writes to."""

import contextlib
import os
import stat
import sys
from pathlib import Path

from kognisant_lsp.core.workspace.execution.draft_view import DraftView, Writes


class Overlay:
    """The layers for one command. Its methods block on the disk."""

    def __init__(self, view: DraftView, folder: Path) -> None:
        self._layers = {root: folder / f"overlay{number}" for number, root in enumerate(view.roots)}
        for root, layers in self._layers.items():
            for name in ("draft", "upper", "work"):
                (layers / name).mkdir(parents=True)
            for path in (path for path in (*view.texts, *view.secrets) if path.is_relative_to(root)):
                target = layers / "draft" / path.relative_to(root)
                target.parent.mkdir(parents=True, exist_ok=True)
                if view.texts.get(path) is not None:
                    view.write(path, target)
                elif sys.platform == "linux":
                    os.mknod(target, stat.S_IFCHR, 0)  # How an overlay says that a file is gone.

    def mounts(self) -> dict[Path, list[str | Path]]:
        """Give bubblewrap's arguments for each mount, by where it goes."""
        return {
            root: [
                *("--overlay-src", root, "--overlay-src", layers / "draft"),
                *("--overlay", layers / "upper", layers / "work", root),
            ]
            for root, layers in self._layers.items()
        }

    def writes(self) -> Writes:
        writes = Writes()
        for root, layers in self._layers.items():
            _read_upper_layer(layers / "upper", root, writes)
        return writes


def _read_upper_layer(upper: Path, folder: Path, writes: Writes) -> None:
    if sys.platform != "linux":
        return
    waiting = [(upper, folder)]
    for upper, folder in waiting:
        with contextlib.suppress(OSError):
            upper.chmod(stat.S_IRWXU)
            if "user.overlay.opaque" in os.listxattr(upper):  # Removed, then made again.
                writes.removed.add(folder)
            for location in upper.iterdir():
                path, mode = folder / location.name, location.lstat().st_mode
                if stat.S_ISDIR(mode):
                    waiting.append((location, path))
                    continue
                if stat.S_ISCHR(mode) or (path.is_dir() and not path.is_symlink()):
                    writes.removed.add(path)
                if not stat.S_ISCHR(mode):
                    writes.written[path] = location
