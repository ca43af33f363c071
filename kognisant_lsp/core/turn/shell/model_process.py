"""A model's long-running process: starting it, and what the model is told when it reads or stops it."""

from collections.abc import Callable
from dataclasses import replace

from kognisant_lsp.core.tools.run_command import MOST_SECONDS
from kognisant_lsp.core.tools.shell_requests import ReadProcessRequest, StartProcessRequest, Wait
from kognisant_lsp.core.tools.tool import ToolContext, ToolResult
from kognisant_lsp.core.turn.setup import TurnSetup
from kognisant_lsp.core.turn.shell.live_output import LiveOutput
from kognisant_lsp.core.turn.shell.permission import may_run_on_draft
from kognisant_lsp.core.turn.shell.report import command_spec, most_output_bytes, refuse_denied, sandbox_note, verdict
from kognisant_lsp.core.workspace.execution.long_processes import LongProcess

_STARTED = (
    "[It sees the draft as it is now, and no later edit. What it writes is dropped. "
    "It is stopped before a check, and when this turn ends.]"
)
_LEFT_THE_FOREGROUND = "[What it left in the background was ended: start it in the foreground, with no & or daemon.]"


async def start_process(
    turn: TurnSetup, show: Callable[[str], None], context: ToolContext, request: StartProcessRequest
) -> ToolResult:
    services, command = turn.services, request.command
    turn.processes.require_room()
    if not await may_run_on_draft(services, turn.approvals, command, folder=request.folder, keeps_running=True):
        refuse_denied(turn.activity, command)
    spec = command_spec(services, turn.settings, command, MOST_SECONDS, most_output_bytes(context), show)
    process = await turn.processes.start(services.runner, replace(spec, folder=request.folder), context.draft)
    result = await _news(turn, show, process, request.wait)
    return replace(result, text=f"{result.text}\n{_STARTED}") if process.is_running else result


async def read_process(turn: TurnSetup, show: Callable[[str], None], request: ReadProcessRequest) -> ToolResult:
    process = turn.processes.get(request.number)
    if not request.stops_it:
        return await _news(turn, show, process, request.wait)
    await process.stop()
    return replace(await _news(turn, show, process, Wait(0)), went_badly=False)


async def _news(turn: TurnSetup, show: Callable[[str], None], process: LongProcess, wait: Wait) -> ToolResult:
    output = await process.read(wait.seconds, wait.for_text)
    ended = process.ended
    if output:
        live = LiveOutput(show)
        live.feed(f"{output}\n".encode(errors="replace"))
        live.feed(b"")
    state = verdict(ended) if ended else "running"
    notes = [f"[Process {process.number}: {state}]"]
    if ended and ended.left_running:
        notes.append(_LEFT_THE_FOREGROUND)
    if not ended and wait.for_text and wait.for_text not in output:
        notes.append(f"[The text of wait_for did not come within {wait.seconds:g} s.]")
    notes.append(sandbox_note((await turn.services.runner.confinement(turn.settings)).method, output))
    text = "\n".join(filter(None, [output or "[No new output.]", *notes]))
    return ToolResult(text, state, went_badly=ended is not None and ended.exit_code != 0)
