"""The copy of one folder: kept in step with the disk and the draft, and put back after each command."""

import contextlib
import os
import re
import stat
import time
from collections.abc import Callable, Collection, Sequence
from functools import cache, partial
from pathlib import Path, PurePosixPath

from kognisant_lsp.core.workspace.execution.copying import copy_file, link_stand_in, link_text
from kognisant_lsp.core.workspace.execution.draft_view import DraftView, Writes
from kognisant_lsp.core.workspace.execution.relocation import Relocation
from kognisant_lsp.core.workspace.execution.scratch import remove_tree
from kognisant_lsp.core.workspace.execution.tree_scan import FOLDER, UNSETTLED, Tree, scan, signature_of
from kognisant_lsp.core.workspace.project_files import project_files
from kognisant_lsp.core.workspace.secrets_index import SETTLED_NANOSECONDS

# Other people's code does not know where the project lies, and a short path such as /app means something else in it.
_DEPENDENCY = re.compile(r"(?:^|/)(?:site-packages/[^/]+/(?!direct_url\.json$)|node_modules/(?!(?:.*/)?\.))")
_MOST_RELOCATED_BYTES = 1_000_000
# A copied file has a new inode and change time, for which git would otherwise read it whole at every status.
_GIT_SETTINGS = b"\n[core]\n\tcheckStat = minimal\n\ttrustctime = false\n"


