"""Sampling a change until the check passes, and keeping each sample that leaves fewer tests failing."""

import asyncio
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from itertools import islice

from kognisant_lsp.core.base.events import RetractEvent, TextEvent
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.wording import counted, paragraphs
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.budget import BYTES_PER_TOKEN, tokens_in
from kognisant_lsp.core.context.instructions import project_instructions
from kognisant_lsp.core.strategies.repair.brief import Brief
from kognisant_lsp.core.strategies.repair.excerpts import Excerpts
from kognisant_lsp.core.strategies.repair.function_samples import FunctionSamples, ModelAnswers
from kognisant_lsp.core.strategies.repair.leads import failing_tests_of, gather_leads
from kognisant_lsp.core.strategies.repair.line_edits import line_edits_to_try
from kognisant_lsp.core.strategies.repair.line_samples import LineSamples
from kognisant_lsp.core.strategies.repair.project_code import ProjectCode
from kognisant_lsp.core.strategies.repair.suspects import Suspect, rank_suspects
from kognisant_lsp.core.strategies.repair.trimming import without_needless_hunks
from kognisant_lsp.core.turn.check_purpose import is_meant_to_mend
from kognisant_lsp.core.turn.checks import CheckResult
from kognisant_lsp.core.turn.masking import fit_for_file
from kognisant_lsp.core.turn.sampling import Sample, Sampler, take_if_allowed
from kognisant_lsp.core.turn.turn_context import Outcome, TurnContext
from kognisant_lsp.core.workspace.draft import Draft

_MOST_LOCAL_CODE_TOKENS, _MOST_HOSTED_CODE_TOKENS = 900, 12_000
_SECONDS_OF_A_SLOW_CHECK = 2
_MOST_ADVANCES = 12
_FIRST_SAMPLES, _SECONDS_OF_THE_FIRST, _MOST_TOKENS_REWRITTEN_FIRST = 3, 20, 350
_LINES_A_TRY, _SECONDS_OF_LINES = 10, 120


