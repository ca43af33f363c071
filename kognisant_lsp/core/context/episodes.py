"""What a completed turn leaves in the journal, and what a later one is reminded of. Both block on the disk."""

from kognisant_lsp.core.memory.journal import TELEMETRY, Entry
from kognisant_lsp.core.memory.journal_match import relevance, telling_words
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.turn.classify import Classification, classify
from kognisant_lsp.core.turn.classify_words import ASSENT, PLEASANTRIES
from kognisant_lsp.core.turn.turn_context import Turn
from kognisant_lsp.core.workspace.secret_files import is_secret

HEADING = "Notes from earlier, which may be out of date:"
MOST_RECALLED = 3
MOST_RECALLED_CHARACTERS = 600
_LONGEST_NOTE = 340
_LONGEST_PART = 140
_LONGEST_NAMES = 100
_CANDIDATES = 30
_IMPORTANCE_OF_A_PROPOSAL, _IMPORTANCE_OF_AN_ANSWER = 0.7, 0.5


def record_episode(turn: Turn) -> None:
    message, focus = turn.request.message, turn.request.focus
    if not turn.fork.files and (message.lstrip().startswith("/") or _is_small_talk(message)):
        return
    where = f" in {clipped(turn.services.folders.name(focus.path), _LONGEST_NAMES)}" if focus else ""
    content = f'Asked{where}: "{turn.services.gate.for_note(message, _LONGEST_PART)}" {_outcome(turn)}'
    importance = _IMPORTANCE_OF_A_PROPOSAL if turn.fork.files else _IMPORTANCE_OF_AN_ANSWER
    turn.services.stores.journal.add(content.strip(), ["turn", _session_tag(turn)], importance)


def recalled_text(turn: Turn, message: str, room: int) -> str:
    """The few entries that match `message` and are new to the session, or nothing."""
    if turn.classification is Classification.SIMPLE:
        return ""
    matches = _matches(turn, message)
    shown = _said_to_the_model(turn) if matches else ""
    room = min(room, MOST_RECALLED_CHARACTERS) - len(HEADING)
    chosen: dict[str, Entry] = {}
    for note, entry in matches:
        line = f"\n- {entry.created:%Y-%m-%d}: {note}"
        if len(chosen) < MOST_RECALLED and len(line) <= room and f": {note}\n" not in shown:
            chosen[line] = entry
            room -= len(line)
            shown += f"{line}\n"
    turn.services.stores.journal.mark_recalled(list(chosen.values()))
    return HEADING + "".join(chosen) if chosen else ""


def _matches(turn: Turn, message: str) -> list[tuple[str, Entry]]:
    """Each with its text as it would be shown, which is all that is matched. The best first, then the newest."""
    query = " ".join(telling_words(message))
    found = turn.services.stores.journal.search(query, _CANDIDATES, without=[TELEMETRY, _session_tag(turn)])
    notes = [(turn.services.gate.for_note(entry.content, _LONGEST_NOTE), entry) for entry in found]
    scores = {entry.id: relevance(message, note) for note, entry in notes}
    matches = [(note, entry) for note, entry in notes if scores[entry.id]]
    return sorted(matches, key=lambda match: (scores[match[1].id], match[1].id), reverse=True)


def _said_to_the_model(turn: Turn) -> str:
    """The history file still has what was cut from the conversation."""
    lines = [*turn.services.stores.history.lines(turn.session.id), *turn.unsaved]
    return "\n".join(line.content for line in lines if line.role == "user" and HEADING in line.content)


def _outcome(turn: Turn) -> str:
    """About a change, only the draft is believed: a model says "I changed it" of a proposal, and even of nothing."""
    if paths := sorted(turn.fork.own_paths()):
        names = clipped(", ".join(map(turn.services.folders.name, paths)), _LONGEST_NAMES)
        return f"Proposed a change to {names}, which may not have been accepted."
    if turn.wants_change:
        return "No change was proposed."
    answers = [line.content for line in turn.unsaved if line.role == "assistant" and not line.internal]
    if not answers or any(map(is_secret, list(turn.conversation.seen))):
        return ""
    return f'The model answered: "{turn.services.gate.for_note(answers[-1], _LONGEST_PART)}"'


def _is_small_talk(message: str) -> bool:
    has_subject = any(word.casefold() not in PLEASANTRIES | ASSENT for word in telling_words(message))
    return not has_subject and classify(message, has_focus=False) is Classification.SIMPLE


def _session_tag(turn: Turn) -> str:
    return f"session:{turn.session.id}"
