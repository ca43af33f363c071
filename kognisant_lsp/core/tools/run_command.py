import asyncio
from pathlib import Path

from pydantic import Field

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.tools.shell_requests import CommandRequest, ShellRequest
from kognisant_lsp.core.tools.tool import Tool, ToolContext, ToolResult
from kognisant_lsp.core.workspace.draft import exists_in

USUAL_SECONDS, MOST_SECONDS = 120.0, 1800.0
_MOST_CHARACTERS = 20_000


class RunCommand(Tool):
    """Run a shell command on the draft. Use in_project only for git and for installing."""

    tool_name = "run_command"
    verb = "Run"
    changes_things = False  # Plan mode offers it too, and drops what it writes.
    full_description = (
        "Run a shell command on the draft, in a new shell in the folder cwd, for at most timeout seconds (120). "
        "Its changes to the project's text files join the draft, and its other writes are dropped. "
        "in_project asks the user to run it in the real folder: use that only to commit or to install."
    )
    full_arguments = ("cwd",)

    command: str
    timeout: float | None = Field(None, ge=0, allow_inf_nan=False)
    in_project: bool | None = None
    cwd: str | None = None

    @property
    def subject(self) -> str:
        return with_folder(self.command, self.cwd)

    async def run(self, context: ToolContext) -> ToolResult:
        command, folder = checked_command(self.command), await working_folder(context, self.cwd)
        seconds = min(self.timeout or USUAL_SECONDS, MOST_SECONDS)
        return await ask_shell(context, CommandRequest(command, folder, seconds, bool(self.in_project)))


def with_folder(command: str, cwd: str | None) -> str:
    return command if cwd in (None, "", ".") else f"in {cwd}: {command}"


def checked_command(command: str) -> str:
    if not command.strip() or len(command) > _MOST_CHARACTERS:
        raise Refusal(f"A command has 1 to {_MOST_CHARACTERS:,} characters.")
    return command.strip()


async def working_folder(context: ToolContext, name: str | None) -> Path:
    """The real path of a folder of the workspace, which may exist only in the draft."""

    def find(name: str) -> Path:
        folder = context.visible(name)
        inside = (path for path in context.draft.paths() if folder in path.parents)
        if not (folder.is_dir() or any(exists_in(context.draft, path) for path in inside)):
            raise Refusal(f"{name} is not a folder: find the right cwd with list_files.")
        return folder

    try:
        return await asyncio.to_thread(find, name) if name else context.folders.first
    except OSError as error:
        raise Refusal(f"{name} cannot be reached: {error.strerror}.") from error


async def ask_shell(context: ToolContext, request: ShellRequest) -> ToolResult:
    if context.shell is None:
        raise Refusal("Commands cannot be run here.")
    return await context.shell(context, request)
