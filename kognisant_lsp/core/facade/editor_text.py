"""The text that an editor holds: its buffers and folders, and the lines and positions that they are counted in.

A language server needs this before it answers `initialize`, so nothing here may load pydantic.
"""

from dataclasses import replace
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.lines import (
    Lines,
    clipped,
    content,
    split_at_newlines,
    split_lines,
    split_lines_again,
    usual_line_end,
)
from kognisant_lsp.core.text.positions import Encoding, Position, around, width
from kognisant_lsp.core.workspace import disk
from kognisant_lsp.core.workspace.buffers import Buffer, Buffers
from kognisant_lsp.core.workspace.folders import Folders, real_path

__all__ = [
    "Buffer", "Buffers", "Encoding", "FileDocuments", "Folders", "Lines", "Position", "around", "clipped", "content",
    "real_path", "saved_lines", "split_at_newlines", "split_lines", "split_lines_again", "usual_line_end", "width",
]  # fmt: skip


def saved_lines(path: Path) -> Lines | None:
    """Read a file as it is on the disk, or give None if there is none. Raises `Refusal` if it holds no text."""
    return disk.read_lines(path)


class FileDocuments:
    """The documents under which one file is open, as through a symbolic link.

    The one with unsaved text is its buffer, and else one that matches the disk.
    """

    def __init__(self, path: Path, buffers: Buffers) -> None:
        self._path = path
        self._buffers = buffers
        self.by_uri: dict[str, Buffer] = {}
        """The documents, with the last changed last."""
        self._saved: dict[str, Lines] = {}
        """What each held when it was last known to have nothing unsaved."""
        self._on_disk: tuple[object, Lines | None] = None, None

    def store(self, document: Buffer) -> None:
        is_opened = self.by_uri.pop(document.uri, None) is None
        self.by_uri[document.uri] = replace(document, is_saved=is_opened and disk.signature(self._path) is not None)
        self._publish()

    def note_save(self, uri: str) -> None:
        self._saved[uri] = self.by_uri[uri].lines
        self.by_uri[uri] = replace(self.by_uri[uri], is_saved=True)
        if len(self.by_uri) > 1:
            self._publish()
        else:
            self._buffers.note_save(self._path)

    def close(self, uri: str) -> None:
        del self.by_uri[uri]
        self._saved.pop(uri, None)
        if not self.by_uri:
            self._buffers.update(self._path, None)
        elif self._buffers.get(self._path) or self._buffers.obstacle(self._path):  # Else an accept removed the file.
            self._publish(is_comparing=True)

    def _publish(self, *, is_comparing: bool = False) -> None:
        documents = list(self.by_uri.values())
        if len(documents) == 1 and not is_comparing:
            self._buffers.update(self._path, documents[0])
            return
        on_disk = self._read_disk()
        current = [each for each in documents if on_disk is not None and _holds(each, on_disk)]
        self._saved.update((each.uri, each.lines) for each in current)
        unsaved = [each for each in documents if each.lines != self._saved.get(each.uri)]
        name = self._path.name
        if any(not _holds(each, unsaved[-1].lines) for each in unsaved):
            obstacle = f"{name} is open twice, with different unsaved text: save or close one, and accept again."
            self._buffers.update(self._path, unsaved[-1], obstacle)
        elif unsaved or current or on_disk is None:
            self._buffers.update(self._path, (unsaved or current or documents)[-1])
        else:
            # Saving an edit made to it would take back what was saved from the other document.
            obstacle = f"{name} is open with an older text than was saved: reload it, and accept again."
            self._buffers.update(self._path, None, obstacle)

    def _read_disk(self) -> Lines | None:
        """Give the saved text, if it is text. This runs at each keystroke, so only a changed file is read again."""
        if (signature := disk.signature(self._path)) != self._on_disk[0]:
            try:
                self._on_disk = signature, disk.read_lines(self._path)
            except Refusal:
                self._on_disk = signature, None
        return self._on_disk[1]


def _holds(document: Buffer, lines: Lines) -> bool:
    """Whether a document has these lines. Line ends do not count, since editors convert them."""
    return document.lines == lines or [*map(content, document.lines)] == [*map(content, lines)]
