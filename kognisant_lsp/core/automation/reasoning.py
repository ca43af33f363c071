"""The reasoning phase: rules that turn what the engine knows into decisions, each logged with its reason."""

import asyncio
import re
from collections import deque

from kognisant_lsp.core.automation import offers
from kognisant_lsp.core.automation.ledger import FAILURES_FOR_QUARANTINE, Ledger
from kognisant_lsp.core.automation.notices import notify
from kognisant_lsp.core.automation.reflexes import Reflexes
from kognisant_lsp.core.automation.reports import DecisionKind, DecisionReport
from kognisant_lsp.core.automation.runs import Runs
from kognisant_lsp.core.automation.upkeep import Upkeep
from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.lifecycle_events import TurnEnded
from kognisant_lsp.core.base.wording import duration
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.pipeline_sessions import pipeline_session
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.session.sessions import Sessions

MOST_EPISODES = 200
PASSES_FOR_AN_OFFER = 5
_MOST_DECISIONS = 200
_MOST_CHECKS_COUNTED = 50
_OFFER = "pipeline"
# A tool that tests, or a build tool told to. A `cat` of a test file is neither.
_CHECK = re.compile(
    r"(?:^|[\s/])(?:pytest|unittest|tox|nox|jest|vitest|rspec|phpunit|ctest|mypy|tsc"
    r"|(?:npm|pnpm|yarn|bun|cargo|go|make|just|mvn|gradlew?|dotnet|mix|swift|ruff)(?: run)? (?:test|check))(?:\s|$)"
    r"|^[\w.-]*/(?:test|check)(?:\.sh)?(?:\s|$)"
)


class Reasoning:
    """Makes the engine's decisions by rule, and keeps a log of them."""

    def __init__(
        self,
        services: Services,
        sessions: Sessions,
        proposals: Proposals,
        ledger: Ledger,
        runs: Runs,
        reflexes: Reflexes,
        upkeep: Upkeep,
    ) -> None:
        self._services = services
        self._sessions = sessions
        self._proposals = proposals
        self._ledger = ledger
        self._runs = runs
        self._reflexes = reflexes
        self._upkeep = upkeep
        self.passed_checks: deque[str] = deque(maxlen=_MOST_CHECKS_COUNTED)
        """Since the last reasoning."""
        self.log: deque[DecisionReport] = deque(maxlen=_MOST_DECISIONS)
        self.count = 0

    def decide(self, kind: DecisionKind, subject: str, reason: str) -> None:
        self.log.append(DecisionReport(kind, subject, reason, self._services.clock.now().isoformat()))
        self.count += 1
        self._services.reporter.log(f"Decided to {kind} {subject}: {reason}")

    def note_turn(self, turn: TurnEnded) -> None:
        """Count the checks that passed in a turn, each once."""
        passed = {command for command, exit_code in turn.commands if not exit_code}
        checks = {
            each for each in passed if each == self._services.loaded.settings.check_command or _CHECK.search(each)
        }
        self.passed_checks += checks | ({turn.passed_check} if turn.passed_check else set())

    async def reason(self) -> None:
        await self._consolidate()
        if self._ledger.is_held:
            self._quarantine()
            self._adjust()
            await self._spawn()

    async def _consolidate(self) -> None:
        if (episodes := await self._upkeep.count_episodes()) > MOST_EPISODES:
            self.decide("consolidate", "the journal", f"It holds {episodes:,} episodes, more than {MOST_EPISODES}.")
            await self._upkeep.consolidate(keep=MOST_EPISODES // 2)

    def _quarantine(self) -> None:
        for name in self._runs.library.loaded:
            health = self._runs.health(name)
            if health.is_quarantined and not health.was_announced:
                health.was_announced = self._ledger.is_changed = True
                reason = f"It failed {FAILURES_FOR_QUARANTINE} times in a row: {health.last_error}"
                self.decide("quarantine", name, reason)
                notify(self._services, "warning", f"{name} is quarantined. {reason} Edit it, or /jobs release {name}.")

    def _adjust(self) -> None:
        for reflex in self._reflexes:
            if 0 < reflex.interval < reflex.longest_seconds:
                took, interval = duration(reflex.longest_seconds), duration(reflex.interval)
                reflex.interval, reflex.longest_seconds = reflex.interval * 2, 0
                self.decide("adjust", reflex.name, f"It took {took}, so its interval of {interval} is doubled.")

    async def _spawn(self) -> None:
        state = self._ledger.state
        while self.passed_checks:
            command = self.passed_checks.popleft()
            count = state.passed_checks.pop(command, 0) + 1
            state.passed_checks = dict([*state.passed_checks.items(), (command, count)][-_MOST_CHECKS_COUNTED:])
            self._ledger.is_changed = True
            if count >= PASSES_FOR_AN_OFFER and not self._has_pipeline_for(command):
                await self._offer(command)

    def _has_pipeline_for(self, command: str) -> bool:
        library = self._runs.library
        is_named = any(each.name == offers.KEEP_GREEN for each in library.reports())
        return is_named or any(command in each.source.replace('\\"', '"') for each in library.loaded.values())

    async def _offer(self, command: str) -> None:
        permits = self._services.stores.permits
        if _OFFER in await asyncio.to_thread(permits.all, "offers"):
            return
        try:
            await asyncio.to_thread(permits.add, "offers", _OFFER)
            session = self._sessions.get(pipeline_session(offers.KEEP_GREEN))
            review = await offers.propose(self._services, session, offers.KEEP_GREEN, command)
        except KognisantError as error:
            self._services.reporter.log(str(error))
            return
        reason = f"`{command}` passed in {PASSES_FOR_AN_OFFER} turns, and no pipeline runs it."
        self.decide("spawn", offers.KEEP_GREEN, reason)
        notify(self._services, "info", f"A pipeline is proposed that runs `{command}` when you save.")
        await self._proposals.announce(review)
