"""Whether a request was meant to mend a check that was failing before it.

It is a guess from words, so it leans to yes: that makes a proposal wait for review, or a sample have to pass.
"""

import re

from kognisant_lsp.core.context.intent import read_intent
from kognisant_lsp.core.text.failures import symptoms_in

_ABOUT_THE_CHECK = re.compile(
    r"\b(?:mend|repair|debug|resolve|green|succeed|regress|CI\b|the (?:tests?|checks?|build|suite|linter|errors?)\b)",
    re.IGNORECASE,
)
_COMMON_STEMS = frozenset(
    re.findall(r"\w+", "the and for not has that with from when wher test asse retu erro fail self")
)


def is_meant_to_mend(message: str, command: str, output: str) -> bool:
    """Whether the message asks for a fix, only reports a symptom, or shares a word with what fails."""
    intent = read_intent(message)
    if (
        intent.is_about_a_failure
        or not intent.asks_for_change
        or command in message
        or _ABOUT_THE_CHECK.search(message)
    ):
        return True
    return bool(_stems(message) & _stems(" ".join([symptoms_in(output), *re.findall(r"\btest_\w+(?![\w.])", output)])))


def _stems(text: str) -> set[str]:
    without_files = re.sub(r"[\w/]{1,200}\.\w{1,3}\b(?!\()", "", text.lower())
    return {word[:4] for word in re.findall(r"[a-z]{3,}", without_files)} - _COMMON_STEMS
