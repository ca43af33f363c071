"""The two ways onto the guided path: a request for a change, and `/fix`."""

import asyncio
from dataclasses import replace

from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.base.wording import without_middle
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.mentions import mentioned_files
from kognisant_lsp.core.strategies import tool_loop
from kognisant_lsp.core.strategies.repair.handing_over import model_to_hand_over_to
from kognisant_lsp.core.strategies.repair.repair import Repair
from kognisant_lsp.core.text.failures import failure_report
from kognisant_lsp.core.text.file_kinds import is_code_name
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.turn.checks import CheckResult
from kognisant_lsp.core.turn.turn_context import Outcome, TurnContext
from kognisant_lsp.core.turn.user_messages import open_exchange

_MOST_FAILURE_CHARACTERS, _MOST_NAMED = 30_000, 8


async def change(turn: TurnContext, *, needs_a_failure: bool = False) -> Outcome | None:
    """Make the change that was asked for. It declines if the request leads to no code, or is one plain rewrite."""
    if not turn.conversation.current:
        turn.events.plan(Classification.COMPLEX, "guided: the code is found for the model, which gets no tools")
    await open_exchange(turn)
    if not await asyncio.to_thread(_is_about_existing_code, turn):
        return None
    before = await turn.checker.check(turn.draft) if turn.checker else None
    if needs_a_failure and (before is None or before.check.passed):
        return None
    if before and before.suite.start_fault:
        turn.events.notice("warning", _could_not_start(before))
    repair = Repair(turn, before)
    if outcome := await repair.run(keeps_a_failure=not turn.request.background):
        if stronger := await model_to_hand_over_to(turn, outcome):
            turn.conversation.say(Message("user", _findings(stronger, repair, before, outcome)), internal=True)
            return await _with_tools(stronger, had_to_pass=outcome.had_to_pass)
        turn.conversation.say(Message("assistant", outcome.answer))
    return outcome


async def fix_tests(turn: TurnContext) -> Outcome:
    """Propose only what leaves fewer tests failing."""
    assert turn.checker
    command, conversation = turn.checker.command, turn.conversation
    turn.events.plan(Classification.COMPLEX, f"fixing what fails in {command}")
    before = await turn.checker.check(turn.draft)
    if before is None:
        outcome = Outcome("The check did not run.")
    elif before.check.passed:
        outcome = Outcome(f"`{command}` passes, so there is nothing to fix.", before if turn.draft.files else None)
    elif before.suite.start_fault:
        outcome = Outcome(f"{_could_not_start(before)} No change to the code was tried.")
    elif turn.has_full_profile:
        await open_exchange(turn, _failure_for(turn, before))
        return await _with_tools(turn, had_to_pass=True)
    else:
        lost = Outcome(
            f"`{command}` fails, but its output leads to no code of this project:\n\n{fenced(before.output)}"
        )
        outcome = await (repair := Repair(turn, before)).run(keeps_a_failure=False) or lost
        if stronger := await model_to_hand_over_to(turn, outcome):
            await open_exchange(stronger, _findings(stronger, repair, before, outcome))
            return await _with_tools(stronger, had_to_pass=True)
    conversation.say_typed(turn.request.message)
    conversation.say(Message("assistant", outcome.answer))
    return outcome


async def _with_tools(turn: TurnContext, *, had_to_pass: bool) -> Outcome:
    turn.inbox.open()
    outcome = await tool_loop.run(turn, may_give_up=False)
    assert outcome
    return replace(outcome, had_to_pass=had_to_pass, came_to_nothing=not turn.draft.files)


def _failure_for(turn: TurnContext, failed: CheckResult) -> str:
    room = min(turn.budget.result_characters, _MOST_FAILURE_CHARACTERS) // 3
    return prompts.FAILURE.format(output=fenced(without_middle(failure_report(failed.whole_output), room, 2 * room)))


def _findings(turn: TurnContext, repair: Repair, before: CheckResult | None, outcome: Outcome) -> str:
    """What a stronger model is told of the work so far."""
    failed, name = outcome.check or (before if outcome.had_to_pass else None), turn.services.folders.name
    suspects = [f"{name(each.path)}:{each.entry.head + 1} {each.entry.name}" for each in repair.suspects[:_MOST_NAMED]]
    told = prompts.TAKE_OVER.format(summary=outcome.answer, suspects="\n".join(suspects))
    return f"{_failure_for(turn, failed)}\n\n{told}" if failed else told


def _could_not_start(result: CheckResult) -> str:
    why = clipped(result.suite.start_fault or "", 200).rstrip(".")
    return f"`{result.check.command}` could not start its tests: {why}."


def _is_about_existing_code(turn: TurnContext) -> bool:
    """A selection, new tests, a document and a new file on its own are each one plain rewrite."""
    request = turn.request
    if (request.focus and request.focus.span) or turn.intent.asks_for_tests:
        return False
    mentions = mentioned_files(request.message, turn.draft, turn.services.folders)
    return (
        not mentions
        or turn.intent.is_about_a_failure
        or any(each.exists and is_code_name(each.path) for each in mentions)
    )
