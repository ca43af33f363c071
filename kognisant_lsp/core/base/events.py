"""The one event stream. The LSP notifications, the terminal and the trace all read it."""

from typing import Literal

from kognisant_lsp.core.base.proposal import Proposal
from kognisant_lsp.core.base.wire import WireModel

Phase = Literal["bootstrap", "plan", "execute", "reflect", "persist"]
Level = Literal["info", "warning", "error"]
ToolState = Literal["writing", "running", "done", "failed"]
WorkerState = Literal["waiting", "running", "done", "failed", "skipped"]


class BaseEvent(WireModel):
    turn_id: str | None = None
    """Null outside a turn."""
    session_id: str | None = None
    worker_id: str | None = None
    """The swarm's worker that it comes from. Show it under that worker's row, not in the answer."""


class PhaseEvent(BaseEvent):
    """A phase of the turn has something to show."""

    type: Literal["phase"] = "phase"
    phase: Phase
    line: str | None = None
    classification: str | None = None
    """With `plan`."""
    rewrite: bool | None = None
    """With `plan`: the text that follows is the selection's new code, and a proposal will show it."""
    model: str | None = None
    """With `bootstrap`."""
    valence: int | None = None
    """With `bootstrap` and `reflect`: show it green above zero and red below."""
    explanation: str | None = None
    """What the parts of `line` mean, to show on request."""


class ReasoningEvent(BaseEvent):
    """More of the model's reasoning."""

    type: Literal["reasoning"] = "reasoning"
    delta: str
    steps: list[str] = []
    """The steps that this delta completed, to number and show."""


class ThoughtEvent(BaseEvent):
    """A block of reasoning has ended."""

    type: Literal["thought"] = "thought"
    steps: list[str]
    """All of its steps."""
    duration_ms: int
    line: str


class TextEvent(BaseEvent):
    """More of the answer."""

    type: Literal["text"] = "text"
    delta: str


class RetractEvent(BaseEvent):
    """Drop the text shown since the turn began, or since the last `step`: it is being retried, or was reasoning."""

    type: Literal["retract"] = "retract"


class StepEvent(BaseEvent):
    """Another model request begins. The text shown so far stands, and what follows is a new paragraph."""

    type: Literal["step"] = "step"


class ToolEvent(BaseEvent):
    """A tool box appears or changes. Events with the same `callId` are one box, and a step's edits share one."""

    type: Literal["tool"] = "tool"
    call_id: str
    name: str
    state: ToolState
    title: str
    detail: str
    uri: str | None = None
    """The file to open from the box."""
    line: int | None = None
    """The line to open it at, from 0."""
    output: str | None = None
    """More of a running command's output, to append. Of a flood, only the newest part is sent."""
    diff: str | None = None
    """What the box's calls have changed in the draft, as the start of a patch."""


class WorkerEvent(BaseEvent):
    """A row for one of the swarm's workers appears or changes."""

    type: Literal["worker"] = "worker"
    id: str
    goal: str
    state: WorkerState
    detail: str = ""
    """Its model, what it waits for, its summary, or why it failed."""


class Todo(WireModel):
    text: str
    state: Literal["pending", "doing", "done"] = "pending"


class TodosEvent(BaseEvent):
    """The model's to-do list. It replaces the turn's earlier one."""

    type: Literal["todos"] = "todos"
    todos: list[Todo]


class QuestionEvent(BaseEvent):
    """The turn waits for the next message in its session. The question has just come as `text`, with these choices."""

    type: Literal["question"] = "question"
    choices: list[str]
    """Each can be offered as a message to send. The user may also write any other."""


class ProgressEvent(BaseEvent):
    """What the turn is waiting for, such as a download or a queue. The next event replaces it."""

    type: Literal["progress"] = "progress"
    line: str


class AttachedEvent(BaseEvent):
    """What goes with the turn's newest message. Show it on that message. What could not go is told by a `notice`."""

    type: Literal["attached"] = "attached"
    names: list[str]


class ProposalEvent(BaseEvent):
    """A proposal was made or has changed. It replaces any earlier one with the same `proposal.sessionId`."""

    type: Literal["proposal"] = "proposal"
    proposal: Proposal


class ProposalClosedEvent(BaseEvent):
    """Nothing of this proposal is pending any more."""

    type: Literal["proposalClosed"] = "proposalClosed"
    proposal_id: str


class NoticeEvent(BaseEvent):
    """Something to tell the user."""

    type: Literal["notice"] = "notice"
    level: Level
    text: str


Event = (
    PhaseEvent
    | ReasoningEvent
    | ThoughtEvent
    | TextEvent
    | RetractEvent
    | StepEvent
    | ToolEvent
    | WorkerEvent
    | TodosEvent
    | QuestionEvent
    | ProgressEvent
    | AttachedEvent
    | ProposalEvent
    | ProposalClosedEvent
    | NoticeEvent
)
