"""What the user's decisions teach: the model's next message, its record, the project's notes and learning."""

import hashlib
from collections.abc import Sequence
from pathlib import Path

from kognisant_lsp.core.base.wording import encodable, listed
from kognisant_lsp.core.memory.learning import Observed
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.session import Session
from kognisant_lsp.core.storage.files import warning_if_unsaved
from kognisant_lsp.core.text.hunks import Hunk, diff
from kognisant_lsp.core.text.lines import Lines, clipped, content
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.review import Decided, Review, Undo
from kognisant_lsp.core.workspace.secret_files import is_secret

_MOST_HUNKS_NAMED = 4
_MOST_HUNKS_STUDIED = 10
_SIGNIFICANT_LINES = 10


def note_accept(
    services: Services, session: Session, review: Review, applied: Sequence[Decided], *, is_reviewed: bool
) -> None:
    """Tell the model and memory of an accept, and keep with its undo what memory took from it."""
    if not applied:
        return
    session.tell(f"The user accepted your change to {_all_described(services, applied)}.")
    undo = review.undos[-1]
    with warning_if_unsaved(services.reporter.warn_once):
        if is_reviewed:
            if session.model_name:
                services.stores.self_model.record_review(session.model_name, len(applied), 0)
                counts = undo.remembered.hunks_by_model
                counts[session.model_name] = counts.get(session.model_name, 0) + len(applied)
            for each in applied[:_MOST_HUNKS_STUDIED]:
                _observe(services, Observed.ACCEPTED, each.path, each.hunk.old, each.hunk.new, undo.id)
        names = file_names(services, applied)
        lines = sum(len(each.hunk.old + each.hunk.new) for each in applied)
        if review.first_request and (len(names) > 1 or lines >= _SIGNIFICANT_LINES):
            note = services.stores.notes.record_change(review.first_request, names)
            undo.remembered.change_notes += filter(None, [note])


def note_reject(services: Services, session: Session, rejected: Sequence[Decided]) -> None:
    if not rejected:
        return
    described = _all_described(services, rejected)
    session.tell(f"The user rejected, so it is gone from the draft, your change to {described}.")
    # A hunk in conflict is rejected for being out of date, not for being bad.
    judged = [each for each in rejected if not each.hunk.conflict]
    with warning_if_unsaved(services.reporter.warn_once):
        if judged and session.model_name:
            services.stores.self_model.record_review(session.model_name, 0, len(judged))
        for each in judged[:_MOST_HUNKS_STUDIED]:
            _observe(services, Observed.REJECTED, each.path, each.hunk.old, each.hunk.new)


def note_amendment(services: Services, session: Session, path: Path, proposed: Lines, users: Lines) -> None:
    session.tell(f"The user edited your draft of {services.folders.name(path)}.")
    with warning_if_unsaved(services.reporter.warn_once):
        for hunk in diff(proposed, users)[:_MOST_HUNKS_STUDIED]:
            _observe(services, Observed.AMENDED, path, hunk.old, hunk.new)


def note_undo(services: Services, session: Session, undo: Undo) -> None:
    """Tell the model that made a change of its undoing, and make memory forget the change."""
    names = listed(sorted(map(services.folders.name, undo.paths)), _MOST_HUNKS_NAMED)
    session.tell(f"The user undid your change to {names}.")
    stores = services.stores
    stores.journal.forget_tagged(proposal_tag(undo.first_proposal_id))
    with warning_if_unsaved(services.reporter.warn_once):
        stores.notes.forget_changes(undo.remembered.change_notes)
    with warning_if_unsaved(services.reporter.warn_once):
        stores.learning.retract(undo.id)
    with warning_if_unsaved(services.reporter.warn_once):
        for model_name, hunks in undo.remembered.hunks_by_model.items():
            stores.self_model.record_review(model_name, -hunks, 0)


def turn_tag(session_id: str, turn_id: str) -> str:
    """Give the journal's tag for a turn. Its id is the client's choice, and may be longer than a tag."""
    return f"turn:{hashlib.sha256(encodable(f'{session_id} {turn_id}').encode()).hexdigest()[:12]}"


def proposal_tag(first_proposal_id: str) -> str:
    """Give the tag of the journal's episodes that made or revised a proposal."""
    return f"proposal:{first_proposal_id.rpartition('.')[2]}"


def file_names(services: Services, decided: Sequence[Decided]) -> list[str]:
    return list(dict.fromkeys(services.folders.name(each.path) for each in decided))


def study_later_changes(services: Services, session: Session) -> None:
    """Learn, once, from what the user has since changed in accepted lines: there, an undo would be in conflict."""
    for undo in (undo for review in session.reviews for undo in review.undos if not undo.studied):
        undo.studied = True
        changes = Draft(services.buffers, undo.files).changes()
        touched = [(change, hunk) for change in changes for hunk in change.hunks if hunk.conflict and hunk.old]
        with warning_if_unsaved(services.reporter.warn_once):
            for change, hunk in touched[:_MOST_HUNKS_STUDIED]:
                _observe(services, Observed.AMENDED, change.path, hunk.old, (change.base or ())[hunk.start : hunk.end])


def _observe(services: Services, kind: Observed, path: Path, old: Lines, new: Lines, source: str = "") -> None:
    if services.loaded.settings.learning:
        name = services.folders.name(path)
        services.stores.learning.observe(kind, name, old=[*map(content, old)], new=[*map(content, new)], source=source)


def _all_described(services: Services, decided: Sequence[Decided]) -> str:
    named = "; ".join(_described(services, each) for each in decided[:_MOST_HUNKS_NAMED])
    return f"{named} and {len(decided) - _MOST_HUNKS_NAMED} more" if len(decided) > _MOST_HUNKS_NAMED else named


def _described(services: Services, decided: Decided) -> str:
    name = services.folders.name(decided.path)
    sample = "" if is_secret(decided.path) else services.gate.for_storage(_first_filled_line(decided.hunk))
    return f"{name} at line {decided.hunk.start + 1} (`{clipped(sample, 50)}`)" if sample else name


def _first_filled_line(hunk: Hunk) -> str:
    return next((line.strip() for line in hunk.new + hunk.old if line.strip()), "")
