"""What a test runner's output says: where it failed, and the few lines that say why."""

import re
from dataclasses import dataclass

from kognisant_lsp.core.text.lines import clipped

_PLACE = re.compile(
    r'File "([^"\n]{1,300})", line (\d{1,9})|((?:\b[A-Za-z]:)?[\w./\\@+-]{1,300}\.\w{1,5})[:(](\d{1,9})\b'
)
_PYTEST_REASON = re.compile(r"[>E] {3}(?! *(?:Use -v|Full diff|Omitting \d|\? |$))")
_TAP_FAILURE = re.compile(r"^( *)not ok .*(?:\n\1  .*|\n *$)*", re.MULTILINE)
_START_OF_FAILURES = re.compile(
    r"(?<= failing\n)(?=\n  1\) )|(?<=^✖ failing tests:\n)|^ FAIL .* > |^  ● (?!Console)"
    r"|^--- FAIL|^panic: |^[Ff]ailures:$|^  ─$",
    re.MULTILINE,
)
_NOISE = re.compile(
    r"\W*$|\s*(?:at[ :]|File \"|Traceback |[✔✓❯]|ok\b|\d+ ?\||> \d+ \|"
    r"|goroutine |created by |FAIL(?:\t|$)|\?  |npm )"
    r"|\W*(?:duration_ms|suites|skipped|todo|cancelled|Start at|Duration|Test Files|exit status)\b"
    r"|\s+\d+:(?: |$)|stack backtrace:|note: .*RUST_BACKTRACE|[Ff]ailures:$|\s*› file:"
    r"|Ran (?:\d+|all) test| ?(?:PASS|FAIL) +\S+(?: \([\d.]+ s\))?$|Summary of all failing tests$"
    r"|(?:Test Suites|Tests|Snapshots|Time): +\d"
    r"|\s*(?:location|failureType|code|name|stack|type|operator):"
    r"|.*(?:node:internal/|node_modules/|\.go:\d+(?: \+0x|$))"
    r"|\S+\(.*0x[0-9a-f]+.*\)$|.* \(\S+:\d+:\d+\)$"
)
_MOST_REASON_LINES, _MOST_LINE_CHARACTERS = 4, 200
_MOST_SYMPTOM_CHARACTERS = 500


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


def failure_report(output: str) -> str:
    """The part that tells of failures, where the runner also lists the tests that pass."""
    if tap := [found[0] for found in _TAP_FAILURE.finditer(output) if "subtestsFailed" not in found[0]]:
        return "\n".join(tap)
    start = _START_OF_FAILURES.search(output)
    return output[start.start() :] if start else output


def symptoms_in(output: str) -> str:
    """The failed assertions and errors, without stacks, banners and the tests that passed."""
    lines = failure_report(output).splitlines()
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
