"""What the editor's tools share: from the file and name that the model gave to spots in the editor's text."""

import asyncio
import re
from abc import abstractmethod
from itertools import islice
from pathlib import Path
from typing import ClassVar

from kognisant_lsp.core.base.editor import Ability, Editor, Spot
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.hunks import diff
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.text.renames import in_draft, whole_word
from kognisant_lsp.core.tools.tool import Tool, ToolContext, ToolResult
from kognisant_lsp.core.workspace.secret_files import is_secret

MOST_SPOTS = 12
_LAST_NAME = re.compile(r"([^\s.:()]+)(?:\(.*\))?\s*$")


class EditorTool(Tool):
    ability: ClassVar[Ability]

    async def run(self, context: ToolContext) -> ToolResult:
        if context.editor is None:
            raise Refusal("No editor can be asked here: use search.")
        return await self.ask(context, context.editor)

    @abstractmethod
    async def ask(self, context: ToolContext, editor: Editor) -> ToolResult: ...


async def known_file(context: ToolContext, editor: Editor, name: str) -> tuple[Path, Lines, Lines]:
    """A file that both have, with its lines in the editor and in the draft."""

    def read() -> tuple[Path, Lines, Lines]:
        path = context.visible(name)
        if is_secret(path):
            raise Refusal(f"{name} may hold secrets, so the editor is not asked about it.")
        drafted = context.existing(path)
        if (seen := editor.text(path)) is None:
            raise Refusal(f"{name} is only in your draft, which the editor cannot see: use search or read_file.")
        return path, seen, drafted

    return await asyncio.to_thread(read)


class SymbolTool(EditorTool):
    path: str
    symbol: str
    line: int | None = None

    @property
    def subject(self) -> str:
        return self.symbol

    @property
    def file(self) -> str | None:
        return None if is_secret(Path(self.path)) else self.path

    @property
    def name(self) -> str:
        """The symbol's bare name. Models also write `Cart.total` and `total()`."""
        if not (found := _LAST_NAME.search(self.symbol[-200:])):
            raise Refusal("symbol must be a name.")
        return found[1]

    async def spots(self, context: ToolContext, editor: Editor) -> tuple[list[Spot], bool]:
        """Where the name stands in the editor's text, and whether `line` picked those spots out."""
        return await asyncio.to_thread(self._spots, *await known_file(context, editor, self.path))

    def _spots(self, path: Path, seen: Lines, drafted: Lines) -> tuple[list[Spot], bool]:
        in_editor, ours = spots_of(self.name, path, seen), spots_of(self.name, path, drafted)
        if not ours:
            raise Refusal(f"{self.name} does not occur in {self.path}.")
        unseen = f"{self.name} there is only in your draft, which the editor cannot see: use search and edit_file."
        meant = [spot for spot in ours if spot.line + 1 == self.line]
        if not meant:  # Models miscount lines.
            if not in_editor:
                raise Refusal(unseen)
            return in_editor, False
        line, hunk = in_draft(diff(drafted, seen), meant[0].line)
        if hunk is None:
            return [spot for spot in in_editor if spot.line == line], True
        now = [spot for spot in ours if hunk.start <= spot.line < hunk.end]
        earlier = [spot for spot in in_editor if line <= spot.line < line + len(hunk.new)]
        if len(now) != len(earlier):
            raise Refusal(unseen)
        return [then for spot, then in zip(now, earlier, strict=True) if spot.line == meant[0].line], True


def spots_of(name: str, path: Path, lines: Lines) -> list[Spot]:
    word = whole_word(name)
    # A few a line, or a minified file would be copied for each.
    found = ((number, each) for number, line in enumerate(lines) for each in islice(word.finditer(line), MOST_SPOTS))
    return [Spot(path, number, each.string[: each.start()]) for number, each in found]
