"""Noticing that a reply has given its code and now only talks, or repeats it: a slow model takes long over that."""

import re

from rapidfuzz import fuzz

from kognisant_lsp.core.text.reply_code import DEFINED_NAME, is_inside_text

_MOST_CHARACTERS = 90
_LEAST_LIKENESS = 80
_FENCE = re.compile(r"^[ \t]*```", re.MULTILINE)
_LAST_BLOCK = re.compile(r"^```\w*\n((?:.*\n)+?)```\s*\Z", re.MULTILINE)
_SENTENCE_START = re.compile(r"\s*\**[A-Z][a-z]")
_FUNCTION_CALLED = re.compile(r"(?<![\w.])(?:(?:self|this)\.)?([a-z_]\w*+)\(")


def only_talks_now(reply: str, more: str) -> bool:
    """After any number of blocks. A first sentence that has not ended may yet lead to another."""
    if not more[:1].isspace():
        return False
    *fenced, after = _FENCE.split(reply)
    if not fenced or len(fenced) % 2:
        return False
    blocks = fenced[1::2]
    talks = len(after) > _MOST_CHARACTERS and re.search(r"[a-z`)]\.\s", after)
    return bool(talks) or len(set(blocks)) < len(blocks)


def talks_after_rewriting(original: str, reply: str, more: str) -> bool:
    """Whether `more` starts a sentence after a block that is plainly all of the new `original`, and needs no other."""
    if not _SENTENCE_START.match(more) or reply.count("```") != 2 or "```" in original:
        return False
    if not (found := _LAST_BLOCK.search(reply)):
        return False
    block = found[1]
    defined = {*DEFINED_NAME.findall(block)}
    helpers = {*_FUNCTION_CALLED.findall(block)} - {*_FUNCTION_CALLED.findall(original)} - defined
    lacks_a_definition = helpers or {*DEFINED_NAME.findall(original)} - defined
    if lacks_a_definition or is_inside_text(block) or block.split() == original.split():
        return False
    return fuzz.ratio(block, original) >= _LEAST_LIKENESS
