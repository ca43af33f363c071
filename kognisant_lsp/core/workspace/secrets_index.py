"""Where a project's secrets files are, ignored ones too, without listing every folder before every command."""

import os
import time
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.workspace.execution.stage import entries_of
from kognisant_lsp.core.workspace.secret_files import is_secret_name
from kognisant_lsp.core.workspace.walking import ALWAYS_IGNORED

# A change within one tick of the file system's clock leaves a folder's time as it was.
_SETTLED_NANOSECONDS = 2_000_000_000


@dataclass(frozen=True)
class _Listing:
    modified: int
    secrets: list[str]
    folders: list[str]


class SecretsIndex:
    def __init__(self) -> None:
        self._listings: dict[str, _Listing] = {}

    def find(self, root: Path) -> list[Path]:
        """Files and folders, but none inside another."""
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
        entries = [entry for entry in entries_of(Path(folder)) if entry.name not in ALWAYS_IGNORED]
        if any(entry.name in ("pyvenv.cfg", "conda-meta") for entry in entries):
            entries = []  # An environment's .pem files are public certificates that its programs need.
        secrets = [entry.path for entry in entries if is_secret_name(entry.name, is_folder=entry.is_dir())]
        folders = [entry.path for entry in entries if entry.is_dir(follow_symlinks=False) and entry.path not in secrets]
        listing = _Listing(modified, secrets, folders)
        if time.time_ns() - modified > _SETTLED_NANOSECONDS:
            self._listings[folder] = listing
        return listing
