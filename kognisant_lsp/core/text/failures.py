"""What a test runner's output says: where it failed, how often, and the few lines that say why."""

import re
from dataclasses import dataclass

from kognisant_lsp.core.text.lines import clipped

_PLACE = re.compile(
    r'File "([^"\n]{1,300})", line (\d{1,9})|((?:\b[A-Za-z]:)?[\w./\\@+-]{1,300}\.\w{1,5})[:(](\d{1,9})\b'
)
_COUNTS = re.compile(
    r"\b(\d{1,9}) (?:failed|failing|errors?)\b|\b(?:failures|errors)=(\d{1,9})|^\W{1,2}fail (\d{1,9})$", re.MULTILINE
)
_NOTHING_RAN = re.compile(r"error(?:s)? during collection|Failed to import test module|\[build failed\]")
_PYTEST_REASON = re.compile(r"[>E] {3}(?! *(?:Use -v|Full diff|Omitting \d|\? |$))")
_NOISE = re.compile(r"\W*$|\s*(?:at |File \"|Traceback |\W*(?:duration_ms|suites|skipped|todo|cancelled)\b|[✔✓]|ok\b)")
_MOST_REASON_LINES, _MOST_LINE_CHARACTERS = 4, 200
_MOST_SYMPTOM_CHARACTERS = 900
_AS_IF_ALL_FAILED = 1_000_000


@dataclass(frozen=True)
class Place:
    """A file and line that a test runner printed."""

    name: str
    line: int
    """From 0."""


def places_in(output: str) -> list[Place]:
    """Every `file:line` once, in the order printed."""
    found = (match for line in output.splitlines() for match in _PLACE.finditer(line[:500]))
    return list(dict.fromkeys(Place(each[1] or each[3], int(each[2] or each[4]) - 1) for each in found))


def failure_count(output: str) -> int | None:
    """The number of failures in the runner's summary.

    A suite that could not even be loaded counts as worse than any that ran.
    """
    if _NOTHING_RAN.search(output):
        return _AS_IF_ALL_FAILED
    for line in reversed(output.splitlines()):
        if counts := _COUNTS.findall(line[:300]):
            return sum(int("".join(each)) for each in counts)
    return None


def symptoms_in(output: str) -> str:
    """The failed assertions and errors, without stacks, banners and the tests that passed."""
    lines = output.splitlines()
    telling = _pytest_reasons(lines) or [line.strip() for line in lines if not _NOISE.match(line[:300])]
    kept: list[str] = []
    for line in telling:
        if sum(map(len, kept)) < _MOST_SYMPTOM_CHARACTERS and line not in kept:
            kept.append(clipped(line, _MOST_LINE_CHARACTERS))
    return "\n".join(kept)


def _pytest_reasons(lines: list[str]) -> list[str]:
    """The lines in which pytest explains its failures.

    pytest marks the line that failed with `>`, and what it found with `E`.
    """
    reasons, in_a_row = [], 0
    for line in lines:
        in_a_row = in_a_row + 1 if line.startswith("E") else 0
        if _PYTEST_REASON.match(line) and in_a_row <= _MOST_REASON_LINES:
            reasons.append(f"{line[0]} {line[1:].strip()}")
    return reasons if any(line.startswith("E") for line in reasons) else []
