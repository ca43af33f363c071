"""`run`: one turn in the current folder."""

import asyncio
import re
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kognisant_lsp.cli import exit_status
from kognisant_lsp.cli.door import TerminalDoor, print_json
from kognisant_lsp.core.base.errors import KognisantError, Refusal, UsageError
from kognisant_lsp.core.base.proposal import Proposal
from kognisant_lsp.core.base.turns import Focus, Style, TurnRequest, TurnResult, is_session_id
from kognisant_lsp.core.base.wording import counted, printable
from kognisant_lsp.core.facade.editor_text import Folders, saved_lines
from kognisant_lsp.core.runtime import Runtime

_LINES = re.compile(r"\s*(\d{1,9})\s*(?:[-:,]\s*(\d{1,9})\s*)?")


@dataclass(frozen=True)
class RunOptions:
    message: str
    file: Path | None
    lines: str | None
    apply: bool
    as_json: bool
    session: str | None
    may_download: bool
    flags: dict[str, Any]


async def run_turn(options: RunOptions) -> int:
    if options.session is not None and not is_session_id(options.session):
        raise UsageError("A session's name has up to 64 letters, digits, hyphens and underscores.")
    folders = Folders([Path.cwd()])
    focus = _focus(options, folders)
    door = TerminalDoor(as_json=options.as_json, may_download=options.may_download)
    runtime = Runtime(door, folders)
    runtime.override("a flag", options.flags)
    session_id = runtime.open_session(options.session)
    steering: list[asyncio.Task[object]] = []  # Held, since the loop does not keep a task alive.
    door.terminal.workers.steer = lambda command: steering.append(
        asyncio.create_task(runtime.turn(TurnRequest(command, session_id)))
    )
    try:
        style: Style = "inline" if focus else "chat"
        request = TurnRequest(options.message, session_id, focus=focus, style=style, applies_proposal=options.apply)
        return await _finish(options, runtime, door, *await runtime.turn_with_error(request))
    finally:
        door.terminal.workers.close()
        await runtime.close()


async def _finish(
    options: RunOptions, runtime: Runtime, door: TerminalDoor, result: TurnResult, error: KognisantError | None
) -> int:
    terminal = door.terminal
    status = exit_status.COMPLETED if result.status == "completed" else exit_status.of_error(error)
    if status:
        terminal.line(result.error or "Cancelled.", "red")
    elif result.text and not terminal.has_answered and not options.as_json:
        terminal.line(result.text)
    # The reflect line has given the turn's own cost.
    if result.cost_line and result.cost.tokens and result.session_cost != result.cost and not options.as_json:
        terminal.line(result.cost_line, "dim")
    for message in result.not_sent:
        terminal.line(f"Not sent: {message}", "yellow")
    if result.proposal and not options.as_json:
        _print_patch(runtime.review.patch(result.session_id))
        for note in result.proposal.notes:
            terminal.line(note)
    if result.proposal and (settled := await runtime.settled_proposal(result.session_id)):
        result = result.model_copy(update={"proposal": settled})
        for file in () if options.as_json else settled.files:
            for hunk in file.hunks:
                if hunk.evidence:
                    terminal.line(f"{file.path}:{hunk.start_line + 1} {hunk.evidence.line}")
    if result.held_back:
        status = exit_status.FAILED
    elif result.proposal:
        status = await _settle(options, runtime, door, result.proposal)
    if options.session is None:  # The patch is the proposal now: no editor should offer it again.
        await runtime.review.discard(result.session_id)
    if options.as_json:
        print_json({"type": "result", **result.to_wire()})
    return status


async def _settle(options: RunOptions, runtime: Runtime, door: TerminalDoor, proposal: Proposal) -> int:
    if not options.apply:
        door.terminal.line(f"Proposed: {proposal.line}. Nothing is written without --apply.", "dim")
        return exit_status.COMPLETED
    outcome = await runtime.review.accept(proposal.id)
    door.terminal.line(f"Applied {counted(len(outcome.applied), 'hunk')}.")
    if outcome.conflicts:
        door.terminal.line(f"{counted(len(outcome.conflicts), 'hunk')} could not be applied.", "red")
    return exit_status.FAILED if outcome.conflicts else exit_status.COMPLETED


def _print_patch(patch: str) -> None:
    sys.stdout.buffer.write((printable(patch) if sys.stdout.isatty() else patch).encode(errors="surrogateescape"))
    sys.stdout.buffer.flush()


def _focus(options: RunOptions, folders: Folders) -> Focus | None:
    if options.file is None:
        if options.lines is not None:
            raise UsageError("--lines needs --file.")
        return None
    try:
        path = folders.resolve(options.file)
    except Refusal as refusal:
        raise UsageError(str(refusal)) from refusal
    if (lines := saved_lines(path)) is None:
        raise UsageError(f"{options.file} does not exist.")
    if options.lines is None:
        return Focus(path)
    found = _LINES.fullmatch(options.lines)
    if not found or not 1 <= int(found[1]) <= int(found[2] or found[1]) <= len(lines):
        raise UsageError(
            f"--lines takes a line or a range such as 3-8, and {options.file} has {counted(len(lines), 'line')}."
        )
    return Focus(path, lines, range(int(found[1]) - 1, int(found[2]) if found[2] else int(found[1]) - 1))
