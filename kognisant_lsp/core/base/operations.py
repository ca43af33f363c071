"""What a front door is asked to do to one file, once the user has accepted it."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class LineEdit:
    """A range of lines, and the text that replaces it."""

    start: int
    end: int
    text: str


@dataclass(frozen=True)
class EditFile:
    """Replace lines in a file."""

    path: Path
    before: Sequence[str]
    """The lines that the edits count in. If the file no longer holds them, nothing may be changed."""
    edits: Sequence[LineEdit]

    @property
    def text(self) -> str:
        """The file's whole text afterwards."""
        lines = list(self.before)
        for edit in reversed(self.edits):
            lines[edit.start : edit.end] = [edit.text]
        return "".join(lines)


@dataclass(frozen=True)
class CreateFile:
    """Create a file with this text."""

    path: Path
    text: str
    mode: int | None = None
    """Its permission bits. None leaves them to the umask."""


@dataclass(frozen=True)
class DeleteFile:
    """Delete a file."""

    path: Path


@dataclass(frozen=True)
class DeleteUnchanged(DeleteFile):
    """Delete a file only if it still holds the expected lines."""

    before: Sequence[str]
    """If the file no longer holds these lines, it may not be deleted."""


@dataclass(frozen=True)
class MoveFile:
    """Move a file to another path."""

    path: Path
    to: Path


Operation = EditFile | CreateFile | DeleteFile | MoveFile
