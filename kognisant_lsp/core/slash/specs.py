"""`/spec`: list the specs, draft one, or run its open tasks."""

import asyncio
import re

from kognisant_lsp.core.base.errors import Refusal, UsageError
from kognisant_lsp.core.memory.specs import DOCUMENTS, SPECS, TASKS, items_in, spec_names
from kognisant_lsp.core.slash.command import SlashCall, bullets
from kognisant_lsp.core.storage.drafts import Agenda
from kognisant_lsp.core.strategies.swarm.spec_work import agenda_of, text_of
from kognisant_lsp.core.text.lines import split_lines
from kognisant_lsp.core.turn.setup import TurnSetup

_NEW_NAME = re.compile(r"\w[\w-]{0,59}")


async def spec(call: SlashCall) -> str | TurnSetup:
    setup = await call.set_up(strategy="spec")
    if isinstance(asked := await asyncio.to_thread(_read, setup, call.argument), str):
        return asked
    if call.settings.mode == "plan":
        raise UsageError("Plan mode changes nothing; switch with /mode execute.")
    setup.activity.follow(asked)
    return setup


def _read(turn: TurnSetup, argument: str) -> str | Agenda:
    """The answer, or the work that was asked for."""
    names = spec_names(turn.draft, turn.services.folders)
    if argument.lower() in ("", "list"):
        return bullets([_progress(turn, name) for name in names], "There are no specs yet; /spec NAME TEXT drafts one.")
    name, rest = _split(argument, names)
    if rest.lower() in ("", "run"):
        if name not in names:
            raise UsageError(f"There is no spec {name} in {SPECS}; /spec list shows those that there are.")
        if not rest:
            return _progress(turn, name)
        agenda = agenda_of(turn, name)
        return agenda if agenda.tasks else f"{_progress(turn, name)} Nothing is left to run."
    if name not in names and (not _NEW_NAME.fullmatch(name) or name.lower() == "list"):
        raise UsageError("A spec's name has up to 60 letters, digits, hyphens and underscores, and is not `list`.")
    if all(text_of(turn, name, document) for document in DOCUMENTS):
        raise UsageError(f"The spec {name} exists; edit it in {SPECS}/{name}, or run it with /spec {name} run.")
    return Agenda(job=rest, spec=name)


def _split(argument: str, names: list[str]) -> tuple[str, str]:
    """A spec's name, and the rest of the argument.

    A folder that exists may have spaces in its name, and be typed in another letter case.
    """
    for name in sorted(names, key=lambda each: (-len(each), not argument.startswith(each))):
        if found := re.match(rf"{re.escape(name)}(?:\s+|$)", argument, re.IGNORECASE):
            return name, argument[found.end() :]
    name, *rest = argument.split(maxsplit=1)
    return name, "".join(rest)


def _progress(turn: TurnSetup, name: str) -> str:
    try:
        items = items_in(split_lines(text_of(turn, name, TASKS)))
    except Refusal as refusal:
        return f"`{name}`: {refusal}"
    if not items:
        return f"`{name}`: no `- [ ]` items in {TASKS}."
    upcoming = next((f", next {item.heading}" for item in items if not item.is_done and item.heading), "")
    return f"`{name}`: {sum(item.is_done for item in items)}/{len(items)} done{upcoming}."
