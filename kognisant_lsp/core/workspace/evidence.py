"""What running a proposal's check without some of its hunks has shown."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from kognisant_lsp.core.base.proposal import HunkEvidence
from kognisant_lsp.core.base.wording import listed, one_line
from kognisant_lsp.core.text.hunks import Hunk
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.text.suite_results import SuiteResult, short_name
from kognisant_lsp.core.workspace.check import Check
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.file_draft import FileDraft

_MOST_NAMED, _LONGEST_NAME = 2, 50
_TEST_DECLARED = re.compile(r"""\b(?:def|func|fn|void) +((?i:test|example)\w*)|\b(?:it|test)[( ] *(['"`])(.+?)\2""")


@dataclass
class Evidence:
    check: Check
    """The check of the whole proposal. The labels hold for as long as that does."""
    with_all: SuiteResult | None = None
    """What fails even with all hunks, once that is known."""
    labels: dict[str, HunkEvidence] = field(default_factory=dict)
    failures: list[tuple[Check, str]] = field(default_factory=list)
    """Each run that failed for lack of some hunks, and the words for what failed."""
    tried: set[frozenset[str]] = field(default_factory=set)
    seconds: float = 0

    def known_failure(self, draft: Draft, chosen: Collection[str] | None) -> str | None:
        """What fails if only these hunks join the project, where a run has seen that very project. It blocks."""
        if not self.failures:
            return None
        (partial := draft.copy()).reject(set() if chosen is None else draft.hunk_ids().difference(chosen))
        return next((words for check, words in self.failures if check.is_current(partial)), None)


def what_fails(tests: Sequence[str]) -> str:
    return listed([*dict.fromkeys(clipped(one_line(short_name(each)), _LONGEST_NAME) for each in tests)], _MOST_NAMED)


def label_of_a_change(fails: bool, newly_failing: Sequence[str]) -> HunkEvidence:
    """From a run without that one hunk."""
    if not fails:
        return HunkEvidence(kind="unnoticed", line="No test notices it")
    line = f"Needed by {what_fails(newly_failing)}" if newly_failing else "Needed: the check fails without it"
    return HunkEvidence(kind="needed", line=line)


def labels_of_tests(
    changes: Sequence[FileDraft], fails: bool, result: SuiteResult, newly_failing: Sequence[str]
) -> Iterator[tuple[str, HunkEvidence]]:
    """From a run with only the changes to test files. A hunk in no test, such as an import, gets no label."""
    hunks = [(hunk, names) for change in changes for hunk in change.all_hunks if (names := _tests_in(change, hunk))]
    own = {hunk.id: [each for each in newly_failing if _is_among(each, names, hunk)] for hunk, names in hunks}
    knows_all = result.has_run and not result.has_ended_early and (result.family != "node" or any(own.values()))
    for hunk, _ in hunks:
        if own[hunk.id]:
            line = f"Fails without the change: {what_fails(own[hunk.id])}"
            yield hunk.id, HunkEvidence(kind="test_fails_without", line=line)
        elif not fails or (knows_all and newly_failing):
            yield hunk.id, HunkEvidence(kind="test_passes_without", line="This test does not fail without the change")
        elif not result.has_run:
            yield hunk.id, HunkEvidence(kind="test_fails_without", line="The check fails without the change")


def _tests_in(change: FileDraft, hunk: Hunk) -> set[str]:
    """Those that it declares or, if none, the one that it lies in."""
    names = {found[1] or found[3] for line in hunk.new if (found := _TEST_DECLARED.search(line))}
    if names or not hunk.new or not hunk.new[0][:1].isspace():
        return names
    above = (_TEST_DECLARED.search(line) for line in reversed((change.base or ())[: hunk.start]))
    return {found[1] or found[3]} if (found := next(filter(None, above), None)) else set()


def _is_among(test: str, names: Collection[str], hunk: Hunk) -> bool:
    name = short_name(test)
    return name in names or name.partition("/")[0] in names or (" " in name and name in "".join(hunk.new))
