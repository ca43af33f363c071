"""What may need the user's word, each with the facts that the table judges it by."""

from dataclasses import dataclass
from typing import Literal

from kognisant_lsp.core.base.host import ApprovalKind
from kognisant_lsp.core.workspace.execution.confinement import Reach

CheckOutcome = Literal["unset", "passed", "not_run", "outdated", "broken", "fails_as_before", "fails_differently"]


@dataclass(frozen=True)
class RunOnDraft:
    """Running a shell command on a copy of the draft."""

    command: str
    reach: frozenset[Reach]
    """What the probe found that a command can get at. Empty if it is confined."""
    has_network: bool = False
    """The user's settings give it the network."""
    is_check: bool = False
    folder: str = ""
    """Where it starts, if not in the project's own folder."""
    keeps_running: bool = False


@dataclass(frozen=True)
class RunWithNetwork:
    """A second run of a command that failed for want of the network."""

    command: str
    reach: frozenset[Reach]
    folder: str = ""


@dataclass(frozen=True)
class RunInProject:
    """Running a shell command in the project's own folder."""

    command: str
    unseen_files: str = ""
    """The names of the files whose pending or unsaved edits are not on disk."""
    folder: str = ""


@dataclass(frozen=True)
class AcceptBeforeCommand:
    """Putting pending or unsaved edits on disk, so that a shell command sees them."""

    files: str
    diff: str
    """Empty if the edits are only the user's own unsaved ones."""
    can_save: bool


@dataclass(frozen=True)
class EditDraft:
    """Making an edit to the draft."""

    title: str
    diff: str


@dataclass(frozen=True)
class CallMcpTool:
    """Calling a tool of an MCP server."""

    path: str
    """`SERVER/TOOL`."""
    permit: str
    """Names the tool and the settings of its server."""
    shown_path: str
    shown_call: str
    is_read_only: bool


@dataclass(frozen=True)
class StartMcpServer:
    """Starting an MCP server, or connecting to one."""

    name: str
    fingerprint: str
    shown_settings: str
    is_projects: bool
    is_remote: bool


@dataclass(frozen=True)
class StartOutsideAgent:
    """Giving the project to an outside agent."""

    name: str
    fingerprint: str
    shown_settings: str


@dataclass(frozen=True)
class AgentAsks:
    """What an outside agent has itself chosen to ask about."""

    name: str
    subject: str
    stays_in_draft: bool
    """It only reads or changes files of the project."""


@dataclass(frozen=True)
class SendSecretsFile:
    """Sending a secrets file to a model."""

    name: str
    model: str
    model_address: str | None = None


@dataclass(frozen=True)
class FetchUrl:
    """Getting a web page for a model."""

    url: str
    site: str


@dataclass(frozen=True)
class LoadPipelineFile:
    """Loading a pipeline file, so that it can run."""

    name: str
    source: str
    digest: str


@dataclass(frozen=True)
class ApplyUnreviewed:
    """Applying a proposal that the user has not reviewed."""

    check: CheckOutcome
    was_meant_to_mend: bool = False
    doubt: str | None = None
    """Why the check may have tested something other than the draft."""
    is_partial: bool = False
    """Only some of the hunks that the check ran on would be written."""


@dataclass(frozen=True)
class Confirm:
    """A question that is asked whatever the settings say."""

    kind: ApprovalKind
    title: str
    detail: str
    scope: str | None = None
    """What an `always` is remembered under for the session. Without it, none is offered."""


Action = (
    RunOnDraft
    | RunWithNetwork
    | RunInProject
    | AcceptBeforeCommand
    | EditDraft
    | CallMcpTool
    | StartMcpServer
    | StartOutsideAgent
    | AgentAsks
    | SendSecretsFile
    | FetchUrl
    | LoadPipelineFile
    | ApplyUnreviewed
    | Confirm
)
