"""Noticing that a reply has given its code and now only talks, or repeats it: a slow model takes long over that.

These are called for each chunk of a reply, so the cheap signs come first.
"""

import re
from collections.abc import Sequence

from kognisant_lsp.core.syntax.fragments import fragment_of
from kognisant_lsp.core.syntax.passage import Passage
from kognisant_lsp.core.text.fences import Part, scan

_MOST_CHARACTERS = 90
_MOST_PARSED_LINES = 400
_SENTENCE_END = re.compile(r"[^\W\d_A-Z][`)]?\.\s|[`)]\.\s|[。！]")
_FUNCTION_CALLED = re.compile(r"(?<![\w.])(?:(?:self|this)\.)?([A-Za-z_]\w*+)\(")


def only_talks_now(reply: str, more: str) -> bool:
    """After any number of blocks. A first sentence that has not ended may yet lead to another."""
    if (more[:1].isascii() and not more[:1].isspace()) or "```" not in reply:
        return False
    *earlier, last = scan(reply)
    if last.opening or not earlier:
        return False
    after = "\n".join(last.lines)
    return (len(after) > _MOST_CHARACTERS and bool(_SENTENCE_END.search(after))) or _repeats_a_block(earlier)


def talks_after_rewriting(passage: Passage, reply: str, more: str) -> bool:
    """Whether `more` follows a repeated block, or starts a sentence after one that plainly is the whole answer."""
    if more[:1].isspace() and reply.endswith("```") and _repeats_a_block(scan(reply)):
        return True
    start = more.lstrip(" \n*")[:1]
    if not start.isalpha() or start.islower() or not reply.rstrip().endswith("```") or "```" in passage.code:
        return False
    blocks = [part for part in scan(reply) if part.opening]
    if len(blocks) != 1 or not blocks[0].is_closed or len(blocks[0].lines) > _MOST_PARSED_LINES:
        return False
    own = {each.name for each in passage.outline.outermost_in(passage.filled_span)}
    given = fragment_of(passage.language, blocks[0].lines, own)
    if not own or given.errors or given.code.split() == passage.code.split():
        return False
    defined = {each.name for each in given.definitions}
    called = {*_FUNCTION_CALLED.findall(given.code)} - {*_FUNCTION_CALLED.findall(passage.code)}
    return own <= defined and not any(name not in defined and not passage.outline.named(name) for name in called)


def _repeats_a_block(parts: Sequence[Part]) -> bool:
    blocks = [tuple(part.lines) for part in parts if part.is_closed]
    return len(set(blocks)) < len(blocks)
