"""A rewrite: one request with no tools gives a block's new text, and the runtime works out the hunks."""

from __future__ import annotations

import asyncio
import textwrap
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import PurePath

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.errors import KognisantError, ModelError, Refusal, TurnFailure
from kognisant_lsp.core.base.events import RetractEvent
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.messages import Message, Reply
from kognisant_lsp.core.base.turns import Classification, Contract
from kognisant_lsp.core.base.wording import paragraphs
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.budget import message_tokens, tokens_in
from kognisant_lsp.core.context.instructions import project_instructions
from kognisant_lsp.core.strategies.rewrite_surroundings import surroundings
from kognisant_lsp.core.strategies.rewrite_target import RewriteTarget, find_target
from kognisant_lsp.core.syntax.outcomes import Placed, Refused
from kognisant_lsp.core.text.lines import clipped, content
from kognisant_lsp.core.tools.tool import draftable
from kognisant_lsp.core.turn.masking import fit_for_file, may_read, with_values_of
from kognisant_lsp.core.turn.reply_display import asks_for_tools
from kognisant_lsp.core.turn.requests import ask_aside
from kognisant_lsp.core.turn.sampling import Sample, Sampler, take_if_allowed
from kognisant_lsp.core.turn.turn_context import Outcome, TurnContext
from kognisant_lsp.core.turn.user_messages import cost_in_words
from kognisant_lsp.core.workspace.hidden_files import hidden_by

_LINES_ABOVE_CURSOR, _LINES_BELOW_CURSOR = 30, 10
_MOST_EARLIER_CHARACTERS = 1200
_MOST_REWRITTEN_TOKENS = 5000
_SPARE_REPLY_TOKENS = 700
_FIRST_TEMPERATURES, _LATER_TEMPERATURES = (0.1, 0.7), (1.0,)
"""The first sample gets a second request if its reply is unusable."""


class _AsksForTools(Exception):
    """The model says that other files must change too."""


@dataclass(frozen=True)
class Rewrite:
    target: RewriteTarget
    system: Message
    user: Message


async def at_the_focus(turn: TurnContext) -> Outcome | None:
    """Rewrite the selection or the block at the cursor. It declines if the model asks for tools."""
    if turn.request.is_retry:
        turn.draft.restore(())  # It holds at most a sample that failed its check.
    if (rewrite := await prepare_rewrite(turn)) is None:
        return None
    cost = cost_in_words(message_tokens([rewrite.system]), 0, 0, message_tokens([rewrite.user]))
    turn.events.plan(Classification.COMPLEX, cost, is_rewrite=True)
    try:
        return _recorded(turn, rewrite, await _sample(turn, rewrite))
    except _AsksForTools:
        return None


async def of_what_is_meant(turn: TurnContext) -> Outcome | None:
    """Rewrite the one clear target of a message, for a model that does not drive tools. It declines if that fails."""
    try:
        if (rewrite := await prepare_rewrite(turn, is_fallback=True)) is None:
            return None
        turn.events.progress(f"{rewrite.target.passage.name} is tried as a rewrite")
        outcome = await _sample(turn, rewrite)
        if turn.draft.files:
            return _recorded(turn, rewrite, outcome)
    except _AsksForTools:
        pass
    except KognisantError as error:
        if isinstance(error, ModelError) and "tool_loop" not in turn.activity.strategies:
            raise  # There is no answer to fall back on, and the next strategy would meet the same fault.
        turn.services.reporter.log_failure(error)
        turn.draft.restore(())
    turn.events.emit(RetractEvent())
    return None


