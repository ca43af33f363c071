"""What the runtime knows of its own record, and how a turn changes that.

The Kognisant terminal program shares the file, so keys that are unknown here are kept at every level.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any, Self

from pydantic import Field

from kognisant_lsp.core.base.cached_read import CachedRead, Watch
from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.storage.files import Json, Warn, read_json, update_json
from kognisant_lsp.core.storage.records import Amount, Count, Moment, Record

VERSION = 1
FAULTS_TO_OPEN = 3
FIRST_COOLDOWN_SECONDS = 60
LONGEST_COOLDOWN_SECONDS = 600


class Verdict(StrEnum):
    SUCCESS = "success"
    FAILURE = "failure"
    SERVER_FAULT = "server_fault"
    TIMEOUT = "timeout"
    CANCELLED = "cancelled"


@dataclass(frozen=True)
class TurnOutcome:
    model_name: str
    result: Verdict
    retried: bool = False
    seconds: float = 0.0
    tool_uses: Sequence[tuple[str, bool]] = ()
    """Each call's tool, and whether it succeeded."""
    capabilities: Mapping[str, Any] = field(default_factory=dict)
    """What to remember about the model, such as its `tool_protocol`."""


class Tally(Record):
    successes: Count = 0
    failures: Count = 0
    reliability: Amount = 0.5

    @property
    def uses(self) -> int:
        return self.successes + self.failures

    def count(self, succeeded: bool) -> None:
        self.successes += succeeded
        self.failures += not succeeded
        self.reliability = self.estimate()

    def estimate(self) -> float:
        return (self.successes + 1) / (self.uses + 2)


class ModelTally(Tally):
    attempts: Count = 0
    avg_response_time: Amount = 0.0
    """The mean over successful turns, in seconds."""
    capabilities: dict[str, Any] = Field(default_factory=dict)
    hunks_accepted: Count = 0
    hunks_rejected: Count = 0


class Breaker(Record):
    state: str = "closed"
    failures_in_window: Count = 0
    window_start: Moment | None = None
    open_until: Moment | None = None
    cooldown_seconds: Amount = FIRST_COOLDOWN_SECONDS

    def is_open(self, now: datetime) -> bool:
        if self.state.casefold() != "open" or self.open_until is None:
            return False
        # A later time than any cooldown allows means that the clock was set back.
        return 0 < (self.open_until - now).total_seconds() <= LONGEST_COOLDOWN_SECONDS

    def count_fault(self, now: datetime) -> None:
        self.failures_in_window += 1
        self.window_start = self.window_start or now
        if self.state.casefold() == "closed":
            if self.failures_in_window >= FAULTS_TO_OPEN:
                self._open(now, FIRST_COOLDOWN_SECONDS)
        elif not self.is_open(now):  # This turn was the trial.
            self._open(now, min(2 * self.cooldown_seconds, LONGEST_COOLDOWN_SECONDS))

    def close(self) -> None:
        self.state, self.failures_in_window, self.window_start, self.open_until = "closed", 0, None, None
        self.cooldown_seconds = FIRST_COOLDOWN_SECONDS

    def _open(self, now: datetime, seconds: float) -> None:
        self.state, self.cooldown_seconds, self.open_until = "open", seconds, now + timedelta(seconds=seconds)


class SelfModel(Record):
    valence: Annotated[float, Field(ge=-100, le=100)] = 0.0
    valence_fraction: Annotated[float, Field(ge=-0.5, le=0.5)] = 0.0
    """On disk only: the terminal program fails on a valence that is not whole, and rounding would stop slow decay."""
    frustration: Amount = 0.0
    total_executions: Count = 0
    consecutive_failures: Count = 0
    last_execution_at: Moment | None = None
    model_reliability: dict[str, ModelTally] = Field(default_factory=dict)
    tool_reliability: dict[str, Tally] = Field(default_factory=dict)
    circuit_breakers: dict[str, Breaker] = Field(default_factory=dict)

    @classmethod
    def read(cls, document: object) -> Self:
        model = super().read(document)
        model.valence, model.valence_fraction = model.valence + model.valence_fraction, 0.0
        return model

    def stored(self) -> Json:
        whole = round(self.valence)
        return self.model_dump() | {"valence": whole, "valence_fraction": round(self.valence - whole, 6)}

    def is_open(self, name: str, now: datetime) -> bool:
        """Whether the model is to be left alone. Once the cooldown has passed, its next turn is the trial."""
        return self.circuit_breakers.get(name, Breaker()).is_open(now)

    def reliability(self, name: str) -> float:
        return self.model_reliability.get(name, ModelTally()).estimate()

    def capabilities(self, name: str) -> dict[str, Any]:
        return dict(self.model_reliability.get(name, ModelTally()).capabilities)

    def decayed(self, now: datetime) -> Self:
        days = max(0.0, (now - (self.last_execution_at or now)) / timedelta(days=1))
        return self.model_copy(
            update={"valence": self.valence * 0.9**days, "frustration": self.frustration * 0.5**days}
        )


