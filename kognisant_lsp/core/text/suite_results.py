"""Reading a test runner's verdict from its output: which tests failed, or that none ran."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Literal

from kognisant_lsp.core.text import pytest_output

Family = Literal["python", "node", "go", "other"]


@dataclass(frozen=True)
class _Runner:
    family: Family
    summary: str
    """Found only if tests ran. It holds their counts."""
    failing: str
    """The lines of its groups, joined, name a test that failed."""
    says_if_it_stops: bool = False
    """Whether it always tells of leaving out the tests after a failure."""


_RUNNERS = (
    _Runner(  # pytest
        "python",
        pytest_output.TOTALS,
        r"^(?:FAILED|ERROR|SUBFAILED[(\[].*[)\]]) (\S+::[^\s\[]+(?:\[.*?\](?= - |$))?)",
        says_if_it_stops=True,
    ),
    _Runner(  # unittest
        "python", r"^Ran [1-9]\d* tests? in .*\n\n(?:OK|FAILED).*$", r"^(?:FAIL|ERROR): (\w+ \([\w.]+\))"
    ),
    _Runner("go", r"^(?:ok  |FAIL)\t\S+\t(?:[\d.]+s|\(cached\))", r"^ *--- FAIL: (\S+)"),
    _Runner(  # Node's own, and others that write TAP
        "node",
        r"^[#ℹ] pass +\d+(?:\n[#ℹ] fail +\d+)?$",
        r"^ *not ok \d+ (?:- )?(?!.* # TODO)(.+)$(?!(?:\n.*){0,3}\n *type: 'suite')|^test at .*\n✖ (.+?) \([\d.]+ms\)$",
    ),
    _Runner(  # Mocha
        "node",
        r"^ +\d+ passing.*(?:\n +\d+ pending)?(?:\n +\d+ failing)?$",
        r"^  \d+\) (.+\n(?: {7,}.*[^:\n]\n){0,9} {7,}.+):$|^  \d+\) (.+):$",
    ),
    _Runner("node", r"^ +Tests +\d+ (?:failed|passed).*$", r"^ FAIL +(\S.* > .+)$"),  # Vitest
    _Runner("node", r"^Tests: +\d+ (?:failed|passed|skipped).*$", r"^  ● (?!Console$|Test suite failed)(.+)$"),  # Jest
    _Runner(  # AVA. Its list of all tests runs a title and its error together, so the titles come from its reports.
        "node", r"^  \d+ tests? (?:passed|failed)$", r"(?:^  ─\n|\n\n\n)\n  (\S.*)\n(?=\n  )"
    ),
    _Runner("node", r"^\d+ specs?, \d+ failures?.*$", r"^\d+\) (.+)\n  Message:$"),  # Jasmine
    _Runner(  # Cargo
        "other", r"^test result: .*$", r"^test (.+?)(?: \(line \d+\))?(?: - [a-z ]+)? \.\.\. FAILED$|^(\S+) --- FAILED$"
    ),
    _Runner("other", r"^\d+ examples?, \d+ failures?.*$", r"^rspec \S+ # (.+)$"),  # RSpec
    _Runner(  # Maven
        "other",
        r"Tests run: \d+, Failures: \d+, Errors: \d+, Skipped: \d+$",
        r"^\[ERROR\] (\S+) .*<<< (?:FAILURE|ERROR)!$",
    ),
)
_FAILED = re.compile(
    r"(\d+) (?:tests? )?(?:failed|failing|errors?|failures?)\b|(?<!expected )(?:failures|errors|fail)[=: ]+(\d+)", re.I
)
_PASSED = re.compile(r"(\d+) (?:tests? )?pass(?:ed|ing)|pass +(\d+)")
_RAN = re.compile(r"(?:^Ran|Tests run:) (\d+)|(\d+) (?:example|spec)s?")
_SOME_DID_NOT_LOAD = re.compile(
    r"errors? during collection|Failed to import test module|\[(?:build|setup) failed\]"
    r"|Failed Suites \d|Test suite failed to run"
)
_ENDED_EARLY = re.compile(r"stopping after \d+ failures|^(?:panic|fatal error|signal): ", re.MULTILINE)
_CANNOT_START = re.compile(
    r"^.*(?:No module named '?[\w-]+'?$|Cannot find (?:module|package) '(?:@[\w.-]+/)?\w[\w.-]*'|[Mm]issing script"
    r"|(?:command|: [\w.-]+:) not found$|No rule to make target|error: unrecognized arguments|can't open file"
    r"|file or directory not found|no tests ran|NO TESTS RAN|No test files found|No tests found|no test specified"
    r"|go\.mod file not found|does not contain main module|no required module provides|missing go\.sum entry"
    r"|could not find `Cargo\.toml`|Could not read package\.json|npm (?:ERR!|error) (?:code ENO|canceled)).*$",
    re.MULTILINE,
)
_LONGEST_LINE = 400


@dataclass(frozen=True)
class SuiteResult:
    family: Family | None = None
    """None if no runner's summary is there, as when a linter or a compiler stopped the command."""
    failures: tuple[str, ...] = ()
    """A test's name for each failure that was printed. Tests may share a name."""
    failure_count: int | None = None
    """Of tests or, with no family, of whatever the command counts as its errors."""
    passed_count: int = 0
    has_loaded_all: bool = True
    has_ended_early: bool | None = False
    """None if its runner would not say."""
    start_fault: str | None = None
    """The line that says why no test could be started. No change to the code would mend that."""

    @property
    def has_run(self) -> bool:
        return self.family is not None and self.has_loaded_all

    @property
    def failing(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(self.failures))

    @property
    def test_count(self) -> int:
        return self.passed_count + (self.failure_count or 0)

    def newly_failing(self, before: "SuiteResult") -> list[str]:
        return list(Counter(self.failures) - Counter(before.failures))

    def is_worse_than(self, before: "SuiteResult") -> bool:
        """Both are of failed runs."""
        if self.has_run != before.has_run:
            return before.has_run
        if before.has_ended_early and self.has_run:  # Then a test that fails now may never have run before.
            return self.passed_count < before.passed_count
        if self._goes_further_than(before):
            return False
        return bool(before.has_run and self.newly_failing(before)) or self._more_failures_than(before) > 0

    def is_better_than(self, before: "SuiteResult") -> bool:
        """Both are of failed runs. A lint error is no progress over failing tests, nor is one failure for another."""
        if self.is_worse_than(before) or self.start_fault:
            return False
        if self.has_run != before.has_run:
            return bool(self.failure_count or self.passed_count)
        if self.has_ended_early or before.has_ended_early or self._goes_further_than(before):
            return self.passed_count > before.passed_count
        if self.has_run and not self.failure_count:  # The runner crashed, or the tests pass and a later step fails.
            return self.passed_count > before.passed_count
        is_same_stage = (self.family is None) == (before.family is None)
        return is_same_stage and self._more_failures_than(before) < 0

    def _goes_further_than(self, before: "SuiteResult") -> bool:
        """Whether all that failed is mended, and what fails now was not reached then.

        Cargo stops after its first failing target, and others have an option such as `--bail`. Only the counts show it.
        """
        is_mended = bool(before.failures) and set(before.failures).isdisjoint(self.failures)
        has_lost_none = self.passed_count >= before.test_count
        return before.has_ended_early is None and is_mended and has_lost_none and self.test_count > before.test_count

    def _more_failures_than(self, before: "SuiteResult") -> int:
        is_known = self.failure_count is not None and before.failure_count is not None
        return (self.failure_count or 0) - (before.failure_count or 0) if is_known else 0


