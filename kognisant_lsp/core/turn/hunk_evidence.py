"""Running a proposal's check again without each of its hunks, behind the review and only while no turn runs."""

import asyncio
import contextlib
import contextvars
from dataclasses import replace

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.host import Unattended
from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.permissions.asker import Asker
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.proposals import Proposals
from kognisant_lsp.core.session.session import Session
from kognisant_lsp.core.text.suite_results import SuiteResult
from kognisant_lsp.core.turn.checks import MOST_OUTPUT_BYTES, doubt_of, suite_result_of
from kognisant_lsp.core.turn.shell.permission import may_run_on_draft
from kognisant_lsp.core.turn.shell.report import command_spec
from kognisant_lsp.core.workspace.check import Check, digests_of_others, digests_of_texts
from kognisant_lsp.core.workspace.edits_to_tests import edits_to_tests
from kognisant_lsp.core.workspace.evidence import Evidence, label_of_a_change, labels_of_tests, what_fails
from kognisant_lsp.core.workspace.review import Review


class _Outdated(Exception):
    """The proposal or the project has changed, or the time is up."""


class EvidenceGatherer:
    def __init__(self, services: Services, proposals: Proposals) -> None:
        self._services = services
        self._proposals = proposals
        self._waiting: list[Session] = []
        self._working: asyncio.Task[None] | None = None

    def want(self, session: Session) -> None:
        if session.reviews and session.reviews[-1].check and session.reviews[-1].draft.files:
            self._waiting = [session, *(each for each in self._waiting if each is not session)]

    def go_on(self) -> None:
        if self._waiting and (self._working is None or self._working.done() or self._working.cancelling()):
            self._working = asyncio.create_task(self._work(self._working), context=contextvars.Context())

    def give_way(self) -> None:
        """A turn's commands must not wait for ours, or share a port with them. What is done so far is kept."""
        if self._working and not self._working.cancelling():
            self._working.cancel()

    async def settle(self) -> None:
        if self._working:
            await asyncio.wait([self._working])

    async def _work(self, earlier: asyncio.Task[None] | None) -> None:
        if earlier:
            await asyncio.wait([earlier])
        while self._waiting:
            session = self._waiting[0]
            with contextlib.suppress(_Outdated, KognisantError):
                await self._gather(session, session.reviews[-1])
            self._waiting.remove(session)

    async def _gather(self, session: Session, review: Review) -> None:
        settings, check = session.settings(self._services.loaded.settings), review.check
        if check is None or check.doubt or not (check.passed or check.failed_before) or not settings.evidence_seconds:
            return
        nobody = Asker(settings, self._services.stores.permits, Unattended().approve, lambda _: None, session.grants)
        if not await may_run_on_draft(self._services, nobody, check.command, is_check=True):
            return
        if review.evidence is None or review.evidence.check != check:
            review.evidence = Evidence(check)
        evidence, changes = review.evidence, await asyncio.to_thread(review.draft.changes)
        tests = await asyncio.to_thread(edits_to_tests, changes, self._services.folders)
        of_tests = {each.hunk_id for each in tests}
        ids = [hunk.id for each in changes for hunk in each.all_hunks if not (hunk.conflict or hunk.id in of_tests)]
        if not ids:
            return
        if evidence.with_all is None and not check.passed:
            evidence.with_all = (await self._run(review, evidence, settings, frozenset()))[1]
        with_all = evidence.with_all or SuiteResult()
        if not (check.passed or (with_all.has_run and with_all.failing and not with_all.has_ended_early)):
            return  # One failure cannot be told from another, or the tests that would notice a hunk never run.
        for left_out in [*([frozenset(ids)] if tests else []), *(frozenset([each]) for each in ids)]:
            if left_out in evidence.tried:
                continue
            run, result = await self._run(review, evidence, settings, left_out)
            newly_failing = result.newly_failing(with_all)
            fails = not run.passed and (check.passed or result.is_worse_than(with_all))
            is_unexplained = any(each.tests and not each.own_failures(newly_failing) for each in tests)
            may_have_stopped = fails and result.has_ended_early is None
            if len(left_out) == len(ids) and is_unexplained and may_have_stopped and evidence.with_all is None:
                # Only the number of all tests tells one that passed from one that was never reached.
                evidence.with_all = with_all = (await self._run(review, evidence, settings, frozenset()))[1]
            evidence.tried.add(left_out)
            if run.doubt:
                continue
            if fails:
                evidence.failures.append((run, what_fails(newly_failing) or run.command))
            if len(left_out) == 1:
                evidence.labels |= dict.fromkeys(left_out, label_of_a_change(fails, newly_failing))
            if len(left_out) == len(ids):
                evidence.labels |= labels_of_tests(tests, fails, result, with_all)
            await self._proposals.announce(review)

    async def _run(
        self, review: Review, evidence: Evidence, settings: Settings, left_out: frozenset[str]
    ) -> tuple[Check, SuiteResult]:
        services, check, seconds = self._services, evidence.check, settings.evidence_seconds - evidence.seconds
        fork = review.draft.copy()

        async def require_the_same_project() -> None:
            if review.check != check or not await asyncio.to_thread(check.is_current, review.draft):
                raise _Outdated

        if seconds <= 0 or not left_out <= fork.hunk_ids():
            raise _Outdated
        await require_the_same_project()
        fork.reject(left_out)
        texts = await asyncio.to_thread(digests_of_texts, fork, services.folders.roots)
        others = await asyncio.to_thread(digests_of_others, services.folders.roots, texts)
        most, started = min(seconds, settings.check_seconds), services.clock.monotonic()
        spec = command_spec(services, settings, check.command, most, MOST_OUTPUT_BYTES, lambda _: None)
        try:
            result = await services.runner.run_on_draft(spec, fork, keeps_writes=False)
        finally:
            evidence.seconds += services.clock.monotonic() - started
        await require_the_same_project()
        if not left_out <= review.draft.hunk_ids():  # It was accepted meanwhile, so the run may have had it.
            raise _Outdated
        passed, suite = result.ended.exit_code == 0, await asyncio.to_thread(suite_result_of, result.ended)
        return replace(check, passed=passed, texts=texts, other_files=others, doubt=doubt_of(result)), suite
