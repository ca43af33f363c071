import asyncio
from pathlib import Path

from kognisant_lsp.core.base.editor import Diagnosis, Editor
from kognisant_lsp.core.base.wording import counted, one_line
from kognisant_lsp.core.tools.editor.asking import EditorTool, known_file
from kognisant_lsp.core.tools.editor.listing import Listing, fitted
from kognisant_lsp.core.tools.tool import ToolContext, ToolResult


class Diagnostics(EditorTool):
    """List the editor's errors and warnings."""

    tool_name = "diagnostics"
    verb = "Diagnostics of"
    ability = "diagnostics"

    path: str | None = None

    @property
    def subject(self) -> str:
        return self.path or "the project"

    async def ask(self, context: ToolContext, editor: Editor) -> ToolResult:
        within = await asyncio.to_thread(context.folders.resolve, self.path) if self.path else None
        is_file = within is not None and not await asyncio.to_thread(within.is_dir)
        if self.path and is_file:
            await known_file(context, editor, self.path)
        diagnosis = await editor.diagnostics(within if is_file else None)
        return await asyncio.to_thread(self._listed, context, Listing(context, editor), diagnosis, within)

    def _listed(self, context: ToolContext, listing: Listing, diagnosis: Diagnosis, within: Path | None) -> ToolResult:
        def is_wanted(path: Path) -> bool:
            return within is None or path.is_relative_to(within)

        problems = sorted((each for each in diagnosis.problems if is_wanted(each.path)), key=lambda each: each.severity)
        rows = (listing.row(each, f"{each.severity}: {one_line(each.message)}") for each in problems)
        shown = fitted(rows, context.most_characters) or ["[None reported.]"]
        if within not in diagnosis.checked and not any(each.path == within for each in problems):
            shown.append("[Files that are not open in the editor may not have been checked.]")
        if any(map(is_wanted, listing.drafted_files())):
            shown.append("[This is without your draft's edits, which the editor cannot see.]")
        return ToolResult("\n".join(shown), counted(len(problems), "problem"))
