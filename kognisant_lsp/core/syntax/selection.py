"""How a reply's code takes the place of a passage: definition by definition, or as it stands."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.syntax.definitions import DefinitionMerge
from kognisant_lsp.core.syntax.faults import described
from kognisant_lsp.core.syntax.fragments import Fragment
from kognisant_lsp.core.syntax.guard import not_valid
from kognisant_lsp.core.syntax.imports import imports_of
from kognisant_lsp.core.syntax.languages import PYTHON
from kognisant_lsp.core.syntax.outline import Outline
from kognisant_lsp.core.syntax.passage import Passage, ShownFile, margin_of, without_margin
from kognisant_lsp.core.syntax.plan import Plan
from kognisant_lsp.core.syntax.replacing import comment_edit
from kognisant_lsp.core.syntax.request import Request
from kognisant_lsp.core.syntax.splicing import Edit, fitted
from kognisant_lsp.core.syntax.statements import replace_passage, without_echo
from kognisant_lsp.core.text.placeholders import refuse_placeholders

_LEAST_LIKENESS = 50
_CLEAR_LEAD = 10
LEFT_OUT_STATEMENTS = "Leaves out the reply's statements that are in no definition."


def plan_for_passage(passage: Passage, fragments: Sequence[Fragment], request: Request) -> Plan:
    file, span = passage.outline, passage.filled_span
    code = [each for each in fragments if not each.is_only_preamble]
    if not code:
        fragments, code = fragments[1:], list(fragments[:1])
    if all(not each.code_rows(each.rows) for each in code) and file.code_rows(span):
        return _for_a_comment(passage, code[0], request)
    code = [each for each in code if each.code_rows(each.rows)] or code
    if _is_made_of_definitions(passage, code) and not code[0].is_only_preamble:
        plan = _by_definitions(passage, code, request)
    else:
        plan = Plan()
        replace_passage(passage, _chosen(passage, code, plan), request, plan)
    plan.imports += [each for fragment in fragments if fragment.is_only_preamble for each in imports_of(fragment)]
    return plan


def without_broken_asides(fragments: Sequence[Fragment], files: Sequence[ShownFile]) -> list[Fragment]:
    """Refuses a block that is meant for the file and does not parse. Others, such as printed output, are dropped."""
    usable = []
    known = {text.strip() for file in files for text in file.code.split("\n") if len(text.strip()) > 5}
    for each in fragments:
        if not each.errors or _has_only_old_errors(each, files):
            usable.append(each)
        elif each.defines_more_than_values or any(text.strip() in known for text in each.texts) or not each.is_closed:
            raise Refusal(not_valid(each.language, f": {described(each, each.errors[0])}"))
    if not usable and fragments:
        raise Refusal(not_valid(fragments[0].language, f": {described(fragments[0], fragments[0].errors[0])}"))
    return usable


def _has_only_old_errors(fragment: Fragment, files: Sequence[ShownFile]) -> bool:
    """Whether its errors are inside functions, in a file that the grammar cannot read all of either."""
    functions = [each for each in fragment.definitions if each.kind == "function" and each.has_sure_end]
    rows = {row for each in functions for row in each.code_span}
    is_inside = all(rows.issuperset(fragment.rows_of(error)) for error in fragment.errors)
    return is_inside and (fragment.language is PYTHON or any(file.outline.errors for file in files))


def _is_made_of_definitions(passage: Passage, fragments: Sequence[Fragment]) -> bool:
    """Whether it holds whole definitions, and parses well enough for them to be trusted."""
    file, span = passage.outline, passage.filled_span
    targets = [each for each in file.outermost_in(span) if each.has_own_lines]
    for each in file.definitions:
        has_head, has_end = each.head in span, each.code_span.stop - 1 in span
        if has_head != has_end and (has_head or not file.language.ends_by_indentation):
            return False
    if not passage.language.grammar or not targets:
        return False
    covered = {row for each in targets if each.kind != "value" and each.has_sure_end for row in each.span}
    if any(node.start_point[0] in span and node.start_point[0] not in covered for node in file.errors):
        # Then only a reply that is plainly a part of it goes by name.
        given = {each.name for fragment in fragments for each in fragment.definitions}
        olds = [each for each in file.definitions if each.head in span and each.kind == "function"]
        named = [each for each in olds if each.name in given]
        is_partial = len(named) < len(olds) or not any(fragment.loose for fragment in fragments)
        return bool(named) and is_partial and all(each.has_sure_end for each in named)
    if file.language.kind == "data":
        return not any(re.search(r"\w", file.texts[row]) for row in file.loose_rows(span))
    is_member = all(each.parent for each in targets)
    return is_member or any(each.kind != "value" or each.members or "body" in each.parts for each in targets)


def _by_definitions(passage: Passage, fragments: Sequence[Fragment], request: Request) -> Plan:
    file, span = passage.outline, passage.filled_span
    shown = ShownFile(passage.name, passage.lines, (span,))
    fragments = without_broken_asides(fragments, [shown])
    loose = {file.texts[row].strip() for row in file.loose_rows(span)}
    if any(each.defines_more_than_values for each in fragments):
        # A block of statements alone is an example of use, unless the passage has some of them.
        fragments = [
            each
            for each in fragments
            if each.defines_more_than_values
            or not each.loose
            or any(each.texts[row].strip() in loose for row in each.loose)
        ]
    fragments = [each for each in fragments if each.code.split() != passage.code.split()] or fragments[:1]
    merge = DefinitionMerge([shown], request, is_selection=True)
    merge.read(fragments)
    given = fragments[0]
    if (
        len(fragments) == 1
        and merge.is_plain
        and merge.has_all_of(file, span, given)
        and _may_stand_as_it_is(passage, given, request)
    ):
        plan = Plan()
        replace_passage(passage, given, request, plan)
        return plan
    known = {text.strip() for text in file.texts}
    has_new_statements = any(
        each.texts[row].strip() not in known and re.search(r"\w", each.texts[row])
        for each in fragments
        for row in each.loose
    )
    if has_new_statements and any(re.search(r"\w", text) for text in loose):
        raise Refusal(
            "The reply has only a part of the code, and it is not clear where its statements go: give all of it."
        )
    plan = merge.plan()
    plan.imports += [each for fragment in fragments for each in imports_of(fragment)]
    if has_new_statements:
        plan.notes.append(LEFT_OUT_STATEMENTS)
    return plan


def _may_stand_as_it_is(passage: Passage, given: Fragment, request: Request) -> bool:
    """For a reply with all of the passage's definitions. As it stands, it can also reorder them."""
    file, span = passage.outline, passage.filled_span
    targets = file.outermost_in(span)
    has_more = bool(file.loose_rows(span) or file.preamble_rows.intersection(span))
    if (given.loose and not has_more) or targets[0].span.start < span.start:
        return False
    if file.language.kind == "data" and given.is_member and len(targets) > 1:
        return False
    if any(request.reshapes(each.name) for each in targets):
        return True
    forgets_comments = _has_free_comments(file, span) and not _has_free_comments(given, given.rows)
    if forgets_comments and not given.loose and not request.removes_something:
        return False
    return len(targets) > 1 or has_more or targets[0].span.start > span.start


