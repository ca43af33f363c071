"""Globs as rule files and models write them: git's patterns, with `{a,b}` and lists between commas."""

import re
from collections.abc import Iterator
from itertools import islice

from kognisant_lsp.core.text.ignore_patterns import IgnorePatterns

_LISTED = re.compile(r"(?:\{[^{}]*\}|[^,;])+")
_CHOICE = re.compile(r"\{([^{}]*)\}")
_MOST_PATTERNS, _MOST_CHARACTERS = 200, 2000


class Globs:
    def __init__(self, text: str) -> None:
        listed = (each.strip(" \"'").removeprefix("./") for each in _LISTED.findall(text[:_MOST_CHARACTERS]))
        patterns = list(islice((each for glob in listed if glob for each in _expanded(glob)), _MOST_PATTERNS))
        if patterns and patterns[0].startswith("!"):
            patterns.insert(0, "*")
        self._patterns = IgnorePatterns("\n".join(patterns))

    def match(self, name: str) -> bool:
        """Whether a file, or failing that its nearest folder, fits. `name` is relative, with forward slashes."""
        folders = [name[: at + 1] for at, character in enumerate(name) if character == "/"]
        verdicts = map(self._patterns.verdict, (name, *reversed(folders)))
        return next((verdict for verdict in verdicts if verdict is not None), False)


def _expanded(glob: str) -> Iterator[str]:
    if not (found := _CHOICE.search(glob)):
        yield glob
        return
    for choice in found[1].split(","):
        yield from _expanded(glob[: found.start()] + choice.strip() + glob[found.end() :])
