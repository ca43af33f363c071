"""Commands that start a swarm and steer it."""

from kognisant_lsp.core.base.errors import UsageError
from kognisant_lsp.core.slash.command import SlashCall
from kognisant_lsp.core.turn.setup import TurnSetup

_NO_SWARM = "No swarm is running in this session."


async def agent(call: SlashCall) -> TurnSetup:
    if not call.argument:
        raise UsageError("Say what the swarm is to do: /agent TASK.")
    return await call.set_up(message=call.argument, style="chat", strategy="swarm")


async def status(call: SlashCall) -> str:
    return call.session.swarm.status() if call.session.swarm else _NO_SWARM


async def pause(call: SlashCall) -> str:
    return call.session.swarm.pause() if call.session.swarm else _NO_SWARM


async def resume(call: SlashCall) -> str:
    return call.session.swarm.resume() if call.session.swarm else _NO_SWARM


async def stop(call: SlashCall) -> str:
    if not call.session.swarm:
        return _NO_SWARM
    call.cancel_turn(call.session.swarm.turn_id)
    return "Stopped. /retry goes on with the tasks that are left, and /keep proposes those that are done."
