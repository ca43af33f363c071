"""Learning rules from what the user keeps doing, without a model."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from pathlib import Path

from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.memory import lessons
from kognisant_lsp.core.memory.markdown import bullet_text, comparable
from kognisant_lsp.core.memory.observations import RETRACTION, Observation, ObservationLog
from kognisant_lsp.core.memory.rules import VERSION, Rule, rules_of, with_rule, without_rule
from kognisant_lsp.core.storage.files import ProjectState, Warn, read_text, update_text
from kognisant_lsp.core.workspace.secret_files import is_secret

SIGHTINGS_FOR_A_CANDIDATE = 2
DAYS_FOR_PROMOTION = 3
LONGEST_RULE = 200
_RULES_FILE = ("learning", "rules.md")


class Observed(StrEnum):
    COMMAND = "command"
    """The subject is a command that ran, and ended with `exit_code`."""
    DENIAL = "denial"
    """The subject is a command that the user did not allow."""
    REJECTED = "rejected"
    """The subject is a path, where the user refused to have `old` replaced by `new`."""
    ACCEPTED = "accepted"
    """The subject is a path, where the user had `old` replaced by `new`. This only ever counts against rules."""
    AMENDED = "amended"
    """The subject is a path, where the user changed the accepted lines `old` into their own `new`."""


@dataclass(frozen=True)
class Candidate:
    text: str
    times: int
    days: int


class Learning:
    def __init__(self, state: ProjectState, clock: Clock, warn: Warn) -> None:
        self._state = state
        self._clock = clock
        self._warn = warn
        self._log = ObservationLog(state, warn)

    def observe(
        self,
        kind: Observed,
        subject: str,
        *,
        old: Sequence[str] = (),
        new: Sequence[str] = (),
        exit_code: int = 0,
        source: str = "",
    ) -> None:
        """Learn from one command or hunk. Paths are relative to the project, and `source` is for `retract`."""
        lesson = _lesson(kind, subject, old, new, exit_code)
        supported, contradicted = (
            {bullet_text(self._state.mask(text), LONGEST_RULE) for text in texts}
            for texts in (lesson.supports, lesson.contradicts)
        )
        now = self._clock.now()
        # Most accepted hunks contradict nothing that was seen, and would only crowd the log.
        cleared = contradicted & self._log.sightings(now).keys() if contradicted else set()
        document = self._read_rules()
        ended = {
            rule.text: str(rule.last_seen)
            for rule in rules_of(document)
            if rule.last_seen and rule.text in contradicted
        }
        if supported or cleared or ended:
            self._log.add(
                Observation(
                    time=now,
                    kind=kind,
                    supports=sorted(supported),
                    clears=sorted(cleared),
                    source=source,
                    ended_rules=ended,
                )
            )
        sightings = self._log.sightings(now) if supported else {}
        ripe = {text for text in supported if len({t.date() for t in sightings.get(text, ())}) >= DAYS_FOR_PROMOTION}

        def revise(document: str) -> str:
            return _revised(document, now.date(), supported, contradicted, ripe)

        if revise(document) != document:
            self._update_rules(revise)
        if ripe:  # So that a rule which the user deletes has to be earned again.
            self._log.add(Observation(time=now, kind="promotion", clears=sorted(ripe)))

    def retract(self, source: str) -> None:
        """Unlearn what an accept taught: the sightings that it cleared count again, and the rules that it ended."""
        observations = [each for each in self._log.standing() if source and each.source == source]
        if observations:
            self._log.add(Observation(time=self._clock.now(), kind=RETRACTION, source=source))
        if ended := {text: day for each in observations for text, day in each.ended_rules.items()}:
            self._update_rules(lambda document: _with_rules_back(document, ended))

    def candidates(self) -> list[Candidate]:
        """List the candidates, oldest first, so that new ones leave the numbers on the user's screen as they are."""
        now = self._clock.now()
        decided = {comparable(rule.text) for rule in rules_of(self._read_rules()) if not rule.has_lapsed(now.date())}
        found = [
            (times[SIGHTINGS_FOR_A_CANDIDATE - 1], Candidate(text, len(times), len({time.date() for time in times})))
            for text, times in self._log.sightings(now).items()
            if len(times) >= SIGHTINGS_FOR_A_CANDIDATE and comparable(text) not in decided
        ]
        return [candidate for _, candidate in sorted(found, key=lambda pair: pair[0])]

    def promoted(self) -> list[str]:
        today = self._clock.now().date()
        return [rule.text for rule in rules_of(self._read_rules()) if not (rule.is_rejected or rule.has_lapsed(today))]

    def accept(self, n: int) -> str | None:
        """Keep a rule for good. `n` counts from 1 through the candidates, then on through the promoted rules.

        Returns the rule, or None if there is none of that number.
        """
        return self._decide(n, is_rejected=False)

    def reject(self, n: int) -> str | None:
        """Drop a rule and never offer it again. Numbered as for `accept`."""
        return self._decide(n, is_rejected=True)

    def _decide(self, n: int, *, is_rejected: bool) -> str | None:
        texts = [*(candidate.text for candidate in self.candidates()), *self.promoted()]
        if not 1 <= n <= len(texts):
            return None
        self._update_rules(lambda document: with_rule(document, Rule(texts[n - 1], is_rejected)))
        return texts[n - 1]

    def _read_rules(self) -> str:
        return read_text(self._state.readable(*_RULES_FILE, warn=self._warn), self._warn)

    def _update_rules(self, change: Callable[[str], str]) -> None:
        update_text(self._state.writable(*_RULES_FILE), change, version=VERSION)


def _lesson(kind: Observed, subject: str, old: Sequence[str], new: Sequence[str], exit_code: int) -> lessons.Lesson:
    if kind == Observed.COMMAND:
        return lessons.from_command(subject, exit_code)
    if kind == Observed.DENIAL:
        return lessons.from_denied_command(subject)
    path = Path(subject)
    if is_secret(path):
        old = new = ()
    from_hunk = {
        Observed.REJECTED: lessons.from_rejected,
        Observed.ACCEPTED: lessons.from_accepted,
        Observed.AMENDED: lessons.from_amended,
    }[kind]
    return from_hunk(path.as_posix(), old, new)


def _with_rules_back(document: str, days_last_seen: dict[str, str]) -> str:
    standing = {comparable(rule.text) for rule in rules_of(document)}
    for text, day in days_last_seen.items():
        if comparable(text) not in standing:
            with contextlib.suppress(ValueError):  # The log may have been edited by hand.
                document = with_rule(document, Rule(bullet_text(text, LONGEST_RULE), last_seen=date.fromisoformat(day)))
    return document


def _revised(document: str, today: date, supported: set[str], contradicted: set[str], ripe: set[str]) -> str:
    """Drop, renew and add automatic rules. What the user decided or wrote is never touched."""
    standing = set()
    for rule in rules_of(document):
        if rule.last_seen and (rule.has_lapsed(today) or rule.text in contradicted):
            document = without_rule(document, rule.text)
            continue
        standing.add(comparable(rule.text))
        if rule.last_seen and rule.last_seen < today and rule.text in supported:
            document = with_rule(document, Rule(rule.text, last_seen=today))
    for text in sorted(ripe):
        if comparable(text) not in standing:
            document = with_rule(document, Rule(text, last_seen=today))
    return document
