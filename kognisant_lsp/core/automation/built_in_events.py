"""What happens in the rest of the runtime, as the built-in events that pipelines react to."""

from collections.abc import Mapping
from typing import Any

from kognisant_lsp.core.automation.drafter import Drafter
from kognisant_lsp.core.automation.event_queue import FILE_SAVED, Queued
from kognisant_lsp.core.automation.loader import Loader
from kognisant_lsp.core.automation.reasoning import Reasoning
from kognisant_lsp.core.automation.runs import Runs
from kognisant_lsp.core.scheduler import TurnScheduler
from kognisant_lsp.core.text.lines import clipped

_EVENTS = (FILE_SAVED, "turn_completed", "turn_failed", "proposal_applied", "proposal_rejected", "command_failed")
_MOST_EVENT_TEXT = 2000


class BuiltInEvents:
    def __init__(
        self, scheduler: TurnScheduler, drafter: Drafter, loader: Loader, runs: Runs, reasoning: Reasoning
    ) -> None:
        self._scheduler = scheduler
        self._drafter = drafter
        self._loader = loader
        self._runs = runs
        self._reasoning = reasoning

    def hear(self, happening: str, data: Mapping[str, Any]) -> None:
        # A pipeline's own turn is no event, or it could set that pipeline off again.
        is_own = "turn_id" in data and any(turn.session.id == data.get("session_id") for turn in self._drafter.turns)
        if happening not in _EVENTS or not self._loader.is_active or is_own:
            return
        self._loader.should_scan |= happening == "proposal_applied"
        for turn in self._scheduler.running:
            if happening == "turn_completed" and turn.id == data["turn_id"]:
                self._reasoning.note_turn(turn)
        short = {
            key: clipped(value, _MOST_EVENT_TEXT) if isinstance(value, str) else value for key, value in data.items()
        }
        self._runs.queue(Queued(happening, short))