async def prepare_rewrite(turn: TurnContext, *, is_fallback: bool = False) -> Rewrite | None:
    """Make the request. Gives None if there is no clear target, or it is too long to be sent and come back whole."""
    target, focus = await asyncio.to_thread(find_target, turn), turn.request.focus
    if target is None or tokens_in(target.passage.code) > min(_MOST_REWRITTEN_TOKENS, turn.model.window / 3):
        return None
    if not await may_read(turn, target.path):
        raise Refusal(f"{target.passage.name} was not sent to the model.")
    if not is_fallback and focus and target.path != focus.path:
        return None
    if target.about and focus and not await may_read(turn, focus.path):
        raise Refusal(f"{target.about.name} was not sent to the model.")
    system = prompts.REWRITE if target.passage.code else prompts.INSERT if target.passage.lines else prompts.CREATE
    may_need_tools = turn.request.style != "rewrite" or (turn.request.is_revision and turn.model.profile != "small")
    if may_need_tools and not is_fallback:
        system += prompts.MAY_ASK_FOR_TOOLS
    instructions, around = await asyncio.to_thread(_rules_and_surroundings, turn, target)
    system = paragraphs(system, instructions)
    earlier = "" if is_fallback else _earlier(turn)
    # Copying a long doc comment takes a local model longer than the change, and a small one runs on in its examples.
    contract, language = turn.request.contract, target.passage.language
    is_about_comments = contract is Contract.DOCUMENT or (contract is Contract.TYPES and language.has_types_in_comments)
    shown = _shown(target.passage, is_documented=contract is None or is_about_comments or turn.has_full_profile)
    code = [shown, f"The selected code, in {_shown(target.about)}" if target.about else ""]
    user = paragraphs(earlier, around, *code, _pointer(target), turn.request.with_attachments)
    return Rewrite(target, Message("system", system), Message("user", user))


async def ask_for_code(
    turn: TurnContext,
    messages: Sequence[Message],
    temperature: float,
    most_tokens: int,
    is_afterword: Callable[[str, str], bool],
) -> Reply:
    """Send a request whose reply is code. A local model that runs on would hold the user for minutes, so it is cut."""
    skips_reasoning, is_local = not turn.settings.rewrite_reasoning, turn.model.is_local
    most = turn.budget.reply(message_tokens(messages))
    if skips_reasoning and is_local and not turn.models.self_model.capabilities(turn.model.name).get("always_reasons"):
        most = min(most, most_tokens)
    afterword = is_afterword if is_local else None
    return await ask_aside(
        turn, messages, temperature, max_tokens=most, skip_reasoning=skips_reasoning, is_afterword=afterword
    )


async def _sample(turn: TurnContext, rewrite: Rewrite) -> Outcome:
    """Draw until a sample passes the check, and take it. If none does, the first stands."""
    sampler, is_fix = Sampler(turn), turn.intent.is_about_a_failure and not turn.intent.is_question

    async def draw(attempt: int, _: Sample | None) -> Sample | None:
        if not (attempt and sampler.first and sampler.first.result):
            return await _draw(turn, rewrite, rewrite.user, _FIRST_TEMPERATURES)
        told = prompts.SAMPLE_AGAIN.format(output=fenced(sampler.first.result.output))
        try:
            sample = await _draw(
                turn, rewrite, Message("user", f"{rewrite.user.content}\n\n{told}"), _LATER_TEMPERATURES
            )
        except (TurnFailure, _AsksForTools) as failure:
            turn.services.reporter.log(f"A sample was not used. {failure}")
            return None
        return sample if sample.work.files else None

    def is_enough(sample: Sample) -> bool:
        check = sample.result.check if sample.result else None
        # A check that was failing already says nothing against a docstring.
        return check is None or check.passed or (check.failed_before and not is_fix and sampler.count == 1)

    try:
        best = await sampler.best(draw, is_enough, checks_unchanged=is_fix)
    except BaseException:
        if sampler.first:  # For `/keep`.
            turn.draft.absorb(sampler.first.work)
        raise
    assert best
    await take_if_allowed(turn, best.work, f"Edit {rewrite.target.passage.name}")
    return Outcome(best.reply, best.result if turn.draft.files else None, notes=best.notes)


