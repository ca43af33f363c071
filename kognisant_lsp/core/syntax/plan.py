"""What is to be done with a reply, gathered before any of it is."""

from dataclasses import dataclass, field

from kognisant_lsp.core.syntax.imports import Import
from kognisant_lsp.core.syntax.splicing import Edit


@dataclass
class Plan:
    edits: dict[str, list[Edit]] = field(default_factory=dict)
    """By the name of the file."""
    imports: list[Import] = field(default_factory=list)
    """The reply's, to be merged into each file that uses them."""
    displaced_imports: list[Import] = field(default_factory=list)
    """The file's own, in whose place the reply gave others. Those that it forgot come back."""
    notes: list[str] = field(default_factory=list)
    may_go: set[str] = field(default_factory=set)
    """Qualified names that are renamed, moved or removed on request."""
    is_explicit: bool = False
    """The model spelled out what goes."""
    fault: str = ""
    """Why a part of the reply was not used. It is the reason for a refusal if nothing else changes."""

    def edit(self, name: str, edit: Edit) -> None:
        self.edits.setdefault(name, []).append(edit)
