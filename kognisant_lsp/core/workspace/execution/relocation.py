"""Making what names the project's real folder name its copy, and back.

This only leads a command to the draft. It keeps no command from the real folder: that is the kernel's job.
"""

import os
import re
from collections.abc import Mapping
from pathlib import Path, PurePath, PureWindowsPath


class Relocation:
    def __init__(self, places: Mapping[PurePath, PurePath]) -> None:
        """`places` gives the new folder for each old one."""
        self._places = sorted(places.items(), key=lambda pair: -len(pair[0].parts))
        choices = "|".join(f"({_spellings(old)})" for old, _ in self._places) or "(?!)"
        self._pattern = re.compile(rf"(?:(?<![\w./-])|(?<=://)|(?<=-[IL]))(?:{choices})(?![\w-]|\.\w)")
        self._names = {os.fsencode(old.name) for old in places}

    def is_in(self, text: str) -> bool:
        return self._pattern.search(text) is not None

    def text(self, text: str) -> str:
        return self._pattern.sub(lambda found: str(self._places[(found.lastindex or 1) - 1][1]), text)

    def data(self, data: bytes) -> bytes:
        """As `text`, for a file's content. A binary file stays as it is."""
        if not any(name in data for name in self._names) or b"\0" in data:
            return data
        return self.text(data.decode(errors="surrogateescape")).encode(errors="surrogateescape")

    def path(self, path: Path) -> Path:
        inside = (Path(new, path.relative_to(old)) for old, new in self._places if path.is_relative_to(old))
        return next(inside, path)


def _spellings(folder: PurePath) -> str:
    spelling = re.escape(folder.as_posix())
    return "(?i:" + spelling.replace("/", r"[/\\]+") + ")" if isinstance(folder, PureWindowsPath) else spelling
