"""What a command is to see in place of the disk, whatever the method."""

import codecs
import contextlib
import os
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.workspace import disk
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.file_draft import same_text
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.project_files import repository_of, tracked_among
from kognisant_lsp.core.workspace.secret_files import is_secret
from kognisant_lsp.core.workspace.secrets_index import SecretsIndex

_SECOND_NS = 1_000_000_000


@dataclass(frozen=True)
class DraftView:
    folder: Path
    """Where the command starts."""
    roots: Sequence[Path]
    """The workspace folders, each with the rest of its repository. None lies inside another."""
    texts: Mapping[Path, Lines | None]
    """The files that differ from the disk, with None for one that the draft removes."""
    modes: Mapping[Path, int | None] = field(default_factory=dict)
    spellings: Mapping[Path, Path] = field(default_factory=dict)
    """The real folder for each that the editor knows by a link."""
    secrets: Collection[Path] = ()
    """Files that are absent for the command."""
    unseen: Sequence[Path] = ()
    """Drafted files that the command does not see as the draft has them."""

    def data(self, path: Path) -> bytes:
        mark = codecs.BOM_UTF8 if disk.has_bom(path) else b""
        return mark + "".join(self.texts[path] or ()).encode(errors="replace")

    def write(self, path: Path, target: Path) -> None:
        """Put the draft's text of `path` at `target`."""
        target.write_bytes(self.data(path))
        if (mode := self.modes.get(path)) is not None:
            target.chmod(mode)
        # Caches such as Python's know a source by its size and second, and build tools by its being newer.
        modified = max(time.time_ns(), (disk.signature(path) or (0, 0))[0] + _SECOND_NS)
        os.utime(target, ns=(modified, modified))


@dataclass
class Writes:
    """What a command did, by the project's own paths."""

    written: dict[Path, Path] = field(default_factory=dict)
    """Where each new content lies."""
    removed: set[Path] = field(default_factory=set)
    """Files, and folders with all that was in them."""


def view_of(draft: Draft, folders: Folders, index: SecretsIndex, user_home: Path) -> DraftView:
    roots = staged_roots(folders, user_home)
    secrets = {path for root in roots for path in _untracked(root, index.find(root))}
    texts = {path: lines for path, lines in overrides_of(draft, folders).items() if path not in secrets}
    drafted = draft.drafted_paths()
    # An unsaved secrets file has nothing on disk to be found by.
    texts = {path: lines for path, lines in texts.items() if path in drafted or path.exists() or not is_secret(path)}
    return DraftView(
        folders.first,
        roots,
        texts,
        {path: draft.mode(path) for path in texts},
        {spelled: root for spelled, root in zip(folders.spelled, folders.roots, strict=True) if spelled != root},
        secrets,
        sorted(drafted - texts.keys()),
    )


def with_open_files(view: DraftView, open_files: Iterable[Path], folders: Folders) -> DraftView:
    """Give the view its own text of the files that are open and saved, so that a later save changes nothing in it."""
    saved = {}
    for path in filter(folders.root_of, set(open_files).difference(view.texts, view.secrets)):
        with contextlib.suppress(Refusal):
            if not is_secret(path) and folders.resolve(path) == path and (lines := disk.read_lines(path)) is not None:
                saved[path] = lines
    return replace(view, texts={**view.texts, **saved}, modes={**view.modes, **{x: disk.mode(x) for x in saved}})


def overrides_of(draft: Draft, folders: Folders) -> dict[Path, Lines | None]:
    """Give the workspace's files that are drafted or unsaved, with None for one that the draft removes."""
    found = {}
    drafted = draft.drafted_paths()
    for path in filter(folders.root_of, draft.paths()):
        # A buffer that cannot be compared with its file, such as one in Latin-1, leaves the file's bytes as they are.
        with contextlib.suppress(Refusal):
            lines = draft.read(path)
            if path in drafted or not same_text(lines, disk.read_lines(path)):
                found[path] = lines
    return found


def staged_roots(folders: Folders, user_home: Path) -> list[Path]:
    """Give the folders to lay out. A package of a monorepo needs its neighbours, and a worktree its git folder."""
    found = list(folders.roots)
    for repository in filter(None, map(repository_of, folders.roots)):
        if not user_home.is_relative_to(repository.top):
            found += [repository.top, repository.common_folder]
    return outermost(found)


def outermost(paths: Iterable[Path]) -> list[Path]:
    """Leave out repeats, and each path that lies inside another."""
    unique = dict.fromkeys(paths)
    return [path for path in unique if unique.keys().isdisjoint(path.parents)]


def _untracked(root: Path, found: Sequence[Path]) -> set[Path]:
    files = {file for path in found for file in (path.rglob("*") if path.is_dir() else [path]) if not file.is_dir()}
    return files - tracked_among(root, files)
