"""What an editor's other language servers know, as the core asks for it."""

from typing import Protocol


class Editor(Protocol):
    abilities: frozenset[str]
