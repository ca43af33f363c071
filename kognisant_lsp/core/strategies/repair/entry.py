"""The two ways onto the guided path: a request for a change, and `/fix`."""

import asyncio
import re

from kognisant_lsp.core.base.events import PhaseEvent
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.context.attachments import close_stopped_attempt
from kognisant_lsp.core.context.mentions import mentioned_files
from kognisant_lsp.core.strategies.repair.project_code import is_code_name
from kognisant_lsp.core.strategies.repair.repair import Repair
from kognisant_lsp.core.text.reply_code import fenced
from kognisant_lsp.core.turn.checks import MEANT_TO_FIX
from kognisant_lsp.core.turn.sampling import offer_check_once
from kognisant_lsp.core.turn.turn_context import Turn

_ASKS_FOR_TESTS = re.compile(
    r"^\W*(?:please )?(?:write|add|create|generate) (?:(?!to |for |in )\w+ ){0,3}tests?\b", re.I
)


async def guided_change(turn: Turn, *, needs_a_failure: bool = False) -> str | None:
    """Gives the answer, or None if the request is not for this path. The conversation holds the request already."""
    command = turn.settings.check_command if turn.is_checked else None
    if needs_a_failure and not (command and MEANT_TO_FIX.search(turn.request.message)):
        return None
    if not await asyncio.to_thread(_is_about_existing_code, turn):
        return None
    repair = Repair(turn, command)
    before = await repair.look()
    if needs_a_failure and (before is None or before.check.passed):
        return None
    if answer := await repair.run(keeps_a_failure=not turn.request.background):
        turn.say(Message("assistant", answer))
        if turn.fork.files and turn.is_checked and not command:
            await offer_check_once(turn)
    return answer


async def fix_tests(turn: Turn, command: str) -> str:
    """The plan and execute phases of `/fix`. Only what leaves fewer tests failing is proposed."""
    turn.emit(PhaseEvent(phase="plan", line=f"📋 COMPLEX → fixing what fails in {command}", classification="COMPLEX"))
    turn.emit(PhaseEvent(phase="execute"))
    repair = Repair(turn, command)
    before = await repair.look()
    if before is None or before.check.passed:
        answer = f"`{command}` passes, so there is nothing to fix." if before else "The check did not run."
    elif (found := await repair.run(keeps_a_failure=False)) is None:
        answer = f"`{command}` fails, but its output leads to no code of this project:\n\n{fenced(before.output)}"
    else:
        answer = found
    close_stopped_attempt(turn)
    turn.say(Message("user", turn.request.message), typed=turn.request.message)
    turn.say(Message("assistant", answer))
    return answer


def _is_about_existing_code(turn: Turn) -> bool:
    """A selection, new tests, a document and a new file on its own are each one plain rewrite."""
    request = turn.request
    if (request.focus and request.focus.span) or _ASKS_FOR_TESTS.match(request.message):
        return False
    mentions = mentioned_files(request.message, turn.fork, turn.services.folders)
    is_a_report = bool(MEANT_TO_FIX.search(request.message))
    return not mentions or is_a_report or any(each.exists and is_code_name(each.path) for each in mentions)
