"""Phase 3: do the work, by a rewrite or by steps with tools, and believe the draft rather than the model."""

import asyncio

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.events import PhaseEvent, RetractEvent
from kognisant_lsp.core.context.instruction_comment import without_comment
from kognisant_lsp.core.strategies.choose import keeps_missing, note_missed_turns, starts_guided
from kognisant_lsp.core.strategies.plan import open_conversation, plan_steps
from kognisant_lsp.core.strategies.repair.entry import guided_change
from kognisant_lsp.core.strategies.rewrite import Rewrite, prepare_rewrite, record_rewrite, run_rewrite
from kognisant_lsp.core.strategies.tool_loop import run_steps
from kognisant_lsp.core.turn.classify import Classification
from kognisant_lsp.core.turn.mcp.calls import is_mcp_name
from kognisant_lsp.core.turn.sampling import check_rewrite, check_steps
from kognisant_lsp.core.turn.turn_context import Turn

NO_CHANGE = "No change was proposed."


async def execute(turn: Turn, rewrite: Rewrite | None) -> str:
    turn.emit(PhaseEvent(phase="execute"))
    answer = await run_rewrite(turn, rewrite) if rewrite else None
    if rewrite and answer is not None:
        answer = await check_rewrite(turn, rewrite, answer)
        record_rewrite(turn, rewrite, answer)
    else:
        if rewrite:  # It asked for tools.
            turn.classification = Classification.COMPLEX
            await open_conversation(turn, turn.request)
            await plan_steps(turn)
        answer = None if rewrite else await _guided_first(turn)
        if answer is None:
            answer = await _with_tools(turn, has_tried_rewrite=bool(rewrite))
        await _remove_instruction_comment(turn)
    has_changed = turn.fork.files or turn.facts or turn.tally.had_edits_accepted
    if not has_changed and (turn.wants_change or rewrite) and turn.settings.mode == "execute":
        turn.notice("warning", NO_CHANGE)
    return answer


async def _guided_first(turn: Turn) -> str | None:
    if not starts_guided(turn):
        return None
    answer = await guided_change(turn) or await _rewrite_instead(turn)
    if answer is None:
        await plan_steps(turn)
    elif not turn.fork.files or (turn.check and not turn.check.passed):
        note_missed_turns(turn, -1)
    return answer


async def _with_tools(turn: Turn, *, has_tried_rewrite: bool) -> str:
    answer = await run_steps(turn, gives_up=keeps_missing)
    if keeps_missing(turn):
        turn.progress("The edits keep missing, so whole functions are asked for instead")
        if guided := await guided_change(turn):
            note_missed_turns(turn, 1 if turn.fork.files else 0)
            return guided
        answer = await run_steps(turn)
    if turn.fork.files:
        note_missed_turns(turn, -1)
        await _remove_instruction_comment(turn)  # Before the check, which holds for one text only.
        answer = await check_steps(turn, answer)
    turn.stop_joining()
    if has_tried_rewrite or not _should_try_rewrite(turn):
        return answer
    return await guided_change(turn, needs_a_failure=True) or await _rewrite_instead(turn) or answer


def _should_try_rewrite(turn: Turn) -> bool:
    """A small model often says that it made a change, or prints it, without calling a tool."""
    if turn.fork.files or turn.facts or turn.tally.denied or turn.settings.mode == "plan" or not turn.wants_change:
        return False
    tally = turn.tally
    has_acted = tally.commands or tally.had_edits_accepted or any(is_mcp_name(name) for name, _ in tally.tool_uses)
    return turn.model.chooses_tool_protocol and len(turn.current) == 1 and not has_acted


async def _rewrite_instead(turn: Turn) -> str | None:
    try:
        if (rewrite := await prepare_rewrite(turn, is_last_resort=True)) is None:
            return None
        turn.progress(f"{rewrite.target.passage.name} is tried as a rewrite")
        if (answer := await run_rewrite(turn, rewrite)) and turn.fork.files:
            answer = await check_rewrite(turn, rewrite, answer)
            record_rewrite(turn, rewrite, answer)
            return answer
    except KognisantError as error:
        turn.services.reporter.log(str(error), error.detail)
    turn.emit(RetractEvent())
    return None


async def _remove_instruction_comment(turn: Turn) -> None:
    """A turn that changed nothing leaves it, so that the user can ask again."""
    focus, comment = turn.request.focus, turn.request.instruction_line
    if turn.fork.files and focus and comment and (lines := await asyncio.to_thread(turn.fork.read, focus.path)):
        await asyncio.to_thread(turn.fork.revise, focus.path, lines, without_comment(lines, comment)[0])
