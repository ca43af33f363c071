"""Commands that start a swarm and steer it."""

from dataclasses import replace

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.base.turns import TurnResult
from kognisant_lsp.core.slash.command import SlashCall
from kognisant_lsp.core.storage.drafts import Agenda
from kognisant_lsp.core.strategies.swarm.asking import job_in_context
from kognisant_lsp.core.turn.phases import run_turn

_NO_SWARM = "No swarm is running in this session."


async def agent(call: SlashCall) -> TurnResult:
    if not call.argument:
        raise UsageError("Say what the swarm is to do: /agent TASK.")
    turn = call.turn
    # As a chat message, it gets tools if it runs as an ordinary turn after all.
    turn.request = replace(turn.request, message=call.argument, style="chat")
    turn.agenda = Agenda(job=job_in_context(turn))
    return await run_turn(turn, call.proposals)


async def status(call: SlashCall) -> str:
    progress = call.turn.conversation.progress
    return progress.status() if progress else _NO_SWARM


async def pause(call: SlashCall) -> str:
    if not (progress := call.turn.conversation.progress):
        return _NO_SWARM
    progress.pause()
    return "Paused: each worker ends its step, then waits for /resume."


async def resume(call: SlashCall) -> str:
    if not (progress := call.turn.conversation.progress):
        return _NO_SWARM
    if not progress.is_paused:
        return "The swarm is not paused."
    progress.resume()
    return "Resumed."


async def stop(call: SlashCall) -> str:
    if not (progress := call.turn.conversation.progress):
        return _NO_SWARM
    progress.turn.cancel()
    return "Stopped. /retry goes on with the tasks that are left, and /keep proposes those that are done."
