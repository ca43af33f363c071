from pydantic import Field

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.tools.tool import Tool, ToolContext, ToolResult

USUAL_SECONDS, MOST_SECONDS = 120.0, 1800.0
_MOST_CHARACTERS = 20_000


class RunCommand(Tool):
    """Run a shell command on the draft. Use in_project only for git and for installing."""

    tool_name = "run_command"
    verb = "Run"
    changes_things = False  # Plan mode offers it too, and drops what it writes.

    command: str
    timeout: float | None = Field(None, ge=0, allow_inf_nan=False)
    in_project: bool | None = None

    @property
    def subject(self) -> str:
        return self.command

    async def run(self, context: ToolContext) -> ToolResult:
        if not self.command.strip() or len(self.command) > _MOST_CHARACTERS:
            raise Refusal(f"A command has 1 to {_MOST_CHARACTERS:,} characters.")
        if context.shell is None:
            raise Refusal("Commands cannot be run here.")
        seconds = min(self.timeout or USUAL_SECONDS, MOST_SECONDS)
        return await context.shell(context, self.command.strip(), seconds, bool(self.in_project))
