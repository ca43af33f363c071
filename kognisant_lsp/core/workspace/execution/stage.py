"""What both ways of showing a draft to a command have in common."""

import codecs
import contextlib
import os
import stat
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.workspace import disk
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.process import Launch
from kognisant_lsp.core.workspace.file_draft import same_text
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.secret_files import is_secret

Overrides = Mapping[Path, Lines | None]
"""The files that differ from the disk, with None for one that the draft removes."""


@dataclass
class Writes:
    """What a command did, by the project's own paths."""

    written: dict[Path, Path] = field(default_factory=dict)
    """Where each new content lies."""
    removed: set[Path] = field(default_factory=set)
    """Files, and folders with all that was in them."""


class Stage(Protocol):
    """Each method blocks on the disk."""

    def set_up(self, overrides: Overrides, command: str, environ: Mapping[str, str]) -> Launch: ...

    def writes(self) -> Writes: ...

    def in_project_terms(self, output: str) -> str: ...

    def tear_down(self) -> None: ...


def overrides_of(draft: Draft, folders: Folders) -> Overrides:
    found = {}
    drafted = draft.drafted_paths()
    for path in draft.paths():
        # A buffer that cannot be compared with its file, such as one in Latin-1, leaves the file's bytes as they are.
        with contextlib.suppress(Refusal):
            if folders.root_of(path) and not is_secret(path):
                lines = draft.read(path)
                if path in drafted or not _is_saved(path, lines):
                    found[path] = lines
    return found


def write_override(path: Path, lines: Lines, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    target.write_bytes(codecs.BOM_UTF8 * disk.has_bom(path) + "".join(lines).encode(errors="replace"))
    with contextlib.suppress(FileNotFoundError):
        target.chmod(path.stat().st_mode)


def entries_of(folder: Path) -> Iterator[os.DirEntry[str]]:
    with contextlib.suppress(OSError), os.scandir(folder) as entries:
        yield from entries


def is_link(entry: Path | os.DirEntry[str]) -> bool:
    """Windows' junctions too, which npm makes: to Python they are folders, yet what lies in them lies elsewhere."""
    if sys.platform == "win32":
        with contextlib.suppress(OSError):
            if entry.stat(follow_symlinks=False).st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
                return True
    return entry.is_symlink()


def _is_saved(path: Path, lines: Lines | None) -> bool:
    return same_text(lines, disk.read_lines(path))
