"""Cutting a sample that passes down to the hunks that it needs, where passing was all that was asked."""

import asyncio
from dataclasses import replace

from kognisant_lsp.core.turn.sampling import Sample
from kognisant_lsp.core.turn.turn_context import TurnContext
from kognisant_lsp.core.workspace.execution.chosen_tests import ChosenTests

_MOST_HUNKS, _MOST_SECONDS = 6, 20


async def without_needless_hunks(turn: TurnContext, sample: Sample, first_tests: ChosenTests | None) -> Sample:
    """A small model also tidies, renames and guesses as it copies a function, and no test may notice the harm."""
    ids = [hunk.id for change in await asyncio.to_thread(sample.work.changes) for hunk in change.hunks]
    deadline, left = turn.services.clock.monotonic() + _MOST_SECONDS, len(ids)
    for hunk_id in ids[::-1] if len(ids) <= _MOST_HUNKS else ():
        if left == 1 or not turn.checker or turn.services.clock.monotonic() > deadline:
            break
        (smaller := sample.work.copy()).reject([hunk_id])
        result = await turn.checker.check(smaller, first_tests)
        if result and result.check.passed and not result.check.doubt:
            sample, left = replace(sample, work=smaller, result=result, notes=()), left - 1
    return sample
