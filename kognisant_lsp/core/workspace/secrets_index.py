"""Where a project's secrets files are, ignored ones too, without listing every folder before every command."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.workspace.folders import real_path
from kognisant_lsp.core.workspace.secret_files import (
    is_secret_name,
    is_template_name,
    may_hold_secret_names,
    note_link_targets,
)

# A change within one tick of the file system's clock leaves a folder's time as it was.
SETTLED_NANOSECONDS = 2_000_000_000
# The .pem files of dependencies are public certificates that their programs need.
_NOT_SEARCHED = {".git", ".kognisant", "__pycache__", "node_modules", ".venv", "site-packages"}


@dataclass(frozen=True)
class _Listing:
    modified: int
    secrets: list[str]
    folders: list[str]


class SecretsIndex:
    """Finds a project's secrets files, and remembers folders' listings between searches."""

    def __init__(self) -> None:
        self._listings: dict[str, _Listing] = {}

    def find(self, root: Path) -> list[Path]:
        """The real files and folders inside `root`, but none inside another. A link stands for its target."""
        return [path for path in self.find_with_outside_targets(root) if path.is_relative_to(root)]

    def find_with_outside_targets(self, root: Path) -> list[Path]:
        """What `find` gives, and what links lead to outside `root`.

        From now on, `is_secret` knows the links' targets.
        """
        named = self._named(root)
        links = {path for path in named if os.path.islink(path)}  # noqa: PTH114 - this one never raises.
        targets = {
            target
            for target in map(real_path, links)
            if os.path.lexists(target) and not root.is_relative_to(target) and not is_template_name(target.name)
        }
        note_link_targets(root, targets)
        found = {*named, *targets} - links
        return sorted(path for path in found if not targets or found.isdisjoint(path.parents))

    def _named(self, root: Path) -> list[Path]:
        found: list[str] = []
        waiting = [str(root)]
        while waiting:
            if listing := self._listing(waiting.pop()):
                found += listing.secrets
                waiting += listing.folders
        return [*map(Path, found)]

    def _listing(self, folder: str) -> _Listing | None:
        try:
            modified = os.lstat(folder).st_mtime_ns
        except OSError:
            return None
        if (known := self._listings.get(folder)) and known.modified == modified:
            return known
        try:
            with os.scandir(folder) as scan:
                entries = list(scan)
        except OSError:
            return None
        names = [entry.name for entry in entries]
        if "pyvenv.cfg" in names or "conda-meta" in names:
            entries = []
        likely = entries if may_hold_secret_names(names) else []
        secrets = [entry.path for entry in likely if is_secret_name(entry.name, is_folder=_is_folder(entry))]
        inner = [entry for entry in entries if entry.is_dir(follow_symlinks=False)]
        folders = [entry.path for entry in inner if entry.name not in _NOT_SEARCHED and entry.path not in secrets]
        listing = _Listing(modified, secrets, folders)
        if time.time_ns() - modified > SETTLED_NANOSECONDS:
            self._listings[folder] = listing
        return listing


def _is_folder(entry: os.DirEntry[str]) -> bool:
    try:
        return entry.is_dir()
    except OSError:  # A loop of links.
        return False
