"""Taking what a command wrote into the draft: text files that no rule ignores."""

from dataclasses import dataclass, field
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.workspace import disk
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.ignore_rules import would_be_kept
from kognisant_lsp.core.workspace.execution.stage import Overrides, Writes
from kognisant_lsp.core.workspace.file_draft import FileDraft
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.core.workspace.walking import walk

MOST_FILES_TAKEN = 500


@dataclass
class Harvest:
    taken: list[Path] = field(default_factory=list)
    dropped: list[Path] = field(default_factory=list)


def harvest(writes: Writes, shown: Overrides, started_ns: int, draft: Draft, folders: Folders) -> Harvest:
    """`shown` is what the command saw in place of the disk, when it started at `started_ns`."""
    removed = {file for path in writes.removed for file in _files_at(path, shown)} - writes.written.keys()
    touched = {*writes.written, *removed}
    wanted = {path for root in folders.roots for path in would_be_kept(root, touched)}
    if len(wanted) > MOST_FILES_TAKEN:
        raise Refusal(
            f"The command changed {len(wanted):,} files, over the limit of {MOST_FILES_TAKEN}, so none is kept."
        )
    result = Harvest(dropped=sorted(touched - wanted))
    for path in sorted(wanted):
        try:
            before = _as_shown(path, shown, started_ns, folders)
            after = _as_written(writes.written.get(path))
        except Refusal:
            result.dropped.append(path)
            continue
        if after is not None and after != before:
            draft.revise(path, before, after)
        elif after is None and before is not None:
            draft.absorb(Draft(draft, [FileDraft.deleting(path, before)]))
        result.taken += [path] * (after != before)
    return result


def _as_shown(path: Path, shown: Overrides, started_ns: int, folders: Folders) -> Lines | None:
    if is_secret(path) or folders.resolve(path) != path:
        raise Refusal(f"{path.name} is a secrets file or a link.")
    if path in shown:
        return shown[path]
    if (disk.signature(path) or (0, 0))[0] > started_ns:
        raise Refusal(f"{path.name} was saved meanwhile, and the command's version would undo that.")
    return disk.read_lines(path)


def _as_written(location: Path | None) -> Lines | None:
    if location and location.is_symlink():
        raise Refusal(f"{location.name} is a link, which could lead anywhere.")
    return disk.read_lines(location) if location else None


def _files_at(path: Path, shown: Overrides) -> set[Path]:
    on_disk = [each for each in walk(path) if not each.is_dir()] if path.is_dir() and not path.is_symlink() else [path]
    return {*on_disk, *(each for each in shown if each.is_relative_to(path))}
