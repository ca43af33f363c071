"""Gathering the facts by which the table of permissions judges whether a proposal is written unreviewed."""

from dataclasses import replace

from kognisant_lsp.core.permissions.actions import ApplyUnreviewed, CheckOutcome
from kognisant_lsp.core.permissions.rulings import Circumstances, Deny
from kognisant_lsp.core.permissions.table import decide
from kognisant_lsp.core.session.pipeline_sessions import pipeline_of
from kognisant_lsp.core.turn.check_purpose import is_meant_to_mend
from kognisant_lsp.core.turn.turn_context import Turn
from kognisant_lsp.core.workspace.check import Check
from kognisant_lsp.core.workspace.review import Review


def why_turns_work_waits(turn: Turn, added: set[str] | None = None) -> str | None:
    """Why the turn's edits are not written as its tier or `--apply` asks, or None.

    `added` are the turn's hunks, once they have joined the proposal.
    """
    if turn.settings.autonomy == "draft" and not turn.request.applies_proposal:
        return None
    check, tally, is_ours = turn.check, turn.tally, turn.services.folders.is_ours
    if all(is_ours(file.path) for file in turn.fork.files):  # Such as a spec, which no check is run on.
        return None
    if check is None:
        was_due = turn.settings.check_command or tally.was_meant_to_mend_check
        return _reason(turn, ApplyUnreviewed("not_run" if was_due else "unset"))
    outcome = "broken" if tally.broke_check else _outcome(check)
    facts = ApplyUnreviewed(outcome, tally.was_meant_to_mend_check, check.doubt)
    if added is not None and not turn.request.applies_proposal:
        files = (file for file in turn.review.draft.files if not is_ours(file.path))
        facts = replace(facts, is_partial=any(hunk.id not in added for file in files for hunk in file.all_hunks))
    return _reason(turn, facts)


def why_earlier_work_waits(turn: Turn, review: Review) -> str | None:
    """The same for a proposal to which the turn added nothing. It blocks on the disk."""
    check, is_ours = review.check, turn.services.folders.is_ours
    if all(is_ours(file.path) for file in review.draft.files):  # Such as what `/jobs add` proposes.
        return None
    if check is None:
        return _reason(turn, ApplyUnreviewed("not_run" if turn.settings.check_command else "unset"))
    outcome = "outdated" if check.described(review.draft).passed is None else _outcome(check)
    was_meant = bool(pipeline_of(turn.session.id)) or is_meant_to_mend(turn.session.request or "", check.command, "")
    return _reason(turn, ApplyUnreviewed(outcome, was_meant, check.doubt))


def _outcome(check: Check) -> CheckOutcome:
    return "passed" if check.passed else "fails_as_before" if check.failed_before else "fails_differently"


def _reason(turn: Turn, facts: ApplyUnreviewed) -> str | None:
    ruling = decide(facts, Circumstances(turn.settings, turn.request.background is not None))
    return f"The proposal is not applied, and waits for review. {ruling.reason}" if isinstance(ruling, Deny) else None
