"""The events that only listeners inside the runtime hear, such as pipelines. They travel in the one stream."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from kognisant_lsp.core.base.turns import Status


@dataclass(frozen=True)
class TurnStarted:
    """A turn has begun."""

    turn_id: str


@dataclass(frozen=True)
class TurnEnded:
    """A turn is over, however it ended."""

    turn_id: str
    session_id: str
    status: Status
    message: str
    error: str | None
    is_background: bool
    commands: Sequence[tuple[str, int]]
    """The model's shell commands, with their exit codes."""
    passed_check: str | None
    """The command of a check that passed on its draft."""


@dataclass(frozen=True)
class ProposalDecided:
    """Hunks of a proposal were accepted or rejected."""

    was_accepted: bool
    proposal_id: str
    session_id: str
    paths: Sequence[str]
    hunks: int


@dataclass(frozen=True)
class FileSaved:
    """The user saved a file."""

    path: str


@dataclass(frozen=True)
class Finding:
    """A fault that a review found, at a line from 0 of a text."""

    path: Path
    lines: Sequence[str]
    line: int
    message: str


@dataclass(frozen=True)
class ChangesReviewed:
    """The user's uncommitted changes were reviewed. Its findings replace all earlier ones."""

    findings: Sequence[Finding]


LifecycleEvent = TurnStarted | TurnEnded | ProposalDecided | FileSaved | ChangesReviewed
