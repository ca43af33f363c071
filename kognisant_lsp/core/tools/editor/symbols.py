import asyncio
from pathlib import Path

from kognisant_lsp.core.base.editor import Editor
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.tools.editor.asking import EditorTool, known_file
from kognisant_lsp.core.tools.editor.listing import Listing, fitted
from kognisant_lsp.core.tools.tool import ToolContext, ToolResult
from kognisant_lsp.core.workspace.secret_files import is_secret


class Symbols(EditorTool):
    """Outline a file."""

    tool_name = "symbols"
    verb = "Outline"
    ability = "symbols"

    path: str

    @property
    def subject(self) -> str:
        return self.path

    @property
    def file(self) -> str | None:
        return None if is_secret(Path(self.path)) else self.path

    async def ask(self, context: ToolContext, editor: Editor) -> ToolResult:
        path, seen, drafted = await known_file(context, editor, self.path)
        places = [place for place in await editor.symbols(path) if place.path == path]
        listing, prefix = Listing(context, editor), f"{context.folders.name(path)}:"
        rows = (listing.row(place).removeprefix(prefix) for place in places)
        shown = await asyncio.to_thread(fitted, rows, context.most_characters) or ["[No symbols.]"]
        if seen != drafted:
            shown.append("[What your draft adds is not listed.]")
        return ToolResult("\n".join(shown), counted(len(places), "symbol"))
