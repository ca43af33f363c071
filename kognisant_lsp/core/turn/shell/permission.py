"""Gathering the facts by which the table of permissions judges a turn's command."""

from kognisant_lsp.core.permissions.actions import RunInProject, RunOnDraft
from kognisant_lsp.core.permissions.rulings import Ask
from kognisant_lsp.core.turn.shell.catching_up import offer_to_catch_up, unseen_files
from kognisant_lsp.core.turn.shell.report import has_network
from kognisant_lsp.core.turn.turn_context import Turn


async def may_run_on_draft(turn: Turn, command: str, *, is_check: bool = False) -> bool:
    confinement = await turn.services.runner.confinement(turn.settings)
    if confinement.fault and not confinement.is_confined:
        turn.services.reporter.log_once(f"Commands are not confined: {confinement.fault}")
    return await turn.asker.allows(RunOnDraft(command, confinement.reach, has_network(turn), is_check))


async def may_run_in_project(turn: Turn, command: str) -> bool:
    if isinstance(await turn.asker.ruling(RunInProject(command)), Ask):  # Nothing is accepted for one that cannot run.
        await offer_to_catch_up(turn)
    return await turn.asker.allows(RunInProject(command, await unseen_files(turn)))
