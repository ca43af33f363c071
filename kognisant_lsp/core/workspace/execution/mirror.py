"""A copy of the project with the draft in it, for machines with no sandbox. It is kept, and only changes are copied.

Ignored folders, such as node_modules, are links to the real ones. So this protects against accidents, not attacks.
"""

import contextlib
import os
import re
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from pathlib import Path, PurePath, PureWindowsPath
from typing import NamedTuple

from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.workspace.execution.process import Launch
from kognisant_lsp.core.workspace.execution.stage import Overrides, Writes, entries_of, is_link, write_override
from kognisant_lsp.core.workspace.folders import real_path
from kognisant_lsp.core.workspace.secret_files import is_secret_name
from kognisant_lsp.core.workspace.walking import walk

_LEFT_OUT = (".git", ".kognisant", "__pycache__", ".pytest_cache", ".mypy_cache", ".ruff_cache")
_MOST_COPIED_BYTES = 20_000_000
# Copies are dated a little back, so that a write in the same tick of the clock still shows.
_BACKDATING_NANOSECONDS = 20_000_000

Signature = tuple[int, int]


class _Link(NamedTuple):
    target: str


_FOLDER = "folder"
Source = Signature | _Link | Lines | str
"""What an entry of the mirror is made from: a file on disk, a link, the draft's lines, or nothing but a folder."""


class Mirror:
    def __init__(self, roots: Sequence[Path]) -> None:
        self.roots = list(roots)
        self._folder = real_path(Path(tempfile.mkdtemp(prefix="kognisant-mirror-")))
        self._copies = [
            _Copy(root, self._folder / str(number) / re.sub(r"[^\w.-]", "_", root.name))
            for number, root in enumerate(roots)
        ]

    def set_up(self, overrides: Overrides, command: str, environ: Mapping[str, str]) -> Launch:
        for copy in self._copies:
            copy.update(overrides)
            # A model that knows the project's path would otherwise change the real files.
            command = with_folder_replaced(command, copy.root, copy.folder)
        # An editable install points at the real folder, so the mirror must come before it.
        sources = [str(each) for copy in self._copies for each in (copy.folder / "src", copy.folder) if each.is_dir()]
        python_path = os.pathsep.join(filter(None, [*sources, environ.get("PYTHONPATH")]))
        folder = self._copies[0].folder
        return Launch(command, folder, {**environ, "PYTHONPATH": python_path, "PWD": str(folder)})

    def writes(self) -> Writes:
        writes = Writes()
        for copy in self._copies:
            copy.find_writes(writes)
        return writes

    def in_project_terms(self, output: str) -> str:
        for copy in self._copies:
            output = with_folder_replaced(output, copy.folder, copy.root)
        return output

    def tear_down(self) -> None:
        for copy in self._copies:
            copy.forget_writes()

    def remove(self) -> None:
        shutil.rmtree(self._folder, ignore_errors=True)


def with_folder_replaced(text: str, old: PurePath, new: PurePath) -> str:
    spellings = re.escape(old.as_posix())
    if isinstance(old, PureWindowsPath):
        spellings = "(?i:" + spellings.replace("/", r"[/\\]+") + ")"
    return re.sub(rf"(?<![\w./-]){spellings}(?![\w.-])", lambda _: str(new), text)


