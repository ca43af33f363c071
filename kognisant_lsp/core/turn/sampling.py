"""What follows a failed check: the model's next steps, or another sample of a rewrite."""

import asyncio
from dataclasses import replace

from kognisant_lsp.core.base.errors import TurnFailure
from kognisant_lsp.core.base.events import RetractEvent
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.usual_check import usual_check
from kognisant_lsp.core.storage.files import StorageError
from kognisant_lsp.core.strategies.rewrite import Rewrite, run_rewrite
from kognisant_lsp.core.strategies.tool_loop import run_steps
from kognisant_lsp.core.text.reply_code import fenced
from kognisant_lsp.core.turn.check_purpose import is_meant_to_mend
from kognisant_lsp.core.turn.checks import MEANT_TO_FIX, Checker, CheckResult
from kognisant_lsp.core.turn.turn_context import Turn
from kognisant_lsp.core.workspace.check import Check

_MOST_CORRECTIONS = 2
_SAMPLING_TEMPERATURE = 1.0


async def check_steps(turn: Turn, answer: str) -> str:
    """Check the draft, and send a failure back to the model. Gives the last answer."""
    if not (command := await _command(turn)):
        return answer
    checker = Checker(turn, command)
    finding = await checker.check(turn.fork)
    for _ in range(_MOST_CORRECTIONS):
        if finding is None or finding.check.passed:
            break
        turn.say(Message("user", finding.for_model), internal=True)
        checked = turn.fork.files
        answer = await run_steps(turn)
        if turn.fork.files == checked:
            break
        finding = await checker.check(turn.fork)
    conclude(turn, finding)
    return answer


async def check_rewrite(turn: Turn, rewrite: Rewrite, answer: str) -> str:
    """Sample on a fresh fork until one passes. If none does, the first stands."""
    # A fix that came back unchanged is a failed sample too.
    is_fix = turn.is_checked and bool(MEANT_TO_FIX.search(turn.request.message))
    if not (command := await _command(turn) or (turn.settings.check_command if is_fix else None)):
        return answer
    checker = Checker(turn, command)
    deadline = turn.services.clock.monotonic() + turn.settings.sampling_seconds
    finding = await checker.check(turn.fork)
    if finding and _is_worth_sampling(turn, finding.check):
        informed = _told_of(rewrite, finding)
        answer, finding = await _first_that_passes(turn, informed, checker, deadline) or (answer, finding)
    conclude(turn, finding)
    return answer


def _is_worth_sampling(turn: Turn, check: Check) -> bool:
    # A check that was failing already says nothing against a docstring.
    return not check.passed and (not check.failed_before or bool(MEANT_TO_FIX.search(turn.request.message)))


def _told_of(rewrite: Rewrite, finding: CheckResult) -> Rewrite:
    system, user = rewrite.messages
    told = prompts.SAMPLE_AGAIN.format(output=fenced(finding.output))
    return replace(rewrite, messages=(system, user.with_content(f"{user.content}\n\n{told}")))


async def _first_that_passes(
    turn: Turn, rewrite: Rewrite, checker: Checker, deadline: float
) -> tuple[str, CheckResult] | None:
    """However it ends, the fork then holds that sample, or else what it held before."""
    kept = turn.fork.files
    tried = [[change.text for change in turn.fork.changes()]]
    try:
        for _ in range(turn.settings.sampling_tries - 1):
            if turn.services.clock.monotonic() >= deadline:
                break
            sample = await _sample(turn, rewrite)
            if sample and (texts := [change.text for change in turn.fork.changes()]) and texts not in tried:
                tried.append(texts)
                if (finding := await checker.check(turn.fork)) and finding.check.passed:
                    kept = turn.fork.files
                    return sample, finding
            turn.emit(RetractEvent())
    finally:
        turn.fork.restore(kept)
    return None


async def _sample(turn: Turn, rewrite: Rewrite) -> str | None:
    turn.fork.restore(())
    try:
        return await run_rewrite(turn, rewrite, temperatures=(_SAMPLING_TEMPERATURE,))
    except TurnFailure as failure:
        turn.services.reporter.log(str(failure))
        return None


def conclude(turn: Turn, finding: CheckResult | None, *, had_to_pass: bool = False) -> None:
    """Record the last check of the turn's draft. Every strategy ends with this."""
    finding = finding if turn.fork.files else None
    turn.check = finding.check if finding else None
    turn.tally.broke_check, turn.tally.was_meant_to_mend_check = False, had_to_pass
    if finding and not finding.check.passed:
        turn.tally.broke_check = finding.broke_it
        turn.tally.was_meant_to_mend_check |= _was_meant_to_mend(turn, finding)
        also = ", as it does without it" * finding.check.failed_before
        turn.services.reporter.log(f"{finding.check.command} failed", finding.output)
        turn.notice("warning", f"The check fails on this proposal{also}; /log has its output.")


def _was_meant_to_mend(turn: Turn, finding: CheckResult) -> bool:
    request = turn.request
    # A message that asks for no change, and got one, has reported a symptom.
    is_a_report = request.style == "chat" and turn.agenda is None and not turn.wants_change
    return is_a_report or is_meant_to_mend(request.message, finding.check.command, finding.whole_output)


async def _command(turn: Turn) -> str | None:
    if not (turn.fork.files and turn.is_checked):
        return None
    if not turn.settings.check_command:
        await offer_check_once(turn)
    return turn.settings.check_command


async def offer_check_once(turn: Turn) -> None:
    def first_offer() -> str | None:
        permits = turn.services.stores.permits
        if "check" in permits.all("offers") or not (command := usual_check(turn.services.folders.first)):
            return None
        permits.add("offers", "check")
        return command

    try:
        if command := await asyncio.to_thread(first_offer):
            turn.notice("info", f'To test a proposal before you accept it: /check, or set check_command = "{command}".')
    except StorageError as error:
        turn.could_not_save(str(error))