class CopiedRoot:
    """Its methods block on the disk."""

    def __init__(self, root: Path, folder: Path, relocation: Relocation | None, *, is_guarded: bool) -> None:
        """There is no `relocation` if the copy is mounted at the root's own path. A guarded root cannot be written."""
        self.root, self.folder = root, folder
        self._relocation = relocation
        self._is_guarded = is_guarded
        self._made_from: dict[str, int] = {}
        self._made: dict[str, int] = {}
        self._is_used = False
        self._followed: dict[str, Path] = {}
        """The links whose targets are copied in their place."""
        self.read_only: set[str] = set()
        """What is too large to copy."""
        self.git_stores: set[str] = set()
        """git's folders of objects, which the copy borrows."""
        self.naming_the_root: set[str] = set()
        """The project's own files that spell out its real path. They are not changed."""

    def survey(self, view: DraftView) -> Tree:
        """Look at what is to be copied."""
        self._followed = {}
        self.git_stores = set()
        return scan(
            self.root,
            self._is_left_out,
            absent={*self._names(view.secrets), *self.read_only},
            settled_before_ns=time.time_ns() - SETTLED_NANOSECONDS,
            through_link=None if self._is_guarded else lambda name: self._through_link(name, view.roots),
        )

    def update(self, survey: Tree, view: DraftView, borrowed: Callable[[Path], Path]) -> None:
        """`borrowed` says where a command finds a real folder that it may read."""
        self.folder.mkdir(parents=True, exist_ok=True)
        if self._is_used:
            self.forget_writes(None)
        wanted = survey.signatures
        makers = self._stand_ins(wanted, view, borrowed)
        made_from = self._made_from
        stale = [name for name, source in made_from.items() if source == UNSETTLED or wanted.get(name) != source]
        self._remove(stale)
        own_files = cache(lambda: set(project_files(self.root)))
        for name in sorted(wanted.keys() - made_from.keys()):
            target = f"{self.folder}/{name}"
            # The user may remove a file at any moment, and one that they cannot read is absent for a command too.
            with contextlib.suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                if wanted[name] == FOLDER:
                    os.mkdir(target)  # noqa: PTH102
                elif name in makers:
                    makers[name](Path(target))
                else:
                    self._copy(name, target, view.roots, own_files)
                self._made[name] = wanted[name] and signature_of(os.lstat(target))
                made_from[name] = wanted[name]
        self._is_used = True

    def look_for_writes(self, writes: Writes) -> dict[str, int]:
        """Add what the last command did. Gives what the copy holds now."""
        self.folder.mkdir(parents=True, exist_ok=True)
        self.folder.chmod(stat.S_IRWXU)
        now = scan(self.folder, unlocks=True).signatures
        for name, signature in now.items() - self._made.items():
            if signature != FOLDER:
                writes.written[self.root / name] = self.folder / name
        writes.removed.update(self.root / name for name in self._made.keys() - now.keys() if self._made[name])
        return now

    def forget_writes(self, now: dict[str, int] | None) -> None:
        """Remove what the last command changed, so that the next update makes it anew."""
        now = self.look_for_writes(Writes()) if now is None else now
        for name in self._made.keys() - now.keys():
            del self._made[name], self._made_from[name]
        self._remove([name for name, _ in now.items() - self._made.items()])
        self._is_used = False

    def _remove(self, names: Collection[str]) -> None:
        for name in sorted(names, reverse=True):
            self._made.pop(name, None)
            self._made_from.pop(name, None)
            self.naming_the_root.discard(name)
            try:
                (self.folder / name).unlink(missing_ok=True)
            except OSError:
                remove_tree(self.folder / name)

    def _stand_ins(
        self, wanted: dict[str, int], view: DraftView, borrowed: Callable[[Path], Path]
    ) -> dict[str, Callable[[Path], object]]:
        """Put into `wanted` what is not a copy of the disk. Gives the way to make each."""
        makers: dict[str, Callable[[Path], object]] = {}

        def want(name: str, source: object, make: Callable[[Path], object]) -> None:
            wanted.update(dict.fromkeys(map(str, PurePosixPath(name).parents[:-1]), FOLDER))
            wanted[name], makers[name] = hash(source) or UNSETTLED, make

        for store in self.git_stores:
            line = os.fsencode(borrowed(self.root / store)) + b"\n"
            want(f"{store}/info/alternates", line, partial(Path.write_bytes, data=line))
        for name in self.read_only:
            if self._relocation:
                want(name, name, partial(Path.symlink_to, target=self.root / name))
            elif (self.root / name).is_dir():
                wanted[name] = FOLDER
            elif (self.root / name).exists():
                want(name, name, Path.touch)
        for name in self._names(view.texts):
            path = self.root / name
            if view.texts[path] is None:
                wanted.pop(name, None)
            elif self.read_only.isdisjoint(map(str, (PurePosixPath(name), *PurePosixPath(name).parents))):
                want(name, (view.data(path), view.modes.get(path), wanted.get(name)), partial(view.write, path))
        return makers

    def _copy(self, name: str, target: str, roots: Sequence[Path], own_files: Callable[[], set[str]]) -> None:
        source = f"{self.root}/{name}"
        status = os.lstat(source)
        if not stat.S_ISREG(status.st_mode) and name not in self._followed:
            text = link_text(Path(source), roots, self._relocation)
            Path(target).symlink_to(text, Path(source).is_dir())
            return
        is_git_config = name.endswith("config") and name.removesuffix("config") + "objects" in self.git_stores
        may_name_the_root = status.st_size <= _MOST_RELOCATED_BYTES and not _DEPENDENCY.search(name)

        def changed(data: bytes) -> bytes:
            moved = self._relocation.data(data) if self._relocation else data
            if moved != data and ".git" not in self.root.parts and name in own_files():
                self.naming_the_root.add(name)
                return data
            return moved + _GIT_SETTINGS if is_git_config else moved

        copy_file(source, target, changed if is_git_config or (self._relocation and may_name_the_root) else None)

    def _is_left_out(self, folder: str) -> bool:
        if folder.endswith("__pycache__"):  # pytest's bytecode holds the real path of its source.
            return "/lib/" not in folder.lower()
        if not folder.endswith(("objects", "lfs")):
            return False
        path = self.root / folder
        is_gits = all((path.parent / name).exists() for name in ("HEAD", "refs", "objects"))
        if is_gits and path.name == "objects" and any(part.endswith(".git") for part in path.parts):
            self.git_stores.add(folder)
        return folder in self.git_stores or (is_gits and path.name == "lfs")

    def _through_link(self, name: str, roots: Sequence[Path]) -> os.stat_result | None:
        status, target = link_stand_in(self.root / name, roots)
        if target is None:
            return status
        if any(self._followed.get(str(parent)) == target for parent in PurePosixPath(name).parents):  # A loop.
            return None
        self._followed[name] = target
        return status

    def _names(self, paths: Collection[Path]) -> list[str]:
        return [path.relative_to(self.root).as_posix() for path in paths if path.is_relative_to(self.root)]
