"""A stored trace. Every field has a default, so that a damaged one costs only itself."""

import hashlib
from typing import Any

from kognisant_lsp.core.base.messages import Message, ToolCall
from kognisant_lsp.core.storage.records import Amount, Count, Moment, Record


class TracedCall(Record):
    id: str = ""
    name: str = ""
    arguments: dict[str, Any] = {}


class TracedMessage(Record):
    role: Any = "user"
    content: str = ""
    calls: list[TracedCall] = []
    call_id: str | None = None

    def restored(self) -> Message:
        calls = tuple(ToolCall(call.id, call.name, call.arguments) for call in self.calls)
        return Message(self.role, self.content, calls, self.call_id)


class TracedTool(Record):
    name: str = ""
    description: str = ""
    parameters: dict[str, Any] = {}


class TracedRemoval(Record):
    fate: str = "dropped"
    role: str = ""
    about: str = ""
    tokens_before: Count = 0
    tokens_after: Count = 0
    excerpt: str = ""


class Mark(Record):
    ms: Count = 0
    activity: str = ""
    line: str = ""


class TracedStep(Record):
    ms: Count = 0
    kept: Count = 0
    curated: bool = False
    max_tokens: Count = 0
    messages: list[TracedMessage] = []
    tools: list[TracedTool] | None = None
    """The tools on offer, or None if they are those of the step before."""
    marks: list[Mark] = []
    end_ms: Count | None = None
    worker_id: str | None = None
    model: str | None = None
    window: Count | None = None
    tool_protocol: str | None = None
    temperature: Amount | None = None
    answer_schema: dict[str, Any] | None = None
    removed: list[TracedRemoval] = []
    reply: TracedMessage | None = None
    reasoning: str = ""
    cut_off: bool = False
    error: str | None = None
    input_tokens: Count | None = None
    output_tokens: Count | None = None
    cached_tokens: Count = 0
    dollars: Amount | None = None
    is_estimate: bool = False


class TracedTodo(Record):
    text: str = ""
    state: str = "pending"


class TracedEvent(Record):
    """The fields of every kind of event that the inspector reads."""

    ms: Count = 0
    type: str = ""
    worker_id: str | None = None
    phase: str = ""
    line: str | int = ""
    model: str | None = None
    classification: str | None = None
    valence: int | None = None
    call_id: str = ""
    id: str = ""
    state: str = ""
    title: str = ""
    goal: str = ""
    detail: str = ""
    level: str = "info"
    text: str = ""
    todos: list[TracedTodo] = []


class TracedTurn(Record):
    turn_id: str = ""
    session_id: str = ""
    model: str | None = None
    status: str = "completed"
    started_at: Moment | None = None
    duration_ms: Count = 0
    events: list[TracedEvent] = []
    steps: list[TracedStep] = []
    message: str = ""
    error: str | None = None
    is_background: bool = False
    reliability: Amount | None = None
    """Its model's reliability before the turn."""

    @property
    def key(self) -> str:
        """Name the turn, alike while it runs and once it is stored. An editor may use a turn's id again."""
        return hashlib.sha256(repr((self.turn_id, str(self.started_at))).encode()).hexdigest()[:12]

    @property
    def is_running(self) -> bool:
        return self.status == "running"

    def phase(self, name: str) -> TracedEvent | None:
        shown = (each for each in self.events if each.type == "phase" and each.worker_id is None)
        return next((each for each in shown if each.phase == name), None)
