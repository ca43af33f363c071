"""Running the failing tests once more on the draft, to see which lines they run and the passing ones do not."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.strategies.repair.project_code import ProjectCode
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.turn.checks import Checker
from kognisant_lsp.core.turn.turn_context import TurnContext
from kognisant_lsp.core.workspace.execution import coverage
from kognisant_lsp.core.workspace.execution.chosen_tests import ChosenTests
from kognisant_lsp.core.workspace.execution.coverage import Spot

Suspicion = dict[Path, dict[int | str, float]]
"""From 0 to 1, for each row that a failing test ran, or for each function's name where the rows are not known."""
_SUSPICION_OF_LOADING = 0.1


async def trace(turn: TurnContext, code: ProjectCode, tests: ChosenTests) -> Suspicion:
    """It is empty where the runner cannot be traced."""
    try:
        if not (turn.checker and tests.is_possible and await turn.checker.may_run()):
            return {}
        spots = await _suspicion_by_spot(turn, turn.checker, code, replace(tests, records=True))
    except Refusal as refusal:
        turn.services.reporter.log(f"The failing tests were not traced. {refusal}")
        return {}
    paths = await asyncio.to_thread(code.files_named, {name for name, _ in spots})
    suspicion: Suspicion = {}
    for (name, at), value in spots.items():
        if path := paths.get(name):
            suspicion.setdefault(path, {})[at] = value
    return suspicion


async def _suspicion_by_spot(
    turn: TurnContext, checker: Checker, code: ProjectCode, tests: ChosenTests
) -> Mapping[Spot, float]:
    def lines_of(name: str) -> Lines | None:
        path = Path(name)
        return code.lines(path) if turn.services.folders.root_of(path) and not code.is_test(path) else None

    async def counts_of(chosen: ChosenTests, verb: str) -> Counter[Spot]:
        async with checker.run_of(turn.draft, chosen, verb) as (result, folder):
            return await asyncio.to_thread(coverage.counts_in, folder, result.restored, lines_of)

    if tests.result.family == "python":
        async with checker.run_of(turn.draft, tests, "Trace the failing tests:") as (result, folder):
            return await asyncio.to_thread(coverage.suspicion_from_traces, folder, result.restored)
    if not (by_failing := await counts_of(tests, "Trace the failing tests:")):
        return {}
    by_loading = await counts_of(replace(tests, which="none"), "Trace the loading:")
    if not by_failing - by_loading:  # The runner ran all of its tests both times.
        return dict.fromkeys(by_failing, 1.0)
    by_all = await counts_of(replace(tests, which="all"), "Trace the passing tests:")
    by_tests = coverage.suspicion_from_counts(by_failing - by_loading, by_all - by_loading)
    return dict.fromkeys(by_loading, _SUSPICION_OF_LOADING) | by_tests
