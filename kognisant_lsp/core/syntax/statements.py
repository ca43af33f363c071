"""Putting a reply's lines in the place of a passage's, as they are: for statements, insertions and whole files."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.syntax.fragments import Fragment
from kognisant_lsp.core.syntax.imports import end_of_head, imports_of
from kognisant_lsp.core.syntax.indented_blocks import headers_above
from kognisant_lsp.core.syntax.outline import Outline
from kognisant_lsp.core.syntax.passage import Passage, margin_of
from kognisant_lsp.core.syntax.plan import Plan
from kognisant_lsp.core.syntax.request import Request
from kognisant_lsp.core.syntax.splicing import Edit, fitted
from kognisant_lsp.core.text.hunks import diff
from kognisant_lsp.core.text.lines import clipped, indent_of
from kognisant_lsp.core.text.placeholders import refuse_placeholders

_MOST_ECHOED_LINES = 400
_FEWEST_LINES_LOST = 3
_LEAST_LIKENESS = 80
_RESULT = "(?:return|raise|yield)"
_CLOSER = re.compile(r"[)\]}]+[;,]?|end|fi|done|</\w+>")


def replace_passage(passage: Passage, given: Fragment, request: Request, plan: Plan) -> None:
    """The head, the imports and the body are replaced apart, so that a reply which leaves one out keeps it."""
    file, span = passage.outline, passage.filled_span
    if not file.text.strip() or (not span and given.is_only_preamble and given.imports):
        plan.edit(
            passage.name,
            Edit(span, fitted(given, given.rows, margin_of(given, given.rows), file, span, passage.margin)),
        )
        return
    is_at_top = bool(span) and not file.filled(range(span.start))
    old_head, old_imports, old_body = _zones(file, span, is_at_top=is_at_top)
    head, imports, body = _zones(given, given.rows, is_at_top=is_at_top)
    if any(node.start_point[0] in span for node in file.nodes("import") if node not in file.imports):
        imports, body = range(0), range(imports.start if imports else body.start, body.stop)
    old_headers, headers = (
        _squeezed(source, sorted(source.header_rows.intersection(rows)))
        for source, rows in ((file, old_head), (given, head))
    )
    # Models write `package main` out of habit.
    if head and is_at_top and (old_headers in headers or request.speaks_of("package|namespace|shebang|#!|directive")):
        gap = [] if old_head else [""]
        plan.edit(passage.name, Edit(old_head, [*fitted(given, head, "", file, old_head, ""), *gap]))
    if imports and old_imports:
        plan.edit(
            passage.name,
            Edit(
                old_imports,
                fitted(given, imports, margin_of(given, imports), file, old_imports, margin_of(file, old_imports)),
            ),
        )
        if not (request.removes_something or request.speaks_of(r"import|include|\busings?\b")):
            plan.displaced_imports += imports_of(file, old_imports)
    elif imports:
        plan.imports += imports_of(given, imports)
    if not body:
        return
    body = without_echo(passage, given, body)
    _refuse_invented_surroundings(passage, given, body, request)
    refuse_losses(passage, old_body, given, body, request)
    margin = margin_of(file, old_body) if old_body else passage.margin
    given_margin = margin_of(given, body)
    if (
        old_body
        and indent_of(file.texts[old_body.start]) != margin
        and indent_of(given.texts[body.start]) == given_margin
    ):
        raise Refusal("The first line has lost its indentation.")
    lines = fitted(given, body, given_margin, file, old_body, margin)
    plan.edit(passage.name, Edit(old_body, ["", *lines] if span and not old_body else lines))


def refuse_losses(passage: Passage, span: range, given: Fragment, rows: range, request: Request) -> None:
    refuse_missing_code(passage.outline, span, given, rows, request)
    old, new = passage.outline.filled(span), given.filled(rows)
    if len(old) - len(new) < _FEWEST_LINES_LOST or 2 * len(new) > len(old) or request.removes_something:
        return
    is_excerpt = fuzz.partial_ratio(_squeezed(given, new)[:2000], _squeezed(passage.outline, old)) >= _LEAST_LIKENESS
    if is_excerpt or (passage.language.kind == "code" and not passage.language.grammar):
        raise Refusal("The reply has only a part of the text: give all of it or, to remove lines, reply with a diff.")


def refuse_missing_code(file: Outline, span: range, given: Outline, rows: range, request: Request) -> None:
    """Refuse new lines that stand in for old ones, or that stop early where no closing line would show it."""
    refuse_placeholders(file.text_at(span), given.text_at(rows))
    old, new = file.code_rows(span), given.code_rows(rows)
    if not old or not new:
        return
    olds, news = [_squeezed(file, [row]) for row in old], [_squeezed(given, [row]) for row in new]
    has_the_end = news[-1] == olds[-1] and news.count(olds[-1]) >= olds.count(olds[-1])
    is_open = isinstance(given, Fragment) and not given.is_closed and new[-1] == given.code_rows(given.rows)[-1]
    if is_open and not has_the_end:
        raise Refusal("The reply is cut short: give all of the code, and close the fence.")
    has_no_closing_line = file.language.ends_by_indentation or file.language.kind == "document"
    if has_the_end or request.removes_something or not has_no_closing_line:
        return
    old_texts, new_texts = [file.texts[row] for row in old], [given.texts[row] for row in new]
    if _stops_early(old_texts, new_texts) or (
        _loses_its_result(old_texts, new_texts) and not request.speaks_of(_RESULT)
    ):
        line = clipped(old_texts[-1].strip(), 60)
        raise Refusal(f'The reply stops before "{line}": give all of the code or, to remove that, reply with a diff.')


def _stops_early(old: Sequence[str], new: Sequence[str]) -> bool:
    """Whether the new lines end on what was an earlier line, and the old last line is nowhere among them."""
    olds, news = (["".join(text.split()) for text in side] for side in (old, new))
    if news.count(olds[-1]) >= olds.count(olds[-1]):
        return False
    if any(hunk.end == len(olds) and not hunk.new for hunk in diff(olds, news)):
        return True
    if news[-1] == olds[-1]:
        # The same line may stand earlier too, as `return None` often does.
        return len(news) > 1 and any(olds[at - 1 : at + 1] == news[-2:] != olds[-2:] for at in range(1, len(olds) - 1))
    earlier = (
        squeezed for text, squeezed in zip(old[:-1], olds, strict=False) if text.split()[0] == new[-1].split()[0]
    )
    likeness = max((fuzz.ratio(news[-1], each) for each in earlier), default=0)
    return likeness >= _LEAST_LIKENESS and likeness > fuzz.ratio(news[-1], olds[-1]) and olds[-1] not in news[-1]


def _loses_its_result(old: Sequence[str], new: Sequence[str]) -> bool:
    has_result = len(old) > 1 and re.match(rf"\s*{_RESULT} ", old[-1])
    return bool(has_result) and not any(re.search(rf"\b{_RESULT}\b", text) for text in new)


def without_echo(passage: Passage, given: Outline, rows: range) -> range:
    """`rows` without the file's lines around the passage, if the model repeated them."""
    file, span = passage.outline, passage.filled_span
    own = [file.texts[row] for row in file.filled(span)]
    filled = given.filled(rows)
    said = [given.texts[row] for row in filled]
    start = _echoed(said, file.texts[: span.start], own)
    stop = len(said) - _echoed(said[start:][::-1], file.texts[span.stop :][::-1], own[::-1])
    headers = (
        [file.texts[row].strip() for row in headers_above(file.lines, span.start) if row < span.start] if span else []
    )
    while stop - start > 1 and said[start].strip() in headers and said[start].strip() != own[0].strip():
        # The line that opens what is around the passage, without the lines between.
        depth = len(indent_of(said[start]))
        is_closed = bool(_CLOSER.fullmatch(said[stop - 1].strip())) and len(indent_of(said[stop - 1])) == depth
        inner = said[start + 1 : stop - is_closed]
        if not inner or any(len(indent_of(text)) <= depth for text in inner):
            break
        start, stop = start + 1, stop - is_closed
    return range(filled[start], filled[stop - 1] + 1)


