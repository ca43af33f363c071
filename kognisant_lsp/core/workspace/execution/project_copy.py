"""A copy of the project with the draft in it. It is made once, and after that only what changed is copied."""

import re
import shutil
from collections import Counter
from collections.abc import Sequence
from pathlib import Path, PurePath, PurePosixPath

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.workspace.execution.confinement import Method
from kognisant_lsp.core.workspace.execution.copied_root import CopiedRoot
from kognisant_lsp.core.workspace.execution.draft_view import DraftView, Writes
from kognisant_lsp.core.workspace.execution.relocation import Relocation
from kognisant_lsp.core.workspace.execution.tree_scan import FOLDER, Tree, room_for
from kognisant_lsp.core.workspace.project_files import project_files

_GIGABYTE = 1e9
_FEWEST_LARGE_BYTES = 20_000_000
_BORROWED = Path("/run/kognisant")


class ProjectCopy:
    """Its methods block on the disk, and it serves one command at a time."""

    def __init__(self, method: Method, view: DraftView, folder: Path) -> None:
        self.folder = folder
        self._made_for = method, view.roots, view.spellings
        self._is_guarded, self._is_bound = method != "bare_copy", method == "bound_copy"
        # Each keeps its whole path, so that a relative one between two roots still holds.
        places: dict[PurePath, PurePath] = {root: folder / _below_the_top(root) for root in view.roots}
        self.from_copy = Relocation({} if self._is_bound else {copy: root for root, copy in places.items()})
        by_real_path = Relocation(places)
        spelled: dict[PurePath, PurePath] = {link: by_real_path.path(root) for link, root in view.spellings.items()}
        self.to_copy = Relocation({} if self._is_bound else {**places, **spelled})
        relocation = None if self._is_bound else self.to_copy
        self._copies = [
            CopiedRoot(root, Path(places[root]), relocation, is_guarded=self._is_guarded) for root in view.roots
        ]
        self._bytes = 0
        self._looks: dict[CopiedRoot, dict[str, int]] = {}

    def fits(self, method: Method, view: DraftView) -> bool:
        return self._made_for == (method, view.roots, view.spellings)

    def update(self, view: DraftView, most_gigabytes: float) -> None:
        """Bring it in step. Past the limit, the kernel shows the largest ignored parts read-only, if it can."""
        room = min(most_gigabytes * _GIGABYTE, self._bytes + shutil.disk_usage(self.folder).free / 2)
        surveys = {copy: copy.survey(view) for copy in self._copies}
        if self._is_guarded and (excess := _bytes_in(surveys) - room) > 0:
            _leave_read_only(surveys, excess)
            surveys = {copy: copy.survey(view) for copy in self._copies}
        if (needed := _bytes_in(surveys)) > room:
            is_disk = room < most_gigabytes * _GIGABYTE
            raise Refusal(
                f"A copy of the project would take {needed / _GIGABYTE:.3g} GB, over the limit of "
                f"{room / _GIGABYTE:.3g} GB; "
                + (f"free some room at {self.folder.parents[1]}." if is_disk else "raise sandbox_copy_gb.")
            )
        self._bytes = needed
        for copy, survey in surveys.items():
            copy.update(survey, view, self._borrowed)

    @property
    def writable(self) -> list[Path]:
        return [copy.folder for copy in self._copies]

    @property
    def read_only(self) -> list[Path]:
        """The real files and folders that were too large to copy."""
        return [copy.root / name for copy in self._copies for name in sorted(copy.read_only)]

    @property
    def git_stores(self) -> list[Path]:
        return [copy.root / name for copy in self._copies for name in sorted(copy.git_stores)]

    @property
    def naming_the_root(self) -> list[Path]:
        return [copy.root / name for copy in self._copies for name in sorted(copy.naming_the_root)]

    def mounts(self) -> dict[Path, list[str | Path]]:
        """Give bubblewrap's arguments for each mount, by where it goes."""
        places = {path: path for path in self.read_only} | {self._borrowed(path): path for path in self.git_stores}
        mounts: dict[Path, list[str | Path]] = {place: ["--ro-bind-try", path, place] for place, path in places.items()}
        return mounts | {copy.root: ["--bind", copy.folder, copy.root] for copy in self._copies}

    def writes(self) -> Writes:
        writes = Writes()
        self._looks = {copy: copy.look_for_writes(writes) for copy in self._copies}
        return writes

    def forget_writes(self) -> None:
        for copy in self._copies:
            copy.forget_writes(self._looks.pop(copy, None))

    def _borrowed(self, path: Path) -> Path:
        return _BORROWED / _below_the_top(path) if self._is_bound else path


def _below_the_top(path: Path) -> Path:
    return Path(re.sub(r"\W", "", path.drive), *path.parts[1:])


def _bytes_in(surveys: dict[CopiedRoot, Tree]) -> int:
    return sum(sum(survey.folder_bytes.values()) for survey in surveys.values())


def _leave_read_only(surveys: dict[CopiedRoot, Tree], excess: float) -> None:
    sizes = [(size, name, copy) for copy, tree in surveys.items() for name, size in _optional_parts(copy.root, tree)]
    for size, name, copy in sorted(sizes, key=lambda each: -each[0]):
        if excess > 0:
            copy.read_only.add(name)
            excess -= size


def _optional_parts(root: Path, tree: Tree) -> Sequence[tuple[str, int]]:
    """Give the ignored folders and the large files, with the room that each takes."""
    needed = {parent for name in project_files(root) for parent in PurePosixPath(name).parents}
    needed.add(PurePosixPath())
    sizes: Counter[str] = Counter()
    for prefix, size in tree.folder_bytes.items():
        folder = PurePosixPath(prefix)
        if folder not in needed and ".git" not in folder.parts:
            sizes[str(next(each for each in (folder, *folder.parents) if each.parent in needed))] += size
        elif size >= _FEWEST_LARGE_BYTES:
            for path in (root / prefix).iterdir():
                name = prefix + path.name
                if tree.signatures.get(name, FOLDER) != FOLDER and path.lstat().st_size >= _FEWEST_LARGE_BYTES:
                    sizes[name] = room_for(path.lstat().st_size)
    return list(sizes.items())
