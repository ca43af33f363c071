"""A model's command, from its approval to the result that the model reads."""

import re
from collections.abc import Callable
from dataclasses import replace

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.context import prompts
from kognisant_lsp.core.permissions.actions import RunWithNetwork
from kognisant_lsp.core.tools.tool import ToolContext, ToolResult
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.shell.catching_up import may_run_in_project
from kognisant_lsp.core.turn.shell.permission import may_run_on_draft
from kognisant_lsp.core.turn.shell.report import command_spec, outcome_of
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.runner import CommandResult, CommandSpec

_LACKED_NETWORK = re.compile(
    r"network is unreachable|failure in name resolution|could not resolve host|name or service not known"
    r"|ENOTFOUND|EAI_AGAIN|ENETUNREACH|dns error",
    re.IGNORECASE,
)


async def run_for_model(
    turn: TurnSetup, show: Callable[[str], None], context: ToolContext, command: str, seconds: float, in_project: bool
) -> ToolResult:
    services = turn.services
    if not await (
        may_run_in_project(turn, command) if in_project else may_run_on_draft(services, turn.approvals, command)
    ):
        turn.activity.denied_commands.append(command)
        raise Refusal("The user did not allow this command.")
    spec = command_spec(services, turn.settings, command, seconds, context.most_characters, show)
    ran = await (turn.services.runner.run_in_project(spec) if in_project else _run_on_draft(turn, spec, context.draft))
    ended = ran.ended
    if ended.exit_code is not None:
        turn.activity.commands.append((command, ended.exit_code))
    outcome = outcome_of(services.folders, ran)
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
    if lacked_it and await turn.approvals.allows(RunWithNetwork(spec.command, reach)):
        draft.restore(before)
        return await runner.run_on_draft(replace(spec, network=True), draft, keeps_writes=True)
    return ran
