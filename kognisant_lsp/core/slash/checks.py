"""Commands about running commands."""

import asyncio

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.markdown import fenced
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.context.usual_check import usual_check
from kognisant_lsp.core.slash.command import SlashCall, bullets
from kognisant_lsp.core.turn.checks import Checker
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.workspace.review import Review


async def check(call: SlashCall) -> str:
    setup = await call.set_up()
    review = setup.review
    if not review.draft.files:
        return "No proposal is pending, so there is nothing to check."
    command = await _command(call, review, "check")
    result = await call.running.stoppably(Checker(setup, command).check(review.draft))
    if result is None:
        return "The check did not run."
    async with call.session.changing():
        review.check = result.check
    if result.check.passed and result.check.doubt:
        return f"`{command}` passes, but that proves nothing: {result.check.doubt.rstrip('.')}."
    return (
        f"`{command}` passes on the proposal."
        if result.check.passed
        else f"`{command}` fails:\n\n{fenced(result.output)}"
    )


async def allowed(call: SlashCall) -> str:
    permits = call.services.stores.permits
    if call.argument.lower() == "clear":
        await asyncio.to_thread(permits.clear, "commands")
        await asyncio.to_thread(permits.clear, "command_families")
        await asyncio.to_thread(permits.clear, "agents")
        call.session.grants.clear()
    elif call.argument:
        raise UsageError("Write /allowed, or /allowed clear.")
    rows = [f"`{each}`" for each in await asyncio.to_thread(permits.all, "commands")]
    rows += [f"`{each}`, also with more arguments" for each in await asyncio.to_thread(permits.all, "command_families")]
    rows += [f"`{each}`, also with more arguments (from the settings)" for each in call.settings.allow_commands]
    agents = dict.fromkeys(each.rpartition(" ")[0] for each in await asyncio.to_thread(permits.all, "agents"))
    rows += [f"The outside agent `{each}`" for each in agents]
    return bullets(rows, "No command is always allowed in this project.")


async def fix(call: SlashCall) -> TurnSetup:
    if call.settings.mode == "plan":
        raise UsageError("Plan mode changes nothing; /mode execute leaves it.")
    command = await _command(call, (await call.set_up()).review, "fix")
    message = prompts.FIX_TESTS.format(command=command)
    return await call.set_up(message=message, focus=None, style="task", strategy="fix_tests", check_command=command)


async def _command(call: SlashCall, review: Review, name: str) -> str:
    command = call.argument or call.settings.check_command or (review.check.command if review.check else None)
    if not (command := command or await asyncio.to_thread(usual_check, call.services.folders.first)):
        raise UsageError(f"Say which command checks this project: /{name} COMMAND, or set check_command.")
    return command