_VALENCE_CHANGE = {
    Verdict.SUCCESS: 5,
    Verdict.FAILURE: -10,
    Verdict.SERVER_FAULT: -10,
    Verdict.TIMEOUT: -15,
    Verdict.CANCELLED: 0,
}
_VALENCE_CHANGE_AFTER_A_RETRY = 3


def reflect(model: SelfModel, outcome: TurnOutcome, now: datetime) -> SelfModel:
    """Give the self model after a turn. `model` has been decayed to `now` already, and is not changed."""
    model = model.model_copy(deep=True)
    model.total_executions += 1
    model.last_execution_at = now
    for tool, ok in outcome.tool_uses:
        model.tool_reliability.setdefault(tool, Tally()).count(ok)
    tally = model.model_reliability.setdefault(outcome.model_name, ModelTally())
    tally.attempts += 1
    tally.capabilities.update(outcome.capabilities)
    if outcome.result == Verdict.CANCELLED:
        return model

    succeeded = outcome.result == Verdict.SUCCESS
    change = _VALENCE_CHANGE_AFTER_A_RETRY if succeeded and outcome.retried else _VALENCE_CHANGE[outcome.result]
    model.valence = max(-100.0, min(100.0, model.valence + change))
    model.frustration = model.frustration / 2 if succeeded else model.frustration + 1
    model.consecutive_failures = 0 if succeeded else model.consecutive_failures + 1
    tally.count(succeeded)
    if succeeded:
        tally.avg_response_time += (outcome.seconds - tally.avg_response_time) / tally.successes

    breaker = model.circuit_breakers.setdefault(outcome.model_name, Breaker())
    if outcome.result in (Verdict.SERVER_FAULT, Verdict.TIMEOUT):
        breaker.count_fault(now)
    else:  # The server answered, however badly the turn went.
        breaker.close()
    return model


class SelfModelStore:
    def __init__(self, home: Path, clock: Clock, warn: Warn) -> None:
        self._path = home / "self_model.json"
        self._stored: CachedRead[SelfModel] = CachedRead()
        self._clock = clock
        self._warn = warn

    def load(self) -> SelfModel:
        def read(watch: Watch) -> SelfModel:
            return SelfModel.read(read_json(watch(self._path), self._warn, is_sound=SelfModel.is_sound))

        return self._stored.get(read).decayed(self._clock.now())

    def record(self, outcome: TurnOutcome) -> tuple[SelfModel, SelfModel]:
        """Save the turn on top of whatever other windows have saved. Returns the self model before and after."""
        before = after = SelfModel()

        def add_turn(document: Json) -> Json:
            nonlocal before, after
            now = self._clock.now()
            before = SelfModel.read(document).decayed(now)
            after = reflect(before, outcome, now)
            return after.stored()

        update_json(self._path, add_turn, self._warn, version=VERSION, is_sound=SelfModel.is_sound)
        return before, after

    def record_review(self, model_name: str, accepted: int, rejected: int) -> None:
        """Count a model's reviewed hunks. An undo takes its accepted ones off with a negative number."""

        def add_review(document: Json) -> Json:
            # Not decayed: the time of the last turn stays, so the next load would count those days twice.
            model = SelfModel.read(document)
            tally = model.model_reliability.setdefault(model_name, ModelTally())
            tally.hunks_accepted = max(0, tally.hunks_accepted + accepted)
            tally.hunks_rejected += rejected
            return model.stored()

        update_json(self._path, add_review, self._warn, version=VERSION, is_sound=SelfModel.is_sound)
