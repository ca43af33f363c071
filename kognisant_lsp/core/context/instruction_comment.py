"""An instruction typed into the code as a `kognisant:` comment, which is free text in any editor."""

import re

from kognisant_lsp.core.text.lines import Lines, content, line_end

_COMMENT = re.compile(
    r"(?:^|\s)(?:#+|/{2,}|\{?/\*+|<!--|--|;+|%+|\(\*|\"(?=\s))\s*kognisant:\s*(\S.*?)\s*(?:\*/\}?|-->|\*\))?\s*$",
    re.IGNORECASE,
)
_MOST_LINE_CHARACTERS = 2000


def instruction_in(line: str) -> str | None:
    found = len(line) <= _MOST_LINE_CHARACTERS and _COMMENT.search(content(line))
    return found[1] if found else None


def without_comment(lines: Lines, comment_line: str) -> tuple[Lines, int | None]:
    """The lines without that comment, and the number of the line that went with it, if one did."""
    numbers = [number for number, line in enumerate(lines) if line.strip() == comment_line.strip()]
    if len(numbers) != 1 or not (found := _COMMENT.search(content(line := lines[numbers[0]]))):
        return lines, None
    before, after = lines[: numbers[0]], lines[numbers[0] + 1 :]
    if code := line[: found.start()].rstrip():
        return (*before, code + line_end(line), *after), None
    return (*before, *after), numbers[0]
