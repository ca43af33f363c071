from typing import Literal

from pydantic import Field

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.tools.run_command import MOST_SECONDS, ask_shell, checked_command, with_folder, working_folder
from kognisant_lsp.core.tools.shell_requests import ReadProcessRequest, StartProcessRequest, Wait
from kognisant_lsp.core.tools.tool import Tool, ToolContext, ToolResult

_USUAL_SECONDS, _USUAL_SECONDS_FOR_TEXT = 2.0, 30.0


class Process(Tool):
    """Keep a server or a watcher running on the draft during this turn. run_command can reach it on localhost.

    start takes command and cwd; read and stop take id. You get its new output after timeout seconds, or as soon as
    it prints wait_for. It sees the draft as it was at its start, so restart it after an edit.
    """

    tool_name = "process"
    verb = "Process"
    needs_full_profile = True

    action: Literal["start", "read", "stop"]
    command: str | None = None
    cwd: str | None = None
    id: int | None = None
    wait_for: str | None = None
    timeout: float | None = Field(None, ge=0, allow_inf_nan=False)

    @property
    def subject(self) -> str:
        if self.action == "start":
            return f"start {with_folder(self.command or '', self.cwd)}"
        return f"{self.action} {self.id or ''}"

    async def run(self, context: ToolContext) -> ToolResult:
        usual = _USUAL_SECONDS_FOR_TEXT if self.wait_for else _USUAL_SECONDS
        wait = Wait(min(self.timeout or usual, MOST_SECONDS), self.wait_for)
        if self.action == "start":
            command, folder = checked_command(self.command or ""), await working_folder(context, self.cwd)
            return await ask_shell(context, StartProcessRequest(command, folder, wait))
        if self.id is None:
            raise Refusal(f"{self.action} needs the id that start gave.")
        return await ask_shell(context, ReadProcessRequest(self.id, wait, stops_it=self.action == "stop"))
