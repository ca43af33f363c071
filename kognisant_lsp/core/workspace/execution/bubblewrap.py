"""bubblewrap's command line: a read-only machine without the user's folders, and the draft at the project's path."""

import contextlib
import os
import sys
from collections.abc import Collection, Iterator, Mapping, Sequence
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.programs import find_program
from kognisant_lsp.core.workspace.execution.draft_view import DraftView
from kognisant_lsp.core.workspace.execution.visibility import Visibility
from kognisant_lsp.core.workspace.folders import real_path

Mounts = Mapping[Path, Sequence[str | Path]]
"""The arguments for each mount, by where it goes."""

_ISOLATION = ("--unshare-all", "--cap-drop", "ALL", "--ro-bind", "/", "/", "--dev", "/dev", "--proc", "/proc")
# A root without its capabilities cannot start a sandbox of its own, as Codex does.
_AS_NOBODY = ("--uid", "65534", "--gid", "65534")


def find_bubblewrap(environ: Mapping[str, str]) -> str:
    if (program := find_program("bwrap", environ.get("PATH"))) is None:
        raise Refusal("bubblewrap is not installed.")
    return program


def bubblewrap_arguments(
    program: str,
    view: DraftView,
    project: Mounts,
    visibility: Visibility,
    private: Path,
    *,
    masked: Collection[Path],
    can_overlay: bool,
    keeps_network: bool,
    may_be_root: bool,
) -> list[str]:
    """Each hidden folder is replaced by a new one in `private`, whose `home` is the home folder.

    With `keeps_network`, the command has the network that bubblewrap is started in.
    """
    mounts: dict[Path, Sequence[str | Path]] = {}
    for number, folder in enumerate(visibility.hidden):
        stand_in = private / ("home" if folder == visibility.home else f"hidden{number}")
        stand_in.mkdir(exist_ok=True)
        mounts[folder] = ["--bind", stand_in, folder]
    mounts |= {path: ["--ro-bind", path, path] for path in visibility.readable}
    for path in filter(Path.is_dir, (*visibility.packages, *visibility.written_caches) if can_overlay else ()):
        mounts[path] = ["--overlay-src", path, "--tmp-overlay", path]
    for link, root in view.spellings.items():
        place = visibility.spelled(link)
        if place and place != root and not any(map(place.is_relative_to, (*view.roots, *visibility.readable))):
            mounts[place] = ["--symlink", root, place]
    mounts |= project
    # A read-only socket can still be connected to.
    for path in (*masked, *(path for path in _sockets() if _is_read_only(path, mounts))):
        mounts[path] = ["--ro-bind", "/dev/null", path]
    in_order = (argument for place in sorted(mounts) for argument in mounts[place])
    shared = ["--share-net"] if keeps_network else []
    user = () if may_be_root or sys.platform == "win32" or os.getuid() else _AS_NOBODY
    return [*map(str, [program, *_ISOLATION, *shared, *user, *in_order, "--chdir", view.folder, "--"])]


def _is_read_only(path: Path, mounts: Mounts) -> bool:
    mount = next((mounts[parent] for parent in path.parents if parent in mounts), None)
    return path.parts[1] != "dev" and (mount is None or str(mount[0]).startswith("--ro-bind"))


def _sockets() -> Iterator[Path]:
    with contextlib.suppress(FileNotFoundError):
        rows = (line.split(None, 7) for line in Path("/proc/net/unix").read_text(errors="surrogateescape").splitlines())
        for name in {row[7] for row in rows if row[7:] and row[7].startswith("/")}:
            with contextlib.suppress(OSError):
                if Path(name).is_socket():
                    yield real_path(Path(name))
