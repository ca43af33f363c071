"""Placing a reply in a document, where sentences are the content and fences may be too."""

import re
from collections.abc import Sequence

from rapidfuzz import fuzz

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.syntax.fragments import Fragment
from kognisant_lsp.core.syntax.languages import language_labelled
from kognisant_lsp.core.syntax.outline import Definition
from kognisant_lsp.core.syntax.passage import Passage, margin_of
from kognisant_lsp.core.syntax.request import Request
from kognisant_lsp.core.syntax.sentences import COLONS, QUESTION_MARKS
from kognisant_lsp.core.syntax.splicing import Edit, fitted
from kognisant_lsp.core.syntax.statements import refuse_losses, without_echo
from kognisant_lsp.core.text.fences import fence_at, outermost

_LEAST_LIKENESS = 70
_ASK_FOR_A_FENCE = "It is not clear which of the reply belongs in the file: give only that, in one fenced block."


def document_edits(passage: Passage, lines: list[str], request: Request) -> list[Edit] | None:
    """None if the reply only talks."""
    if all(fence_at(line) or not line.strip() for line in lines):
        return None
    texts = _inside_the_fence(lines, passage.code)
    if texts is None:
        texts = _without_chatter(lines, passage)
    if not texts or not any(map(str.strip, texts)):
        return None
    given = Fragment(passage.language, texts)
    rows = without_echo(passage, given, given.rows)
    if edits := _section_edits(passage, given, request):
        return edits
    refuse_losses(passage, passage.filled_span, given, rows, request)
    margin = margin_of(given, rows) if passage.margin else ""
    return [
        Edit(passage.filled_span, fitted(given, rows, margin, passage.outline, passage.filled_span, passage.margin))
    ]


def _inside_the_fence(lines: list[str], original: str) -> list[str] | None:
    """None unless one pair of fences is around the new text."""
    fences = [row for row, line in enumerate(lines) if fence_at(line)]
    first = fence_at(lines[fences[0]]) if fences else None
    if first is None:
        return None
    is_first = not any(map(str.strip, lines[: fences[0]]))
    if len(fences) % 2 and is_first and not original.startswith(first.marker):
        raise Refusal("The reply is cut short: give all of the text.")
    if not (found := outermost(lines)):
        return None
    inner = lines[found[1].start : found[1].stop]
    is_around_all = is_first and not any(map(str.strip, lines[found[1].stop + 1 :]))
    is_wrapper = language_labelled(first.language).kind == "document" or (
        not first.language and (is_around_all or not original)
    )
    is_own = lines[fences[0]] in original.split("\n")
    if is_wrapper and (
        (is_first and not original.startswith(first.marker)) or (first.language and not is_own) or not original
    ):
        return inner
    return inner if fuzz.ratio("\n".join(inner), original) > fuzz.ratio("\n".join(lines), original) else None


def _without_chatter(lines: list[str], passage: Passage) -> list[str] | None:
    """With no fence, only likeness to the old text shows what is the new."""
    original = passage.code
    whole = "\n".join(lines).strip("\n")
    if not original:
        if whole.rstrip().endswith(QUESTION_MARKS):
            return None
        if re.match(r"#{1,6} ", whole):
            return lines
        raise Refusal(_ASK_FOR_A_FENCE)
    old = re.split(r"\n\s*\n", original.strip("\n"))
    first, _, rest = whole.partition("\n")
    has_preamble = (
        first.rstrip("* ").endswith((*COLONS, "!"))
        and not _is_like_any(first, original.split("\n"))
        and bool(rest.strip())
    )
    paragraphs = re.split(r"\n\s*\n", rest.strip("\n") if has_preamble else whole)
    alike = [index for index, each in enumerate(paragraphs) if _is_like_any(each, [*old, original])]
    if not alike:
        if has_preamble or any(map(fence_at, lines)):
            raise Refusal(_ASK_FOR_A_FENCE)
        return None
    opens_with_talk = alike[0] > 0 and not paragraphs[0].startswith("#") and _is_like_any(paragraphs[alike[0]], old[:1])
    ends_with_more = alike[-1] < len(paragraphs) - 1 and _is_like_any(paragraphs[alike[-1]], old[-1:])
    text = rest.strip("\n") if has_preamble else whole
    if ends_with_more and alike[-1] == len(paragraphs) - 2 and paragraphs[-1].endswith(("!", "！", *QUESTION_MARKS)):
        text = text.removesuffix(paragraphs[-1])
    elif ends_with_more and not paragraphs[alike[-1] + 1].startswith(("#", "- ", "```")):
        raise Refusal(_ASK_FOR_A_FENCE)
    if opens_with_talk:
        raise Refusal(_ASK_FOR_A_FENCE)
    return text.split("\n")


def _is_like_any(text: str, others: Sequence[str]) -> bool:
    return any(fuzz.ratio(text, other) >= _LEAST_LIKENESS for other in others)


def _section_edits(passage: Passage, given: Fragment, request: Request) -> list[Edit]:
    """For a reply with only some of the passage's sections. Each replaces its namesake, up to the next heading."""
    file, span = passage.outline, passage.filled_span
    old = [each for each in file.definitions if each.head in span]
    new = given.definitions
    omitted = [each for each in old if not given.named(each.name)]
    if not new or new[0].head != given.rows.start or not omitted or any(request.removes(each.name) for each in omitted):
        return []
    namesakes = [[other for other in old if other.name == each.name] for each in new]
    if any(len(found) != 1 for found in namesakes):
        return []
    edits = []
    for each, (namesake,) in zip(new, namesakes, strict=True):
        rows, own = _own_rows(each), _own_rows(namesake)
        own = range(own.start, min(own.stop, span.stop))
        if len(rows) > 1:
            refuse_losses(passage, own, given, rows, request)
            edits.append(Edit(own, fitted(given, rows, "", file, own, "")))
    return edits


def _own_rows(section: Definition) -> range:
    return section.source.trimmed(
        range(section.head, section.members[0].head if section.members else section.span.stop)
    )
