import asyncio
import contextlib
from typing import ClassVar, Literal

from kognisant_lsp.core.base.editor import Editor, NothingThere, Place
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import counted
from kognisant_lsp.core.tools.editor.asking import MOST_SPOTS, SymbolTool
from kognisant_lsp.core.tools.editor.listing import Listing, fitted, section
from kognisant_lsp.core.tools.tool import ToolContext, ToolResult


class _PlacesTool(SymbolTool):
    ability: ClassVar[Literal["definition", "references"]]

    async def ask(self, context: ToolContext, editor: Editor) -> ToolResult:
        spots, is_exact = await self.spots(context, editor)
        for spot in spots[:MOST_SPOTS]:
            with contextlib.suppress(NothingThere):
                if places := await editor.places(self.ability, spot):
                    others = {Place(each.path, each.line) for each in spots} - set(places)
                    is_in_doubt = bool(others) and not is_exact and self.ability == "references"
                    return await asyncio.to_thread(self._listed, context, Listing(context, editor), places, is_in_doubt)
        raise Refusal(f"The language server finds no {self.ability} for {self.name} in {self.path}: use search.")

    def _listed(self, context: ToolContext, listing: Listing, places: list[Place], is_in_doubt: bool) -> ToolResult:
        drafted = fitted(listing.drafted_uses(self.name), context.most_characters // 3)
        rows = fitted(map(listing.row, places), context.most_characters - sum(map(len, drafted)))
        rows += section("[In your draft, which the editor cannot see:]", drafted)
        if is_in_doubt:
            rows.append(f"[{self.path} has another {self.name} too: give line to choose.]")
        return ToolResult("\n".join(rows), counted(len(places), "place"))


class Definition(_PlacesTool):
    """Find where a symbol used in a file is defined."""

    tool_name = "definition"
    verb = "Definition of"
    ability = "definition"


class References(_PlacesTool):
    """Find all uses of a symbol."""

    tool_name = "references"
    verb = "References to"
    ability = "references"
