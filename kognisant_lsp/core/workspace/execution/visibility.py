"""Which parts of the machine a confined command may read: all but the user's own folders, and toolchains in those."""

import os
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.workspace.execution import toolchains
from kognisant_lsp.core.workspace.execution.draft_view import outermost
from kognisant_lsp.core.workspace.folders import real_path

# Users' files, other disks, and the places where programs keep their sockets.
_PRIVATE = ("/home", "/root", "/Users", "/mnt", "/media", "/Volumes", "/tmp", "/var/tmp", "/var/folders", "/run")


@dataclass(frozen=True)
class Visibility:
    home: Path
    hidden: Sequence[Path]
    readable: Sequence[Path]
    """What is shown all the same, inside hidden folders. A path may lead through a link there."""
    packages: Sequence[Path]
    """Those of them that a package manager may write to, where the writes can be thrown away."""
    written_caches: Sequence[Path]
    """Shown only where they can be written in that way."""

    def spelled(self, path: Path) -> Path | None:
        return _inside(path, self.hidden)


def user_home(environ: Mapping[str, str]) -> Path:
    return real_path(Path(environ.get("HOME") or Path.home()))


def visibility_of(
    environ: Mapping[str, str],
    roots: Sequence[Path],
    ours: Sequence[Path],
    granted: Sequence[str],
    needed: Sequence[Path],
) -> Visibility:
    """`ours` are the server's own folders, and `granted` is what the user's settings add. It blocks on the disk.

    `needed` is what the program itself is installed in, or reads its settings from.
    """
    homes = dict.fromkeys([user_home(environ), *_home_by_account()])
    private = dict.fromkeys(map(real_path, [*map(Path, _PRIVATE), *homes, *ours]))
    hidden = [path for path in private if path.parent != path and path.is_dir()]

    def shown(paths: Iterable[Path], *, may_be_wide: bool = False) -> list[Path]:
        existing = (path for path in dict.fromkeys(paths) if path.is_absolute() and os.access(path, os.F_OK))
        spellings = (_inside(each, hidden) for path in existing for each in {path, Path(os.path.realpath(path))})
        wide = set() if may_be_wide else {parent for each in (*hidden, *roots) for parent in (each, *each.parents)}
        return [path for path in spellings if path and path not in wide and not any(map(path.is_relative_to, roots))]

    # A virtual environment in an open folder may have been made from a Python in a hidden one.
    folders = [
        each
        for each in toolchains.program_folders(environ)
        if _inside(each, [*hidden, *roots]) or os.path.lexists(each.parent / "pyvenv.cfg")
    ]
    packages = shown(path for home in homes for path in toolchains.packages_in(home))
    readable = [
        *packages,
        *shown(path for home in homes for path in toolchains.programs_in(home)),
        *shown(toolchains.named_by_variables(environ)),
        *shown(path for folder in folders for path in toolchains.installed_with(folder)),
        *shown([Path("/etc/resolv.conf"), *needed]),
        *shown((Path(each).expanduser() for each in granted), may_be_wide=True),
    ]
    caches = shown(toolchains.written_caches_in(user_home(environ)))
    return Visibility(user_home(environ), hidden, outermost(readable), packages, caches)


def all_but(path: Path, holes: Sequence[Path]) -> Iterator[Path]:
    """Give the fewest files and folders that cover `path` without the `holes` inside it."""
    if not (inside := [hole for hole in holes if path in hole.parents]):
        yield path
    elif os.access(path, os.R_OK):
        for child in path.iterdir():
            if child not in inside and not child.is_symlink():
                yield from all_but(child, inside)


def _inside(path: Path, hidden: Sequence[Path]) -> Path | None:
    """Spell a path with its links resolved as far as a hidden folder. None if it leads into none."""
    if not path.is_absolute():
        return None
    reached = path.anchor
    for number, name in enumerate(path.parts[1:], 2):
        reached = os.path.realpath(os.path.join(reached, name))  # noqa: PTH118
        if any(f"{reached}{os.sep}".startswith(f"{folder}{os.sep}") for folder in hidden):
            return Path(os.path.normpath(Path(reached, *path.parts[number:])))
    return None


def _home_by_account() -> list[Path]:
    """Give the home folder that the system names, which programs such as Java use whatever `HOME` says."""
    if sys.platform == "win32":
        return []
    import pwd

    try:
        return [real_path(Path(pwd.getpwuid(os.getuid()).pw_dir))]
    except KeyError:
        return []
