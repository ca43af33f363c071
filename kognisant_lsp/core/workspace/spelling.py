"""How Windows and macOS spell a path: one file answers to several names, and some names are no file's."""

import contextlib
import os
import re
import unicodedata
from pathlib import Path, PurePath, PureWindowsPath

# Devices, streams (`a.py:x`), wildcards, and the ends that Windows drops.
_NO_FILE_ON_WINDOWS = re.compile(
    r"""^(?:con|prn|aux|nul|conin\$|conout\$|(?:com|lpt)[1-9¹²³]) *(?:\.|$)|[<>:"|?*\x00-\x1f]|[^.][. ]+$""",
    re.IGNORECASE,
)


def as_on_disk(path: Path) -> Path:
    """An absolute path, with the case and accents that its file has: `Readme.md` must find README.md's buffer."""
    spelled = path.anchor
    for name in path.parts[1:]:
        spelled = _joined(spelled, _name_on_disk(spelled, name))
    return Path(spelled)


def is_valid(path: PurePath) -> bool:
    """Whether a file could have this path."""
    try:
        name = os.fsencode(path)
    except UnicodeEncodeError:
        return False
    if isinstance(path, PureWindowsPath) and any(map(_NO_FILE_ON_WINDOWS.search, path.parts[1:])):
        return False
    return b"\0" not in name and len(name) < 4096 and all(len(os.fsencode(part)) <= 255 for part in path.parts)


def _name_on_disk(folder: str, name: str) -> str:
    """A name as its folder spells it. The folder is listed only if it answers to another spelling too."""
    others = {name.swapcase(), *(unicodedata.normalize(form, name) for form in ("NFC", "NFD"))} - {name}
    if any(os.path.lexists(_joined(folder, each)) for each in others) and os.path.lexists(_joined(folder, name)):
        with contextlib.suppress(OSError):
            if name not in (names := os.listdir(folder)):  # noqa: PTH208
                return next((each for each in names if _folded(each) == _folded(name)), name)
    return name


def _folded(name: str) -> str:
    return unicodedata.normalize("NFD", name).casefold()


def _joined(folder: str, name: str) -> str:
    return os.path.join(folder, name)  # noqa: PTH118 - a Path for each step costs more than the disk does.
