"""Where models are kept in the home folder. A file gets its final name only when it is whole."""

import hashlib
import os
import sys
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.models.embedded.catalogue import CatalogueEntry

# Raise it when the layout or the converter's output changes, so that older files are not taken for current.
FORMAT = "v1"
ENGINES_FORMAT = "v1"


@dataclass(frozen=True)
class ModelStore:
    """The paths of stored models, engines and their logs."""

    home: Path

    @property
    def folder(self) -> Path:
        return self.home / "models" / FORMAT

    def file(self, model: CatalogueEntry) -> Path:
        return self.folder / f"{model.name}.gguf"

    def has(self, model: CatalogueEntry) -> bool:
        return self.file(model).is_file()

    def staging_folder(self, model: CatalogueEntry) -> Path:
        return self.folder / f"{model.name}.partial"

    def lock_file(self, model: CatalogueEntry) -> Path:
        return self.folder / f"{model.name}.lock"

    @property
    def engines_folder(self) -> Path:
        return self.home / "engines" / ENGINES_FORMAT

    @property
    def built_engine(self) -> Path:
        return self.engines_folder / ("llama-server.exe" if sys.platform == "win32" else "llama-server")

    @property
    def speeds_file(self) -> Path:
        return self.engines_folder / "speeds.json"

    def server_folder(self, file: Path, requested_tokens: int | None) -> Path:
        """Where the windows meet that want this model with this window."""
        digest = hashlib.sha256(os.fsencode(f"{file} {requested_tokens}")).hexdigest()[:16]
        return self.engines_folder / "running" / digest

    def log_file(self, job: str) -> Path:
        return self.home / "logs" / f"embedded-{job}.log"
