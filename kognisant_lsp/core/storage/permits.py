"""What the user has settled for one project: what is always allowed, and the offers already made."""

from pathlib import Path
from typing import Literal, get_args

from kognisant_lsp.core.storage.files import Json, Warn, read_json, update_json
from kognisant_lsp.core.storage.trust import project_digest

VERSION = 1
Kind = Literal["commands", "command_families", "offers", "mcp_servers", "mcp_tools", "pipelines", "agents"]


class Permits:
    def __init__(self, home: Path, root: Path, warn: Warn) -> None:
        self._path = home / "permits" / f"{project_digest(root)}.json"
        self._root = root
        self._warn = warn

    def all(self, kind: Kind) -> list[str]:
        return _listed(read_json(self._path, self._warn), kind)

    def everything(self) -> frozenset[tuple[Kind, str]]:
        document = read_json(self._path, self._warn)
        return frozenset((kind, value) for kind in get_args(Kind) for value in _listed(document, kind))

    def add(self, kind: Kind, *values: str) -> None:
        def change(document: Json) -> Json:
            joined = list(dict.fromkeys([*_listed(document, kind), *values]))
            return document | {"project": str(self._root), kind: joined}

        update_json(self._path, change, self._warn, version=VERSION)

    def clear(self, kind: Kind) -> None:
        update_json(self._path, lambda document: document | {kind: []}, self._warn, version=VERSION)


def _listed(document: Json, kind: Kind) -> list[str]:
    values = document.get(kind)
    return [value for value in values if isinstance(value, str)] if isinstance(values, list) else []
