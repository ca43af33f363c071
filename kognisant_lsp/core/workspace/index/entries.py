"""A file's definitions as the index keeps them."""

from pathlib import PurePath
from typing import NamedTuple

from kognisant_lsp.core import syntax
from kognisant_lsp.core.text.lines import Lines
from kognisant_lsp.core.workspace.index.terms import coded

MOST_FILE_BYTES = 1_000_000
_LONGEST_USUAL_LINE = 200


class Entry(NamedTuple):
    """One definition. The terms are as `coded` gives them."""

    file: str
    """From the workspace folder."""
    name: str
    """With the names of the classes around it."""
    kind: str
    start: int
    head: int
    """The row of its name, below any comments and decorators."""
    stop: int
    name_terms: str
    place_terms: str
    """Of its file and its class."""
    text_terms: str

    @property
    def span(self) -> range:
        return range(self.start, self.stop)

    @property
    def own_name(self) -> str:
        return self.name.rpartition(".")[2]


def entries_of(file: str, lines: Lines) -> list[Entry]:
    """Parse a file, unless it is huge or minified. A function's inner functions count as part of it."""
    size = sum(map(len, lines))
    if size > min(MOST_FILE_BYTES, _LONGEST_USUAL_LINE * (len(lines) + 10)):
        return []
    outline = syntax.outline.Outline(syntax.languages.language_of(file), lines)
    place = " ".join(PurePath(file).with_suffix("").parts[-3:])

    def entry(name: str, kind: str, span: range, head: int, text: str) -> Entry:
        owner, _, own_name = name.rpartition(".")
        return Entry(
            file, name, kind, span.start, head, span.stop, coded(own_name), coded(f"{place} {owner}"), coded(text)
        )

    if outline.root is None:
        found = syntax.indented_blocks.indented_definitions(lines)
        return [entry(name, "function", span, span.start, outline.text_at(span)) for name, span in found]
    entries = []
    for each in outline.definitions:
        if each.is_local or not each.has_body:
            continue
        kind = "function" if each.kind == "value" and "body" in each.parts else each.kind
        of_members = {row for member in each.members for row in member.span} if kind != "function" else set()
        text = outline.text_at(row for row in each.span if row not in of_members)
        entries.append(entry(each.qualified_name, kind, each.span, each.head, text))
    return entries
