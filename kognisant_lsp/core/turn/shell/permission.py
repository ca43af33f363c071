"""Gathering the facts by which the table of permissions judges a command on the draft."""

from pathlib import Path

from kognisant_lsp.core.permissions.actions import RunOnDraft
from kognisant_lsp.core.permissions.asker import Asker
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.turn.shell.report import folder_name, has_network


async def may_run_on_draft(
    services: Services,
    approvals: Asker,
    command: str,
    *,
    is_check: bool = False,
    folder: Path | None = None,
    keeps_running: bool = False,
) -> bool:
    confinement = await services.runner.confinement(approvals.settings)
    if confinement.fault and not confinement.is_confined:
        services.reporter.log_once(f"Commands are not confined: {confinement.fault}")
    network = has_network(services, approvals.settings)
    name = folder_name(services.folders, folder)
    return await approvals.allows(RunOnDraft(command, confinement.reach, network, is_check, name, keeps_running))
