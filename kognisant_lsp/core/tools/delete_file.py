from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.tools.tool import FileTool, ToolContext, ToolResult


class DeleteFile(FileTool):
    """Delete a file."""

    tool_name = "delete_file"
    verb = "Delete"
    changes_things = True

    def work(self, context: ToolContext) -> ToolResult:
        path = context.visible_entry(self.path)
        lines = context.existing(path)
        context.draft.delete(path)
        return ToolResult(f"Deleted {self.path}.", counted(len(lines), "line"))
