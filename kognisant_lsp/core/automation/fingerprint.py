"""When two tasks for the agent speak of the same failure."""

import hashlib
import re

_INCIDENTAL = re.compile(
    "|".join(
        (
            r"\b0x[0-9a-f]+",
            r"\b\d{4}-\d\d-\d\d(?:T(?=\d))?",
            r"\d\d?:\d\d:\d\d(?:[.,]\d+)?(?:Z|[+-]\d\d:?\d\d)?",
            r"\b(?:\d{1,4}m ?)?\d+(?:[.,]\d+)? ?(?:[nuµm]?s|secs?|(?:milli)?seconds?|min(?:ute)?s?)\b",
            r"(?<=duration_ms)[: ]+[\d.]+",
            r"\b(?:localhost|\d{1,3}(?:\.\d{1,3}){3}):\d+",
            r"(?:/tmp|/var/folders|\\Temp)[/\\][^\s'\":]+",
            r"\b(?:pid|seed|goroutine|line)[ =:]+\d+",
            r"(?<=[a-z]):\d+(?::\d+)?(?=[:)\s]|$)",  # A line number, which moves with every edit above it.
            r"[=_-]{2,}|\s+",  # A ruler is as long as the time in it leaves room for.
        )
    ),
    re.IGNORECASE,
)


def fingerprint(task: str) -> str:
    return hashlib.sha256(_INCIDENTAL.sub("", task).encode(errors="replace")).hexdigest()[:16]
