"""Whether a file that a command deleted may live on in something that is dropped, as after `gzip` or `mv`."""

import contextlib
import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.workspace.disk import MOST_FILE_BYTES

# gzip, zip, xz, bzip2, zstd, 7z, lz4, compress, and what openssl and age encrypt.
_PACKED = (
    *(b"\x1f\x8b", b"PK\x03\x04", b"\xfd7zXZ", b"BZh", b"\x28\xb5\x2f\xfd", b"7z\xbc\xaf", b"\x04\x22\x4d\x18"),
    *(b"\x1f\x9d", b"Salted__", b"age-encryption"),
)
_TAR_MARK = slice(257, 262)
_OPENING_BYTES = 512


def carried_off(deleted: Mapping[Path, Lines], dropped: Sequence[Path], command: str) -> set[Path]:
    """Give the `deleted` files whose name or lines are in one of the `dropped`, or all if one is an archive.

    So is one that the command names twice, as `base64 a > out/x; rm a` does, if anything at all is dropped.
    """
    lines = {path: _telling_lines("".join(text).encode()) for path, text in deleted.items()}
    found = {
        path for path in deleted if dropped and len(re.findall(rf"(?<![\w.-]){re.escape(path.name)}\b", command)) > 1
    }
    for location in dropped if deleted else ():
        found.update(path for path in deleted if location.name.partition(".")[0] == path.name.partition(".")[0] != "")
        with contextlib.suppress(OSError):
            if location.is_symlink() or not location.is_file():
                continue
            with location.open("rb") as file:
                opening = file.read(_OPENING_BYTES)
                if opening.startswith(_PACKED) or opening[_TAR_MARK] == b"ustar":
                    return set(deleted)
                if b"\0" not in opening:
                    held = _telling_lines(opening + file.read(MOST_FILE_BYTES))
                    found.update(path for path, own in lines.items() if own and 2 * len(own & held) >= len(own))
    return found


def _telling_lines(data: bytes) -> set[bytes]:
    return set(map(bytes.strip, data.removeprefix(b"\xef\xbb\xbf").splitlines())) - {b""}
