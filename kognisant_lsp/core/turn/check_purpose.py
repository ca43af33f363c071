"""Whether a request was meant to mend a check that was failing before it.

It is a guess from words, so it leans to yes: that only ever makes a proposal wait for review.
"""

import re

from kognisant_lsp.core.text.failures import symptoms_in
from kognisant_lsp.core.turn.checks import MEANT_TO_FIX

_ABOUT_THE_CHECK = re.compile(
    r"\b(?:mend|repair|debug|resolve|green|succeed|regress|CI\b|the (?:tests?|checks?|build|suite|linter|errors?)\b)",
    re.IGNORECASE,
)
_COMMON_STEMS = frozenset(
    re.findall(r"\w+", "the and for not has that with from when wher test asse retu erro fail self")
)


def is_meant_to_mend(message: str, command: str, output: str) -> bool:
    return command in message or bool(_ABOUT_THE_CHECK.search(message)) or speaks_of_failure(message, output)


def speaks_of_failure(message: str, output: str) -> bool:
    """Whether the message asks for a fix, or shares a word with what fails."""
    if MEANT_TO_FIX.search(message):
        return True
    return bool(_stems(message) & _stems(" ".join([symptoms_in(output), *re.findall(r"\btest_\w+(?![\w.])", output)])))


def _stems(text: str) -> set[str]:
    without_files = re.sub(r"[\w/]{1,200}\.\w{1,3}\b(?!\()", "", text.lower())
    return {word[:4] for word in re.findall(r"[a-z]{3,}", without_files)} - _COMMON_STEMS
