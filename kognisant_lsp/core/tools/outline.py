from pathlib import Path

from kognisant_lsp.core import syntax
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.tools.tool import BlockingTool, ToolContext, ToolResult
from kognisant_lsp.core.workspace.index.terms import query_of

_MOST_FOUND, _LONGEST_LINE, _SECONDS_TO_READ = 25, 160, 1.0


class Outline(BlockingTool):
    """List the definitions of a file, or those that best match a query."""

    tool_name = "outline"
    verb = "Outline"
    only_looks = True
    full_description = (
        "With path, list a file's definitions with their signatures and lines. With query, a name or a few words, "
        "list the project's definitions that match best, leaving out tests. Read only the lines that you then need."
    )

    path: str | None = None
    query: str | None = None

    @property
    def subject(self) -> str:
        return self.query or self.path or ""

    @property
    def file(self) -> str | None:
        return None if self.query else self.path

    def work(self, context: ToolContext) -> ToolResult:
        if self.query:
            rows = self._found(context, self.query, context.visible(self.path) if self.path else None)
        elif self.path:
            rows = self._of_file(context, context.readable(self.path))
        else:
            raise Refusal("Give the path of a file, or a query.")
        return ToolResult("\n".join(rows) or "[No definitions: try search.]", counted(len(rows), "definition"))

    def _of_file(self, context: ToolContext, path: Path) -> list[str]:
        outline = syntax.outline.outline_of(path.name, context.existing(path))
        return [
            f"{each.head + 1}-{each.span.stop} {'  ' * len([*each.ancestors()])}"
            + (each.name if each.kind == "value" else clipped(each.signature, _LONGEST_LINE))
            for each in outline.definitions
            if not each.is_local
        ]

    def _found(self, context: ToolContext, query: str, below: Path | None) -> list[str]:
        hits = context.index.search(context.draft, query_of((query, 1)), _SECONDS_TO_READ) if context.index else []
        hits = [each for each in hits if each.score and (below is None or each.path.is_relative_to(below))]
        return [
            f"{context.folders.name(each.path)}:{each.entry.head + 1}-{each.entry.stop} {each.entry.name}"
            for each in hits[:_MOST_FOUND]
        ]
