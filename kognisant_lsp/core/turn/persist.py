"""Phase 5: save the turn. A failure to save never costs the answer or the proposal."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from kognisant_lsp.core.base.events import PhaseEvent
from kognisant_lsp.core.base.turns import Status
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.context.episodes import record_episode
from kognisant_lsp.core.memory.learning import Observed
from kognisant_lsp.core.storage.drafts import StoppedTurn
from kognisant_lsp.core.storage.files import StorageError
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.turn.turn_context import Turn

_MOST_TITLE_CHARACTERS = 80
_MOST_TRACED_CHARACTERS = 2000


async def persist(turn: Turn, status: Status) -> set[str]:
    """Gives the ids of the hunks that the turn added to the proposal."""
    turn.emit(PhaseEvent(phase="persist"))
    added: set[str] = set()
    await asyncio.to_thread(_learn_secrets, turn)
    async with turn.session.changing(turn.could_not_save):
        if status == "completed":
            added = await asyncio.to_thread(_merge_fork, turn)
        elif turn.keeps_its_fork:
            turn.session.stopped = await asyncio.to_thread(_stopped, turn)
            turn.conversation.seen = {}  # It may describe edits that are not in the draft.
        turn.session.news = [line for line in turn.session.news if line not in turn.news_told]
    await asyncio.to_thread(_save, turn, status)
    return added


def save_history(turn: Turn) -> None:
    if turn.unsaved:
        turn.unsaved[-1].classification = turn.conversation.level.value
        title = clipped(one_line(_masked_message(turn)), _MOST_TITLE_CHARACTERS)
        turn.services.stores.history.append(turn.session.id, title, turn.unsaved, turn.services.clock.now())


def _learn_secrets(turn: Turn) -> None:
    """The turn may have met some since its last request."""
    turn.services.gate.refresh()
    turn.services.gate.learn_from_commands(turn.session.messages)


def _masked_message(turn: Turn) -> str:
    """It is masked before it is clipped, which could leave half a secret."""
    return turn.services.gate.for_storage(turn.request.message)


def _stopped(turn: Turn) -> StoppedTurn:
    mask, agenda = turn.services.gate.for_storage, turn.agenda
    if agenda:
        tasks = [task.model_copy(update={"goal": mask(task.goal)}) for task in agenda.tasks]
        agenda = agenda.model_copy(update={"job": mask(agenda.job), "tasks": tasks})
    request = replace(turn.request, message=_masked_message(turn))
    return StoppedTurn.of(request, turn.review.branch, turn.fork.files, [*map(mask, turn.facts)], agenda)


def _merge_fork(turn: Turn) -> set[str]:
    session, review = turn.session, turn.review
    if turn.is_retry or (session.stopped and not session.stopped.files):
        session.stopped = None
    earlier = {hunk.id for file in review.draft.files for hunk in file.all_hunks}
    if not review.revise(turn.fork, incomplete=turn.is_incomplete):
        return set()
    review.check = turn.check or review.check
    review.draft.reject([turn.request.replaces_hunk or ""])
    session.request, session.model_name = clipped(one_line(_masked_message(turn)), 200), turn.model.name
    return {hunk.id for file in review.draft.files for hunk in file.all_hunks} - earlier


def _remember_commands(turn: Turn) -> None:
    stores, is_learning = turn.services.stores, turn.settings.learning
    for command, exit_code in turn.tally.commands:
        stores.facts.record_command(command, passed=exit_code == 0)
        if is_learning:
            stores.learning.observe(Observed.COMMAND, command, exit_code=exit_code)
    for command in turn.tally.denied_commands if is_learning else ():
        stores.learning.observe(Observed.DENIAL, command)


def _save(turn: Turn, status: Status) -> None:
    stores, tally, message = turn.services.stores, turn.tally, _masked_message(turn)
    turn.trace.note(
        message=message[:_MOST_TRACED_CHARACTERS],
        error=str(turn.error) if turn.error else None,
        is_background=turn.request.background is not None,
    )
    trace = turn.trace.document(turn_id=turn.id, session_id=turn.session.id, model=turn.model_name, status=status)
    writes: list[Callable[[], None]] = [
        lambda: save_history(turn),
        lambda: stores.thinking.add(turn.session.id, tally.thought_steps, tally.thought_ms, message),
        lambda: stores.traces.add(trace),
    ]
    if status == "completed":
        writes += [lambda: stores.facts.add(turn.facts), lambda: _remember_commands(turn), lambda: record_episode(turn)]
    for write in writes:
        try:
            write()
        except StorageError as error:
            turn.could_not_save(str(error))
