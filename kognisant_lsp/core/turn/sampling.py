"""The two answers to a failed check: drawing another sample, and sending the failure back to be corrected."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.events import RetractEvent
from kognisant_lsp.core.permissions.actions import EditDraft
from kognisant_lsp.core.permissions.rulings import Allow
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.turn.checks import CheckResult
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.turn_context import AgentTurn, TurnContext
from kognisant_lsp.core.workspace.describe import patch_of
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.chosen_tests import ChosenTests

_MOST_CORRECTIONS = 2


@dataclass(frozen=True)
class Sample:
    work: Draft
    """A fork of the turn's draft."""
    reply: str
    result: CheckResult | None = None
    notes: tuple[str, ...] = ()


class Sampler:
    """Draws samples on forks and checks them, within the user's budget of tries and time."""

    def __init__(self, turn: TurnContext) -> None:
        self.count = 0
        self.first: Sample | None = None
        """Of the latest round."""
        self.last: Sample | None = None
        """What the latest try gave."""
        self._turn = turn
        self._deadline = turn.services.clock.monotonic() + turn.settings.sampling_seconds

    async def best(
        self,
        draw: Callable[[int, Sample | None], Awaitable[Sample | None]],
        is_enough: Callable[[Sample], bool],
        *,
        checks_unchanged: bool = False,
        attempts: Iterable[int] | None = None,
        first_tests: ChosenTests | None = None,
        is_quiet: bool = False,
    ) -> Sample | None:
        """Give the first that is enough, or else the first of all. `draw` gets the try's number and the last sample.

        `attempts` are the tries' numbers, if not all that the settings allow. With `is_quiet`, no check gets a box,
        and only a sample that is enough is given.
        """
        turn, tried = self._turn, []
        self.first = self.last = None
        for attempt in range(turn.settings.sampling_tries) if attempts is None else attempts:
            if self.count and (turn.steps.is_spent or turn.services.clock.monotonic() >= self._deadline):
                break
            if self.count and (turn.events.unfinished_answer or not is_quiet):
                turn.events.emit(RetractEvent())
            self.count += 1
            turn.steps.take()
            sample, self.last = await draw(attempt, self.last), None
            if sample is None or (texts := await drafted_texts(sample.work)) in tried:
                continue
            tried.append(texts)
            if turn.checker and (texts or checks_unchanged):
                sample = replace(sample, result=await turn.checker.check(sample.work, first_tests, is_quiet=is_quiet))
            self.first, self.last = self.first or sample, sample
            if is_enough(sample):
                return sample
        return None if is_quiet else self.first


async def drafted_texts(draft: Draft) -> list[tuple[Path, Path | None, Lines | None]]:
    """Give what a draft makes of its files, to tell whether two are the same."""
    return [(each.path, each.to, each.text) for each in await asyncio.to_thread(draft.changes)] if draft.files else []


async def checked_with_corrections(
    turn: TurnContext | AgentTurn, correct: Callable[[CheckResult | None], Awaitable[object]]
) -> CheckResult | None:
    """Check the turn's draft, and let `correct` work on it for as long as that changes it. Gives the last result."""

    async def check() -> CheckResult | None:
        return await turn.checker.check(turn.draft) if turn.checker and turn.draft.files else None

    result = await check()
    for _ in range(_MOST_CORRECTIONS):
        checked = turn.draft.files
        await correct(result)
        if turn.draft.files == checked:
            break
        result = await check()
    return result


async def take_if_allowed(turn: TurnSetup, work: Draft, title: str) -> None:
    """Merge `work` into the turn's draft, in the `ask` tier only once the user has seen its diff."""
    await require_approval(turn, work, title)
    await asyncio.to_thread(turn.draft.absorb, work)


async def require_approval(turn: TurnSetup, work: Draft, title: str) -> None:
    if work.files and not isinstance(await turn.approvals.ruling(EditDraft(title, "")), Allow):
        folders = turn.services.folders
        diff = await asyncio.to_thread(lambda: "".join(patch_of(each, folders) for each in work.changes()))
        if not await turn.approvals.allows(EditDraft(title, diff)):
            raise Refusal("The user declined this change.")
