"""Judges every change that the server makes to a file. It knows only what the user and the model did."""

from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from benchmarks.faults.editor import Files
from benchmarks.faults.link import Json
from benchmarks.faults.words import MODELS, UNFINISHED, lines_in, words_in


class Violation(Exception):
    pass


@dataclass
class Permit:
    """What one request allows, for as long as it has no answer."""

    names: set[str] = field(default_factory=set)
    added: Counter[str] = field(default_factory=Counter)
    removed: Counter[str] = field(default_factory=Counter)
    is_undo: bool = False
    is_unreviewed: bool = False

    @classmethod
    def for_hunks(cls, proposal: Json, ids: Collection[str] | None) -> "Permit":
        permit = cls()
        for file in proposal["files"]:
            for hunk in file["hunks"]:
                if ids is None or hunk["id"] in ids:
                    permit.names |= {file["path"], file["newPath"] or file["path"]}
                    permit.added.update(hunk["newLines"])
                    permit.removed.update(hunk["oldLines"])
        return permit


class Oracle:
    def __init__(self) -> None:
        self.permits: dict[int, Permit] = {}
        self.given_up: set[str] = set()
        """The words that the model saw and chose to remove."""
        self.neighbours: dict[str, tuple[list[str], list[str]]] = {}
        """For each of the model's words, those that it saw before and after it."""
        self.owed: Files = {}
        """Files whose deletion crossed a keystroke. They must be back before the accept is answered."""
        self._erased: set[str] = set()
        self._deleted: Files = {}
        self._history = Permit()

    def note_users_change(self, before: Files, after: Files) -> None:
        self._erased = (self._erased | _words(before.values())) - _words(after.values())

    def note_proposal(self, proposal: Json) -> None:
        """A move may show as a deletion and another file's new lines, and the user is free to accept only one."""
        added = _words_of(proposal, "create", "newLines") | _words_of(proposal, "edit", "newLines")
        self.given_up |= _words_of(proposal, "delete", "oldLines") & added

    def judge_proposal(self, proposal: Json) -> None:
        """Catches half of a move even if nobody accepts it. A conflict may show words that the user has erased."""
        if lost := self._of_the_user(_words_of(proposal, "delete", "oldLines") - self._erased):
            raise Violation(f"a deletion is proposed whose text would live on nowhere: {lost}")

    def judge(self, before: Files, after: Files) -> None:
        names = {name for name in before | after if before.get(name) != after.get(name)}
        old, new = ({name: side[name] for name in names if name in side} for side in (before, after))
        if new and not old and self.permits and new.items() <= self._deleted.items():
            _add(self._history, Permit(names, _lines(new)))
            self.owed = {name: text for name, text in self.owed.items() if name not in new}
        elif names:
            if not self.permits:
                raise Violation(f"{sorted(names)} changed without an accept")
            self._deleted |= {} if new else old
            self._check_words(old, new)
            if not self.owed.keys() & names:
                self._check_permitted(names, old, new)

    def withdraw(self, key: int) -> None:
        self.permits.pop(key, None)
        if self.owed and not self.permits:
            raise Violation(f"typed text was lost with the deletion of {sorted(self.owed)}")

    def _check_permitted(self, names: set[str], old: Files, new: Files) -> None:
        were, are = _lines(old), _lines(new)
        added, removed, allowed = are - were, were - are, Permit()
        for permit in self.permits.values():
            past = self._history
            each = Permit(past.names, past.removed, past.added) if permit.is_undo else permit
            _add(allowed, Permit(names, added, removed) if permit.is_unreviewed else each)
        if beyond := [*(names - allowed.names), *(added - allowed.added), *(removed - allowed.removed)]:
            if new or not names <= allowed.names:
                raise Violation(f"a change that was not accepted: {beyond}")
            self.owed |= old
        _add(self._history, Permit(names, added, removed))

    def _check_words(self, old: Files, new: Files) -> None:
        were, are = _words(old.values()), _words(new.values())
        if lost := self._of_the_user(were - are):
            if new:
                raise Violation(f"the user's text was lost: {lost}")
            self.owed |= old
        if not old:  # A model may write a new file with words that it read, and an undo takes those away again.
            self.given_up |= are
        if back := self._of_the_user((are - were) & self._erased):
            raise Violation(f"text that the user erased came back: {back}")
        if unfinished := [word for word in are if word.startswith(UNFINISHED)]:
            raise Violation(f"a call that was cut off reached a file: {unfinished}")
        for text in new.values():
            self._check_places(words_in(text), were)

    def _check_places(self, words: list[str], were: set[str]) -> None:
        # A diff may show a line as moved, and the user may accept half of that.
        moved = self._of_the_user(_words(line for permit in self.permits.values() for line in permit.added))
        if twice := [word for word, count in Counter(words).items() if count > 1 and word not in moved]:
            raise Violation(f"text stands twice: {twice}")
        for index, word in enumerate(words):
            # Beside a word that the draft removes, a partial accept gives no order.
            earlier, later = (set(side) - self.given_up for side in self.neighbours.get(word, ((), ())))
            if word not in were and ({*words[:index]} & later or {*words[index:]} & earlier):
                raise Violation(f"{word} is in the wrong place")

    def _of_the_user(self, words: set[str]) -> list[str]:
        return sorted(word for word in words - self.given_up if not word.startswith(MODELS))


def _words(texts: Iterable[str]) -> set[str]:
    return set(words_in(" ".join(texts)))


def _words_of(proposal: Json, change: str, side: str) -> set[str]:
    hunks = (hunk for file in proposal["files"] for hunk in file["hunks"] if hunk["change"] == change)
    return _words(line for hunk in hunks for line in hunk[side])


def _lines(files: Files) -> Counter[str]:
    return Counter(line for text in files.values() for line in lines_in(text))


def _add(total: Permit, more: Permit) -> None:
    total.names |= more.names
    total.added += more.added
    total.removed += more.removed
