"""Places in the editor's text as the model is shown them: numbered as the draft has them, which is what it reads."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path

from kognisant_lsp.core.base.editor import Editor, Place
from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.hunks import Hunk, diff
from kognisant_lsp.core.text.lines import Lines, clipped, content
from kognisant_lsp.core.text.renames import in_draft, whole_word
from kognisant_lsp.core.tools.tool import ToolContext
from kognisant_lsp.core.workspace.hidden_files import hidden_by
from kognisant_lsp.core.workspace.secret_files import is_secret

_MOST_ROWS, _MOST_LINE_CHARACTERS = 100, 160


class Listing:
    """Writes places as rows for the model. It blocks on the disk."""

    def __init__(self, context: ToolContext, editor: Editor) -> None:
        self._context = context
        self._editor = editor
        self._sides = cache(self._read_sides)
        self._hidden_by = cache(partial(hidden_by, context.folders))

    def row(self, place: Place, text: str | None = None) -> str:
        """The row for a place. `text`, if given, stands in for the line's own."""
        name = self._context.folders.name(place.path)
        if self._context.folders.root_of(place.path) is None:
            return f"{name}:{place.line + 1} [outside the workspace]"
        if ignore_file := self._hidden_by(place.path):
            return f"[In a file that {ignore_file} hides.]"
        seen, drafted, hunks = self._sides(place.path)
        line, hunk = in_draft(hunks, place.line)
        shown = _short("".join(seen[place.line : place.line + 1]) if text is None else text)
        if drafted is None:
            return f"{name}:{place.line + 1}: {shown} [moved or deleted in your draft]"
        if hunk:
            return f"{name}:{line + 1}: {shown} [before your edit]"
        return f"{name}:{line + 1}: {shown}"

    def drafted_uses(self, name: str) -> Iterator[str]:
        """Rows for the lines with `name` that only the draft has."""
        word = whole_word(name)
        for path in self.drafted_files():
            _, drafted, hunks = self._sides(path)
            shift = 0
            for hunk in hunks if drafted else ():
                for number, line in enumerate(hunk.new, hunk.start + shift + 1):
                    if word.search(line):
                        yield f"{self._context.folders.name(path)}:{number}: {_short(line)}"
                shift += hunk.growth

    def drafted_files(self) -> list[Path]:
        paths = sorted(self._context.draft.drafted_paths())
        return [path for path in paths if not is_secret(path) and not self._hidden_by(path) and self._sides(path)[2]]

    def _read_sides(self, path: Path) -> tuple[Lines, Lines | None, list[Hunk]]:
        try:
            seen, drafted = self._editor.text(path) or (), self._context.draft.read(path)
        except Refusal:
            return (), (), []
        return seen, drafted if seen else drafted or (), diff(seen, drafted or ())


def fitted(rows: Iterable[str], room: int, most: int = _MOST_ROWS) -> list[str]:
    kept: list[str] = []
    for row in rows:
        room -= len(row) + 1
        if len(kept) == most or (kept and room < 0):
            return [*kept, "[There are more.]"]
        kept.append(row)
    return kept


def section(heading: str, rows: Sequence[str]) -> list[str]:
    return [heading, *rows] if rows else []


def _short(line: str) -> str:
    return clipped(content(line).strip(), _MOST_LINE_CHARACTERS)
