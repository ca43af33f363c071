"""A model's command, from its approval to the result that the model reads."""

import asyncio
import re
import shlex
from collections.abc import Callable
from dataclasses import replace

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.permissions.actions import RunWithNetwork
from kognisant_lsp.core.tools.shell_requests import (
    CommandRequest,
    ReadProcessRequest,
    ShellRequest,
    StartProcessRequest,
)
from kognisant_lsp.core.tools.tool import ToolContext, ToolResult
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.shell.catching_up import may_run_in_project
from kognisant_lsp.core.turn.shell.model_process import read_process, start_process
from kognisant_lsp.core.turn.shell.permission import may_run_on_draft
from kognisant_lsp.core.turn.shell.report import command_spec, folder_name, most_output_bytes, outcome_of, refuse_denied
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.runner import CommandResult, CommandSpec

_LACKED_NETWORK = re.compile(
    r"network is unreachable|failure in name resolution|could not resolve host|name or service not known"
    r"|ENOTFOUND|EAI_AGAIN|ENETUNREACH|dns error",
    re.IGNORECASE,
)


async def run_for_model(
    turn: TurnSetup, show: Callable[[str], None], context: ToolContext, request: ShellRequest
) -> ToolResult:
    match request:
        case CommandRequest():
            return await _run_command(turn, show, context, request)
        case StartProcessRequest():
            return await start_process(turn, show, context, request)
        case ReadProcessRequest():
            return await read_process(turn, show, request)


async def _run_command(
    turn: TurnSetup, show: Callable[[str], None], context: ToolContext, request: CommandRequest
) -> ToolResult:
    services, command, folder = turn.services, request.command, request.folder
    name = folder_name(services.folders, folder)
    if not await (
        may_run_in_project(turn, command, name)
        if request.in_project
        else may_run_on_draft(services, turn.approvals, command, folder=folder)
    ):
        refuse_denied(turn.activity, command)
    spec = command_spec(services, turn.settings, command, request.seconds, most_output_bytes(context), show)
    spec = replace(spec, folder=folder, loopback=turn.processes.loopback)
    if not request.in_project:
        ran = await _run_on_draft(turn, spec, context.draft)
    elif await asyncio.to_thread(folder.is_dir):
        ran = await services.runner.run_in_project(spec)
    else:
        raise Refusal(f"{name} exists only in the draft: leave out in_project, or choose another cwd.")
    if ran.ended.exit_code is not None:
        # It may be remembered as a command that works, which it does only there.
        turn.activity.commands.append(
            (f"cd {shlex.quote(name)} && {command}" if name else command, ran.ended.exit_code)
        )
    outcome = outcome_of(context, ran)
    if spec.settings.mode == "plan":
        return replace(outcome, text=f"{outcome.text}\n{prompts.WRITES_DROPPED}")
    return outcome


async def _run_on_draft(turn: TurnSetup, spec: CommandSpec, draft: Draft) -> CommandResult:
    """A command that fails for want of a network is run again with one, if the user grants it."""
    runner, before = turn.services.runner, draft.files
    ran = await runner.run_on_draft(spec, draft, keeps_writes=spec.settings.mode != "plan")
    reach = (await runner.confinement(spec.settings)).reach
    was_cut_off = not spec.network and "network" not in reach
    lacked_it = was_cut_off and ran.ended.exit_code and _LACKED_NETWORK.search(ran.ended.output)
    again = RunWithNetwork(spec.command, reach, folder_name(turn.services.folders, spec.folder))
    if lacked_it and await turn.approvals.allows(again):
        draft.restore(before)
        return await runner.run_on_draft(replace(spec, network=True), draft, keeps_writes=True)
    return ran
