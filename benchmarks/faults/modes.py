"""Judges files' modes. A file has one that its user or a command gave it, under any name that it has had."""

from collections import defaultdict

from benchmarks.faults.oracle import Violation

Modes = dict[str, int]
USUAL, EXECUTABLE, PRIVATE = 0o644, 0o755, 0o600


class ModeOracle:
    def __init__(self) -> None:
        self._allowed: defaultdict[str, set[int]] = defaultdict(set)
        self._last: Modes = {}

    def allow(self, name: str, mode: int) -> None:
        self._allowed[name].add(mode)

    def note_move(self, name: str, to: str) -> None:
        self._allowed[to] = self._allowed[name]

    def note_users_change(self, before: set[str], after: set[str]) -> None:
        for name in before ^ after:  # Whoever makes the file anew gives it the usual mode.
            self.allow(name, USUAL)
            self._last.pop(name, None)

    def judge(self, modes: Modes, *, after_accept: bool) -> None:
        """Only when no accept is under way: an editor creates a file before the server can set its mode."""
        for name, mode in modes.items():
            if not after_accept and self._last.get(name, mode) != mode:
                raise Violation(f"the mode of {name} changed without an accept")
            if mode not in self._allowed[name]:
                raise Violation(f"{name} has mode {mode:o}, not {' or '.join(map('{:o}'.format, self._allowed[name]))}")
        self._last = modes
