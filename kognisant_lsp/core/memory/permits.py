"""What the user has settled for one project: the commands that are always allowed, and the offers already made."""

from pathlib import Path
from typing import Literal

from kognisant_lsp.core.memory.store import Json, Warn, read_json, update_json
from kognisant_lsp.core.memory.trust import project_digest

VERSION = 1
Kind = Literal["commands", "offers", "mcp_servers", "mcp_tools"]


class Permits:
    def __init__(self, home: Path, root: Path, warn: Warn) -> None:
        self._path = home / "permits" / f"{project_digest(root)}.json"
        self._root = root
        self._warn = warn

    def all(self, kind: Kind) -> list[str]:
        return _listed(read_json(self._path, self._warn), kind)

    def add(self, kind: Kind, value: str) -> None:
        def change(document: Json) -> Json:
            return document | {"project": str(self._root), kind: list(dict.fromkeys([*_listed(document, kind), value]))}

        update_json(self._path, change, self._warn, version=VERSION)

    def clear(self, kind: Kind) -> None:
        update_json(self._path, lambda document: document | {kind: []}, self._warn, version=VERSION)


def _listed(document: Json, kind: Kind) -> list[str]:
    values = document.get(kind)
    return [value for value in values if isinstance(value, str)] if isinstance(values, list) else []