class _Copy:
    """Entries are known by their relative names as plain strings: a Path for each costs more than the disk does."""

    def __init__(self, root: Path, folder: Path) -> None:
        self.root, self.folder = root, folder
        self._made: dict[str, tuple[Source, Signature | None]] = {}
        self._touched: set[str] | None = None

    def update(self, overrides: Overrides) -> None:
        self.folder.mkdir(parents=True, exist_ok=True)
        wanted = dict(self._on_disk())
        for path, lines in overrides.items():
            if path.is_relative_to(self.root):
                self._override(wanted, path.relative_to(self.root), lines)
        for name in [name for name, (source, _) in self._made.items() if wanted.get(name) != source]:
            self._remove(name)
        for name in sorted(wanted.keys() - self._made.keys()):
            with contextlib.suppress(FileNotFoundError, PermissionError):
                self._make(name, wanted[name])
        self._touched = None

    def find_writes(self, writes: Writes) -> None:
        for name in self._find_touched():
            if not os.path.lexists(self.folder / name):
                writes.removed.add(self.root / name)
            elif is_link(self.folder / name) or not (self.folder / name).is_dir():
                writes.written[self.root / name] = self.folder / name

    def forget_writes(self) -> None:
        for name in sorted(self._find_touched(), reverse=True):
            self._remove(name)

    def _find_touched(self) -> set[str]:
        if self._touched is None:
            now = {name: _signature(entry) for name, entry in _tree(self.folder)}
            changed = {
                name for name, signature in now.items() if name not in self._made or self._made[name][1] != signature
            }
            self._touched = changed | (self._made.keys() - now.keys())
        return self._touched

    def _on_disk(self) -> Iterator[tuple[str, Source]]:
        copied = {str(path.relative_to(self.root)) for path in walk(self.root, only=os.path.isdir)}
        for name, entry in _tree(self.root, lambda name, entry: name in copied and not _is_left_out(entry)):
            if _is_left_out(entry):
                continue
            if is_link(entry):
                yield name, self._link_like(Path(entry.path))
            elif entry.is_dir():
                yield name, _FOLDER if name in copied else _Link(entry.path)
            elif entry.is_file() and (signature := _signature(entry)):
                yield name, signature if signature[1] <= _MOST_COPIED_BYTES else _Link(entry.path)

    def _link_like(self, link: Path) -> _Link:
        target = real_path(link)
        return _Link(str(self.folder / target.relative_to(self.root) if target.is_relative_to(self.root) else target))

    def _override(self, wanted: dict[str, Source], name: Path, lines: Lines | None) -> None:
        # From the top down, a linked folder on the way becomes a real one: the draft must not be written through it.
        for parent in reversed(name.parents[:-1]):
            if isinstance(wanted.get(str(parent)), _Link):
                wanted |= {str(parent / entry.name): _Link(entry.path) for entry in entries_of(self.root / parent)}
            wanted[str(parent)] = _FOLDER
        if lines is None:
            wanted.pop(str(name), None)
        else:
            wanted[str(name)] = list(lines)

    def _make(self, name: str, source: Source) -> None:
        target = self.folder / name
        if source == _FOLDER:
            target.mkdir(exist_ok=True)
        elif isinstance(source, _Link):
            target.symlink_to(source.target, Path(source.target).is_dir())
        else:
            if isinstance(source, list):
                write_override(self.root / name, source, target)
            else:
                shutil.copy(self.root / name, target)
            os.utime(target, ns=(time.time_ns() - _BACKDATING_NANOSECONDS,) * 2)
        status = target.lstat()
        self._made[name] = source, None if source == _FOLDER else (status.st_mtime_ns, status.st_size)

    def _remove(self, name: str) -> None:
        target = self.folder / name
        source, _ = self._made.pop(name, (None, None))
        if source == _FOLDER:
            self._made = {each: made for each, made in self._made.items() if not each.startswith(name + os.sep)}
        if any(is_link(each) for each in target.parents if each.is_relative_to(self.folder)):
            return  # A command put a link in a folder's place, and what lies behind it is not ours.
        if target.is_dir() and not is_link(target):
            shutil.rmtree(target, ignore_errors=True)
        else:
            with contextlib.suppress(FileNotFoundError, NotADirectoryError):
                target.unlink()


def _is_left_out(entry: os.DirEntry[str]) -> bool:
    return entry.name in _LEFT_OUT or is_secret_name(entry.name, is_folder=entry.is_dir())


def _signature(entry: os.DirEntry[str]) -> Signature | None:
    with contextlib.suppress(OSError):
        if is_link(entry) or not entry.is_dir():
            status = entry.stat(follow_symlinks=False)
            return status.st_mtime_ns, status.st_size
    return None


def _tree(
    folder: Path, enters: Callable[[str, os.DirEntry[str]], bool] = lambda *_: True
) -> Iterator[tuple[str, os.DirEntry[str]]]:
    skipped = len(str(folder / "x")) - 1
    waiting = [folder]
    while waiting:
        for entry in entries_of(waiting.pop()):
            name = entry.path[skipped:]
            yield name, entry
            if entry.is_dir(follow_symlinks=False) and not is_link(entry) and enters(name, entry):
                waiting.append(Path(entry.path))
