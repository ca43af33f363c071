"""What happened in a project's last turns. One file a turn, so that adding one rewrites no other."""

import json
from pathlib import Path

from kognisant_lsp.core.base.files import write_whole
from kognisant_lsp.core.storage.files import Json, Mask, Warn, locked, read_json, with_texts_changed
from kognisant_lsp.core.storage.trust import project_digest

VERSION = 1
TURNS_KEPT = 50


class Traces:
    def __init__(self, home: Path, root: Path, warn: Warn, mask: Mask = str) -> None:
        self._mask = mask
        self._folder = home / "traces" / project_digest(root)
        self._warn = warn

    def add(self, trace: Json) -> None:
        # In ASCII, since one emoji would make the whole conversation take four bytes a character.
        data = json.dumps({"version": VERSION, "trace": with_texts_changed(trace, self._mask)}, default=str).encode()
        with locked(self._folder / "trace.json"):
            files = self._files()
            number = int(files[0].stem) + 1 if files else 1
            write_whole(self._folder / f"{number:08}.json", data, private=True)
            for old in files[TURNS_KEPT - 1 :]:
                old.unlink(missing_ok=True)

    def files(self) -> list[Path]:
        """List the traces' files, newest first. None of them is ever rewritten."""
        try:
            return self._files()[:TURNS_KEPT]
        except (FileNotFoundError, NotADirectoryError):
            return []
        except OSError as error:
            self._warn(f"The traces in {self._folder} could not be listed: {error.strerror}.")
            return []

    def read(self, path: Path) -> Json | None:
        trace = read_json(path, self._warn).get("trace")
        return trace if isinstance(trace, dict) else None

    def _files(self) -> list[Path]:
        numbered = (path for path in self._folder.iterdir() if path.suffix == ".json" and path.stem.isdecimal())
        return sorted(numbered, key=lambda path: int(path.stem), reverse=True)
