"""Commands about running commands."""

import asyncio
from dataclasses import replace
from functools import partial

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.turns import TurnResult
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.usual_check import usual_check
from kognisant_lsp.core.slash.command import SlashCall, bullets
from kognisant_lsp.core.strategies.repair.entry import fix_tests
from kognisant_lsp.core.text.reply_code import fenced
from kognisant_lsp.core.turn.checks import Checker
from kognisant_lsp.core.turn.phases import run_turn


async def check(call: SlashCall) -> str:
    turn = call.turn
    if not turn.review.draft.files:
        return "No proposal is pending, so there is nothing to check."
    command = await _command(call, "check")
    finding = await turn.stoppably(Checker(turn, command).check(turn.review.draft))
    if finding is None:
        return "The check did not run."
    async with turn.session.changing():
        turn.review.check = finding.check
    if finding.check.passed and finding.check.doubt:
        return f"`{command}` passes, but that proves nothing: {finding.check.doubt.rstrip('.')}."
    return (
        f"`{command}` passes on the proposal."
        if finding.check.passed
        else f"`{command}` fails:\n\n{fenced(finding.output)}"
    )


async def allowed(call: SlashCall) -> str:
    permits = call.services.stores.permits
    if call.argument.lower() == "clear":
        await asyncio.to_thread(permits.clear, "commands")
        await asyncio.to_thread(permits.clear, "command_families")
        call.turn.conversation.always_allowed.clear()
    elif call.argument:
        raise UsageError("Write /allowed, or /allowed clear.")
    rows = [f"`{each}`" for each in await asyncio.to_thread(permits.all, "commands")]
    rows += [f"`{each}`, also with more arguments" for each in await asyncio.to_thread(permits.all, "command_families")]
    rows += [f"`{each}`, also with more arguments (from the settings)" for each in call.turn.settings.allow_commands]
    return bullets(rows, "No command is always allowed in this project.")


async def fix(call: SlashCall) -> str | TurnResult:
    turn = call.turn
    if turn.settings.mode == "plan":
        raise UsageError("Plan mode changes nothing; /mode execute leaves it.")
    command = await _command(call, "fix")
    turn.request = replace(turn.request, message=prompts.FIX_TESTS.format(command=command), focus=None, style="task")
    return await run_turn(turn, call.proposals, partial(fix_tests, command=command))


async def _command(call: SlashCall, name: str) -> str:
    turn = call.turn
    earlier = turn.review.check.command if turn.review.check else None
    command = call.argument or turn.settings.check_command or earlier
    if not (command := command or await asyncio.to_thread(usual_check, call.services.folders.first)):
        raise UsageError(f"Say which command checks this project: /{name} COMMAND, or set check_command.")
    return command
