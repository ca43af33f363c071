"""Putting back the doc comments, decorators and `export` that a reply left out, as small models do."""

import re
from collections.abc import Iterator

from kognisant_lsp.core.syntax.comparison import is_untouched, successors
from kognisant_lsp.core.syntax.guard import asks_to_drop
from kognisant_lsp.core.syntax.outline import Definition, outline_of
from kognisant_lsp.core.syntax.request import Request
from kognisant_lsp.core.syntax.splicing import Edit, edited, fitted
from kognisant_lsp.core.text.lines import Lines, indent_of

_EXPORTED = re.compile(r"\s*(export default |export |pub(?:\(\w+\))? )")


def with_omissions_restored(name: str, before: Lines, after: Lines, request: Request) -> tuple[Lines, list[str]]:
    """The lines, and a sentence for each decorator that was kept."""
    edits: list[Edit] = []
    notes: list[str] = []
    drops_comments = request.removes_something and request.speaks_of(r"comment|doc|注释|コメント|коммент")
    for old, new in successors(outline_of(name, before), outline_of(name, after)).items():
        if new is None or is_untouched(old, new) or not new.has_own_lines or old.source.language.kind != "code":
            continue
        if old.documentation and not drops_comments:
            edits += _documentation(old, new)
        exported, head = _EXPORTED.match(old.source.texts[old.head]), new.source.texts[new.head]
        if exported and not _EXPORTED.match(head) and not request.speaks_of(r"export|\bpub|priva|visib|internal|local"):
            line = new.margin + exported[1] + new.source.lines[new.head].removeprefix(new.margin)
            edits.append(Edit(range(new.head, new.head + 1), [line]))
        # With other parameters, a decorator such as `@staticmethod` may be wrong.
        is_same_call = old.takes_self == new.takes_self and old.parameters.count(",") == new.parameters.count(",")
        if (
            old.code_span.start < old.head
            and not new.decorators
            and is_same_call
            and not any(asks_to_drop(request, each) for each in old.decorators)
        ):
            edits.append(_copied(old, range(old.code_span.start, old.head), old.margin, new, new.head, new.margin))
            notes += [f"Keeps `{each}` on `{old.qualified_name}`, which the reply left out." for each in old.decorators]
    return (edited(after, edits) if edits else after), notes


def _documentation(old: Definition, new: Definition) -> Iterator[Edit]:
    comment = range(old.span.start, old.code_span.start)
    is_left_out = new.span.start == new.code_span.start and (old.docstring_span or not new.documentation)
    if comment and is_left_out and not _is_elsewhere(old, comment, new):
        yield _copied(old, comment, old.margin, new, new.span.start, new.margin)
    docstring, row = old.docstring_span, first_row_of_body(new)
    if docstring and docstring.start > old.head and not new.docstring_span and row is not None:
        margins = (
            indent_of(old.source.texts[docstring.start]),
            indent_of(new.source.texts[new.parts["body"].start_point[0]]),
        )
        yield _copied(old, docstring, margins[0], new, row, margins[1])


def _is_elsewhere(old: Definition, comment: range, new: Definition) -> bool:
    """Whether the reply kept the comment, and put other code below it."""
    words = "".join(old.source.text_at(comment).split())
    before, after = ("".join(each.source.text.split()).count(words) for each in (old, new))
    return after >= before


def first_row_of_body(definition: Definition) -> int | None:
    """Where a docstring goes. None if the body is on the signature's line."""
    body, source = definition.parts.get("body"), definition.source
    if body is None or source.text_before(body).strip():
        return None
    row = body.start_point[0]
    while not source.code_rows([row - 1]):
        row -= 1
    return row


def _copied(old: Definition, rows: range, old_margin: str, new: Definition, row: int, margin: str) -> Edit:
    at = range(row, row)
    if old_margin == margin:
        return Edit(at, old.source.lines[rows.start : rows.stop])
    return Edit(at, fitted(old.source, rows, old_margin, new.source, at, margin))
