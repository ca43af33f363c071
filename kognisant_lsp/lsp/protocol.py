"""The params and results of the `kognisant/` methods. The reference and the TypeScript types are made from these."""

from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import Field

from kognisant_lsp.core.base.completions import Completions
from kognisant_lsp.core.base.editor import Ability, Severity
from kognisant_lsp.core.base.host import Approval, Decision
from kognisant_lsp.core.base.proposal import Applied, Proposal
from kognisant_lsp.core.base.turns import SESSION_ID_PATTERN, Attachment
from kognisant_lsp.core.base.wire import WireModel
from kognisant_lsp.core.facade.answers import Models, Place, Preview, Rewound, Sessions, Status, Transcript, TurnReport
from kognisant_lsp.core.facade.editor_text import Encoding

LOOK_UP = "kognisant/lookUp"
NEW_ERRORS = "kognisant/newErrors"
SAVE = "kognisant/save"

Index = Annotated[int, Field(ge=0, le=2**31 - 1)]
SessionId = Annotated[str, Field(pattern=SESSION_ID_PATTERN)]
TurnId = Annotated[str, Field(min_length=1, max_length=200)]


class Position(WireModel):
    line: Index
    character: Index


class Range(WireModel):
    start: Position
    end: Position


class FocusParams(WireModel):
    uri: str
    range: Range | None = None
    """The selection, or an empty range at the cursor. Without it, the whole file."""


class ImageParams(WireModel):
    media_type: str
    """`image/png`, `image/jpeg`, `image/gif` or `image/webp`."""
    data: str
    """The file in base64."""


class TurnParams(WireModel):
    message: str
    session_id: SessionId | None = None
    """Without it a session starts. An id that is not known starts one under that id."""
    turn_id: TurnId | None = None
    """Choose one in order to cancel the turn and to recognise its events."""
    focus: FocusParams | None = None
    images: list[ImageParams] = []
    attachments: list[Attachment] = []
    """Texts that only the editor has. For `@terminal` in the message, send one named `terminal`."""


class PrefillParams(WireModel):
    session_id: SessionId | None = None
    focus: FocusParams | None = None
    inline: bool = False
    """The message will go to `kognisant/inline`."""


class ReviseParams(WireModel):
    proposal_id: str
    hunk_id: str
    comment: str | None = None
    """What to change about the hunk. Without it, a hunk in conflict is redone on the new text."""
    turn_id: TurnId | None = None


class CancelParams(WireModel):
    turn_id: str


class DecideParams(WireModel):
    proposal_id: str
    hunk_ids: list[str] | None = None
    """Without it, all that are pending."""


class ApplyParams(DecideParams):
    warns: bool = False
    """Whether to ask, by `kognisant/approve`, before accepting a part with which the check is known to fail."""


class PreviewParams(WireModel):
    proposal_id: str
    uri: str


class AmendParams(PreviewParams):
    text: str
    """The proposed side as the user has edited it."""
    base: str | None = None
    """The `proposed` text that they started from. With it, what they typed in the real file meanwhile is merged."""


class Amended(WireModel):
    proposal: Proposal | None


class NoParams(WireModel):
    pass


class StatusParams(WireModel):
    session_id: SessionId | None = None
    """The session whose mode and autonomy to give. It need not have had a message yet."""


class Inspector(WireModel):
    url: str
    """The page's address. It may hold the token, so keep it out of transcripts."""


class SessionParams(WireModel):
    session_id: SessionId


class RewindParams(SessionParams):
    turn_id: TurnId
    """The turn that the message began."""
    fork: bool = False
    """Go on in a new session, and leave this one's conversation and proposal as they are."""


class RenameSessionParams(SessionParams):
    title: str


class PlaceParams(WireModel):
    text: str
    """Such as `shop/cart.py:16`."""


class CompleteParams(WireModel):
    text: str
    """The prompt up to the cursor."""


class ApprovalResult(WireModel):
    decision: Decision


class TurnStarted(WireModel):
    turn_id: str
    session_id: str
    message: str
    uri: str | None
    line: int | None
    """The first line that it works on, from 0."""


class LookUp(WireModel):
    ability: Ability
    uri: str | None
    """The file, which may not be open. Null for the diagnostics of all files."""
    position: Position | None
    new_name: str | None


class Finding(WireModel):
    uri: str
    line: Index


class Diagnostic(Finding):
    severity: Severity
    message: str
    code: str = ""


class TextEdit(WireModel):
    range: Range
    new_text: str


class RenameStep(WireModel):
    kind: Literal["edit", "rename", "create", "delete"]
    uri: str
    edits: list[TextEdit] = []
    new_uri: str | None = None


