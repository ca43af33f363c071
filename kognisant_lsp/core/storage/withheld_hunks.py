"""The pending hunks that a session's proposals last left out or showed in conflict, for an accept after a restart.

They have a file of their own, since an announcement cannot wait for the lock on the session's drafts.
"""

from collections.abc import Set
from pathlib import Path

from kognisant_lsp.core.base.files import write_whole
from kognisant_lsp.core.storage.files import Warn, encode_json, read_json, refuse_newer, saving

VERSION = 1


class WithheldHunks:
    """One session's file of them, which exists only while there are any."""

    def __init__(self, drafts_folder: Path, session_id: str, warn: Warn) -> None:
        self._path = drafts_folder / f"{session_id}.withheld"
        self._warn = warn

    def on(self, branch: str | None) -> set[str]:
        return set(self._by_branch().get(branch or "", ()))

    def store(self, branch: str | None, ids: Set[str]) -> None:
        if self.on(branch) == ids:
            return
        refuse_newer(self._path, read_json(self._path, self._warn).get("version"), VERSION)
        branches = {name: each for name, each in {**self._by_branch(), branch or "": sorted(ids)}.items() if each}
        with saving(self._path):
            if branches:
                write_whole(self._path, encode_json({"version": VERSION, "branches": branches}), private=True)
            else:
                self._path.unlink(missing_ok=True)

    def _by_branch(self) -> dict[str, list[str]]:
        branches = read_json(self._path, self._warn).get("branches")
        if not isinstance(branches, dict):
            return {}
        return {name: [*map(str, ids)] for name, ids in branches.items() if isinstance(ids, list)}
