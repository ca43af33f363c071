"""The journal's entries that go to the model with a message. It all blocks on the disk."""

from kognisant_lsp.core.memory.journal import TELEMETRY, Entry
from kognisant_lsp.core.memory.journal_match import relevance, telling_words
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session.conversation import Conversation

HEADING = "Notes from earlier, which may be out of date:"
MOST_RECALLED = 3
MOST_RECALLED_CHARACTERS = 600
_LONGEST_NOTE = 340
_CANDIDATES = 30


def session_tag(session_id: str) -> str:
    return f"session:{session_id}"


def recalled_text(services: Services, session_id: str, conversation: Conversation, message: str, room: int) -> str:
    """Give the few entries that match `message` and are new to the session, or nothing."""
    if not (matches := _matches(services, session_id, message)):
        return ""
    lines = [*services.stores.history.lines(session_id), *conversation.unsaved]  # The file has what was trimmed too.
    shown = "\n".join(line.content for line in lines if line.role == "user" and HEADING in line.content)
    room = min(room, MOST_RECALLED_CHARACTERS) - len(HEADING)
    chosen: dict[str, Entry] = {}
    for note, entry in matches:
        line = f"\n- {entry.created:%Y-%m-%d}: {note}"
        if len(chosen) < MOST_RECALLED and len(line) <= room and f": {note}\n" not in shown:
            chosen[line] = entry
            room -= len(line)
            shown += f"{line}\n"
    services.stores.journal.mark_recalled(list(chosen.values()))
    return HEADING + "".join(chosen) if chosen else ""


def _matches(services: Services, session_id: str, message: str) -> list[tuple[str, Entry]]:
    """Give the matching entries with their texts as they would be shown, the best first and then the newest."""
    query = " ".join(telling_words(message))
    found = services.stores.journal.search(query, _CANDIDATES, without=[TELEMETRY, session_tag(session_id)])
    notes = [(services.gate.for_note(entry.content, _LONGEST_NOTE), entry) for entry in found]
    scores = {entry.id: relevance(message, note) for note, entry in notes}
    matches = [(note, entry) for note, entry in notes if scores[entry.id]]
    return sorted(matches, key=lambda match: (scores[match[1].id], match[1].id), reverse=True)
