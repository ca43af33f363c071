"""Gathering all that points at the code to change: the request, the failure, what the failing tests ran, and git."""

import asyncio
from dataclasses import replace
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.context.mentions import mentioned_files
from kognisant_lsp.core.strategies.repair.failing_tests import read_failure
from kognisant_lsp.core.strategies.repair.project_code import ProjectCode
from kognisant_lsp.core.strategies.repair.suspects import Leads
from kognisant_lsp.core.strategies.repair.tracing import trace
from kognisant_lsp.core.text.failures import places_in
from kognisant_lsp.core.text.suite_results import short_name
from kognisant_lsp.core.turn.checks import CheckResult
from kognisant_lsp.core.turn.turn_context import TurnContext
from kognisant_lsp.core.workspace.execution.chosen_tests import ChosenTests
from kognisant_lsp.core.workspace.uncommitted import uncommitted


async def gather_leads(turn: TurnContext, code: ProjectCode, failed: CheckResult | None) -> Leads:
    """`failed` is the check whose failure is to be mended."""
    leads = await asyncio.to_thread(_read, turn, code, failed)
    return replace(leads, suspicion=await trace(turn, code, failing_tests_of(failed, leads))) if failed else leads


def failing_tests_of(failed: CheckResult, leads: Leads) -> ChosenTests:
    """Their files are given only if every failing test was found in one."""
    tests = leads.failure.tests
    is_all = len(tests) >= len(failed.suite.failing)
    return ChosenTests(failed.suite, sorted({f"/{each.path.name}" for each in tests}) if is_all else (), failed.seconds)


def _read(turn: TurnContext, code: ProjectCode, failed: CheckResult | None) -> Leads:
    request, test_names = turn.request, [*map(short_name, failed.suite.failing if failed else ())]
    return Leads(
        "" if request.strategy == "fix_tests" else request.message,
        [path for path in _named_files(turn) if code.is_code(path) and not code.is_test(path)],
        read_failure(code, failed.whole_output if failed else "", request.with_attachments, test_names),
        test_names,
        edited=_edited_rows(turn, code) if failed else {},
    )


def _edited_rows(turn: TurnContext, code: ProjectCode) -> dict[Path, set[int]]:
    """Give the user's latest work, the likeliest to have broken the tests. New files and our own edits do not count."""
    try:
        files = uncommitted(turn.draft, turn.services.folders).files
    except Refusal:
        return {}
    return {
        file.path: {row for span in file.new_spans for row in span or (span.start - 1, span.start)}
        for file in files
        if file.before and file.path not in turn.draft.own_paths()
        if code.is_code(file.path) and not code.is_test(file.path)
    }


def _named_files(turn: TurnContext) -> list[Path]:
    request = turn.request
    mentions = mentioned_files(request.message, turn.draft, turn.services.folders)
    # A traceback names files that are not the project's.
    paths = [each.path for each in mentions if each.exists or not places_in(request.message)]
    return paths or ([request.focus.path] if request.focus else sorted(turn.review.draft.drafted_paths()))
