"""`mask_salt.json`: the random bytes that make a secret's mask the same in every run, and useless to anyone else."""

import contextlib
import secrets
from pathlib import Path

from kognisant_lsp.core.storage.files import Json, StorageError, read_json, update_json

VERSION = 1


class MaskSalt:
    def __init__(self, home: Path) -> None:
        self._path = home / "mask_salt.json"
        self._salt = ""

    def get(self) -> bytes:
        """Give the salt, from a file that the first call may start. If that fails, masks change with the next run."""
        if not self._salt:
            self._salt = str(read_json(self._path, lambda _: None).get("salt") or "")
        if not self._salt:
            self._salt = secrets.token_hex(16)
            with contextlib.suppress(StorageError):
                update_json(self._path, self._keep_the_first, lambda _: None, version=VERSION)
        return self._salt.encode(errors="replace")

    def _keep_the_first(self, document: Json) -> Json:
        self._salt = str(document.get("salt") or self._salt)
        return document | {"salt": self._salt}
