"""The models that `/model add` put into the pool. It keeps the name of a key's variable, never the key."""

from pathlib import Path

from pydantic import ValidationError

from kognisant_lsp.core.base.cached_read import CachedRead
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.storage.files import Json, Warn, read_json, update_json

VERSION = 1


class AddedModels:
    def __init__(self, home: Path, warn: Warn) -> None:
        self._path = home / "added_models.json"
        self._warn = warn
        self._stored: CachedRead[list[ModelSettings]] = CachedRead()

    def all(self) -> list[ModelSettings]:
        return self._stored.get(lambda watch: _models_in(read_json(watch(self._path), self._warn, is_sound=_is_sound)))

    def put(self, name: str, model: ModelSettings | None) -> None:
        """Add or replace the model of that name or, with None, remove it."""

        def change(document: Json) -> Json:
            models = [*filter(None, [model]), *(each for each in _models_in(document) if each.name != name)]
            return document | {
                "models": [each.model_dump(exclude_defaults=True, exclude={"api_key"}) for each in models]
            }

        update_json(self._path, change, self._warn, version=VERSION, is_sound=_is_sound)


def _models_in(document: Json) -> list[ModelSettings]:
    models = []
    for entry in document["models"] if isinstance(document.get("models"), list) else ():
        try:
            models.append(ModelSettings.model_validate(entry))
        except ValidationError:
            continue
    return models


def _is_sound(document: Json) -> bool:
    listed = document.get("models", [])
    return isinstance(listed, list) and len(_models_in(document)) == len(listed)