def read_suite_result(output: str) -> SuiteResult:
    text = pytest_output.with_omitted_lines("\n".join(line[:_LONGEST_LINE].rstrip() for line in output.splitlines()))
    has_loaded_all = not _SOME_DID_NOT_LOAD.search(text)
    ran = [(runner, found) for runner in _RUNNERS if (found := re.findall(runner.summary, text, re.MULTILINE))]
    fault = None if ran and has_loaded_all else _CANNOT_START.search(text)
    start_fault = fault[0].removeprefix("E ").strip() if fault else None
    if not ran:
        counts = (_sum_of(_FAILED, line) for line in reversed(text.split("\n")) if _FAILED.search(line))
        return SuiteResult(failure_count=next(counts, None), has_loaded_all=has_loaded_all, start_fault=start_fault)
    named = [
        (runner.family, " > ".join(line.strip() for group in found.groups("") for line in group.splitlines()))
        for runner, _ in ran
        for found in re.finditer(runner.failing, text, re.MULTILINE)
    ]
    failures = tuple(name for _, name in named)
    summaries = "\n".join(summary for _, found in ran for summary in found)
    failure_count = _sum_of(_FAILED, summaries) or len(failures)
    return SuiteResult(
        named[0][0] if named else ran[0][0].family,
        failures,
        failure_count,
        _sum_of(_PASSED, summaries) or max(0, _sum_of(_RAN, summaries) - failure_count),
        has_loaded_all,
        bool(_ENDED_EARLY.search(text)) or (False if all(runner.says_if_it_stops for runner, _ in ran) else None),
        start_fault,
    )


def short_name(test: str) -> str:
    """A failing test's own name, without its file, class or suite."""
    if "::" in test:
        return test.partition("[")[0].rpartition("::")[2]
    unittests = re.fullmatch(r"(\w+) \([\w.]+\)", test)
    return unittests[1] if unittests else re.split(" [>›] ", test)[-1]


def _sum_of(pattern: re.Pattern[str], text: str) -> int:
    return sum(int("".join(groups)) for groups in pattern.findall(text))
