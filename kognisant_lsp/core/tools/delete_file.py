from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.tools.tool import Bench, FileTool, Outcome


class DeleteFile(FileTool):
    """Delete a file."""

    tool_name = "delete_file"
    verb = "Delete"
    changes_things = True

    def work(self, bench: Bench) -> Outcome:
        path = bench.visible_entry(self.path)
        lines = bench.existing(path)
        bench.draft.delete(path)
        return Outcome(f"Deleted {self.path}.", counted(len(lines), "line"))
