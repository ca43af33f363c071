"""Where models are kept in the home folder. A file gets its final name only when it is whole."""

from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.models.embedded.catalogue import CatalogueEntry

# Raise it when the layout or the converter's output changes, so that older files are not taken for current.
FORMAT = "v1"


@dataclass(frozen=True)
class ModelStore:
    """The paths of stored models and their logs."""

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

    def log_file(self, job: str) -> Path:
        return self.home / "logs" / f"embedded-{job}.log"
