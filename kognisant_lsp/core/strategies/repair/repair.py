"""Sampling a change until the check passes, and keeping each sample that leaves fewer tests failing."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.events import RetractEvent, TextEvent
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.budget import BYTES_PER_TOKEN, tokens_in
from kognisant_lsp.core.context.instructions import project_instructions
from kognisant_lsp.core.context.intent import ends_with_question
from kognisant_lsp.core.strategies.repair.brief import Brief, brief_from
from kognisant_lsp.core.strategies.repair.evidence import Evidence, gather
from kognisant_lsp.core.strategies.rewrite import ask_for_code
from kognisant_lsp.core.syntax.outcomes import Placed, Placement, Prose, Refused
from kognisant_lsp.core.text.failures import failure_count, symptoms_in
from kognisant_lsp.core.text.fences import fenced
from kognisant_lsp.core.tools.tool import draftable
from kognisant_lsp.core.turn.check_purpose import is_meant_to_mend
from kognisant_lsp.core.turn.checks import CheckResult
from kognisant_lsp.core.turn.sampling import Sample, Sampler, take_if_allowed
from kognisant_lsp.core.turn.turn_context import Outcome, TurnContext
from kognisant_lsp.core.workspace.draft import Draft

_FIRST_TEMPERATURE, _LATER_TEMPERATURE = 0.1, 0.8
_MOST_LOCAL_CODE_TOKENS, _MOST_HOSTED_CODE_TOKENS = 1200, 12_000
_MOST_ADVANCES = 12
_SPARE_TOKENS = 300


class _ModelAnswers(Exception):
    """The model's first reply is words for the user, which are its argument."""


class Repair:
    def __init__(self, turn: TurnContext, before: CheckResult | None) -> None:
        """`before` is the check on the draft as it is. Without one, no sample is checked."""
        self._turn = turn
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
            failure = self._standing.whole_output if self._standing and self._must_pass else ""
            evidence = await asyncio.to_thread(gather, turn, failure)
            try:
                sample = await self._best_sample(evidence) if evidence else None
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

    async def _best_sample(self, evidence: Evidence) -> Sample | None:
        """Give the first that is an advance, or else the first that changes anything.

        A near miss or a refused reply gets one follow-up, which a server answers from its cache. Otherwise a fresh
        start does better.
        """
        system = await asyncio.to_thread(self._system_prompt, evidence)
        if (first := await asyncio.to_thread(brief_from, evidence, system, self._request(), self._room(), 0)) is None:
            return None
        brief, starts = first, 1
        follow_up: list[Message] = []
        refusal: list[Message] = []

        async def draw(attempt: int, last: Sample | None) -> Sample | None:
            nonlocal brief, starts, follow_up, refusal
            follow_up = [] if follow_up else refusal or self._follow_up(last, evidence)
            earlier, refusal = [] if refusal else [each.content for each in follow_up[:1]], []
            if attempt and not follow_up:
                fresh = await asyncio.to_thread(brief_from, evidence, system, self._request(), self._room(), starts)
                brief = fresh or brief
                starts += 1
            temperature = _LATER_TEMPERATURE if attempt else _FIRST_TEMPERATURE
            reply, placement = await self._ask(brief, follow_up, earlier, temperature)
            if isinstance(placement, Placed):
                try:
                    work = await asyncio.to_thread(self._drafted, brief, placement)
                    return Sample(work, reply.content, notes=placement.notes)
                except Refusal as fault:
                    self._turn.services.reporter.log(f"A sample was not used. {fault}", reply.content)
            elif isinstance(placement, Refused):
                self._turn.services.reporter.log(f"A sample was not used. {placement.reason}", reply.content)
                refusal = [reply, Message("user", prompts.CORRECT_IT.format(fault=placement.reason))]
            return None

        return await self._sampler.best(draw, self._is_advance)

    def _follow_up(self, last: Sample | None, evidence: Evidence) -> list[Message]:
        """Tell the model of a near miss. Told that more fails than before, a small one changes the tests."""
        if (
            last is None
            or last.result is None
            or (symptoms := symptoms_in(last.result.whole_output)) == evidence.symptoms
        ):
            return []
        if self._standing and not self._standing.check.passed:
            before, after = (failure_count(each.whole_output) or 0 for each in (self._standing, last.result))
            if after > before:
                return []
        return [Message("assistant", last.reply), Message("user", prompts.STILL_FAILS.format(output=fenced(symptoms)))]

    async def _ask(
        self, brief: Brief, follow_up: Sequence[Message], earlier: Sequence[str], temperature: float
    ) -> tuple[Message, Placement | None]:
        """Give the reply, and its placement unless it was cut off. A small model often stops after its plan."""
        most_tokens = tokens_in(brief.code) + _SPARE_TOKENS

        async def placed(messages: Sequence[Message]) -> tuple[Message, Placement | None]:
            reply = await ask_for_code(self._turn, messages, temperature, most_tokens, syntax.afterword.only_talks_now)
            if reply.cut_off:
                return reply.message, None
            try:
                return reply.message, await asyncio.to_thread(brief.placement, [*earlier, reply.message.content])
            except Refusal as refusal:
                return reply.message, Refused(str(refusal))

        messages, is_first = [*brief.messages, *follow_up], self._sampler.count == 1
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
        for path, file in brief.shown.items():
            if (text := placed.texts.get(file.name)) is not None and text != "".join(file.lines):
                work.revise(path, file.lines if file.lines or work.read(path) is not None else None, draftable(text))
        if not work.files:
            raise Refusal("It changes nothing.")
        return work

    def _is_advance(self, sample: Sample) -> bool:
        result = sample.result
        if result is None or result.check.passed:
            return True
        if self._standing is None or self._standing.check.passed:
            return False
        before, after = failure_count(self._standing.whole_output), failure_count(result.whole_output)
        if before is None or after is None:
            return not self._must_pass and result.check.failed_before
        return after < before or (after == before and not self._must_pass)

    def _system_prompt(self, evidence: Evidence) -> str:
        turn = self._turn
        instructions = project_instructions(turn.services, turn.model.window, evidence.files)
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
        return int(min(most, model.window / 3) * BYTES_PER_TOKEN)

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
