"""Follows streamed Markdown far enough to tell whether the next character is inside code."""

import re

# A fence starts its line, or is three backticks and a language at the end of one ("Here: ```python").
_OPENING = re.compile(r"(?P<lead>\s*)(?P<marks>`{3,}(?=[^`]*$)|~{3,})")
_LATE_OPENING = re.compile(r"(?P<lead>[^`]*)(?P<marks>`{3,})[\w+#-]*\s*$")
_CLOSING = re.compile(r"(?P<lead>\s*)(?P<marks>`{3,}|~{3,})\s*$")
_BACKTICKS = re.compile(r"`+")


class CodeContext:
    """Tracks the fence or code span that streamed text is in."""

    def __init__(self) -> None:
        self.fence = ""
        """The marks that opened the fence which the text is in."""
        self.indent: int | None = 0
        """The width of the line so far, or None once it has more than blanks."""
        self.last_character = "\n"
        self._fence_indent = 0
        self._line: list[str] = []

    def feed(self, text: str) -> None:
        *ends, start = text.split("\n")
        for end in ends:
            self._end_line("".join(self._line) + end)
            self._line, self.indent = [], 0
        if start:
            self._line.append(start)
        if self.indent is not None:
            self.indent = None if start.strip() else self.indent + len(start.replace("\t", "    "))
        self.last_character = text[-1:] or self.last_character

    def before_tag(self) -> tuple[bool, int]:
        """Whether a tag that comes next is in a fence, and how many backticks would close the span that it is in."""
        line = "".join(self._line)
        if self.fence and self._closes_fence(line):
            self.fence = line = ""
        span = 0
        for run in _BACKTICKS.findall(line):
            span = 0 if len(run) == span else span or len(run)
        opening = None if self.fence else _OPENING.match(line)
        # Only what still matters is kept, so that a long line full of tags is not read over and over.
        self._line = [opening[0] if opening else "." + "`" * span]
        return bool(self.fence or opening), span

    def _end_line(self, line: str) -> None:
        if self.fence:
            if self._closes_fence(line):
                self.fence = ""
        elif opening := _OPENING.match(line) or _LATE_OPENING.match(line):
            self.fence, self._fence_indent = opening["marks"], len(opening["lead"])

    def _closes_fence(self, line: str) -> bool:
        closing = _CLOSING.match(line)
        # Marks that are indented further belong to the code, as in a docstring.
        return bool(
            closing and closing["marks"].startswith(self.fence) and closing.end("lead") < self._fence_indent + 4
        )
