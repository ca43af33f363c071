"""What can come of a reply."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class HalfRename:
    """A definition that has its new name beside the old one, since a file still uses that."""

    old: str
    new: str
    file: str


@dataclass(frozen=True)
class Placed:
    texts: Mapping[str, str]
    """The whole new text of each file that changes, by its name."""
    notes: tuple[str, ...] = ()
    """Sentences for the proposal: what goes, what was kept or left out, and what was proved."""
    half_renamed: tuple[HalfRename, ...] = ()


@dataclass(frozen=True)
class Unchanged:
    """The reply's code is what the file has already."""


@dataclass(frozen=True)
class Prose:
    """The reply is an answer or a question for the user. An empty reply counts as one."""


@dataclass(frozen=True)
class Refused:
    reason: str
    """For the model, which may try again."""


Placement = Placed | Unchanged | Prose | Refused
