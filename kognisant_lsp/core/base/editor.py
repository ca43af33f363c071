"""What an editor's other language servers know, as the core asks for it. They see the buffers, never the draft."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from kognisant_lsp.core.base.errors import Refusal

Ability = Literal["diagnostics", "definition", "references", "symbols", "rename"]
Severity = Literal["error", "warning"]


class NothingThere(Refusal):
    """The language server works, but has nothing to say of that spot, which may lie in a comment."""


@dataclass(frozen=True)
class Spot:
    path: Path
    line: int
    before: str
    """The line's text up to the spot, from which a column follows in any encoding."""


@dataclass(frozen=True, order=True)
class Place:
    path: Path
    line: int


@dataclass(frozen=True, order=True)
class Problem(Place):
    severity: Severity
    message: str
    code: str = ""


@dataclass(frozen=True)
class Diagnosis:
    problems: Sequence[Problem]
    checked: frozenset[Path]
    """The files that are open in such a way that no problems means that there are none."""


@dataclass(frozen=True)
class Renaming:
    texts: Mapping[Path, tuple[Sequence[str], Sequence[str]]]
    """Each file's lines before and after, which differ in nothing but the name."""
    moves: Mapping[Path, Path] = field(default_factory=dict)


class Editor(Protocol):
    """The editor's other language servers.

    Lines count from 0. Every question may raise `Refusal`, and no answer names a secrets file.
    """

    abilities: frozenset[str]

    def text(self, path: Path) -> Sequence[str] | None:
        """The file as the editor has it. It blocks on the disk."""

    async def diagnostics(self, path: Path | None) -> Diagnosis:
        """Give the problems of all files. With `path`, the editor first tries to have that one checked."""

    async def places(self, ability: Literal["definition", "references"], spot: Spot) -> list[Place]: ...

    async def symbols(self, path: Path) -> list[Place]: ...

    async def rename(self, spot: Spot, old: str, new: str) -> Renaming:
        """What the rename would change. It changes nothing."""