class LookedUp(WireModel):
    outcome: Literal["answered", "declined", "noServer", "timedOut"]
    """`declined` if the language server answered with an error."""
    reason: str = ""
    """That error's message."""
    findings: list[Finding] = []
    """Definitions, references, or the symbols that are not local to a function."""
    diagnostics: list[Diagnostic] = []
    """Errors and warnings, of all files."""
    checked: list[str] = []
    """The files whose diagnostics are being kept up to date."""
    steps: list[RenameStep] = []
    """A rename's workspace edit, whole and in order."""
    encoding: Encoding = "utf-16"
    """What the ranges in `steps` count in."""


class NewErrors(WireModel):
    summary: str
    """One sentence for the user."""
    message: str
    """What to send with `kognisant/turn` if they take the offer."""


class SaveParams(WireModel):
    uris: list[str]


@dataclass(frozen=True)
class Method:
    name: str
    params: type[WireModel]
    result: type[WireModel] | None
    summary: str
    kind: Literal["request", "notification", "server's request", "server's notification"] = "request"


METHODS = (
    Method(
        "kognisant/turn",
        TurnParams,
        TurnReport,
        "A chat message or slash command. It answers once the turn is saved; "
        "a message that joins a running turn gets that turn's result.",
    ),
    Method(
        "kognisant/inline",
        TurnParams,
        TurnReport,
        "Inline chat: a question is answered, a change to the focus is a rewrite, and anything wider gets tools. "
        "Send the same `sessionId` to refine.",
    ),
    Method("kognisant/revise", ReviseParams, TurnReport, "A turn that revises one hunk, or redoes one in conflict."),
    Method(
        "kognisant/cancel",
        CancelParams,
        None,
        "Stop a turn, which then answers `cancelled`. `$/cancelRequest` does the same.",
        "notification",
    ),
    Method(
        "kognisant/prefill",
        PrefillParams,
        None,
        "The user has opened a prompt. Send what will go with their message, and a local model reads it meanwhile.",
        "notification",
    ),
    Method(
        "kognisant/apply",
        ApplyParams,
        Applied,
        "Accept hunks. It answers after the server's `workspace/applyEdit`. An outdated `proposalId` applies nothing.",
    ),
    Method("kognisant/reject", DecideParams, None, "Reject hunks."),
    Method("kognisant/preview", PreviewParams, Preview, "Both sides of one file of a proposal, for a diff view."),
    Method(
        "kognisant/amend",
        AmendParams,
        Amended,
        "Replace a file's proposed side with the user's edit of it. The proposal gets a new id.",
    ),
    Method("kognisant/status", StatusParams, Status, "What a status bar shows, and the pending proposals."),
    Method("kognisant/sessions", NoParams, Sessions, "The project's recent sessions."),
    Method(
        "kognisant/session", SessionParams, Transcript, "A session's transcript and pending proposal, to resume it."
    ),
    Method(
        "kognisant/rewind",
        RewindParams,
        Rewound,
        "Go back to just before a message. "
        "If anything was accepted since, `kognisant/approve` asks whether to undo it.",
    ),
    Method("kognisant/renameSession", RenameSessionParams, None, "Give a session another title."),
    Method("kognisant/deleteSession", SessionParams, None, "Delete a session's conversation and its proposal."),
    Method("kognisant/place", PlaceParams, Place, "The file and line that a part of an answer names."),
    Method("kognisant/models", NoParams, Models, "The pool and the known providers, for a picker."),
    Method("kognisant/inspector", NoParams, Inspector, "Serve the inspector, as `/inspector` does, and say where."),
    Method("kognisant/complete", CompleteParams, Completions, "Completion of slash commands and of `@`."),
    Method(
        "kognisant/turnStarted",
        TurnStarted,
        None,
        "A code action or command has started a turn.",
        "server's notification",
    ),
    Method("kognisant/turnEnded", TurnReport, None, "That turn has ended.", "server's notification"),
    Method(
        "kognisant/approve",
        Approval,
        ApprovalResult,
        "Ask the user. If the turn ends first, the question is void.",
        "server's request",
    ),
    Method(
        LOOK_UP,
        LookUp,
        LookedUp,
        "Ask the editor's other language servers, and apply nothing. Sent only for the abilities listed in "
        "`experimental.kognisant.editor`. Send any pending `didChange` before the answer.",
        "server's request",
    ),
    Method(
        SAVE,
        SaveParams,
        None,
        "Save these buffers, as the user has agreed. Sent only if `experimental.kognisant.saves` is true.",
        "server's request",
    ),
    Method(
        NEW_ERRORS,
        NewErrors,
        None,
        "Errors have appeared since an accept. Offer to fix them, without taking the focus.",
        "server's notification",
    ),
)
