"""Writing a patch to the files, wholly or not at all."""

import os
from collections.abc import Iterator
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.operations import CreateFile, DeleteFile, EditFile, MoveFile, Operation
from kognisant_lsp.core.text.hunks import reverse
from kognisant_lsp.core.workspace.applying import line_edits
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.describe import describe_file, summary_line
from kognisant_lsp.core.workspace.disk import apply_on_disk, has_bom, mode
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.file_draft import FileDraft
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.patch_reading import draft_patch


def write_patch(patch: str, project: Path) -> str:
    """Apply a patch to the project's files and give its summary, or raise `Refusal` with nothing changed."""
    folders, draft = Folders([project]), Draft(Buffers())
    draft_patch(patch, draft, folders)
    # Deletions go last, so that a failure on the way leaves two copies rather than none.
    changes = sorted(draft.changes(), key=lambda change: change.kind == "delete")
    for change in changes:
        _refuse_unwritable(change, folders)
    summary = summary_line([describe_file(change, folders, "", {}) for change in changes])
    _write([step for change in changes for step in _steps(change)])
    return summary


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
    """Give each operation, with the one that takes it back."""
    path, before, after = change.path, change.base or (), change.text or ()
    if change.hunks:
        yield EditFile(path, before, line_edits(change.hunks)), EditFile(path, after, line_edits(reverse(change.hunks)))
    if change.kind == "create":
        yield CreateFile(path, "".join(after), change.mode), DeleteFile(path)
    elif change.kind == "delete":
        mark = "\ufeff" if has_bom(path) else ""
        yield DeleteFile(path), CreateFile(path, mark + "".join(before), mode(path))
    elif change.to:
        yield MoveFile(path, change.to), MoveFile(change.to, path)
