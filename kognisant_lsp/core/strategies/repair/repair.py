"""Sampling a change until the check passes, and keeping each sample that leaves fewer tests failing."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.events import RetractEvent, TextEvent
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.budget import BYTES_PER_TOKEN, tokens_in
from kognisant_lsp.core.context.instructions import project_instructions
from kognisant_lsp.core.context.intent import ends_with_question
from kognisant_lsp.core.strategies.repair.brief import Brief
from kognisant_lsp.core.strategies.repair.excerpts import Excerpts
from kognisant_lsp.core.strategies.repair.leads import failing_tests_of, gather_leads
from kognisant_lsp.core.strategies.repair.project_code import ProjectCode
from kognisant_lsp.core.strategies.repair.suspects import Suspect, rank_suspects
from kognisant_lsp.core.strategies.repair.trimming import without_needless_hunks
from kognisant_lsp.core.strategies.rewrite import ask_for_code
from kognisant_lsp.core.syntax.outcomes import Placed, Placement, Prose, Refused
from kognisant_lsp.core.text.failures import symptoms_in
from kognisant_lsp.core.text.fences import fenced
from kognisant_lsp.core.tools.tool import draftable
from kognisant_lsp.core.turn.check_purpose import is_meant_to_mend
from kognisant_lsp.core.turn.checks import CheckResult
from kognisant_lsp.core.turn.masking import fit_for_file
from kognisant_lsp.core.turn.sampling import Sample, Sampler, take_if_allowed
from kognisant_lsp.core.turn.turn_context import Outcome, TurnContext
from kognisant_lsp.core.workspace.draft import Draft

_FIRST_TEMPERATURE, _LATER_TEMPERATURE = 0.1, 0.8
_MOST_LOCAL_CODE_TOKENS, _MOST_HOSTED_CODE_TOKENS = 900, 12_000
_SECONDS_OF_A_SLOW_CHECK = 2
_MOST_ADVANCES = 12
_SPARE_TOKENS = 300


class _ModelAnswers(Exception):
    """The model's first reply is words for the user, which are its argument."""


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
            except _ModelAnswers as words:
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
        """Give the first that is an advance, or else the first that changes anything.

        A near miss gets one follow-up, which a server answers from its cache. Otherwise a fresh start does better.
        """
        turn, failed = self._turn, self._standing if self._must_pass else None
        code = ProjectCode(turn.draft, turn.services.folders)
        leads = await gather_leads(turn, code, failed)
        self.suspects = await asyncio.to_thread(rank_suspects, turn.services.index, turn.draft, code, leads)
        excerpts = await asyncio.to_thread(Excerpts, code, leads, self.suspects, self._room())
        if not excerpts.first_page:
            return None
        brief = first = Brief(code, leads.failure, self._request(), excerpts.first_page, partial(fit_for_file, turn))
        system = Message("system", await asyncio.to_thread(self._system_prompt, first))
        follow_up: list[Message] = []
        refusal: list[Message] = []

        async def draw(attempt: int, last: Sample | None) -> Sample | None:
            nonlocal brief, follow_up, refusal
            follow_up = [] if follow_up else refusal or self._follow_up(last)
            earlier, refusal = [] if refusal else [each.content for each in follow_up[:1]], []
            if attempt and not follow_up:
                page, pointed_at = await asyncio.to_thread(excerpts.next_page)
                brief = replace(
                    first, excerpts=[*first.excerpts, *page], attempt=brief.attempt + 1, pointed_at=pointed_at
                )
            messages = [system, Message("user", await asyncio.to_thread(lambda: brief.message)), *follow_up]
            temperature = _LATER_TEMPERATURE if attempt else _FIRST_TEMPERATURE
            reply, placement = await self._ask(brief, messages, earlier, temperature)
            if isinstance(placement, Placed):
                try:
                    work = await asyncio.to_thread(self._drafted, brief, placement)
                    return Sample(work, reply.content, notes=placement.notes)
                except Refusal as fault:
                    turn.services.reporter.log(f"A sample was not used. {fault}", reply.content)
            elif isinstance(placement, Refused):
                turn.services.reporter.log(f"A sample was not used. {placement.reason}", reply.content)
                if not excerpts.has_more:
                    refusal = [reply, Message("user", prompts.CORRECT_IT.format(fault=placement.reason))]
            return None

        tests = failing_tests_of(failed, leads) if failed and failed.seconds > _SECONDS_OF_A_SLOW_CHECK else None
        first_tests = tests if tests and tests.is_possible else None
        sample = await self._sampler.best(draw, self._is_advance, first_tests=first_tests)
        has_passed = sample and sample.result and sample.result.check.passed
        if sample and has_passed and turn.request.strategy == "fix_tests" and turn.settings.autonomy != "ask":
            return await without_needless_hunks(turn, sample, first_tests)
        return sample

    def _follow_up(self, last: Sample | None) -> list[Message]:
        """Tell the model of a near miss. Told that more fails than before, a small one changes the tests."""
        if last is None or last.result is None or self._standing is None:
            return []
        symptoms = symptoms_in(last.result.whole_output)
        if not self._standing.check.passed and (
            last.result.suite.is_worse_than(self._standing.suite)
            or symptoms == symptoms_in(self._standing.whole_output)
        ):
            return []
        return [Message("assistant", last.reply), Message("user", prompts.STILL_FAILS.format(output=fenced(symptoms)))]

    async def _ask(
        self, brief: Brief, messages: Sequence[Message], earlier: Sequence[str], temperature: float
    ) -> tuple[Message, Placement | None]:
        """Give the reply, and its placement unless it was cut off. A small model often stops after its plan."""
        most_tokens = tokens_in(brief.most_repeated) + _SPARE_TOKENS

        async def placed(messages: Sequence[Message]) -> tuple[Message, Placement | None]:
            reply = await ask_for_code(self._turn, messages, temperature, most_tokens, syntax.afterword.only_talks_now)
            if reply.cut_off:
                return reply.message, None
            try:
                return reply.message, await asyncio.to_thread(brief.placement, [*earlier, reply.message.content])
            except Refusal as refusal:
                return reply.message, Refused(str(refusal))

        is_first = self._sampler.count == 1
        first, placement = await placed(messages)
        if not isinstance(placement, Prose):
            return first, placement
        if is_first and ends_with_question(first.content):
            raise _ModelAnswers(first.content)
        second, placement = await placed([*messages, first, Message("user", prompts.GIVE_THE_CODE)])
        if is_first and isinstance(placement, Prose) and second.content.strip() and not self._must_pass:
            raise _ModelAnswers(second.content)
        return second, placement

    def _drafted(self, brief: Brief, placed: Placed) -> Draft:
        work = self._turn.draft.fork()
        for path in dict.fromkeys(each.path for each in brief.excerpts):
            seen = brief.code.lines(path)
            if (text := placed.texts.get(brief.code.name(path))) is not None and text != "".join(seen):
                work.revise(path, seen if seen or work.read(path) is not None else None, draftable(text))
        if not work.files:
            raise Refusal("It changes nothing.")
        return work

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
        return "\n\n".join(filter(None, [turn.settings.system_prompt or prompts.SIMPLE, instructions]))

    def _request(self) -> str:
        """Give the message with the one before it, since one such as "the same for tax" means little alone."""
        turn = self._turn
        if self._must_pass or turn.is_worker or not turn.session.request:
            return turn.request.message
        return prompts.ASKED_BEFORE.format(request=turn.session.request) + turn.request.message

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
