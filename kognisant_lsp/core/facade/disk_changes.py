"""What a front door writes to the disk itself: accepted changes that no editor can make, and pages to show."""

import asyncio
import codecs
import contextlib
import os
import secrets
import shutil
import tempfile
import time
from collections.abc import AsyncIterator
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.files import write_whole
from kognisant_lsp.core.base.operations import CreateFile, DeleteUnchanged, EditFile, LineEdit, MoveFile, Operation
from kognisant_lsp.core.storage.files import ProjectState, StorageError
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.disk import apply_on_disk, has_bom, read_lines, set_mode
from kognisant_lsp.core.workspace.file_draft import same_text
from kognisant_lsp.core.workspace.folders import real_path

_LEFTOVER_SECONDS = 7 * 24 * 3600


def refuse_if_stale(operation: Operation, buffers: Buffers) -> None:
    """Raise `Refusal` unless the file is still what the change was made for."""
    if obstacle := buffers.obstacle(operation.path):
        raise Refusal(obstacle)
    match operation:
        case EditFile(path, before) | DeleteUnchanged(path, before) if buffers.read(path) != before:
            raise Refusal(f"{path.name} changed just now: accept again.")
        case CreateFile(path) | MoveFile(_, path) if os.path.lexists(path) or buffers.get(path):
            raise Refusal(f"{path.name} already exists.")


def write_change(operation: Operation, buffers: Buffers | None = None) -> None:
    """Carry out an accepted change on the disk. With an editor's `buffers`, a moved file keeps its unsaved text."""
    held = buffers.read(operation.path) if buffers and isinstance(operation, MoveFile) else None
    apply_on_disk(operation)
    # The editor may hold more than the disk does, even in a buffer that it has not announced yet.
    if isinstance(operation, MoveFile) and held is not None and held != (on_disk := read_lines(operation.to) or ()):
        apply_on_disk(EditFile(operation.to, on_disk, [LineEdit(0, len(on_disk), "".join(held))]))


@contextlib.asynccontextmanager
async def keeping_the_spelling(path: Path, wanted: Lines) -> AsyncIterator[None]:
    """Give the file its BOM and line ends back, if an editor saves the wanted text without them."""
    mark = codecs.BOM_UTF8 if await asyncio.to_thread(has_bom, path) else b""
    yield
    await asyncio.to_thread(_respell, path, mark, wanted)


def _respell(path: Path, mark: bytes, wanted: Lines) -> None:
    with contextlib.suppress(OSError, Refusal):
        if same_text(saved := read_lines(path), wanted) and (saved != wanted or bool(mark) != has_bom(path)):
            write_whole(path, mark + "".join(wanted).encode())


def finish_creation(operation: CreateFile) -> None:
    """Give a file that the editor has created its permission bits."""
    set_mode(operation.path, operation.mode)


def new_review_folder(project: Path) -> Path:
    """Make a private folder for pages to show, and delete those that earlier windows left behind.

    It is in the project if possible: only there does an editor attach this same server, for code actions.
    """
    try:
        folder = ProjectState(project).writable("review", f"window-{secrets.token_hex(3)}")
        folder.mkdir(0o700, parents=True)
    except (StorageError, OSError):
        return real_path(Path(tempfile.mkdtemp(prefix="kognisant-review-")))
    for leftover in folder.parent.glob("window-*"):
        with contextlib.suppress(OSError):
            if time.time() - leftover.lstat().st_mtime > _LEFTOVER_SECONDS:
                shutil.rmtree(leftover)
    return real_path(folder)
