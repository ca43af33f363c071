"""`sign_ins/PROJECT.json`: the OAuth tokens and registrations of a project's MCP servers."""

import os.path
from pathlib import Path

from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.storage.files import Json, Warn, read_json, update_json
from kognisant_lsp.core.storage.trust import project_digest

VERSION = 1


class SignIns:
    """Texts by key, some of which expire. They are kept for one project, so that no other project can use them."""

    def __init__(self, home: Path, root: Path, clock: Clock, warn: Warn) -> None:
        self._path = home / "sign_ins" / f"{project_digest(root)}.json"
        self._clock = clock
        self._warn = warn

    def all(self) -> dict[str, str]:
        return {key: entry["value"] for key, entry in self._current(read_json(self._path, self._warn)).items()}

    def replace(self, key: str, expected: str | None, value: str | None, seconds: float | None) -> bool:
        """Store `value`, or with None delete the key, unless another window has changed it from `expected`."""
        was_as_expected = False

        def change(document: Json) -> Json:
            nonlocal was_as_expected
            entries = self._current(document)
            if was_as_expected := entries.get(key, {}).get("value") == expected:
                entries.pop(key, None)
                if value is not None:
                    entries[key] = {"value": value, "expires": seconds and self._clock.now().timestamp() + seconds}
            return {"entries": entries}

        update_json(self._path, change, self._warn, version=VERSION)
        return was_as_expected

    def clear(self) -> None:
        if os.path.lexists(self._path):
            update_json(self._path, lambda _: {"entries": {}}, self._warn, version=VERSION)

    def _current(self, document: Json) -> dict[str, Json]:
        entries, now = document.get("entries"), self._clock.now().timestamp()
        return {
            key: entry
            for key, entry in (entries.items() if isinstance(entries, dict) else ())
            if isinstance(entry, dict) and isinstance(entry.get("value"), str)
            if not isinstance(entry.get("expires"), int | float) or now < entry["expires"]
        }
