"""`memory.md`: what the model was told to remember about a project, one fact a bullet, and how its commands went."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from kognisant_lsp.core.memory.markdown import Item, bullet_text, comparable, items_of, with_lines, without
from kognisant_lsp.core.storage.files import ProjectState, Warn, read_text, update_text

VERSION = 1
LONGEST_FACT = 500
MOST_COMMANDS = 20
_COMMAND_MARK = "command"
_RECORD = re.compile(r"(.*): exit code 0 in (\d{1,9}) of (\d{1,9}) runs?")
_FIRST_RELEASE_RECORD = re.compile(r"(.*): (\d{1,9}) passed, (\d{1,9}) failed")
_FILE = "memory.md"
_NEW_FILE = f"<!-- kognisant memory, format version {VERSION} -->\n# Memory\n\n"


@dataclass(frozen=True)
class _Runs:
    """A command's record. It speaks of exit codes, since `grep` with no match has not failed, and ran no test."""

    name: str
    total: int
    with_exit_code_0: int

    @classmethod
    def read(cls, text: str) -> "_Runs | None":
        if found := _RECORD.fullmatch(text):
            return cls(found[1], int(found[3]), int(found[2]))
        if found := _FIRST_RELEASE_RECORD.fullmatch(text):
            return cls(found[1], int(found[2]) + int(found[3]), int(found[2]))
        return None

    def __str__(self) -> str:
        runs = "1 run" if self.total == 1 else f"{self.total} runs"
        return f"{self.name}: exit code 0 in {self.with_exit_code_0} of {runs}"


class Facts:
    def __init__(self, state: ProjectState, warn: Warn) -> None:
        self._state = state
        self._warn = warn

    def all(self) -> list[str]:
        """List the facts in the file's order, which is oldest first."""
        return [item.text for item in _facts_in(self._read())]

    def commands(self) -> list[str]:
        """List each command's record, the last run last."""
        return [str(_Runs.read(item.text) or item.text) for item in _commands_in(self._read())]

    def record_command(self, command: str, *, passed: bool) -> None:
        """Count a run of a command. `passed` says that its exit code was 0."""
        name = f"`{bullet_text(self._state.mask(command), 120)}`"

        def count(document: str) -> str:
            runs = _Runs(name, 1, int(passed))
            for age, item in enumerate(reversed(_commands_in(document)), 1):
                if (earlier := _Runs.read(item.text)) and earlier.name == name:
                    runs = _Runs(name, runs.total + earlier.total, runs.with_exit_code_0 + earlier.with_exit_code_0)
                    document = without(document, item)
                elif age >= MOST_COMMANDS:
                    document = without(document, item)
            return with_lines(document or _NEW_FILE, [f"- {runs} <!-- {_COMMAND_MARK} -->"])

        update_text(self._state.writable(_FILE), count, version=VERSION)

    def recent(self, limit: int) -> list[str]:
        return self.all()[-limit:] if limit > 0 else []

    def add(self, facts: Sequence[str]) -> None:
        # Read back as the file will be, so that "- a fact" and "a fact" are the same one.
        lines = (bullet_text(self._state.mask(fact), LONGEST_FACT).lstrip("#").strip() for fact in facts)
        offered = [item.text for line in lines for item in items_of(line)]

        def append(document: str) -> str:
            known = {comparable(item.text) for item in items_of(document)}
            for fact in offered:
                if comparable(fact) not in known:
                    known.add(comparable(fact))
                    document = with_lines(document or _NEW_FILE, [f"- {fact}"])
            return document

        if offered:
            update_text(self._state.writable(_FILE), append, version=VERSION)

    def forget(self, n: int) -> str | None:
        """Remove the nth of `all()`, counted from 1. Returns it, or None if there is no such fact."""
        forgotten = None

        def remove(document: str) -> str:
            nonlocal forgotten
            item = dict(enumerate(_facts_in(document), 1)).get(n)
            if item is None:
                return document
            forgotten = item.text
            return without(document, item)

        if self.all():
            update_text(self._state.writable(_FILE), remove, version=VERSION)
        return forgotten

    def _read(self) -> str:
        return read_text(self._state.readable(_FILE, warn=self._warn), self._warn)


def _facts_in(document: str) -> list[Item]:
    return [item for item in items_of(document) if item.comment != _COMMAND_MARK]


def _commands_in(document: str) -> list[Item]:
    return [item for item in items_of(document) if item.comment == _COMMAND_MARK]
