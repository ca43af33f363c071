"""Merging the imports that a reply came with into those of a file."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from kognisant_lsp.core.syntax.languages import GO, PYTHON
from kognisant_lsp.core.syntax.outline import Outline, outline_of
from kognisant_lsp.core.syntax.splicing import Edit, edited
from kognisant_lsp.core.text.lines import Lines, indent_of

if TYPE_CHECKING:
    from tree_sitter import Node

_PUNCTUATION = {";", ",", "(", ")", "{", "}"}


@dataclass(frozen=True)
class Import:
    """One thing that an import statement brings in. A statement that names nothing, such as `#include`, is one."""

    source: Outline
    statement: Node
    entry: Node | None

    @property
    def text(self) -> str:
        return self.source.text_of(self.entry or self.statement).strip()

    @property
    def origin(self) -> tuple[str, ...]:
        """The statement without its entries, in one spelling."""
        entries = {node.id for node in _entries(self.source, self.statement)}
        tokens = self.source.tokens(self.statement, without=entries)
        return tuple(token.replace("'", '"') for token in tokens if token not in _PUNCTUATION)

    @property
    def key(self) -> tuple[str, ...]:
        return (*self.origin, *self.source.tokens(self.entry))

    @property
    def name(self) -> str:
        """The name that it binds, or nothing if that cannot be told."""
        if self.entry is None or self.text.endswith(("*", "}", "self")):
            return ""
        if self.source.language is GO:
            found = re.match(r'([A-Za-z]\w*) |"(?:.*/)?(?!v\d+")(\w+)"', self.text)
            return (found[1] or found[2]) if found else ""
        words: list[str] = re.findall(r"[\w$]+", self.text)
        is_module = self.source.language is PYTHON and self.statement.type == "import_statement" and "as" not in words
        return words[0 if is_module else -1] if words and words[-1] != "_" else ""


def imports_of(source: Outline, rows: range | None = None) -> Iterator[Import]:
    for statement in source.imports:
        if rows is None or statement.start_point[0] in rows:
            entries: Sequence[Node | None] = _entries(source, statement)
            yield from (Import(source, statement, entry) for entry in entries or [None])


def imported_keys(source: Outline) -> set[tuple[str, ...]]:
    return {each.key for each in imports_of(source)}


def with_imports(
    name: str, lines: Lines, wanted: Iterable[Import], *, near: int = 0, even_if_unused: bool = False
) -> Lines:
    """`lines` with those of the imports that it uses and lacks. In a component they go to the script at row `near`."""
    statements: dict[tuple[int, int], list[Import]] = {}
    for each in wanted:
        statements.setdefault((id(each.source), each.statement.id), []).append(each)
    for imports in statements.values():
        file = outline_of(name, lines)
        if needed := _needed(file, imports, even_if_unused):
            lines = edited(lines, [_joined(file, needed) or _inserted(file, needed, near)])
    return lines


def _entries(source: Outline, statement: Node) -> list[Node]:
    return source.nodes_between("entry", statement.start_byte, statement.end_byte)


def _needed(file: Outline, imports: list[Import], even_if_unused: bool) -> list[Import]:
    present = list(imports_of(file))
    keys = {each.key for each in present}
    bound = {each.name for each in present} | {
        each.name for each in file.definitions if not each.parent and not each.owner
    }
    used = file.words(row for row in range(len(file.texts)) if row not in file.import_rows)
    needed = []
    for each in imports:
        # `import os.path` binds `os`, and is needed beside `import os`.
        is_submodule = (
            file.language is PYTHON and each.text.startswith(f"{each.name}.") and each.text + "." in file.text
        )
        is_taken = each.name in bound and not is_submodule
        is_unused = file.language.shows_use_of_imports and each.name not in used and not even_if_unused
        if each.key not in keys and not (each.name and (is_taken or is_unused)):
            needed.append(each)
    return needed


def _joined(file: Outline, needed: list[Import]) -> Edit | None:
    """An edit that adds to the list of an import from the same place, if the file has one."""
    first = needed[0]
    is_go = file.language is GO
    if first.entry is None or not (is_go or all(_is_in_braces(each) for each in needed)):
        return None
    fitting = [each for each in imports_of(file) if each.origin == first.origin and each.entry]
    last = next((each.entry for each in reversed(fitting) if _is_in_braces(each)), None)
    if last is None:
        return None
    row, texts = last.end_point[0], [each.text for each in needed]
    if is_go:
        later = (
            each.entry
            for each in fitting
            if each.entry
            and each.entry.parent == last.parent
            and (each.text > texts[0] or "." in each.text.partition("/")[0])
        )
        row = next((node.start_point[0] for node in later if "." not in texts[0].partition("/")[0]), row + 1)
        return (
            None
            if file.text_before(last).strip()
            else Edit(range(row, row), [file.text_before(last) + text for text in texts])
        )
    before = file.slice(last.end_byte - last.end_point[1], last.end_byte)
    after = file.texts[row][len(before) :]
    if not file.text_before(last).strip() and after.startswith(",") and "}" not in after:
        return Edit(range(row + 1, row + 1), [f"{indent_of(before)}{text}," for text in texts])
    return Edit(range(row, row + 1), [", ".join([before, *texts]) + after])


def _is_in_braces(each: Import) -> bool:
    """Or, in Go, in brackets."""
    parent = each.entry.parent if each.entry else None
    return parent is not None and each.source.text_of(parent).startswith(("{", "("))


def _inserted(file: Outline, needed: list[Import], near: int) -> Edit:
    texts = _narrowed(needed)
    spans = file.script_spans
    scope = next((span for span in spans if near <= span.stop), spans[-1]) if spans else range(len(file.texts))
    first_definition = next(
        (each.head for each in file.definitions if each.kind == "function" and each.head in scope), scope.stop
    )
    leading = [node for node in file.imports if scope.start <= node.start_point[0] < first_definition]
    leading = [node for node in leading if _depth(node) == min(map(_depth, leading))]
    is_conditional = file.language is PYTHON and bool(leading) and _depth(leading[0]) > 1
    if leading and not is_conditional and "__future__" not in texts[0]:
        last = leading[0]
        for node in leading[1:]:
            if file.code_rows(range(file.rows_of(last).stop, node.start_point[0])):
                break
            last = node
        row, margin = file.rows_of(last).stop, indent_of(file.texts[last.start_point[0]])
        return Edit(range(row, row), [margin + text for text in texts])
    row = end_of_head(file, scope)
    following = file.filled(range(row, scope.stop))[:1]
    margin = indent_of(file.texts[following[0]]) if following and spans else ""
    lines = [margin + text for text in texts]
    if following == [row] and row not in file.import_rows:
        is_definition = any(each.span.start == row and each.kind != "value" for each in file.definitions)
        lines += [""] * (2 if file.language is PYTHON and is_definition else 1)
    return Edit(range(row, row), ["", *lines] if row > scope.start else lines)


def end_of_head(file: Outline, rows: range) -> int:
    """The row after the package line, the module's docstring, and leading comments that stand apart from the code."""
    end = rows.start
    for row in file.filled(rows):
        if row not in file.header_rows and row not in file.comment_rows:
            break
        is_apart = row + 1 < rows.stop and not file.texts[row + 1].strip()
        if row in file.rows_about_the_file or is_apart or re.match(r"#.*coding[:=]", file.texts[row]):
            end = row + 1
    return end


def _depth(node: Node) -> int:
    depth = 0
    while node.parent:
        node, depth = node.parent, depth + 1
    return depth


def _narrowed(needed: list[Import]) -> list[str]:
    """The statement with only those entries. Models repeat a file's import line with one name more."""
    source, statement = needed[0].source, needed[0].statement
    kept = {each.entry for each in needed}
    text, at = "", statement.start_byte
    for entry in (entry for entry in _entries(source, statement) if entry not in kept):
        text += source.slice(at, entry.start_byte) + "\0"
        at = entry.end_byte
    text += source.slice(at, statement.end_byte)
    if "\0" in text:
        text = re.sub(r"(?m)^[ \t]*\0,?[ \t]*(?:(?:#|//).*)?\n", "", text)
        text = re.sub(r"\0,\s*", "", text)
        text = re.sub(r",\s*\{\s*\}", "", re.sub(r",?\s*\0", "", text))
    margin = indent_of(source.texts[statement.start_point[0]])
    return [line.removeprefix(margin) for line in text.rstrip().split("\n")]
