"""Markdown fences: writing one, and finding them in a model's reply."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from kognisant_lsp.core.text.lines import content, indent_of, split_lines

OUTPUT_LABELS = {"console", "output", "shell-session", "log"}
"""They mark a block that holds what a program printed."""
_FENCE = re.compile(r"[ \t]*+(`{3,}+|~{3,}+)\s*+([^`\s]*+)([^`]*+)$")
_FENCE_AFTER_WORDS = re.compile(r"([^`]*[:：.。!])\s*(```[\w+#-]+)\s*$")


@dataclass(frozen=True)
class Fence:
    marker: str
    language: str
    """The first word after the marker, in lower case."""
    info: str
    """All that follows the marker, which may name a file."""


@dataclass
class Part:
    """The lines of one fenced block, or those between two. They have no line ends."""

    opening: Fence | None = None
    lines: list[str] = field(default_factory=list)
    is_closed: bool = False

    @property
    def is_blank(self) -> bool:
        return not any(map(str.strip, self.lines))


def fence_at(line: str) -> Fence | None:
    found = _FENCE.match(line)
    return Fence(found[1], found[2].lower().partition(":")[0], (found[2] + found[3]).strip()) if found else None


def scan(text: str) -> list[Part]:
    """The parts of `text` in order. The first is always outside a fence, and may be empty.

    It forgives what models do: a fence after a sentence or on the last line of code, a fence that is opened twice,
    and a block with a language inside another of the same length.
    """
    parts = [Part()]
    margin, nested = "", 0
    for line in map(content, split_lines(text)):
        part, fence = parts[-1], fence_at(line)
        if part.opening is None:
            if line.count("`") == 3 and (late := _FENCE_AFTER_WORDS.match(line[:500])):
                part.lines.append(late[1])
                fence, line = fence_at(late[2]), ""
            if fence:
                parts.append(Part(fence))
                margin, nested = indent_of(line), 0
            else:
                part.lines.append(line)
            continue
        marker = part.opening.marker
        if fence and fence.marker.startswith(marker) and len(indent_of(line)) <= len(margin):
            if fence.language and part.is_blank and not part.opening.language:
                part.opening = fence
                continue
            if not fence.language and not nested:
                part.is_closed = True
                parts.append(Part())
                continue
            nested += 1 if fence.language else -1
        elif line.endswith(marker) and line.count("`") == len(marker) and line.strip("`*/#!- \t"):
            part.lines.append(line.removesuffix(marker).removeprefix(margin))
            part.is_closed = True
            parts.append(Part())
            continue
        part.lines.append(line.removeprefix(margin))
    return parts


def without_blocks(text: str, *, keeps_unclosed: bool = False) -> str:
    """The lines of `text` that are outside its fences. A user may have left a fence open, and gone on in words."""
    if "```" not in text and "~~~" not in text:
        return text
    parts = (part for part in scan(text) if part.opening is None or (keeps_unclosed and not part.is_closed))
    return "\n\n".join("\n".join(part.lines) for part in parts)


def has_code_block(text: str) -> bool:
    return any(part.opening and part.opening.language not in OUTPUT_LABELS and not part.is_blank for part in scan(text))


def outermost(lines: Sequence[str]) -> tuple[Fence, range] | None:
    """The first fence, and the lines between it and the last. This is the reading for text with fences of its own."""
    fences = [(number, fence) for number, line in enumerate(lines) if (fence := fence_at(line))]
    if len(fences) < 2:
        return None
    return fences[0][1], range(fences[0][0] + 1, fences[-1][0])
