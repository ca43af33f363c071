"""`apply`: write a patch to the files, wholly or not at all."""

import os
import sys
from collections.abc import Iterator
from pathlib import Path

from kognisant_lsp.cli import exit_status
from kognisant_lsp.core.base.errors import Refusal, UsageError
from kognisant_lsp.core.base.operations import CreateFile, DeleteFile, EditFile, MoveFile, Operation
from kognisant_lsp.core.base.wording import printable
from kognisant_lsp.core.text.hunks import reverse
from kognisant_lsp.core.workspace.applying import line_edits
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.describe import describe_file, summary_line
from kognisant_lsp.core.workspace.disk import apply_on_disk, has_bom, mode
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.file_draft import FileDraft
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.patch_reading import draft_patch

_MOST_PATCH_BYTES = 50_000_000


def apply_patch(source: str) -> int:
    folders, draft = Folders([Path.cwd()]), Draft(Buffers())
    draft_patch(_read(source), draft, folders)
    # Deletions go last, so that a failure on the way leaves two copies rather than none.
    changes = sorted(draft.changes(), key=lambda change: change.kind == "delete")
    for change in changes:
        _refuse_unwritable(change, folders)
    summary = summary_line([describe_file(change, folders, "") for change in changes])
    _write([step for change in changes for step in _steps(change)])
    print(printable(f"Applied: {summary}."), file=sys.stderr)
    return exit_status.COMPLETED


def _read(source: str) -> str:
    try:
        with sys.stdin.buffer if source == "-" else Path(source).open("rb") as file:
            data = file.read(_MOST_PATCH_BYTES + 1)
        if len(data) > _MOST_PATCH_BYTES:
            raise Refusal(f"The patch is larger than the limit of {_MOST_PATCH_BYTES // 1_000_000} MB.")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise UsageError(f"{source} cannot be read: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise Refusal(f"{source} is not UTF-8 text; save it as UTF-8.") from error


def _refuse_unwritable(change: FileDraft, folders: Folders) -> None:
    for path in filter(None, (change.path, change.to)):
        folder = next(parent for parent in path.parents if parent.exists())
        if not folder.is_dir() or not all(os.access(each, os.W_OK) for each in (folder, path) if each.exists()):
            raise Refusal(f"{folders.name(path)} cannot be written, so nothing was changed.")


def _write(steps: list[tuple[Operation, Operation]]) -> None:
    for done, (operation, _) in enumerate(steps):
        try:
            apply_on_disk(operation)
        except Refusal:
            for _, reversal in reversed(steps[:done]):
                apply_on_disk(reversal)
            raise


def _steps(change: FileDraft) -> Iterator[tuple[Operation, Operation]]:
    """Each operation, with the one that takes it back."""
    path, before, after = change.path, change.base or (), change.text or ()
    if change.hunks:
        yield EditFile(path, before, line_edits(change.hunks)), EditFile(path, after, line_edits(reverse(change.hunks)))
    if change.kind == "create":
        yield CreateFile(path, "".join(after), change.mode), DeleteFile(path)
    elif change.kind == "delete":
        yield DeleteFile(path), CreateFile(path, "\ufeff" * has_bom(path) + "".join(before), mode(path))
    elif change.to:
        yield MoveFile(path, change.to), MoveFile(change.to, path)
