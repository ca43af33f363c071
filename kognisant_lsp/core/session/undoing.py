"""`/undo`, which goes back through the accepts of all of a project's sessions.

Each session keeps its own undos, and their numbers give the order across sessions and windows.
"""

import asyncio
from collections.abc import AsyncIterator
from pathlib import Path

from kognisant_lsp.core.base.turns import is_session_id
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.services import Services
from kognisant_lsp.core.session import feedback
from kognisant_lsp.core.session.announcer import Announcer, warn_of
from kognisant_lsp.core.session.parked_drafts import is_parked, may_change_here
from kognisant_lsp.core.session.session import Session
from kognisant_lsp.core.session.sessions import Sessions
from kognisant_lsp.core.storage.drafts import last_accepts
from kognisant_lsp.core.workspace.review import Acceptance, Review, Undo, session_of

_NOTHING_UNDONE = "Nothing was undone."


async def last_accept_numbers(services: Services, sessions: Sessions) -> dict[str, int]:
    """Give the number of each session's last accept that can be undone, be it stored or only in memory."""
    stored = await asyncio.to_thread(last_accepts, services.stores.drafts_folder)
    numbers = {session_id: number for session_id, number in stored.items() if is_session_id(session_id)}
    for session in sessions:
        for undo in (undo for review in session.reviews for undo in review.undos):
            numbers[session.id] = max(numbers.get(session.id, 0), undo.number)
    return numbers


async def undo_last_accept(services: Services, sessions: Sessions, announcer: Announcer, asking: Session) -> str:
    while last := await _last_undo(services, sessions, asking):
        owner_id, branch, undo = session_of(last[0].proposal_id), last[0].branch, last[1]
        if not await may_change_here(services, last[0], "Undo"):
            return _NOTHING_UNDONE
        parts = await _parts_of_its_proposal(services, sessions, asking, *last)
        owner = sessions.get(owner_id)
        async with owner.changing():
            review = next((each for each in owner.reviews if each.branch == branch), None)
            if review is None or [*map(_key, review.undos[-1:])] != [_key(undo)]:
                continue  # Another window or session has accepted or undone something meanwhile.
            outcome = await take_back(services, sessions, owner, review, parts)
        warn_of(services, outcome.refusals)
        await announcer.announce(review)
        return undoing_in_words(services, outcome)
    return "Nothing has been applied in this project, so there is nothing to undo."


def _key(undo: Undo) -> tuple[str, int]:
    return undo.first_proposal_id, undo.number


async def _reviews_with_undos(
    services: Services, sessions: Sessions, asking: Session
) -> AsyncIterator[tuple[int, Review]]:
    """Open the sessions one by one, the last to accept first. Each review comes with its session's last number."""
    numbers = await last_accept_numbers(services, sessions)
    # The undos of earlier releases have no order across sessions, and `/undo` then took the asking session's.
    for session_id in sorted(numbers, key=lambda each: (-numbers[each], each != asking.id)):
        session = sessions.get(session_id)
        await session.refresh()
        for review in reversed(session.reviews):
            if review.undos:
                yield numbers[session_id], review


async def _last_undo(services: Services, sessions: Sessions, asking: Session) -> tuple[Review, Undo] | None:
    """Find the last accept on this branch or, if there is none, on any other."""
    last: tuple[Review, Undo] | None = None
    best = (False, -1)
    async for at_most, review in _reviews_with_undos(services, sessions, asking):
        if best >= (True, at_most):
            break
        undo = review.undos[-1]
        is_here = not await asyncio.to_thread(is_parked, services, review)
        if (is_here, undo.number) > best:
            last, best = (review, undo), (is_here, undo.number)
    return last


async def _parts_of_its_proposal(
    services: Services, sessions: Sessions, asking: Session, review: Review, last: Undo
) -> int:
    """Count the review's last undos that go together.

    A proposal has several if another was accepted between its accepts. A part under that other's changes must wait.
    """
    parts = [each for each in reversed(review.undos) if each.first_proposal_id == last.first_proposal_id]
    if len(parts) < 2:
        return 1
    later: list[Undo] = []
    async for at_most, other in _reviews_with_undos(services, sessions, asking):
        if at_most < parts[-1].number:
            break
        later += [each for each in other.undos if each.first_proposal_id != last.first_proposal_id]
    for count, part in enumerate(parts[1:], 1):
        if any(each.number > part.number and each.paths & part.paths for each in later):
            return count
    return len(parts)


async def take_back(services: Services, sessions: Sessions, owner: Session, review: Review, parts: int) -> Acceptance:
    whole = Acceptance()
    paths: set[Path] = set()
    try:
        for undo in review.undos[-parts:][::-1]:
            paths |= undo.paths
            outcome = await review.undo(services.applier)
            whole.applied += outcome.applied
            whole.conflicts += outcome.conflicts
            whole.refusals += outcome.refusals
            if outcome.applied or not outcome.conflicts:
                await asyncio.to_thread(feedback.note_undo, services, owner, undo)
    finally:
        for session in sessions:
            session.outdate(paths)
    return whole


def undoing_in_words(services: Services, outcome: Acceptance) -> str:
    names = ", ".join(feedback.file_names(services, outcome.applied))
    said = f"Undid {counted(len(outcome.applied), 'hunk')} in {names}." if names else _NOTHING_UNDONE
    if outcome.conflicts:
        said += f" {counted(len(outcome.conflicts), 'hunk')} could not be undone, as those lines have changed since."
    return said
