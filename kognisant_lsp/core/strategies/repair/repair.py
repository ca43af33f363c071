"""Sampling a change until the check passes, and keeping each sample that leaves fewer tests failing."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.events import RetractEvent, TextEvent
from kognisant_lsp.core.base.messages import Message, Reply
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.budget import BYTES_PER_TOKEN
from kognisant_lsp.core.context.prefix import project_instructions
from kognisant_lsp.core.strategies.repair.brief import Brief, brief_from
from kognisant_lsp.core.strategies.repair.evidence import Evidence, gather
from kognisant_lsp.core.strategies.rewrite import request_for_code
from kognisant_lsp.core.text.afterword import only_talks_now
from kognisant_lsp.core.text.failures import failure_count, symptoms_in
from kognisant_lsp.core.text.reply_code import code_blocks, fenced
from kognisant_lsp.core.tools.tool import draftable
from kognisant_lsp.core.turn.check_purpose import speaks_of_failure
from kognisant_lsp.core.turn.checks import Checker, CheckResult
from kognisant_lsp.core.turn.requests import ask_model
from kognisant_lsp.core.turn.sampling import conclude
from kognisant_lsp.core.turn.tool_calls import take_if_allowed
from kognisant_lsp.core.turn.turn_context import Turn
from kognisant_lsp.core.workspace.draft import Draft

_FIRST_TEMPERATURE, _LATER_TEMPERATURE = 0.1, 0.8
_MOST_LOCAL_CODE_TOKENS, _MOST_HOSTED_CODE_TOKENS = 1200, 12_000
_MOST_ADVANCES = 12
_SPARE_TOKENS = 300


@dataclass(frozen=True)
class _Sample:
    work: Draft
    finding: CheckResult | None


class Repair:
    def __init__(self, turn: Turn, command: str | None) -> None:
        self._turn = turn
        self._checker = Checker(turn, command) if command else None
        self._standing: CheckResult | None = None
        """The check on the turn's fork as it is now."""
        self._must_pass = False
        self._deadline = 0.0
        self._samples = 0

    async def look(self) -> CheckResult | None:
        """Run the check before anything changes."""
        self._standing = await self._checker.check(self._turn.fork) if self._checker else None
        if self._standing is None:
            self._checker = None
        elif not self._standing.check.passed:
            self._must_pass = _is_about(self._turn, self._standing)
        return self._standing

    async def run(self, *, keeps_a_failure: bool) -> str | None:
        """Gives the answer, or None if nothing leads to code that fits the window, so that the model was not asked."""
        turn = self._turn
        self._deadline = turn.services.clock.monotonic() + turn.settings.sampling_seconds
        for _ in range(_MOST_ADVANCES):
            failure = self._standing.whole_output if self._standing and self._must_pass else ""
            evidence = await asyncio.to_thread(gather, turn, failure)
            sample = await self._best_sample(evidence) if evidence else None
            is_advance = sample is not None and self._is_advance(sample.finding)
            if sample and (is_advance or (keeps_a_failure and not turn.fork.files)):
                await take_if_allowed(turn, sample.work, f"Edit {self._names(sample.work)}")
                self._standing = sample.finding
            if not is_advance or not self._must_pass or self._standing is None or self._standing.check.passed:
                break
        if not self._samples:
            return None
        conclude(turn, self._standing, had_to_pass=self._must_pass)
        turn.tally.came_to_nothing = not turn.fork.files
        turn.emit(RetractEvent())
        turn.emit(TextEvent(delta=(summary := self._summary())))
        return summary

    async def _best_sample(self, evidence: Evidence) -> _Sample | None:
        """The first that is an advance, or else the first that changes anything.

        A near miss gets one follow-up, which a server answers from its cache. Otherwise a fresh start does better.
        """
        turn = self._turn
        first: _Sample | None = None
        tried: list[dict[Path, str]] = []
        follow_up: list[Message] = []
        starts = 0
        system = await asyncio.to_thread(self._system_prompt)
        for attempt in range(turn.settings.sampling_tries):
            starts += not follow_up
            brief = await asyncio.to_thread(brief_from, evidence, system, self._request(), self._room(), starts - 1)
            if brief is None or (self._samples and turn.services.clock.monotonic() >= self._deadline):
                break
            reply = await self._ask(brief, follow_up, _LATER_TEMPERATURE if attempt else _FIRST_TEMPERATURE)
            sample = await self._sample_of(brief, [*follow_up[:1], reply.message], tried) if not reply.cut_off else None
            if sample and (sample.finding is None or self._is_advance(sample.finding)):
                return sample
            first = first or sample
            symptoms = symptoms_in(sample.finding.whole_output) if sample and sample.finding else evidence.symptoms
            told = Message("user", prompts.STILL_FAILS.format(output=fenced(symptoms)))
            is_near = symptoms != evidence.symptoms and sample is not None and not self._is_setback(sample.finding)
            follow_up = [reply.message, told] if is_near and not follow_up else []
        return first

    async def _ask(self, brief: Brief, follow_up: Sequence[Message], temperature: float) -> Reply:
        if self._samples:
            self._turn.emit(RetractEvent())
        self._samples += 1
        request = request_for_code(self._turn, [*brief.messages, *follow_up], brief.code, temperature, _SPARE_TOKENS)
        request = replace(request, is_afterword=only_talks_now if self._turn.model.is_local else None)
        reply = await ask_model(self._turn, request)
        if reply.cut_off or code_blocks(reply.message.content):
            return reply
        nudged = [*request.messages, reply.message, Message("user", prompts.GIVE_THE_CODE)]
        return await ask_model(self._turn, replace(request, messages=nudged))

    async def _sample_of(
        self, brief: Brief, replies: Sequence[Message], tried: list[dict[Path, str]]
    ) -> _Sample | None:
        """The replies on a fresh fork, checked. None if they are unusable, or nothing new."""
        try:
            texts = await asyncio.to_thread(brief.texts_after, [each.content for each in replies])
            if not texts or texts in tried:
                raise Refusal("It changes nothing, or is the same as an earlier one.")
            work = await asyncio.to_thread(self._drafted, brief, texts)
        except Refusal as refusal:
            self._turn.services.reporter.log(f"A sample was not used. {refusal}", replies[-1].content)
            return None
        tried.append(texts)
        return _Sample(work, await self._checker.check(work) if self._checker else None)

    def _drafted(self, brief: Brief, texts: dict[Path, str]) -> Draft:
        work = self._turn.fork.fork()
        for path, text in texts.items():
            seen = brief.shown[path].lines
            work.revise(path, seen if seen or work.read(path) is not None else None, draftable(text))
        return work

    def _is_advance(self, finding: CheckResult | None) -> bool:
        if finding is None or finding.check.passed:
            return True
        if self._standing is None or self._standing.check.passed:
            return False
        before, after = failure_count(self._standing.whole_output), failure_count(finding.whole_output)
        if before is None or after is None:
            return not self._must_pass and finding.check.failed_before
        return after < before or (after == before and not self._must_pass)

    def _is_setback(self, finding: CheckResult | None) -> bool:
        """More fails than before, where something did. Told of that, a small model sets about changing the tests."""
        if finding is None or self._standing is None or self._standing.check.passed:
            return False
        return (failure_count(finding.whole_output) or 0) > (failure_count(self._standing.whole_output) or 0)

    def _system_prompt(self) -> str:
        turn = self._turn
        instructions = project_instructions(turn.services, turn.model.window)
        return "\n\n".join(filter(None, [turn.settings.system_prompt or prompts.SIMPLE, instructions]))

    def _request(self) -> str:
        """A message that follows another, such as "the same for tax", means little alone."""
        turn = self._turn
        earlier = prompts.ASKED_BEFORE.format(request=turn.session.request) if turn.session.request else ""
        return earlier * (not self._must_pass) + turn.request.message

    def _room(self) -> int:
        model = self._turn.model
        most = _MOST_LOCAL_CODE_TOKENS if model.is_local else _MOST_HOSTED_CODE_TOKENS
        return int(min(most, model.window / 3) * BYTES_PER_TOKEN)

    def _names(self, draft: Draft) -> str:
        return ", ".join(sorted(map(self._turn.services.folders.name, draft.own_paths())))

    def _summary(self) -> str:
        turn, samples = self._turn, counted(self._samples, "sample")
        if not turn.fork.files:
            return f"Nothing usable came of {samples}; say more exactly what is wrong, or switch model."
        said = f"Changed {self._names(turn.fork)}, after {samples}."
        if self._standing is None:
            return said
        if self._standing.check.passed and self._standing.check.doubt:
            return f"{said} `{self._standing.check.command}` passes, but may have tested something else."
        return f"{said} `{self._standing.check.command}` {'passes' if self._standing.check.passed else 'fails'}."


def _is_about(turn: Turn, failure: CheckResult) -> bool:
    """Whether the request is to be judged by a check that was failing before it."""
    is_a_report_of_a_symptom = not turn.wants_change
    return is_a_report_of_a_symptom or speaks_of_failure(turn.request.message, failure.whole_output)
