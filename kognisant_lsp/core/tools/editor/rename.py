import asyncio
import contextlib
import re
from collections.abc import Iterator

from kognisant_lsp.core.base.editor import Editor, NothingThere, Place, Renaming, Spot
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.base.wording import counted, listed
from kognisant_lsp.core.text.lines import clipped
from kognisant_lsp.core.text.renames import carried, whole_word
from kognisant_lsp.core.tools.change_guard import refuse_new_syntax_error
from kognisant_lsp.core.tools.editor.asking import MOST_SPOTS, SymbolTool, spots_of
from kognisant_lsp.core.tools.editor.listing import Listing, fitted, section
from kognisant_lsp.core.tools.tool import ToolContext, ToolResult, draftable
from kognisant_lsp.core.workspace.draft import exists_in
from kognisant_lsp.core.workspace.search import search

_NAME = re.compile(r"[$#@]{0,2}(?!\d)\w[\w$-]{0,200}['!?]?")
_MOST_OTHER_MENTIONS, _MOST_LINE_CHARACTERS, _MOST_SEARCH_SECONDS = 8, 120, 3.0
_MOST_FILES_NAMED = 10


class RenameSymbol(SymbolTool):
    """Rename a symbol in all files."""

    tool_name = "rename_symbol"
    verb = "Rename"
    ability = "rename"
    changes_things = True

    new_name: str

    @property
    def subject(self) -> str:
        return f"{self.symbol} to {self.new_name}"

    async def ask(self, context: ToolContext, editor: Editor) -> ToolResult:
        if not _NAME.fullmatch(self.new_name) or self.new_name == self.name:
            raise Refusal("new_name must be one name, and not the old one.")
        spot, renaming = await self._only_renaming(context, editor)
        if "definition" in editor.abilities and self._is_alias(spot, renaming):
            renaming = await self._from_definition(context, editor, spot) or renaming
        return await asyncio.to_thread(self._draft, context, editor, renaming)

    async def _only_renaming(self, context: ToolContext, editor: Editor) -> tuple[Spot, Renaming]:
        """The one renaming that the call can mean, with its spot.

        Without a line, each spot that the first answer leaves out is tried too: it may be another symbol.
        """
        spots, is_exact = await self.spots(context, editor)
        found, reason = None, NothingThere(f"The language server cannot rename {self.name} there.")
        for _ in range(MOST_SPOTS):
            if not spots or (found and is_exact):
                break
            spot = spots.pop(0)
            try:
                renaming = await editor.rename(spot, self.name, self.new_name)
            except NothingThere as refusal:
                reason = refusal
                continue
            if found and renaming != found[1]:
                both = (Place(each.path, each.line) for each in (found[0], spot))
                rows = await asyncio.to_thread("\n".join, map(Listing(context, editor).row, both))
                raise Refusal(f"{self.name} names more than one thing in {self.path}: give line.", excerpt=rows)
            found = found or (spot, renaming)
            spots = [each for each in spots if not _changes(renaming, each)]
        if found is None:
            raise reason
        return found

    def _is_alias(self, spot: Spot, renaming: Renaming) -> bool:
        """Whether the renaming only adds an alias.

        Asked where a name is imported, some servers only import it under another.
        """
        alias = f"{self.name} as {self.new_name}"
        return [*renaming.texts] == [spot.path] and any(alias in line for line in renaming.texts[spot.path][1])

    async def _from_definition(self, context: ToolContext, editor: Editor, spot: Spot) -> Renaming | None:
        with contextlib.suppress(NothingThere):
            for place in (await editor.places("definition", spot))[:1]:
                lines = (
                    await asyncio.to_thread(editor.text, place.path) if context.folders.root_of(place.path) else None
                )
                for there in spots_of(self.name, place.path, (lines or ())[place.line : place.line + 1])[:1]:
                    renaming = await editor.rename(Spot(place.path, place.line, there.before), self.name, self.new_name)
                    return renaming if _changes(renaming, spot) else None
        return None

    def _draft(self, context: ToolContext, editor: Editor, renaming: Renaming) -> ToolResult:
        name, taken = context.folders.name, []
        for path in sorted({*renaming.texts, *renaming.moves}):
            if (drafted := context.draft.read(path)) is None:
                raise Refusal(f"Nothing was renamed: your draft has moved or deleted {name(path)}. Use edit_file.")
            before, after = renaming.texts.get(path, (drafted, drafted))
            merged = draftable("".join(carried(before, after, drafted, self.name, self.new_name)))
            refuse_new_syntax_error(context, path, drafted, merged)
            context.draft.revise(path, drafted, merged)
            if whole_word(self.new_name).search("".join(before)):
                taken.append(name(path))
        for source, target in renaming.moves.items():
            context.refuse_unwritable(name(target))
            if exists_in(context.draft, target):
                raise Refusal(f"Nothing was renamed: {name(target)} already exists.")
            context.draft.move(source, target)
        if not (files := [name(change.path) for change in context.draft.changes()]):
            raise Refusal(
                f"Your draft has already changed every use of {self.name} that the editor knows: use edit_file."
            )
        rows = [f"Renamed {self.name} to {self.new_name} in {listed(files, _MOST_FILES_NAMED)}."]
        rows += [f"Moved {name(source)} to {name(target)}." for source, target in renaming.moves.items()]
        if taken:
            rows.append(f"{self.new_name} was already used in {listed(taken, _MOST_FILES_NAMED)}: check for a clash.")
        return ToolResult("\n".join([*rows, *self._left_over(context, editor, renaming)]), counted(len(files), "file"))

    def _left_over(self, context: ToolContext, editor: Editor, renaming: Renaming) -> list[str]:
        kept = {line.strip() for before, after in renaming.texts.values() for line in set(after) - set(before)}
        uses = [row for row in Listing(context, editor).drafted_uses(self.name) if row.partition(": ")[2] not in kept]
        places = {row.partition(": ")[0] for row in uses}
        others = (row for row in self._mentions(context) if row.partition(": ")[0] not in places)
        room = context.most_characters // 3
        return [
            *section("Not renamed, as the editor cannot see your draft. Edit these yourself:", fitted(uses, room)),
            *section("The language server left these as they are:", fitted(others, room, _MOST_OTHER_MENTIONS)),
        ]

    def _mentions(self, context: ToolContext) -> Iterator[str]:
        word = whole_word(self.name)
        try:
            for root in context.folders.roots:
                for match in search(context.draft, root, root, re.escape(self.name), _MOST_SEARCH_SECONDS):
                    if word.search(match.text) and context.folders.root_of(match.path) == root:
                        text = clipped(match.text.strip(), _MOST_LINE_CHARACTERS)
                        yield f"{context.folders.name(match.path)}:{match.line_number}: {text}"
        except Refusal:
            yield "[The search for more took too long.]"


def _changes(renaming: Renaming, spot: Spot) -> bool:
    before, after = renaming.texts.get(spot.path, ((), ()))
    return before[spot.line : spot.line + 1] != after[spot.line : spot.line + 1]
