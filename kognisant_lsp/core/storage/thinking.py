"""A session's reasoning, kept apart from its conversation so that it is never sent back to a model."""

from collections.abc import Sequence

from pydantic import Field

from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.storage.files import Json, ProjectState, Warn, delete_if_there, read_json, update_json
from kognisant_lsp.core.storage.records import Count, Moment, Record

VERSION = 1
PREVIEW_CHARACTERS = 60
NO_REASONING = "No reasoning has been recorded in this session."


class ThinkingEntry(Record):
    timestamp: Moment | None = None
    duration_ms: Count = 0
    steps: list[str] = Field(default_factory=list)
    user_message_preview: str = ""


class _ThinkingFile(Record):
    entries: list[ThinkingEntry] = Field(default_factory=list)

    def with_steps(self) -> list[ThinkingEntry]:
        return [entry for entry in self.entries if entry.steps]


class ThinkingRecords:
    def __init__(self, state: ProjectState, clock: Clock, warn: Warn) -> None:
        self._state = state
        self._clock = clock
        self._warn = warn

    def add(self, session_id: str, steps: Sequence[str], duration_ms: float, user_message: str) -> None:
        """Record one turn's reasoning. A turn without steps leaves no entry."""
        if not steps:
            return
        entry = ThinkingEntry(
            timestamp=self._clock.now().replace(microsecond=0),
            duration_ms=round(duration_ms),
            steps=[*map(self._state.mask, steps)],
            user_message_preview=_preview(self._state.mask(user_message)),
        )

        def append(document: Json) -> Json:
            entries = [*_ThinkingFile.read(document).with_steps(), entry]
            return document | {"session_id": session_id, "entries": [each.model_dump() for each in entries]}

        path = self._state.writable("history", _file_name(session_id))
        update_json(path, append, self._warn, version=VERSION, is_sound=_ThinkingFile.is_sound)

    def delete(self, session_id: str) -> None:
        delete_if_there(self._state.path("history", _file_name(session_id)))

    def entries(self, session_id: str) -> list[ThinkingEntry]:
        """List a session's entries, oldest first."""
        path = self._state.readable("history", _file_name(session_id), warn=self._warn)
        return _ThinkingFile.read(read_json(path, self._warn, is_sound=_ThinkingFile.is_sound)).with_steps()


def format_thinking(entries: Sequence[ThinkingEntry], argument: str) -> str:
    """Give the output of `/thinking last`, `/thinking N` and `/thinking list`. No argument means `last`."""
    choice = argument.strip().casefold()
    turns_ago = {str(n): entry for n, entry in enumerate(reversed(entries), 1)}
    if not turns_ago:
        return NO_REASONING
    if choice == "list":
        return "\n".join(f"[{n}] {_row(entry)}" for n, entry in turns_ago.items())
    entry = turns_ago.get("1" if choice in ("", "last") else choice)
    if entry is None:
        return f"Use /thinking last, /thinking list, or /thinking N with N from 1 (the last) to {len(entries)}."
    return "\n".join([f"💭 {_row(entry)}", *(f"{n}. {step}" for n, step in enumerate(entry.steps, 1))])


def _row(entry: ThinkingEntry) -> str:
    time = f"{entry.timestamp:%H:%M:%S}" if entry.timestamp else "--:--:--"
    steps = counted(len(entry.steps), "step")
    return f'{time} - {steps} ({entry.duration_ms / 1000:.1f}s) - "{entry.user_message_preview}"'


def _preview(message: str) -> str:
    line = " ".join(message.split())
    return line if len(line) <= PREVIEW_CHARACTERS else line[:PREVIEW_CHARACTERS].rstrip() + "..."


def _file_name(session_id: str) -> str:
    return f"session_{session_id}_thinking.json"
