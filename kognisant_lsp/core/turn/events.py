"""A turn's way out to the user: its events, with its ids on them and in its trace, and its questions."""

import contextlib

from kognisant_lsp.core.base.events import (
    Event,
    Level,
    NoticeEvent,
    Phase,
    PhaseEvent,
    ProgressEvent,
    RetractEvent,
    StepEvent,
    TextEvent,
)
from kognisant_lsp.core.base.host import Approval, Decision, Host
from kognisant_lsp.core.base.reporter import Reporter
from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.turn.trace import Trace

_EXPLANATIONS = {
    "bootstrap": "The model that answers, and the skills and tools that it may use. "
    "Valence is a score of how well recent turns went, from -100 to +100.",
    "plan": "What the message is sent with: nothing more (SIMPLE), your project's context (CONTEXT), tools too "
    "(COMPLEX), or several workers (AUTONOMOUS). The tokens are those of the system prompt, the tools, "
    "the conversation so far and the message.",
    "reflect": "The turn's time, the tokens sent to the model and received from it (~ marks an estimate), "
    "the valence after the turn, and the number of tool calls.",
}


class TurnEvents:
    worker_id: str | None = None
    """Set if they are those of a swarm's worker."""

    def __init__(self, turn_id: str, session_id: str, host: Host, reporter: Reporter, trace: Trace) -> None:
        self.turn_id, self.session_id, self.trace = turn_id, session_id, trace
        self.model_name: str | None = None
        """Known once the bootstrap phase has chosen one."""
        self._host = host
        self._reporter = reporter
        self._phases_shown: set[Phase] = set()
        self._deltas: list[str] = []
        self._save_has_failed = False

    @property
    def unfinished_answer(self) -> str:
        """The text shown since the last step began."""
        return "".join(self._deltas)

    def emit(self, event: Event) -> None:
        event = event.model_copy(update={"turn_id": self.turn_id, "session_id": self.session_id})
        if isinstance(event, TextEvent) and not event.worker_id:
            self._deltas.append(event.delta)
        elif isinstance(event, StepEvent | RetractEvent):
            self._deltas.clear()
        elif isinstance(event, PhaseEvent):
            self._phases_shown.add(event.phase)
            self.model_name = event.model or self.model_name
        self.trace.add_event(event)
        if isinstance(event, PhaseEvent) and event.line:
            event = event.model_copy(update={"explanation": _EXPLANATIONS.get(event.phase)})
        self._reporter.publish(event, self._host)

    def notice(self, level: Level, text: str) -> None:
        self.emit(NoticeEvent(level=level, text=text))

    def progress(self, line: str) -> None:
        self.emit(ProgressEvent(line=line))

    def answer(self, text: str) -> None:
        """Show an answer that no model has streamed."""
        self.emit(StepEvent())
        self.emit(TextEvent(delta=text))

    def plan(self, classification: Classification, how: str, *, is_rewrite: bool | None = None) -> None:
        """Show how the work will be done, which begins the execute phase."""
        line = f"📋 {classification} → {how}"
        self.emit(PhaseEvent(phase="plan", line=line, classification=classification.value, rewrite=is_rewrite))
        self.show_once("execute")

    def show_once(self, phase: Phase) -> None:
        if phase not in self._phases_shown:
            self.emit(PhaseEvent(phase=phase, classification=Classification.COMPLEX.value if phase == "plan" else None))

    def could_not_save(self, sentence: str) -> None:
        """Show the turn's first failure to save, and log the rest, since a full disk fails every write."""
        report = self._reporter.log if self._save_has_failed else self._reporter.warn_once
        self._save_has_failed = True
        report(sentence)

    def queue(self) -> contextlib.AbstractAsyncContextManager[object]:
        """Give what is held around each question. Only a swarm's workers have to wait for one another."""
        return contextlib.nullcontext()

    async def approve(self, approval: Approval) -> Decision:
        return await self._host.approve(approval.model_copy(update={"turn_id": self.turn_id}))
