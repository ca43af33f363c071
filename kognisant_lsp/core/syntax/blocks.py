"""The block of code around a line, and definitions by name: what an action works on when nothing is selected."""

from collections.abc import Collection
from itertools import pairwise

from kognisant_lsp.core.syntax.indented_blocks import (
    indented_definition_around,
    indented_definitions,
    paragraph_around,
    statement_around,
)
from kognisant_lsp.core.syntax.outline import Definition, Outline, outline_of
from kognisant_lsp.core.text.lines import Lines


def enclosing_block(file_name: str, lines: Lines, line: int) -> range:
    """The innermost definition around `line`, or else its top-level statement or paragraph."""
    if not lines:
        return range(0)
    line = min(line, len(lines) - 1)
    outline = outline_of(file_name, lines)
    if outline.language.kind == "document":
        return paragraph_around(lines, line)
    if block := definition_around(file_name, lines, line):
        return block
    statements = outline.root.named_children if outline.root and outline.language.kind == "code" else []
    for node in statements:
        rows = outline.rows_of(node)
        # A preprocessor's condition or a namespace may hold all of the file.
        if line in rows and not node.has_error and not node.type.startswith(("preproc", "file_scoped", "text")):
            if len(rows) > 1:
                return rows
            break
    block = statement_around(lines, line)
    script = next((span for span in outline.script_spans if line in span), block)
    return range(max(block.start, script.start), min(block.stop, script.stop))


def definition_around(file_name: str, lines: Lines, line: int) -> range | None:
    """The rows of the innermost function or class at `line`, with its decorators and doc comment."""
    outline = outline_of(file_name, lines)
    if outline.language.kind == "document":
        return None
    around = [each for each in outline.definitions if _is_block(each) and line in each.span and each.has_own_lines]
    innermost = around[-1] if around else None
    if outline.root and not _is_misread(outline, innermost, line):
        return innermost.span if innermost else None
    indented = indented_definition_around(lines, line)
    if innermost and (indented is None or (indented.stop == innermost.span.stop and innermost.head in indented)):
        return innermost.span
    return indented


def definitions_named(file_name: str, lines: Lines, words: Collection[str]) -> list[range]:
    """The rows of the innermost functions and classes whose name is one of `words`."""
    outline = outline_of(file_name, lines)
    if outline.language.kind != "code":
        return []
    if outline.root:
        spans = [each.span for each in outline.definitions if each.name in words and _is_block(each)]
    else:
        spans = [span for name, span in indented_definitions(lines) if name in words]
    return [span for span, following in pairwise([*spans, range(-1, 0)]) if following.start not in span]


def _is_block(definition: Definition) -> bool:
    """A value is one if it is a function that is passed through another, such as `memo(() => …)`."""
    return definition.kind != "value" or "body" in definition.parts


def _is_misread(outline: Outline, innermost: Definition | None, line: int) -> bool:
    """Whether a syntax error may have hidden the definition at `line`, or moved its ends."""
    if innermost is None:
        return any(line in outline.rows_of(node) for node in outline.errors)
    return innermost.node.has_error