def _has_free_comments(source: Outline, rows: range) -> bool:
    """Whether any comment in `rows` belongs to no definition."""
    taken = {row for each in source.outermost_in(rows) for row in each.span}
    return any(row in source.comment_rows and row not in taken for row in rows)


def _chosen(passage: Passage, fragments: Sequence[Fragment], plan: Plan) -> Fragment:
    """The block that replaces the passage, with the helpers that came apart from it."""
    changed = [each for each in fragments if each.code.split() != passage.code.split()] or fragments[:1]
    changed = list({each.code: each for each in changed}.values())
    if len({each.block for each in changed}) == 1:
        return _without_neighbours(passage, _joined(changed, plan))
    parts = [each for each in changed if each.defines_more_than_values]
    statements = [each for each in changed if each not in parts]
    if not passage.code:
        return _without_neighbours(passage, _joined(parts or statements[:1], plan))
    likeness = {each: fuzz.ratio(each.code, passage.code) for each in changed}
    best, *others = sorted(statements or parts, key=likeness.__getitem__, reverse=True)
    if others and (
        likeness[best] < _LEAST_LIKENESS
        or likeness[best] - likeness[others[0]] < _CLEAR_LEAD
        or (not passage.language.grammar and _shares_a_line(others, best, passage))
    ):
        raise Refusal("The reply has several blocks, and it is not clear which is the new code: give one.")
    called = best.words(best.rows)
    helpers = [each for each in parts if each is not best and any(other.name in called for other in each.outermost)]
    return _joined([*helpers, best], plan)


