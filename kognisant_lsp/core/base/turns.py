"""What starts a turn, and what it ends in."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Literal

from kognisant_lsp.core.base.host import Host
from kognisant_lsp.core.base.messages import ImagePart
from kognisant_lsp.core.base.proposal import Proposal
from kognisant_lsp.core.base.wire import WireModel
from kognisant_lsp.core.base.wording import in_dollars

Status = Literal["completed", "failed", "cancelled"]
Style = Literal["chat", "inline", "rewrite", "answer", "task"]
"""`chat` and `inline` are classified. The others are a code action's, which knows what it wants."""

StrategyName = Literal[
    "tool_loop",
    "rewrite",
    "fallback_rewrite",
    "repair",
    "fallback_repair",
    "fix_tests",
    "swarm",
    "spec",
    "compact",
    "review_changes",
    "commit_message",
]

SESSION_ID_PATTERN = r"^[A-Za-z0-9_-]{1,64}$"
MOST_MESSAGE_CHARACTERS = 1_000_000


class Classification(StrEnum):
    """How much a message is sent with: no project, the project's context, tools too, or a swarm."""

    SIMPLE = "SIMPLE"
    CONTEXT = "CONTEXT"
    COMPLEX = "COMPLEX"
    AUTONOMOUS = "AUTONOMOUS"


class Contract(StrEnum):
    """What a refactor may change, which `syntax/contracts.py` proves. Each value is the id of its code action."""

    DOCUMENT = "document"
    TYPES = "types"
    EXTRACT = "extract"
    SIMPLIFY = "simplify"


def is_session_id(text: str) -> bool:
    """An id becomes part of a file's name."""
    return re.fullmatch(SESSION_ID_PATTERN, text) is not None


@dataclass(frozen=True)
class Focus:
    """Where the user is."""

    path: Path
    lines: Sequence[str] | None = None
    """The file as it was when they asked, which is what `span` counts in."""
    span: range | None = None
    """The selected lines, an empty range at the cursor's line, or None for the file as a whole."""
    selected_text: str = ""
    """The selection, if it is only part of one line."""


class Attachment(WireModel):
    name: str
    """What it is, such as `terminal`."""
    text: str


@dataclass(frozen=True)
class TurnRequest:
    message: str
    session_id: str | None = None
    turn_id: str | None = None
    focus: Focus | None = None
    style: Style = "chat"
    images: tuple[ImagePart, ...] = ()
    whole_block: bool = False
    """Work on the definition around the focus, even where less is selected."""
    contract: Contract | None = None
    wants_tests: bool = False
    """The runtime works out where tests for the focus belong."""
    instruction_line: str | None = None
    """The `kognisant:` comment that holds the message. The proposal removes it."""
    replaces_hunk: str | None = None
    """A hunk in conflict, which leaves the proposal if the turn changes anything."""
    is_revision: bool = False
    """It is about one hunk of the proposal, so the conversation that led to that matters."""
    background: Host | None = None
    """Stands in for the user in a pipeline's turn, which comes last at the model and never applies its edits."""
    applies_proposal: bool = False
    """The front door means to write the whole proposal unreviewed, as with `run --apply`."""
    strategy: StrategyName | None = None
    """Set by a slash command, and by `/retry` to the one that was stopped. Otherwise the table chooses."""
    check_command: str | None = None
    """Takes the place of the setting, as in `/fix COMMAND`."""
    is_retry: bool = False
    attachments: tuple[Attachment, ...] = ()
    """Texts that go with the message: those that the editor sent and, once the turn has begun, those that it names."""

    @property
    def with_attachments(self) -> str:
        """The message, as a model gets it."""
        return "\n\n".join([*(f"{each.name}:\n{each.text}" for each in self.attachments), self.message])


class Cost(WireModel):
    input_tokens: int = 0
    cached_tokens: int = 0
    """The part of the input that the server had in its cache."""
    output_tokens: int = 0
    dollars: float | None = None
    """At list prices, of the requests whose price is known. Null if none is."""

    def __add__(self, other: "Cost") -> "Cost":
        priced = [each.dollars for each in (self, other) if each.dollars is not None]
        return Cost(
            input_tokens=self.input_tokens + other.input_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            dollars=sum(priced) if priced else None,
        )

    @property
    def tokens(self) -> int:
        return self.input_tokens + self.output_tokens

    def line(self, about: str = "") -> str:
        """Word it for a status line. `about` goes before each count that is an estimate."""
        cached = f" ({self.cached_tokens / self.input_tokens:.0%} cached)" if self.cached_tokens else ""
        money = "" if self.dollars is None else f" | {in_dollars(self.dollars)}"
        return f"{about}{self.input_tokens:,} in{cached} > {about}{self.output_tokens:,} out{money}"


class TurnResult(WireModel):
    turn_id: str
    session_id: str
    status: Status
    text: str = ""
    """The last step's answer, or a slash command's output."""
    error: str | None = None
    """One sentence, if it failed."""
    proposal: Proposal | None = None
    """Null if the turn did not complete or nothing is pending."""
    held_back: str | None = None
    """Why the proposal waits for review although the tier would apply it, such as a check that it breaks."""
    not_sent: list[str] = []
    """Messages that were sent during the turn, and that the model never got because it stopped."""
    cost: Cost = Cost()
    session_cost: Cost = Cost()
    """Of all the session's turns, this one included."""
    cost_line: str | None = None
    """That in a few words, for a status bar. Null until the session has asked a model."""
