"""Whether a command may run: by the tier, an allow rule, or the user's answer."""

import asyncio
import re
import shlex
from collections.abc import Sequence

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.front_door import Decision
from kognisant_lsp.core.base.wording import printable
from kognisant_lsp.core.memory.permits import Kind
from kognisant_lsp.core.memory.store import StorageError
from kognisant_lsp.core.turn.catching_up import offer_to_catch_up, unseen_files
from kognisant_lsp.core.turn.command_report import has_network
from kognisant_lsp.core.turn.turn import Turn

# Whatever could start a second command, redirect, or expand to other words, in sh or in cmd.exe.
_SHELL_SYNTAX = re.compile(r"[;&|<>`$()\n\r{}\\%!^]")


def matches_rule(command: str, rules: Sequence[str]) -> bool:
    """A rule allows itself, and itself with more plain arguments."""
    if command in map(str.strip, rules):
        return True
    words = _plain_words(command)
    return any(wanted and words[: len(wanted)] == wanted for wanted in map(_plain_words, rules))


async def may_run_on_draft(turn: Turn, command: str, *, is_check: bool = False) -> bool:
    settings, permits = turn.settings, turn.parts.stores.permits
    fault = (await turn.parts.runner.confinement(settings)).fault
    is_allowed = (
        is_check
        or matches_rule(command, settings.allow_commands)
        or command in await asyncio.to_thread(permits.all, "commands")
    )
    scope = f"run {command}"
    if scope in turn.conversation.always_allowed:
        return True
    if fault is None and (settings.autonomy == "full" or (is_allowed and settings.autonomy == "draft")):
        return True
    if fault is None:
        title = f"Run this on the draft, in a sandbox {'with' if has_network(turn) else 'without'} network?"
    else:
        title = "Run this on a copy of the draft? There is no sandbox, so unreviewed code runs with your rights."
        turn.parts.reporter.log_once(f"Commands run without a sandbox: {fault}")
    decision = await _ask(turn, title, command)
    if decision == "always" or (decision == "once" and is_allowed and settings.autonomy != "ask"):
        turn.conversation.always_allowed.add(scope)
    if decision == "always":
        await keep_permit(turn, "commands", command)
    return decision != "deny"


async def may_run_in_project(turn: Turn, command: str) -> bool:
    """It asks every time, whatever the tier or the last answer, so a pipeline's turn never may."""
    if turn.request.background:
        return False
    await offer_to_catch_up(turn)
    title = "Run this in the real project folder, with no sandbox?"
    if unseen := await unseen_files(turn):
        title += f" It will not see the pending or unsaved edits in {unseen}."
    return await _ask(turn, title, command) != "deny"


async def keep_permit(turn: Turn, kind: Kind, value: str) -> None:
    try:
        await asyncio.to_thread(turn.parts.stores.permits.add, kind, value)
    except StorageError as error:
        turn.could_not_save(str(error))


async def _ask(turn: Turn, title: str, command: str) -> Decision:
    if printable(command) != command:
        raise Refusal("The command has control characters, which would hide part of it from the user.")
    return await turn.ask("command", title, command)


def _plain_words(command: str) -> list[str]:
    try:
        return [] if _SHELL_SYNTAX.search(command) else shlex.split(command)
    except ValueError:
        return []
