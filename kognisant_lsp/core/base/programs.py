"""Finding a program. On Windows `shutil.which` looks first in the current folder, which may be a stranger's project."""

import os
import sys
from pathlib import Path

_SUFFIXES = (".com", ".exe", ".bat", ".cmd") if sys.platform == "win32" else ("",)


def find_program(name: str | Path, search_path: str | None, suffixes: tuple[str, ...] = _SUFFIXES) -> str | None:
    """The path of a program, or None.

    `name` is absolute, or else it is looked for in the absolute folders of `search_path`.
    """
    folders = (os.defpath if search_path is None else search_path).split(os.pathsep)
    endings = ("",) if str(name).lower().endswith(suffixes) else suffixes
    files = (Path(folder, f"{name}{ending}") for folder in folders for ending in endings)
    return next((str(file) for file in files if file.is_absolute() and _can_run(file)), None)


def _can_run(file: Path) -> bool:
    return os.path.isfile(file) and os.access(file, os.X_OK)  # noqa: PTH113 - Path.is_file raises for a long name.
