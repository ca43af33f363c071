"""What running a proposal's check without some of its hunks has shown."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

from kognisant_lsp.core.base.proposal import HunkEvidence
from kognisant_lsp.core.base.wording import listed, one_line
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.text.suite_results import SuiteResult, short_name
from kognisant_lsp.core.workspace.check import Check
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.edits_to_tests import EditToTests

_MOST_NAMED, _LONGEST_NAME = 2, 50


@dataclass
class Evidence:
    check: Check
    """The check of the whole proposal. The labels hold for as long as that does."""
    with_all: SuiteResult | None = None
    """How the tests do with all hunks, once that is known."""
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
    edits: Sequence[EditToTests], fails: bool, result: SuiteResult, with_all: SuiteResult
) -> Iterator[tuple[str, HunkEvidence]]:
    """From a run with only the changes to tests. A hunk gets no label if that run does not tell how its tests did."""
    newly_failing, edits = result.newly_failing(with_all), [each for each in edits if each.tests]
    own = {edit.hunk_id: edit.own_failures(newly_failing) for edit in edits}
    has_run_all = result.has_run and not result.has_ended_early and result.test_count >= with_all.test_count
    # Some runners on Node name the assertion that failed, and not its test.
    names_all = len(result.failures) >= (result.failure_count or 1) and (result.family != "node" or any(own.values()))
    for edit in edits:
        if own[edit.hunk_id]:
            line = f"Fails without the change: {what_fails(own[edit.hunk_id])}"
            yield edit.hunk_id, HunkEvidence(kind="test_fails_without", line=line)
        elif fails and not result.has_run:
            yield edit.hunk_id, HunkEvidence(kind="test_fails_without", line="The check fails without the change")
        elif not (fails or result.failures) or (has_run_all and names_all and edit.is_surely_not_among(result.failing)):
            line = "This test does not fail without the change"
            yield edit.hunk_id, HunkEvidence(kind="test_passes_without", line=line)