async def _draw(turn: TurnContext, rewrite: Rewrite, user: Message, temperatures: Sequence[float]) -> Sample:
    target, messages = rewrite.target, [rewrite.system, user]
    most_tokens = 3 * tokens_in(target.passage.code) + _SPARE_REPLY_TOKENS
    for temperature in temperatures:
        reply = await ask_for_code(
            turn, messages, temperature, most_tokens, partial(syntax.afterword.talks_after_rewriting, target.passage)
        )
        answer = reply.message.content
        if asks_for_tools(reply):
            raise _AsksForTools
        if reply.cut_off:
            advice = "try again, or select less code"
            raise TurnFailure(f"The reply of {turn.model.name} was cut off, so nothing is proposed; {advice}.")
        if not answer.strip():
            raise TurnFailure(f"{turn.model.name} gave an empty reply; try again, or switch model.")
        try:
            return await asyncio.to_thread(_placed, turn, target, answer)
        except Refusal as refusal:
            fault = str(refusal)
            turn.services.reporter.log(fault, answer)
            messages += [reply.message, Message("user", prompts.REWRITE_AGAIN.format(fault=fault))]
    raise TurnFailure(f"{turn.model.name} gave no usable code, so nothing is proposed: {fault}")


def _placed(turn: TurnContext, target: RewriteTarget, reply: str) -> Sample:
    """Draft the reply's code, or raise a `Refusal` for the model. Prose and unchanged code draft nothing."""
    request, work = turn.request, turn.draft.fork()
    # The secrets go back in first, so that the reply's unchanged lines are known as such.
    unmasked = with_values_of(turn, target.path, reply)
    placement = syntax.placing.place_in_passage(
        target.passage, unmasked, request.message, contract=request.contract, about=target.about
    )
    if isinstance(placement, Refused):
        raise Refusal(placement.reason)
    if not isinstance(placement, Placed):
        return Sample(work, reply)
    text = fit_for_file(turn, target.path, placement.texts[target.passage.name])
    work.revise(target.path, target.seen, draftable(text))
    return Sample(work, reply, notes=placement.notes)


def _recorded(turn: TurnContext, rewrite: Rewrite, outcome: Outcome) -> Outcome:
    """Put the exchange into the conversation, so that a later message can refer to it."""
    conversation, message = turn.conversation, turn.request.message
    if conversation.current:
        conversation.say(Message("user", prompts.GO_ON), internal=True)
    else:
        conversation.say_typed(message, Message("user", paragraphs(_shown(rewrite.target.passage), message)))
    conversation.say(Message("assistant", outcome.answer))
    return outcome


def _rules_and_surroundings(turn: TurnContext, target: RewriteTarget) -> tuple[str, str]:
    instructions = project_instructions(turn.services, turn.model.window, [target.path])
    if hidden_by(turn.services.folders, target.path):  # The user has handed over only the selection.
        return instructions, ""
    return instructions, surroundings(target.passage, is_full_profile=turn.has_full_profile)


def _shown(passage: syntax.passage.Passage, *, is_documented: bool = True) -> str:
    if not passage.lines:
        return f"{passage.name} is empty."
    at = passage.span.start
    around = [
        *passage.lines[max(0, at - _LINES_ABOVE_CURSOR) : at],
        syntax.passage.CURSOR,
        *passage.lines[at : at + _LINES_BELOW_CURSOR],
    ]
    code = passage.code if is_documented else passage.undocumented_code
    code = code or "\n".join(clipped(content(line), 200) for line in around)
    return f"{passage.name}:\n" + fenced(code, PurePath(passage.name).suffix.lstrip("."))


def _pointer(target: RewriteTarget) -> str:
    return "The selected part:\n" + fenced(textwrap.dedent(target.pointed_at)) if target.pointed_at else ""


def _earlier(turn: TurnContext) -> str:
    """Quote the last answer for "do that", unless it was a rewrite, whose result is in the code already."""
    if turn.request.is_revision:
        return (
            prompts.ASKED_BEFORE.format(request=turn.review.first_request).strip() if turn.review.first_request else ""
        )
    answer = "" if turn.review.draft.files else turn.conversation.last_answer
    return f"You said before:\n{clipped(answer, _MOST_EARLIER_CHARACTERS)}" if answer else ""
