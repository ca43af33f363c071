from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.tools.tool import Bench, FileTool, Outcome
from kognisant_lsp.core.workspace.draft import exists_in


class MoveFile(FileTool):
    """Move or rename a file."""

    tool_name = "move_file"
    verb = "Move"
    changes_things = True

    to: str

    def work(self, bench: Bench) -> Outcome:
        source, target = bench.visible_entry(self.path), bench.visible_entry(self.to)
        bench.existing(source)
        bench.refuse_unwritable(self.to)
        if exists_in(bench.draft, target):
            raise Refusal(f"{self.to} already exists.")
        bench.draft.move(source, target)
        seen = {target: bench.seen[source]} if source in bench.seen else {}
        return Outcome(f"Moved {self.path} to {self.to}.", f"to {self.to}", seen)
