"""Phase 5: save the turn. A failure to save never costs the answer or the proposal."""

import asyncio
from collections.abc import Callable
from dataclasses import replace

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.events import PhaseEvent
from kognisant_lsp.core.base.turns import Status
from kognisant_lsp.core.base.wording import one_line
from kognisant_lsp.core.memory.learning import Observed
from kognisant_lsp.core.session.checkpoints import TurnStart
from kognisant_lsp.core.storage.drafts import StoppedTurn
from kognisant_lsp.core.storage.files import warning_if_unsaved
from kognisant_lsp.core.storage.history import as_title
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.turn.episodes import record_episode
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.turn_context import Outcome

_MOST_REQUEST_CHARACTERS, _MOST_TRACED_CHARACTERS = 200, 2000


async def persist(
    setup: TurnSetup,
    status: Status,
    outcome: Outcome | None,
    error: KognisantError | None,
    model_name: str | None,
    start: TurnStart,
) -> set[str]:
    """Gives the ids of the hunks that the turn added to the proposal."""
    session, request, gate = setup.session, setup.request, setup.services.gate
    setup.events.emit(PhaseEvent(phase="persist"))
    await asyncio.to_thread(gate.refresh)  # The turn may have met secrets since its last request.
    await asyncio.to_thread(gate.learn_from_commands, setup.conversation.messages)
    message = gate.for_storage(request.message)  # Masked before it is clipped, which could leave half a secret.
    added: set[str] = set()
    async with session.changing(setup.events.could_not_save):
        if outcome:
            added = await asyncio.to_thread(_merge_draft, setup, outcome, message, model_name or "")
        can_go_on = outcome is None and not request.background and request.strategy != "compact"
        session.end_turn(was_retry=request.is_retry, stopped=_stopped(setup, message) if can_go_on else None)
    if outcome is None:
        _note_the_stop(setup, error)
    await asyncio.to_thread(_save, setup, status, outcome, error, message, model_name, start)
    return added


def save_history(setup: TurnSetup, message: str, start: TurnStart | None = None) -> None:
    """Store the conversation's new lines. `message` is the title, if they are its first. It blocks on the disk."""
    if lines := setup.conversation.end_turn(setup.events.turn_id, setup.activity.spending.cost):
        lines[0].checkpoint = start.stored(setup.services) if start else None
        title = as_title(message)
        setup.services.stores.history.append(setup.session.id, title, lines, setup.services.clock.now())


def _merge_draft(setup: TurnSetup, outcome: Outcome, message: str, model_name: str) -> set[str]:
    session, review = setup.session, setup.review
    earlier = review.draft.hunk_ids()
    if not review.revise(setup.draft, incomplete=outcome.is_incomplete, notes=outcome.notes):
        return set()
    review.check = outcome.check.check if outcome.check else review.check
    review.draft.reject([setup.request.replaces_hunk or ""])
    session.request, session.model_name = clipped(one_line(message), _MOST_REQUEST_CHARACTERS), model_name
    return review.draft.hunk_ids() - earlier


def _stopped(setup: TurnSetup, message: str) -> StoppedTurn:
    mask, activity = setup.services.gate.for_storage, setup.activity
    if agenda := activity.agenda:
        tasks = [task.model_copy(update={"goal": mask(task.goal)}) for task in agenda.tasks]
        agenda = agenda.model_copy(update={"job": mask(agenda.job), "tasks": tasks})
    request = replace(setup.request, message=message, strategy=[setup.request.strategy, *activity.strategies][-1])
    return StoppedTurn.of(request, setup.review.branch, setup.draft.files, [*map(mask, activity.facts)], agenda)


def _note_the_stop(setup: TurnSetup, error: KognisantError | None) -> None:
    """Keep for the transcript what the conversation does not hold."""
    conversation = setup.conversation
    if not setup.request.is_retry and not any(line.typed for line in conversation.unsaved):
        conversation.note("request", setup.request.message)
    answer = setup.events.unfinished_answer.strip()
    if answer and all(line.content.strip() != answer for line in conversation.unsaved):
        conversation.note("stopped", answer)
    conversation.note("error", str(error) if error else "Stopped.")
    for request in setup.inbox.unread:
        conversation.note("not_sent", request.message)


def _remember_commands(setup: TurnSetup) -> None:
    stores, is_learning = setup.services.stores, setup.settings.learning
    for command, exit_code in setup.activity.commands:
        stores.facts.record_command(command, passed=exit_code == 0)
        if is_learning:
            stores.learning.observe(Observed.COMMAND, command, exit_code=exit_code)
    for command in setup.activity.denied_commands if is_learning else ():
        stores.learning.observe(Observed.DENIAL, command)


def _save(
    setup: TurnSetup,
    status: Status,
    outcome: Outcome | None,
    error: KognisantError | None,
    message: str,
    model_name: str | None,
    start: TurnStart,
) -> None:
    stores, activity, trace = setup.services.stores, setup.activity, setup.events.trace
    is_background = setup.request.background is not None
    trace.note(message=message[:_MOST_TRACED_CHARACTERS], error=error and str(error), is_background=is_background)
    document = trace.document(
        turn_id=setup.events.turn_id, session_id=setup.session.id, model=model_name, status=status
    )
    steps = [step for block, _ in activity.thoughts for step in block]
    writes: list[Callable[[], None]] = [
        lambda: save_history(setup, message, None if is_background else start),
        lambda: stores.thinking.add(setup.session.id, steps, sum(ms for _, ms in activity.thoughts), message),
        lambda: stores.traces.add(document),
    ]
    if outcome:
        writes += [lambda: stores.facts.add(activity.facts), lambda: _remember_commands(setup)]
        writes.append(lambda: record_episode(setup, outcome.answer))
    for write in writes:
        with warning_if_unsaved(setup.events.could_not_save):
            write()
