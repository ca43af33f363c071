"""Gathering the facts by which the table of permissions judges whether a proposal is written unreviewed."""

import asyncio

from kognisant_lsp.core.permissions.actions import ApplyUnreviewed, CheckOutcome
from kognisant_lsp.core.permissions.rulings import Circumstances, Deny
from kognisant_lsp.core.permissions.table import decide
from kognisant_lsp.core.session.pipeline_sessions import pipeline_of
from kognisant_lsp.core.turn.check_purpose import is_meant_to_mend
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.turn_context import Outcome
from kognisant_lsp.core.workspace.check import Check
from kognisant_lsp.core.workspace.draft import Draft


def why_work_waits(setup: TurnSetup, outcome: Outcome, added: set[str] | None = None) -> str | None:
    """Say why the turn's edits are not written as its tier or `--apply` asks, if they are not.

    `added` are the turn's hunks, once they have joined the proposal.
    """
    request, result = setup.request, outcome.check
    if (setup.settings.autonomy == "draft" and not request.applies_proposal) or not _hunks_to_check(setup, setup.draft):
        return None
    if result is None:
        return _reason(
            setup, ApplyUnreviewed("not_run" if setup.settings.check_command or outcome.had_to_pass else "unset")
        )
    check = result.check
    was_meant = outcome.had_to_pass or is_meant_to_mend(request.message, check.command, result.whole_output)
    is_partial = (
        added is not None and not request.applies_proposal and not _hunks_to_check(setup, setup.review.draft) <= added
    )
    return _reason(
        setup, ApplyUnreviewed("broken" if result.broke_it else _outcome(check), was_meant, check.doubt, is_partial)
    )


async def why_earlier_work_waits(setup: TurnSetup) -> str | None:
    """Say the same of a proposal that `--apply` finds pending, and to which the turn added nothing."""
    review, check = setup.review, setup.review.check
    if not setup.request.applies_proposal or not _hunks_to_check(setup, review.draft):
        return None
    if check is None:
        return _reason(setup, ApplyUnreviewed("not_run" if setup.settings.check_command else "unset"))
    is_outdated = (await asyncio.to_thread(check.described, review.draft)).passed is None
    was_meant = bool(pipeline_of(setup.session.id)) or is_meant_to_mend(setup.session.request, check.command, "")
    return _reason(setup, ApplyUnreviewed("outdated" if is_outdated else _outcome(check), was_meant, check.doubt))


def _hunks_to_check(setup: TurnSetup, draft: Draft) -> set[str]:
    """Leave out those under `.kognisant/`, such as a spec's, which no check is run on."""
    return {hunk.id for file in draft.files if not setup.services.folders.is_ours(file.path) for hunk in file.all_hunks}


def _outcome(check: Check) -> CheckOutcome:
    return "passed" if check.passed else "fails_as_before" if check.failed_before else "fails_differently"


def _reason(setup: TurnSetup, facts: ApplyUnreviewed) -> str | None:
    ruling = decide(facts, Circumstances(setup.settings, setup.request.background is not None))
    return f"The proposal is not applied, and waits for review. {ruling.reason}" if isinstance(ruling, Deny) else None
