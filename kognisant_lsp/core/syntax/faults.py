"""Whether a change broke a file's syntax. It is judged against the file before, whose syntax may be newer."""

from __future__ import annotations

import json
import re
import tomllib
from collections import Counter
from typing import TYPE_CHECKING

from kognisant_lsp.core.syntax.languages import JSON, PYTHON, TOML
from kognisant_lsp.core.syntax.outline import Outline
from kognisant_lsp.core.syntax.python_compiler import compiler_fault
from kognisant_lsp.core.text.fences import fence_at
from kognisant_lsp.core.text.hunks import diff
from kognisant_lsp.core.text.lines import clipped

if TYPE_CHECKING:
    from tree_sitter import Node

WITH_OWN_PARSER = (PYTHON, JSON, TOML)
_PAIRS = ("{}", "()", "[]")
_QUOTED_OR_COMMENT = re.compile(r"""(?m)"(?:\\.|[^"\\\n])*+"|'\\?.'|(?:^|\s)(?://|# |-- ).*""")
_BLOCK_TAGS = ("script", "template", "style")


def new_syntax_fault(name: str, before: Outline, after: Outline) -> str | None:
    """The first fault that `after` has and `before` has not, as a phrase."""
    language = after.language
    if language.kind == "document":
        return "a fence is not closed" if _has_open_fence(after) and not _has_open_fence(before) else None
    if language in WITH_OWN_PARSER:
        fault = _strict_fault(name, after)
        is_new_with_comments = not before.text.strip() and language is JSON and after.nodes("comment")
        if not fault or not (is_new_with_comments or (before.text.strip() and _strict_fault(name, before))):
            return fault
    if not language.grammar or language.is_in_script_tags:
        return _fault_with_no_grammar(before, after) or _new_error(before, after)
    return _new_error(before, after)


def described(source: Outline, error: Node) -> str:
    row = min(error.start_point[0], len(source.texts) - 1)
    what = f"`{error.type}` is missing" if error.is_missing else "it cannot be parsed"
    return f'{what} at "{clipped(source.texts[row].strip(), 60)}"'


def _strict_fault(name: str, source: Outline) -> str | None:
    """For the languages whose own parser is at hand."""
    if source.language is PYTHON:
        return compiler_fault(source)
    try:
        value = (json.loads if source.language is JSON else tomllib.loads)(source.text)
    except (ValueError, RecursionError) as error:
        return str(error)
    if name.lower().endswith(".ipynb") and not (isinstance(value, dict) and isinstance(value.get("cells"), list)):
        return "a notebook needs its list of cells"
    return None


def _new_error(before: Outline, after: Outline) -> str | None:
    if not after.errors:
        return None
    if not before.errors:
        return described(after, after.errors[0])
    if fault := _more_unbalanced(_brackets(before), _brackets(after)):
        return fault
    old = Counter(_kind_of(before, error) for error in before.errors)
    new = Counter(_kind_of(after, error) for error in after.errors)
    changed = {
        row for hunk in diff(after.texts, before.texts) for row in range(hunk.start, max(hunk.end, hunk.start + 1))
    }
    is_more = len(after.errors) > len(before.errors)
    for error in after.errors:
        kind = _kind_of(after, error)
        # One more use of what the grammar already failed to read is no new fault.
        is_new = new[kind] > old[kind] if error.is_missing else kind not in old
        # An old error may be reported elsewhere once the text around it has changed.
        if is_new and (is_more or not changed.isdisjoint(after.rows_of(error))):
            return described(after, error)
    return None


def _kind_of(source: Outline, error: Node) -> tuple[str, ...]:
    return (error.type, *(child.type for child in error.children[:3]))


def _brackets(source: Outline) -> Counter[str]:
    return Counter(source.tokens(source.root))


def _more_unbalanced(before: Counter[str], after: Counter[str]) -> str | None:
    for opening, closing in ((pair[0], pair[1]) for pair in _PAIRS):
        if abs(after[opening] - after[closing]) > abs(before[opening] - before[closing]):
            return f"`{opening}` and `{closing}` do not pair up"
    return None


def _fault_with_no_grammar(before: Outline, after: Outline) -> str | None:
    if sum(bool(fence_at(text)) for text in after.texts) > sum(bool(fence_at(text)) for text in before.texts):
        return "a Markdown fence is left in it"
    if after.language.is_in_script_tags:
        for tag in _BLOCK_TAGS:
            old, new = (
                len(re.findall(rf"<{tag}\b", each.text)) - each.text.count(f"</{tag}") for each in (before, after)
            )
            if abs(new) > abs(old):
                return f"<{tag}> is not closed"
        return None
    return _more_unbalanced(*(Counter(_QUOTED_OR_COMMENT.sub("", each.text)) for each in (before, after)))


def _has_open_fence(source: Outline) -> bool:
    marker = ""
    for fence in filter(None, map(fence_at, source.texts)):
        if not marker:
            marker = fence.marker
        elif fence.marker.startswith(marker) and not fence.language:
            marker = ""
    return bool(marker)
