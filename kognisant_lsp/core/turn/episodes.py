"""What a completed turn leaves in the journal. It blocks on the disk."""

from kognisant_lsp.core.base.turns import Classification
from kognisant_lsp.core.context.intent import Intent, read_intent
from kognisant_lsp.core.context.recall import session_tag
from kognisant_lsp.core.session.feedback import proposal_tag, turn_tag
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.workspace.secret_files import is_secret

_LONGEST_PART, _LONGEST_NAMES = 140, 100
_IMPORTANCE_OF_A_PROPOSAL, _IMPORTANCE_OF_AN_ANSWER = 0.7, 0.5


def record_episode(setup: TurnSetup, answer: str) -> None:
    request, services = setup.request, setup.services
    intent = read_intent(request.message, has_focus=request.focus is not None)
    is_small_talk = intent.classification is Classification.SIMPLE and not intent.is_question
    if not setup.draft.files and (request.message.lstrip().startswith("/") or is_small_talk):
        return
    where = f" in {clipped(services.folders.name(request.focus.path), _LONGEST_NAMES)}" if request.focus else ""
    asked = f'Asked{where}: "{services.gate.for_note(request.message, _LONGEST_PART)}"'
    importance = _IMPORTANCE_OF_A_PROPOSAL if setup.draft.files else _IMPORTANCE_OF_AN_ANSWER
    tags = ["turn", session_tag(setup.session.id), turn_tag(setup.session.id, setup.events.turn_id)]
    if setup.draft.files or setup.activity.accepted_hunks:
        # A turn that is applied unreviewed becomes a proposal of its own, under its latest id.
        tags += map(proposal_tag, (setup.review.first_proposal_id, setup.review.proposal_id))
    services.stores.journal.add(f"{asked} {_what_came_of_it(setup, intent, answer)}".strip(), tags, importance)


def _what_came_of_it(setup: TurnSetup, intent: Intent, answer: str) -> str:
    """Say what the draft shows, since a model says "I changed it" of a proposal, and even of nothing."""
    if paths := sorted(setup.draft.own_paths()):
        names = clipped(", ".join(map(setup.services.folders.name, paths)), _LONGEST_NAMES)
        return f"Proposed a change to {names}, which may not have been accepted."
    if setup.activity.accepted_hunks:
        return "Proposed a change, which was accepted."
    if intent.asks_for_change or setup.request.style in ("rewrite", "task"):
        return "No change was proposed."
    if not answer or any(map(is_secret, list(setup.conversation.seen))):
        return ""
    return f'The model answered: "{setup.services.gate.for_note(answer, _LONGEST_PART)}"'
