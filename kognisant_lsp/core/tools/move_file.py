from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.tools.tool import FileTool, ToolContext, ToolResult
from kognisant_lsp.core.workspace.draft import exists_in


class MoveFile(FileTool):
    """Move or rename a file."""

    tool_name = "move_file"
    verb = "Move"
    changes_things = True

    to: str

    def work(self, context: ToolContext) -> ToolResult:
        source, target = context.visible_entry(self.path), context.visible_entry(self.to)
        context.existing(source)
        context.refuse_unwritable(self.to)
        if exists_in(context.draft, target):
            raise Refusal(f"{self.to} already exists.")
        context.draft.move(source, target)
        seen = {target: context.seen[source]} if source in context.seen else {}
        return ToolResult(f"Moved {self.path} to {self.to}.", f"to {self.to}", seen)
