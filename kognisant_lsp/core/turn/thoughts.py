"""Reasoning as it streams, turned into the turn's events."""

from kognisant_lsp.core.base.events import ReasoningEvent, ThoughtEvent
from kognisant_lsp.core.base.wording import duration
from kognisant_lsp.core.memory.reasoning_steps import StepSplitter
from kognisant_lsp.core.turn.setup import TurnSetup


class Thoughts:
    def __init__(self, setup: TurnSetup) -> None:
        self._setup = setup
        self._since: float | None = None
        self._splitter = StepSplitter()
        self._steps: list[str] = []

    def add(self, text: str, began: float | None) -> None:
        """`began` counts if this is the first text of a block."""
        if self._since is None:
            if not text.strip():
                return
            self._since = began
        steps = self._splitter.feed(text)
        self._steps += steps
        self._setup.events.emit(ReasoningEvent(delta=text, steps=steps))

    def end(self) -> bool:
        """End the block, and say whether there was one."""
        if self._since is None:
            return False
        seconds = self._setup.services.clock.monotonic() - self._since
        steps = [*self._steps, *self._splitter.flush()]
        self._since, self._steps = None, []
        self._setup.activity.thoughts.append((steps, round(seconds * 1000)))
        line = f"💭 Thought for {duration(seconds)}"
        self._setup.events.emit(ThoughtEvent(steps=steps, duration_ms=round(seconds * 1000), line=line))
        return True
