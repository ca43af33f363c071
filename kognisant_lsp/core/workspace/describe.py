"""A draft's changes as a proposal and as a patch."""

from collections.abc import Mapping, Sequence

from kognisant_lsp.core.base.proposal import ChangeKind, HunkEvidence, ProposedFile, ProposedHunk
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.text.hunks import Hunk, diff
from kognisant_lsp.core.text.lines import content, split_at_newlines
from kognisant_lsp.core.text.patches import patch_body, patch_header
from kognisant_lsp.core.workspace import disk
from kognisant_lsp.core.workspace.file_draft import FileDraft
from kognisant_lsp.core.workspace.folders import Folders


def applicable_hunks(change: FileDraft) -> list[Hunk]:
    """The changes to the text that are not in conflict."""
    if change.effect == "delete" and change.base:
        return [Hunk(0, len(change.base), tuple(change.base), ())]
    return [hunk for hunk in change.all_hunks if not hunk.conflict and hunk.old != hunk.new]


def patch_of(change: FileDraft, folders: Folders, *, for_git: bool = False) -> str:
    """One file's change as a patch. Empty if all is in conflict. `for_git` matches the bytes on disk, BOM included."""
    hunks = applicable_hunks(change)
    if not hunks and change.effect == "edit":
        return ""
    mark = "\ufeff" if for_git and (change.has_bom if change.base is None else disk.has_bom(change.path)) else ""
    if mark or any(line.endswith("\r") for line in (*(change.base or ()), *(change.text or ()))):
        # Git sees a BOM, and takes a lone CR for part of its line.
        before, after = (
            () if lines is None else split_at_newlines(mark + "".join(lines)) for lines in (change.base, change.text)
        )
        body = patch_body(before, diff(before, after))
    else:
        body = patch_body(change.base or (), hunks)
    name = folders.name(change.path)
    new_name = folders.name(change.to) if change.to and change.effect == "move" else name
    header = patch_header(
        None if change.effect == "create" else name,
        None if change.effect == "delete" else new_name,
        has_hunks=bool(body),
        old_mode=disk.mode(change.path),
        new_mode=change.mode,
    )
    return header + body


def describe_file(change: FileDraft, folders: Folders, uri: str, labels: Mapping[str, HunkEvidence]) -> ProposedFile:
    hunks = [_describe_hunk(change, change.whole, change.kind, labels)] if change.whole else []
    hunks += [_describe_hunk(change, hunk, "edit", labels) for hunk in change.hunks]
    return ProposedFile(
        uri=uri,
        path=folders.name(change.path),
        change=change.kind,
        new_uri=folders.uri(change.to) if change.to else None,
        new_path=folders.name(change.to) if change.to else None,
        diff=patch_of(change, folders),
        added=sum(len(hunk.new_lines) for hunk in hunks),
        removed=sum(len(hunk.old_lines) for hunk in hunks),
        hunks=hunks,
    )


def summary_line(files: Sequence[ProposedFile]) -> str:
    subject = files[0].path if len(files) == 1 else counted(len(files), "file")
    line = f"{subject}, +{sum(file.added for file in files)} -{sum(file.removed for file in files)}"
    conflicts = sum(hunk.conflict for file in files for hunk in file.hunks)
    return f"{line}, {counted(conflicts, 'conflict')}" if conflicts else line


def _describe_hunk(change: FileDraft, hunk: Hunk, kind: ChangeKind, labels: Mapping[str, HunkEvidence]) -> ProposedHunk:
    return ProposedHunk(
        id=hunk.id,
        change=kind,
        start_line=hunk.start,
        end_line=hunk.end,
        old_lines=[*map(content, hunk.old)],
        new_lines=[*map(content, hunk.new)],
        conflict=hunk.conflict,
        task="; ".join(change.tasks.get(hunk.id, ())) or None,
        evidence=labels.get(hunk.id),
    )
