"""Which projects the user trusts. Kept in the home folder, so that a repository cannot vouch for itself."""

import hashlib
import os
from pathlib import Path

from pydantic import Field

from kognisant_lsp.core.storage.files import Json, Warn, read_json, update_json
from kognisant_lsp.core.storage.records import Record
from kognisant_lsp.core.workspace.folders import real_path

VERSION = 1


class _TrustFile(Record):
    projects: dict[str, object] = Field(default_factory=dict)


class TrustStore:
    def __init__(self, home: Path, warn: Warn) -> None:
        self.path = home / "trust.json"
        self._warn = warn

    def is_trusted(self, root: Path) -> bool:
        """Tell whether this very folder is trusted. A repository cloned below a trusted one is not."""
        document = read_json(self.path, self._warn, is_sound=_TrustFile.is_sound)
        return _TrustFile.read(document).projects.get(project_key(root)) is True

    def set(self, root: Path, trusted: bool) -> None:
        def decide(document: Json) -> Json:
            return document | {"projects": _TrustFile.read(document).projects | {project_key(root): trusted}}

        update_json(self.path, decide, self._warn, version=VERSION, is_sound=_TrustFile.is_sound)


def project_key(root: Path) -> str:
    """Give a key that is the same for every way of spelling a project's folder."""
    return os.path.normcase(real_path(root))


def project_digest(root: Path) -> str:
    """Give a file name for the project in the home folder."""
    return hashlib.sha256(os.fsencode(project_key(root))).hexdigest()[:16]
