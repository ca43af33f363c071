"""What the user's decisions teach: the model's next message, its record, the project's notes and learning."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from kognisant_lsp.core.memory.learning import Observed
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.session import Session
from kognisant_lsp.core.storage.files import StorageError
from kognisant_lsp.core.text.hunks import Hunk, diff
from kognisant_lsp.core.text.lines import Lines, clipped, content
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.review import Decided
from kognisant_lsp.core.workspace.secret_files import is_secret

UNDONE = "The user undid the last changes that were applied."
_MOST_NEWS = 12
_MOST_HUNKS_NAMED = 4
_MOST_HUNKS_STUDIED = 10
_SIGNIFICANT_LINES = 10


def note_decision(
    services: Services, session: Session, decided: Sequence[Decided], *, accepted: bool, is_reviewed: bool = True
) -> None:
    if not decided:
        return
    named = [_described(services, each) for each in decided[:_MOST_HUNKS_NAMED]]
    more = f" and {len(decided) - len(named)} more" if len(decided) > len(named) else ""
    verdict = "accepted" if accepted else "rejected, so it is gone from the draft,"
    _tell(session, f"The user {verdict} your change to {'; '.join(named)}{more}.")
    # A hunk in conflict is rejected for being out of date, not for being bad.
    judged = [each for each in decided if is_reviewed and not each.hunk.conflict]
    with _reporting(services):
        if judged and session.model_name:
            services.stores.self_model.record_review(
                session.model_name, len(judged) * accepted, len(judged) * (not accepted)
            )
        for each in judged[:_MOST_HUNKS_STUDIED]:
            _observe(
                services, Observed.ACCEPTED if accepted else Observed.REJECTED, each.path, each.hunk.old, each.hunk.new
            )
        paths = list(dict.fromkeys(services.folders.name(each.path) for each in decided))
        is_significant = (
            len(paths) > 1 or sum(len(each.hunk.old + each.hunk.new) for each in decided) >= _SIGNIFICANT_LINES
        )
        if accepted and is_significant and session.request:
            services.stores.notes.record_change(session.request, paths)


def note_amendment(services: Services, session: Session, path: Path, proposed: Lines, users: Lines) -> None:
    _tell(session, f"The user edited your draft of {services.folders.name(path)}.")
    with _reporting(services):
        for hunk in diff(proposed, users)[:_MOST_HUNKS_STUDIED]:
            _observe(services, Observed.AMENDED, path, hunk.old, hunk.new)


def study_later_changes(services: Services, session: Session) -> None:
    """Learn, once, from what the user has since changed in accepted lines: there, an undo would be in conflict."""
    for undo in (undo for review in session.reviews for undo in review.undos if not undo.studied):
        undo.studied = True
        changes = Draft(services.buffers, undo.files).changes()
        touched = [(change, hunk) for change in changes for hunk in change.hunks if hunk.conflict and hunk.old]
        with _reporting(services):
            for change, hunk in touched[:_MOST_HUNKS_STUDIED]:
                _observe(services, Observed.AMENDED, change.path, hunk.old, (change.base or ())[hunk.start : hunk.end])


def _observe(services: Services, kind: Observed, path: Path, old: Lines, new: Lines) -> None:
    if services.loaded.settings.learning:
        name = services.folders.name(path)
        services.stores.learning.observe(kind, name, old=[*map(content, old)], new=[*map(content, new)])


def _tell(session: Session, sentence: str) -> None:
    session.news = [*session.news, sentence][-_MOST_NEWS:]


def _described(services: Services, decided: Decided) -> str:
    name = services.folders.name(decided.path)
    sample = "" if is_secret(decided.path) else services.gate.for_storage(_first_filled_line(decided.hunk))
    return f"{name} at line {decided.hunk.start + 1} (`{clipped(sample, 50)}`)" if sample else name


def _first_filled_line(hunk: Hunk) -> str:
    return next((line.strip() for line in hunk.new + hunk.old if line.strip()), "")


@contextlib.contextmanager
def _reporting(services: Services) -> Iterator[None]:
    try:
        yield
    except StorageError as error:
        services.reporter.warn_once(str(error))
