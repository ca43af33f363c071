"""A model's command, from its approval to the result that the model reads."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import counted, listed
from kognisant_lsp.core.tools.tool import Bench, Outcome
from kognisant_lsp.core.turn.live_output import LiveOutput
from kognisant_lsp.core.turn.permission import has_network, may_run_in_project, may_run_on_draft
from kognisant_lsp.core.turn.turn import Turn
from kognisant_lsp.core.workspace.commands.process import Ended
from kognisant_lsp.core.workspace.commands.runner import Order, Ran
from kognisant_lsp.core.workspace.draft import Draft

_LACKED_NETWORK = re.compile(
    r"network is unreachable|failure in name resolution|could not resolve host|name or service not known"
    r"|ENOTFOUND|EAI_AGAIN|ENETUNREACH|dns error",
    re.IGNORECASE,
)
_MOST_FILES_NAMED = 10


async def run_for_model(
    turn: Turn, show: Callable[[str], None], bench: Bench, command: str, seconds: float, in_project: bool
) -> Outcome:
    if not await (may_run_in_project(turn, command) if in_project else may_run_on_draft(turn, command)):
        turn.tally.denied = True
        turn.tally.denied_commands.append(command)
        raise Refusal("The user did not allow this command.")
    order = order_for(turn, command, seconds, bench.most_characters, show)
    ran = await (turn.parts.runner.run_in_project(order) if in_project else _run_on_draft(turn, order, bench.draft))
    ended, files = ran.ended, ran.files
    if ended.exit_code is not None:
        turn.tally.commands.append((command, ended.exit_code))
    notes = [
        _named(turn, "Changed in the draft", files.taken),
        _named(turn, "Not kept, being ignored, binary or changed by the user", files.dropped),
    ]
    text = "\n".join(filter(None, [ended.output, f"[{verdict(ended)}]", *notes]))
    detail = verdict(ended) + (f", {counted(len(files.taken), 'file')} changed" if files.taken else "")
    return Outcome(text, detail, went_badly=ended.exit_code != 0)


async def _run_on_draft(turn: Turn, order: Order, draft: Draft) -> Ran:
    """A command that fails for want of a network is run again with one, if the user grants it."""
    runner, before = turn.parts.runner, draft.files
    ran = await runner.run_on_draft(order, draft, keeps_writes=True)
    was_cut_off = not order.network and await runner.why_no_sandbox() is None
    lacked_it = was_cut_off and ran.ended.exit_code and _LACKED_NETWORK.search(ran.ended.output)
    if lacked_it and not turn.request.background:
        title = "It seems to need the network. Run it again in the sandbox, with network?"
        if await turn.allows("command", title, order.command, scope=f"network {order.command}"):
            draft.restore(before)
            return await runner.run_on_draft(replace(order, network=True), draft, keeps_writes=True)
    return ran


def order_for(turn: Turn, command: str, seconds: float, most_bytes: int, show: Callable[[str], None]) -> Order:
    """`show` gets what is new of the output, a few times a second."""
    return Order(command, seconds, most_bytes, LiveOutput(show).feed, has_network(turn), turn.parts.key_variables())


def verdict(ended: Ended) -> str:
    return ended.stopped_for or f"exit code {ended.exit_code}"


def _named(turn: Turn, title: str, paths: Sequence[Path]) -> str:
    names = [*map(turn.parts.folders.name, paths)]
    return f"[{title}: {listed(names, _MOST_FILES_NAMED)}]" if paths else ""