class Repair:
    def __init__(self, turn: TurnContext, before: CheckResult | None) -> None:
        """`before` is the check on the draft as it is. Without one, no sample is checked."""
        self._turn = turn
        self.suspects: list[Suspect] = []
        """Of the latest round, likeliest first."""
        if before and before.suite.start_fault:
            before = None  # Every sample would fail in the same way.
        self._sampler = Sampler(turn if before else replace(turn, checker=None))
        self._standing = before
        """The check on the turn's draft as it is now."""
        self._notes: tuple[str, ...] = ()
        self._must_pass = False
        if before and not before.check.passed:
            self._must_pass = is_meant_to_mend(turn.request.message, before.check.command, before.whole_output)

    async def run(self, *, keeps_a_failure: bool) -> Outcome | None:
        """Gives None if nothing leads to code that fits the window, so that the model was not asked."""
        turn = self._turn
        for _ in range(_MOST_ADVANCES):
            try:
                sample = await self._best_sample()
            except ModelAnswers as words:
                return Outcome(str(words))
            is_advance = sample is not None and self._is_advance(sample)
            if sample and (is_advance or (keeps_a_failure and not turn.draft.files)):
                await take_if_allowed(turn, sample.work, f"Edit {self._names(sample.work)}")
                self._standing, self._notes = sample.result, sample.notes
            if not is_advance or not self._must_pass or self._standing is None or self._standing.check.passed:
                break
        if not self._sampler.count:
            return None
        turn.events.emit(RetractEvent())
        turn.events.emit(TextEvent(delta=(summary := self._summary())))
        result = self._standing if turn.draft.files else None
        return Outcome(
            summary, result, notes=self._notes, had_to_pass=self._must_pass, came_to_nothing=not turn.draft.files
        )

    async def _best_sample(self) -> Sample | None:
        """Give the first that is an advance, or else the first that changes anything."""
        turn, failed = self._turn, self._standing if self._must_pass else None
        code = ProjectCode(turn.draft, turn.services.folders)
        leads = await gather_leads(turn, code, failed)
        self.suspects = await asyncio.to_thread(rank_suspects, turn.services.index, turn.draft, code, leads)
        excerpts = await asyncio.to_thread(Excerpts, code, leads, self.suspects, self._room())
        if not excerpts.first_page:
            return None
        brief = Brief(code, leads.failure, self._request(), excerpts.first_page, partial(fit_for_file, turn))
        system = Message("system", await asyncio.to_thread(self._system_prompt, brief))
        functions = FunctionSamples(turn, system, brief, excerpts, self._standing)
        tests = failing_tests_of(failed, leads) if failed else None
        tests = tests if tests and tests.is_possible else None
        first_tests = tests if failed and failed.seconds > _SECONDS_OF_A_SLOW_CHECK else None
        attempts = iter(range(turn.settings.sampling_tries))
        whole = partial(self._sampler.best, functions.draw, self._is_advance, first_tests=first_tests)
        rounds = [partial(whole, attempts=attempts)]
        if failed and failed.suite.has_run and self._may_try_single_lines:
            edits = await asyncio.to_thread(line_edits_to_try, code, leads, self.suspects, brief.excerpts)
            lines = LineSamples(turn, system, brief, edits)
            some = self._until(lines.attempts(), _LINES_A_TRY * turn.settings.sampling_tries, _SECONDS_OF_LINES)
            single = partial(self._sampler.best, lines.draw, self._is_advance, first_tests=tests, is_quiet=True)
            rounds.insert(0, partial(single, attempts=some))
            # Rewriting much code takes a small model as long as thirty lines do, and mends less.
            if turn.model.profile != "small" or tokens_in(brief.most_repeated) <= _MOST_TOKENS_REWRITTEN_FIRST:
                first = self._until(
                    attempts,
                    _FIRST_SAMPLES,
                    _SECONDS_OF_THE_FIRST,
                    lambda: bool(functions.follow_up(self._sampler.last)),
                )
                rounds.insert(0, partial(whole, attempts=first))
        sample = None
        for draw_a_round in rounds:
            if (drawn := await draw_a_round()) and self._is_advance(drawn):
                sample = drawn
                break
            sample = sample or drawn
        has_passed = sample and sample.result and sample.result.check.passed
        if sample and has_passed and turn.request.strategy == "fix_tests" and turn.settings.autonomy != "ask":
            return await without_needless_hunks(turn, sample, first_tests)
        return sample

    @property
    def _may_try_single_lines(self) -> bool:
        """They are many, so no check of theirs may cost a question, and no request may cost money."""
        settings = self._turn.settings
        return self._turn.model.continues_replies and settings.autonomy != "ask" and settings.sampling_tries > 1

    def _until(
        self, attempts: Iterator[int], most: int, seconds: float, is_worth_it: Callable[[], bool] = lambda: False
    ) -> Iterator[int]:
        """Take at most so many, and none once the time is up, unless the next `is_worth_it`."""
        deadline = self._turn.services.clock.monotonic() + seconds
        for attempt in islice(attempts, most):
            yield attempt
            if self._turn.services.clock.monotonic() > deadline and not is_worth_it():
                return

    def _is_advance(self, sample: Sample) -> bool:
        result = sample.result
        if result is None or result.check.passed:
            return True
        if self._standing is None or self._standing.check.passed:
            return False
        before, after = self._standing.suite, result.suite
        if self._must_pass:
            return after.is_better_than(before)
        return result.check.failed_before or (after.has_run and before.has_run and not after.is_worse_than(before))

    def _system_prompt(self, brief: Brief) -> str:
        turn = self._turn
        instructions = project_instructions(turn.services, turn.model.window, [each.path for each in brief.excerpts])
        return paragraphs(turn.settings.system_prompt or prompts.SIMPLE, instructions)

    def _request(self) -> str:
        """Give the message with the one before it, since one such as "the same for tax" means little alone."""
        turn = self._turn
        if self._must_pass or turn.is_worker or not turn.session.request:
            return turn.request.with_attachments
        return prompts.ASKED_BEFORE.format(request=turn.session.request) + turn.request.with_attachments

    def _room(self) -> int:
        model = self._turn.model
        most = _MOST_LOCAL_CODE_TOKENS if model.is_local else _MOST_HOSTED_CODE_TOKENS
        return int(min(most, model.window / 5) * BYTES_PER_TOKEN)

    def _names(self, draft: Draft) -> str:
        return ", ".join(sorted(map(self._turn.services.folders.name, draft.own_paths())))

    def _summary(self) -> str:
        turn, samples = self._turn, counted(self._sampler.count, "sample")
        if not turn.draft.files:
            return f"Nothing usable came of {samples}; say more exactly what is wrong, or switch model."
        said = f"Changed {self._names(turn.draft)}, after {samples}."
        if self._standing is None:
            return said
        if self._standing.check.passed and self._standing.check.doubt:
            return f"{said} `{self._standing.check.command}` passes, but may have tested something else."
        return f"{said} `{self._standing.check.command}` {'passes' if self._standing.check.passed else 'fails'}."
