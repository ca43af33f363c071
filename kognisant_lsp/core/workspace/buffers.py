"""What the user sees: the editor's buffers, saved or not, over the disk."""

import asyncio
import contextlib
import os
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.workspace import disk


@dataclass(frozen=True)
class Buffer:
    """The text of an open file.

    It is replaced whole at each change, so that a worker thread always reads one consistent text.
    """

    uri: str
    """As the editor spells it, which may be through a symlink."""
    version: int
    lines: Lines
    is_saved: bool = False
    """It has not changed since it was read from the disk or written there."""

    def text_lines(self, path: Path) -> Lines:
        """Its lines, unless they are too many or no text."""
        if sum(map(len, self.lines)) > disk.MOST_FILE_BYTES:
            raise disk.too_large(path)
        if any("\0" in line for line in self.lines):
            raise Refusal(f"{path.name} is a binary file.")
        return self.lines


class Buffers:
    """The editor's open files, as a layer over the disk."""

    def __init__(self) -> None:
        self._open: dict[Path, Buffer] = {}
        self._assumed: dict[Path, tuple[Lines, tuple[int, int] | None]] = {}
        self._obstacles: dict[Path, str] = {}
        self.watchers: list[Callable[[Path], None]] = []

    def get(self, path: Path) -> Buffer | None:
        return None if self.outlives_its_file(path) else self._open.get(path)

    def outlives_its_file(self, path: Path) -> bool:
        """Whether the file was removed, as by git, while its buffer held nothing unsaved. Editors keep such buffers."""
        return bool((buffer := self._open.get(path)) and buffer.is_saved and not os.path.lexists(path))

    def note_save(self, path: Path) -> None:
        if buffer := self._open.get(path):
            self._open[path] = replace(buffer, is_saved=True)

    def note_creation(self, path: Path, lines: Lines) -> None:
        """Record that a file was written beneath a buffer that had outlived it, and that the editor may not reload."""
        if (buffer := self._open.get(path)) and buffer.lines != lines:
            self.update(
                path, None, f"{path.name} is open with an older text than was saved: reload it, and accept again."
            )

    def obstacle(self, path: Path) -> str | None:
        """Why the editor's documents of the file cannot safely be changed now, as a sentence."""
        return self._obstacles.get(path)

    def update(self, path: Path, buffer: Buffer | None, obstacle: str | None = None) -> None:
        """Record that the editor opened or changed the file or, with None, closed it."""
        self._assumed.pop(path, None)
        if obstacle is None:
            self._obstacles.pop(path, None)
        else:
            self._obstacles[path] = obstacle
        if buffer is None:
            self._open.pop(path, None)
        else:
            self._open[path] = buffer
        for watcher in list(self.watchers):
            watcher(path)

    @contextlib.contextmanager
    def watching(self, path: Path) -> Iterator[asyncio.Queue[Lines]]:
        """Every text that the file's buffer holds, from now on."""
        texts: asyncio.Queue[Lines] = asyncio.Queue()

        def watch(changed: Path) -> None:
            if changed == path and (buffer := self.get(path)):
                texts.put_nowait(buffer.lines)

        watch(path)
        self.watchers.append(watch)
        try:
            yield texts
        finally:
            self.watchers.remove(watch)

    def assume(self, path: Path, lines: Lines) -> None:
        """Record that an editor holds this text in a buffer that it has not announced.

        It counts until the disk changes.
        """
        self._assumed[path] = lines, disk.signature(path)

    def read(self, path: Path) -> Lines | None:
        if buffer := self.get(path):
            return buffer.text_lines(path)
        if (assumed := self._assumed.get(path)) and assumed[1] == disk.signature(path):
            return assumed[0]
        return disk.read_lines(path)

    def mode(self, path: Path) -> int | None:
        return disk.mode(path)

    def paths(self) -> set[Path]:
        """The files that may differ from the disk."""
        return {*self._open.copy(), *self._assumed.copy()}
