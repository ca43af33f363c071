"""Reading and changing the lists in Markdown files that the user edits too. Text around a change stays as it is."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

_COMMENT = re.compile(r"<!--(.*?)(?:-->|\Z)", re.DOTALL)
_LINE = re.compile(r"[^\n]+\n?")
_HEADING = re.compile(r"#{1,6}(?:\s+|$)")
_BULLET = re.compile(r"(?:[-*+]|\d+[.)])(?:\s+|$)")


@dataclass(frozen=True)
class Item:
    """A bullet with its indented continuation, or a plain line."""

    text: str
    comment: str
    """An HTML comment on its lines."""
    heading: str
    """The heading above it, in lower case."""
    start: int
    end: int


def items_of(document: str) -> list[Item]:
    # Blanking comments and the BOM keeps every offset true for the document itself.
    visible = _COMMENT.sub(lambda found: re.sub(r"[^\n]", " ", found[0]), document).replace("\ufeff", " ")
    items: list[Item] = []
    heading = ""
    for line in _LINE.finditer(visible):
        text, start = " ".join(line[0].split()), line.start() + (document[line.start()] == "\ufeff")
        if marks := _HEADING.match(text):
            heading = text[marks.end() :].casefold()
            continue
        if bullet := _BULLET.match(text):
            text = text[bullet.end() :]
        elif text and document[start] in " \t" and items and items[-1].end == start:
            earlier = items.pop()
            text, start = f"{earlier.text} {text}", earlier.start
        if any(map(str.isalnum, text)):
            comment = _COMMENT.search(document, start, line.end())
            items.append(Item(text, comment[1].strip() if comment else "", heading, start, line.end()))
    return items


def bullet_text(text: str, limit: int) -> str:
    """Put `text` on one line, unable to open a comment."""
    line = " ".join(text.replace("<!--", "<! --").split())
    return line if len(line) <= limit else line[: limit - 1].rstrip() + "…"


def comparable(text: str) -> str:
    return text.casefold().rstrip(". ")


def with_lines(document: str, lines: Iterable[str], at: int | None = None) -> str:
    """Insert whole lines, at the end unless told, with the document's own line end."""
    line_end = "\r\n" if "\r\n" in document else "\n"
    before, after = (document, "") if at is None else (document[:at], document[at:])
    if before.lstrip("\ufeff") and not before.endswith("\n"):
        before += line_end
    return before + "".join(line + line_end for line in lines) + after


def without(document: str, item: Item) -> str:
    return document[: item.start] + document[item.end :]
