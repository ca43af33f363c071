"""What `Runtime` answers a front door with."""

from typing import Any

from kognisant_lsp.core.base.proposal import Proposal, ProposedCheck
from kognisant_lsp.core.base.settings import Autonomy, Mode
from kognisant_lsp.core.base.turns import TurnResult
from kognisant_lsp.core.base.wire import WireModel
from kognisant_lsp.core.session.rewinding import Rewound
from kognisant_lsp.core.session.transcript import TranscriptEntry
from kognisant_lsp.core.slash.models import ModelChoice, ProviderChoice

__all__ = ["Models", "Place", "Preview", "Rewound", "SessionInfo", "Sessions", "Status", "Transcript", "TurnReport"]


class TurnReport(TurnResult):
    """How a turn ended, and how its session stands after it."""

    mode: Mode
    autonomy: Autonomy
    command: str | None = None
    """The slash command that the message was, in lower case and without its slash."""
    check: ProposedCheck | None = None
    """The result of `/check`, if it ran. A failure's output is in `text`."""


class Preview(WireModel):
    current: str | None
    """The file as it is now, or null if there is none."""
    proposed: str | None
    """The file with every hunk that is not in conflict, or null if it would be deleted."""


class Status(WireModel):
    model: str | None
    """Null until one is set or has been used."""
    valence: int
    metrics: dict[str, Any]
    """The tick cycle's metrics. The keys are in snake case."""
    mode: Mode
    """That of the session asked about, as is `autonomy`. With no session, it is the setting."""
    autonomy: Autonomy
    trusted: bool
    log_count: int
    """Entries in the event log, which `/log` shows."""
    running_turns: list[str]
    proposals: list[Proposal]
    """All that are pending, newest first, including those from before a restart."""
    version: str


class SessionInfo(WireModel):
    id: str
    title: str
    updated_at: str
    is_running: bool = False
    has_proposal: bool = False


class Sessions(WireModel):
    sessions: list[SessionInfo]
    """Newest first."""


class Transcript(WireModel):
    entries: list[TranscriptEntry]
    proposal: Proposal | None


class Place(WireModel):
    uri: str | None = None
    """Null if the text names no one file of the project."""
    line: int | None = None
    """From 0."""


class Models(WireModel):
    models: list[ModelChoice]
    providers: list[ProviderChoice]
    """The hosted providers that can be added by name."""
