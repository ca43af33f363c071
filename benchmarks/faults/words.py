"""Text in which every word is unique, and says by its first letter where it came from."""

import itertools
import random
import re

ORIGINAL, TYPED, ON_DISK, MODELS, UNFINISHED = "otdmx"
_WORD = re.compile(r"[otdmx]\d+;")
_FILLERS = ("", "", "}")
_OPENINGS = ("", "", "", "é ", "😀 ")


def words_in(text: str) -> list[str]:
    return _WORD.findall(text)


def lines_in(text: str) -> list[str]:
    return [line.removesuffix("\r") for line in text.removesuffix("\n").split("\n")] if text else []


class Words:
    def __init__(self) -> None:
        self._numbers = itertools.count(1)

    def word(self, source: str) -> str:
        return f"{source}{next(self._numbers)};"

    def lines(self, source: str, count: int, choose: random.Random) -> list[str]:
        """Some are followed by a blank or a brace, since equal lines are what mislead a merge."""
        lines = []
        for _ in range(count):
            lines.append(choose.choice(_OPENINGS) + self.word(source))
            lines += [choose.choice(_FILLERS)] * (choose.random() < 0.3)
        return lines