def _echoed(said: Sequence[str], above: Sequence[str], own: Sequence[str]) -> int:
    """How many of the lines `said` repeat those `above` the passage."""
    neighbours = [text.strip() for text in above if text.strip()][-_MOST_ECHOED_LINES:]
    stripped = [text.strip() for text in said]
    for count in range(min(len(said) - 1, len(neighbours)), 0, -1):
        echo = stripped[:count]
        if echo != neighbours[-count:]:
            continue
        # A lone brace that matches the next line is as likely the model's own, unless it closes what is around.
        is_outside = len(indent_of(said[count - 1])) < len(indent_of(said[-1]))
        if echo == [text.strip() for text in own[:count]]:
            is_outside = is_outside and len(indent_of(own[count - 1])) >= len(indent_of(own[-1]))
        elif any(not _CLOSER.fullmatch(text) and any(map(str.isalnum, text)) for text in echo):
            return count
        if is_outside:
            return count
    return 0


def _zones(source: Outline, rows: range, *, is_at_top: bool) -> tuple[range, range, range]:
    """The rows of the head, of the imports that follow it, and of the rest."""
    preamble = []
    for row in source.code_rows(rows):
        if row not in source.preamble_rows:
            break
        preamble.append(row)
    imports = [row for row in preamble if row in source.import_rows]
    headers = [row for row in source.header_rows if row in rows and (row in preamble or row == rows.start)]
    start = max(end_of_head(source, rows) if is_at_top else rows.start, max(headers, default=rows.start - 1) + 1)
    if imports:
        start = min(start, imports[0]) if not is_at_top else imports[0]
    stop = max(start, preamble[-1] + 1) if preamble else start
    return (
        source.trimmed(range(rows.start, start)),
        source.trimmed(range(start, stop)),
        source.trimmed(range(stop, rows.stop)),
    )


def _refuse_invented_surroundings(passage: Passage, given: Fragment, rows: range, request: Request) -> None:
    file, span = passage.outline, passage.filled_span
    around = file.around(span)
    own = {each.name for each in file.definitions if each.head in span}
    functions = [each for each in given.outermost_in(rows) if each.kind == "function"]
    only_defines = functions and not given.loose_rows(rows) and not own and file.code_rows(span)
    is_expected = any(request.names(each.name) or each.name in file.words(span) for each in functions)
    if only_defines and not (is_expected or request.speaks_of("function|method|closure")):
        raise Refusal(f"The reply only defines {functions[0].name}: give only the lines that replace those shown.")
    for each in given.definitions:
        is_around = (
            each.name in {other.name for other in around} and each.kind == "function" and around[-1].kind == "function"
        )
        is_program = each.name.lower() == "main" and bool(around) and bool(span)
        if each.head in rows and each.name not in own and (is_around or is_program):
            raise Refusal(f"The reply has all of {each.name}: give only the lines that replace those shown.")


def _squeezed(source: Outline, rows: Sequence[int]) -> str:
    return "".join(source.text_at(rows).split())
