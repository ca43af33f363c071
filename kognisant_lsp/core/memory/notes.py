"""The user's notes on a project in `context.md`, and the list of accepted changes, which git must not see."""

import re
from collections.abc import Collection, Sequence

from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.memory.markdown import bullet_text, with_lines
from kognisant_lsp.core.storage.files import ProjectState, Warn, read_text, update_text

VERSION = 1
MOST_CHANGES = 12
MOST_PATHS = 4
LONGEST_SUMMARY = 120
_NOTES_FILE = ("context.md",)
_CHANGES_FILE = ("history", "changes.md")
_MARKER = re.compile(r"<!--\s*kognisant changes\b[^>\n]*-->[ \t\r]*\n?", re.IGNORECASE)
_ENTRY = re.compile(r"^[-*] \d{4}-\d\d-\d\d · .*\n?", re.MULTILINE)
# The section ends at the first line that is not ours, so there is no closing marker for the user to lose.
_SECTION = re.compile(
    rf"{_MARKER.pattern}(?:\s*^#+ recent changes[ \t\r]*$\n?)?(?:\s*{_ENTRY.pattern})*", re.IGNORECASE | re.MULTILINE
)


class ProjectNotes:
    def __init__(self, state: ProjectState, clock: Clock, warn: Warn) -> None:
        self._state = state
        self._clock = clock
        self._warn = warn

    def read(self) -> str:
        paths = (self._state.readable(*name, warn=self._warn) for name in (_NOTES_FILE, _CHANGES_FILE))
        return "\n\n".join(_MARKER.sub("", read_text(path, self._warn)).strip() for path in paths).strip()

    def record_change(self, summary: str, paths: Sequence[str]) -> str | None:
        """List an accepted change. Gives its entry, or None if the same one was there."""
        names = [bullet_text(path, LONGEST_SUMMARY) for path in paths[:MOST_PATHS]]
        if len(paths) > MOST_PATHS:
            names.append(f"{len(paths) - MOST_PATHS} more")
        entry = f"- {self._clock.now():%Y-%m-%d} · {bullet_text(self._state.mask(summary), LONGEST_SUMMARY)}"
        if names:
            entry += f" ({', '.join(names)})"
        is_new = False

        def add(document: str) -> str:
            nonlocal is_new
            changed = _with_entry(document, entry)
            is_new = changed != document
            return changed

        update_text(self._state.writable(*_CHANGES_FILE), add, version=VERSION)
        return entry if is_new else None

    def forget_changes(self, entries: Collection[str]) -> None:
        def remove(document: str) -> str:
            left = _ENTRY.sub(lambda found: "" if found[0].rstrip() in entries else found[0], document)
            return left if _ENTRY.search(left) else _SECTION.sub("", left)

        if entries:
            update_text(self._state.writable(*_CHANGES_FILE), remove, version=VERSION)


def _with_entry(document: str, entry: str) -> str:
    section = _SECTION.search(document)
    if section is None:
        gap = [""] if document else []
        marker = f"<!-- kognisant changes, format version {VERSION} -->"
        return with_lines(document, [*gap, marker, "## Recent changes", "", entry])
    entries = list(_ENTRY.finditer(document, section.start(), section.end()))
    # Accepting a proposal hunk by hunk is one change.
    if any(earlier[0].rstrip() == entry for earlier in entries):
        return document
    document = with_lines(document, [entry], at=section.end())
    if len(entries) >= MOST_CHANGES:
        document = document[: entries[0].start()] + document[entries[-MOST_CHANGES].end() :]
    return document