def _shares_a_line(others: Sequence[Fragment], best: Fragment, passage: Passage) -> bool:
    """Whether another block has a line of the passage that the best one lacks, and so may be a second part."""
    lacking = {text.strip() for text in passage.code.split("\n")} - {text.strip() for text in best.texts}
    return any(text.strip() in lacking for each in others for text in each.texts if len(text.strip()) > 5)


def _joined(fragments: Sequence[Fragment], plan: Plan) -> Fragment:
    if len(fragments) == 1:
        return fragments[0]
    texts: list[str] = []
    for each in fragments:
        plan.imports += imports_of(each)
        rows = each.trimmed(
            range(max(each.preamble_rows.intersection(each.rows), default=each.rows.start - 1) + 1, each.rows.stop)
        )
        texts += [*([""] * (2 if each.language is PYTHON else 1)), *without_margin(each, rows, margin_of(each, rows))]
    joined = Fragment(fragments[0].language, texts)
    joined.is_closed = fragments[-1].is_closed
    return joined


def _without_neighbours(passage: Passage, given: Fragment) -> Fragment:
    """Without the copies of functions that the file has elsewhere, and without a class that is around the cursor."""
    file, span = passage.outline, passage.filled_span
    if given.errors or not given.rows or without_echo(passage, given, given.rows) != given.rows:
        return given
    around = {each.name for each in file.around(span) if each.kind == "container"}
    dropped: set[int] = set()
    for each in given.definitions:
        olds = [old for old in file.named(each.name) if old.head not in span]
        if each.kind == "container" and each.name in around and not span:
            dropped.update(set(each.span) - set(each.inner_rows))
        elif (
            each.has_own_lines
            and not each.is_local
            and (each.kind != "value" or each.parent)
            and any(old.tokens == each.tokens for old in olds)
        ):
            dropped.update(each.span)
    kept = [given.texts[row] for row in given.rows if row not in dropped]
    if not dropped:
        return given
    if not any(map(str.strip, kept)):
        raise Refusal("The reply only repeats code that the file has: give the new code.")
    fragment = Fragment(given.language, kept)
    fragment.is_closed = given.is_closed
    return fragment


def _for_a_comment(passage: Passage, given: Fragment, request: Request) -> Plan:
    """A comment that comes back alone goes above the code, unless it is that code commented out."""
    file, span, plan = passage.outline, passage.filled_span, Plan()
    if all(file.texts[row].strip() in given.code for row in file.code_rows(span)):
        plan.is_explicit = True
        plan.edit(
            passage.name,
            Edit(span, fitted(given, given.rows, margin_of(given, given.rows), file, span, passage.margin)),
        )
        return plan
    refuse_placeholders(passage.code, given.code)
    if not given.is_closed:
        raise Refusal("The reply is cut short: give all of the code, and close the fence.")
    targets = [each for each in file.outermost_in(span) if each.kind != "value"]
    if len(targets) > 1:
        targets = [each for each in targets if request.names(each.name)]
        if len(targets) != 1:
            raise Refusal("The reply has only a comment: give it with the code that it is for.")
    if targets and (
        targets[0].span.start == targets[0].code_span.start or targets[0].span.start in span or given.nodes("docstring")
    ):
        plan.edit(passage.name, comment_edit(targets[0], given, given.rows))
    else:
        at = range(span.start, span.start)
        plan.edit(
            passage.name, Edit(at, fitted(given, given.rows, margin_of(given, given.rows), file, at, passage.margin))
        )
    return plan
