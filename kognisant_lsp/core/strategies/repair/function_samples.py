"""Samples in which the model rewrites whole functions, each from a request with some new suspects."""

import asyncio
from collections.abc import Sequence
from dataclasses import replace

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.budget import tokens_in
from kognisant_lsp.core.context.intent import ends_with_question
from kognisant_lsp.core.strategies.repair.brief import Brief
from kognisant_lsp.core.strategies.repair.excerpts import Excerpts
from kognisant_lsp.core.strategies.rewrite import ask_for_code
from kognisant_lsp.core.syntax.outcomes import Placed, Placement, Prose, Refused
from kognisant_lsp.core.text.failures import symptoms_in
from kognisant_lsp.core.tools.tool import draftable
from kognisant_lsp.core.turn.checks import CheckResult
from kognisant_lsp.core.turn.sampling import Sample
from kognisant_lsp.core.turn.turn_context import TurnContext
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.edits_to_tests import with_tests_as_they_were

_FIRST_TEMPERATURE, _LATER_TEMPERATURE = 0.1, 0.8
_SPARE_TOKENS = 300


class ModelAnswers(Exception):
    """The model's first reply is words for the user, which are its argument."""


class FunctionSamples:
    """A near miss gets one follow-up, which a server answers from its cache. Otherwise a fresh start does better."""

    def __init__(
        self, turn: TurnContext, system: Message, first: Brief, excerpts: Excerpts, standing: CheckResult | None
    ) -> None:
        """`standing` is the check on the turn's draft."""
        self._turn, self._system, self._excerpts, self._standing = turn, system, excerpts, standing
        self._first = self._brief = first
        self._has_followed_up = False
        self._refusal: list[Message] = []

    async def draw(self, attempt: int, last: Sample | None) -> Sample | None:
        follow_up = self.follow_up(last)
        earlier = [] if self._refusal else [each.content for each in follow_up[:1]]
        self._has_followed_up, self._refusal = bool(follow_up), []
        if attempt and not follow_up:
            page, suspect = await asyncio.to_thread(self._excerpts.next_page)
            excerpts = [*self._first.excerpts, *page]
            self._brief = replace(self._first, excerpts=excerpts, attempt=self._brief.attempt + 1, pointed_at=suspect)
        messages = [self._system, Message("user", await asyncio.to_thread(lambda: self._brief.message)), *follow_up]
        reply, placement = await self._ask(messages, earlier, _LATER_TEMPERATURE if attempt else _FIRST_TEMPERATURE)
        log = self._turn.services.reporter.log
        if isinstance(placement, Placed):
            try:
                return Sample(await asyncio.to_thread(self._drafted, placement), reply.content, notes=placement.notes)
            except Refusal as fault:
                log(f"A sample was not used. {fault}", reply.content)
        elif isinstance(placement, Refused):
            log(f"A sample was not used. {placement.reason}", reply.content)
            if not self._excerpts.has_more:
                self._refusal = [reply, Message("user", prompts.CORRECT_IT.format(fault=placement.reason))]
        return None

    def follow_up(self, last: Sample | None) -> list[Message]:
        """Give what the next request adds to the last one, or nothing if it starts afresh."""
        return [] if self._has_followed_up else self._refusal or self._near_miss(last)

    def _near_miss(self, last: Sample | None) -> list[Message]:
        """Told that more fails than before, a small model changes the tests."""
        standing = self._standing
        if last is None or last.result is None or standing is None:
            return []
        symptoms = symptoms_in(last.result.whole_output)
        is_no_nearer = last.result.suite.is_worse_than(standing.suite) or symptoms == symptoms_in(standing.whole_output)
        if is_no_nearer and not standing.check.passed:
            return []
        return [Message("assistant", last.reply), Message("user", prompts.STILL_FAILS.format(output=fenced(symptoms)))]

    async def _ask(
        self, messages: Sequence[Message], earlier: Sequence[str], temperature: float
    ) -> tuple[Message, Placement | None]:
        """Give the reply, and its placement unless it was cut off.

        A small model often stops after its plan, or after one file of a rename, and is then asked for the rest.
        """
        brief, is_first = self._brief, self._brief is self._first and len(messages) == 2 and not self._turn.draft.files
        most_tokens = tokens_in(brief.most_repeated) + _SPARE_TOKENS
        is_tested = self._standing is not None and not self._standing.check.passed

        async def placed(messages: Sequence[Message], *begun: str) -> tuple[Message, Placement | None]:
            reply = await ask_for_code(self._turn, messages, temperature, most_tokens, syntax.afterword.only_talks_now)
            if reply.cut_off:
                return reply.message, None
            replies = [*earlier, *begun, reply.message.content]
            try:
                return reply.message, await asyncio.to_thread(brief.placement, replies, is_tested=is_tested)
            except Refusal as refusal:
                return reply.message, Refused(str(refusal))

        first, placement = await placed(messages)
        if isinstance(placement, Placed) and placement.half_renamed:
            asks = " ".join(prompts.STILL_USED.format(**vars(each)) for each in placement.half_renamed)
            rest, whole = await placed([*messages, first, Message("user", asks)], first.content)
            if isinstance(whole, Placed) and not whole.half_renamed:
                return Message("assistant", f"{first.content}\n\n{rest.content}"), whole
        if not isinstance(placement, Prose):
            return first, placement
        if is_first and ends_with_question(first.content):
            raise ModelAnswers(first.content)
        second, placement = await placed([*messages, first, Message("user", prompts.GIVE_THE_CODE)])
        if is_first and isinstance(placement, Prose) and second.content.strip() and not brief.failure.symptoms:
            raise ModelAnswers(second.content)
        return second, placement

    def _drafted(self, placed: Placed) -> Draft:
        work, code = self._turn.draft.fork(), self._brief.code
        for path in dict.fromkeys(each.path for each in self._brief.excerpts):
            seen = code.lines(path)
            if (text := placed.texts.get(code.name(path))) is not None and text != "".join(seen):
                lines = draftable(text)
                if self._brief.failure.symptoms:  # A small model often makes a test agree with the fault.
                    lines = with_tests_as_they_were(path, seen, lines)
                work.revise(path, seen if seen or work.read(path) is not None else None, lines)
        if not work.files:
            raise Refusal("It changes nothing.")
        return work
