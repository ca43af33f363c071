"""Spotting a model that wrote "the rest is unchanged" where the code should be."""

import re
from collections import Counter

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.hunks import diff
from kognisant_lsp.core.text.lines import clipped, split_lines

_ELLIPSIS = r"(?:\.\.\.|…)"
_ASIDE = re.compile(rf"(?:^|\s)(?:#|//|\{{?/\*|<!--|--|;|%)\s*(.*)|^(?:[\[(<*]\s*|(?={_ELLIPSIS}\s))(.*)")
_CODE = r"(?:code|file|function|method|class|content|implementation|logic|import|line|test|body|module|case|step)"
_STANDS_FOR_CODE = re.compile(
    rf"^\W*(?:(?:the|and|then|keep|insert|add|put) )*(?:rest|remainder) of (?:\w+ ){{0,3}}{_CODE}"
    rf"|^\W*(?:(?:the|your|all|keep) )*(?:existing|remaining|original|previous|other|same) (?:\w+ )?{_CODE}(?:e?s)?"
    r"(?: goes| go| stays?| remains?)?(?: here| above| below| as is)?\W*$"
    r"|^\W*(?:[\w()]+ ){0,6}(?:(?:remains?|stays?|is|are) (?:the same|unchanged)|as (?:before|above))\W*$"
    r"|^\W*(?:\w+ ){0,3}(?:unchanged|omitted)\W*$|\bfor brevity\b|^\W*no changes?\b",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"\b(?:if|when|whether|unless|while|until)\b", re.IGNORECASE)
_TRAILS_OFF = re.compile(rf"^\W*{_ELLIPSIS}")
_BARE_ELLIPSIS = re.compile(rf"^\W*{_ELLIPSIS}\W*$")
_FEWEST_LINES_ELIDED = 3


def refuse_placeholders(before: str, after: str) -> None:
    old, new = ([line.strip() for line in split_lines(text)] for text in (before, after))
    added = Counter(new) - Counter(old)
    for hunk in diff(old, new):
        replaced = sum(bool(line) and not _ASIDE.match(line[:300]) for line in hunk.old)
        for line in hunk.new:
            if line in added and _is_placeholder(line[:300], replaced, -hunk.growth):
                raise Refusal(f'"{clipped(line, 60)}" stands in for code that would be lost: write it out in full.')


def _is_placeholder(line: str, replaced: int, lost: int) -> bool:
    """Whether `line` stands in for code that was left out.

    `replaced` counts the lines of code that go where `line` comes, and `lost` how much shorter the text gets.
    """
    if not (aside := _ASIDE.search(line)):
        return bool(_BARE_ELLIPSIS.match(line)) and lost >= _FEWEST_LINES_ELIDED
    words = aside[1] or aside[2] or ""
    trails_off = bool(_TRAILS_OFF.match(words))
    if _STANDS_FOR_CODE.search(words) and not _CONDITION.search(words):
        return trails_off or (replaced > 0 and (lost > 0 or aside.start() == 0))
    return trails_off and max(replaced, lost) >= _FEWEST_LINES_ELIDED
