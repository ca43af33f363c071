"""The edit that puts a reply's definition, or only its doc comment, in the place of the old one."""

import re

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.syntax.outline import Definition, Outline
from kognisant_lsp.core.syntax.passage import ShownFile, margin_of
from kognisant_lsp.core.syntax.request import Request
from kognisant_lsp.core.syntax.restoring import first_row_of_body
from kognisant_lsp.core.syntax.splicing import Edit, fitted
from kognisant_lsp.core.syntax.statements import refuse_missing_code
from kognisant_lsp.core.text.lines import content, indent_of, line_end

_STANDS_FOR_OTHERS = re.compile(r"\s*(?:#|//|--)\s*(?:\.\.\.|…)")


def replacement(
    old: Definition, new: Definition, file: ShownFile, request: Request, *, keeps_layout: bool
) -> Edit | None:
    """With `keeps_layout`, a version that differs only in spacing or quotes is a quotation, and gives None."""
    if keeps_layout and _spelling(old) == _spelling(new):
        return None
    if not (old.has_own_lines and new.has_own_lines):
        raise Refusal(
            f"{old.name} shares its lines with other code: give all of the code, with each part on its own lines."
        )
    rows, span = new.span, old.span
    while rows.start < new.code_span.start and _STANDS_FOR_OTHERS.match(new.source.texts[rows.start]):
        rows = rows[1:]
    is_comment_hidden = old.span.start < old.code_span.start and not file.shows_part_of(
        range(old.span.start, old.code_span.start)
    )
    if is_comment_hidden and (new.span == new.code_span or new.tokens != old.tokens):
        rows, span = new.code_span, old.code_span
    if (
        old.code_span.start < old.head
        and not new.decorators
        and not file.shows_part_of(range(old.code_span.start, old.head))
    ):
        if rows.start < new.head:
            return (
                documentation_edit(old, new)
                if _body(old) == _body(new)
                else Edit(range(old.head, span.stop), _lines(old, range(old.head, span.stop), new, new.code_span))
            )
        span = range(old.head, span.stop)
    refuse_missing_code(old.source, range(old.head, span.stop), new.source, range(new.head, rows.stop), request)
    return Edit(span, _lines(old, span, new, rows))


def documentation_edit(old: Definition, new: Definition) -> Edit | None:
    """For a reply whose code is not used, but whose doc comment or docstring is new."""
    if new.docstring_span and new.docstring_span.start > new.head:
        return comment_edit(old, new.source, new.docstring_span)
    rows = range(new.span.start, new.code_span.start)
    return comment_edit(old, new.source, rows) if rows else None


def comment_edit(old: Definition, given: Outline, rows: range) -> Edit:
    """Put the comment in `rows` above the definition, or the docstring inside it, in place of the one it has."""
    span, margin = range(old.span.start, old.code_span.start), old.margin
    if any(node.start_point[0] == rows.start for node in given.nodes("docstring")):
        row = first_row_of_body(old)
        if row is None:
            raise Refusal(f"Give all of {old.name}, with the docstring in it.")
        span, margin = (
            old.docstring_span or range(row, row),
            indent_of(old.source.texts[old.parts["body"].start_point[0]]),
        )
    return Edit(span, fitted(given, rows, indent_of(given.texts[rows.start]), old.source, span, margin))


def _lines(old: Definition, span: range, new: Definition, rows: range) -> list[str]:
    lines = fitted(new.source, rows, _given_margin(old, new), old.source, span, old.margin)
    last = content(lines[-1]).rstrip()
    # In a table or an object, the comma after a member depends on its place.
    if old.separator == "," and not new.separator and not last.endswith(","):
        lines[-1] = last + "," + line_end(lines[-1])
    elif new.separator == "," and not old.separator:
        lines[-1] = last.removesuffix(",") + line_end(lines[-1])
    return lines


def _given_margin(old: Definition, new: Definition) -> str:
    """A reply's first line may have lost the margin that the others kept."""
    if new.margin or not old.margin or new.span.start != new.head:
        return new.margin
    theirs, ours = (margin_of(each.source, range(each.head + 1, each.span.stop)) for each in (new, old))
    return (
        old.margin
        if theirs == ours and theirs.startswith(old.margin) and not old.source.language.ends_by_indentation
        else ""
    )


def _body(definition: Definition) -> list[str]:
    return [*definition.signature_tokens, *definition.source.tokens(definition.parts.get("body"))]


def _spelling(definition: Definition) -> tuple[list[str], str]:
    source = definition.source
    tokens = [token.replace("'", '"') for token in source.tokens(definition.node, with_nesting=True)]
    return tokens, "".join(source.text_at(definition.span).replace("'", '"').split())
