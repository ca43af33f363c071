"""Numbers and lists as status lines show them, and text made safe to show."""

import re
from collections.abc import Sequence

_CONTROLS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "es" if noun.endswith("ch") else "s")


def listed(names: Sequence[str], most: int) -> str:
    shown = ", ".join(names[:most])
    return f"{shown} and {len(names) - most:,} more" if len(names) > most else shown


def listed_so_far(names: Sequence[str], *, is_whole: bool) -> str:
    """The names, and a mark if there are more whose number is not known."""
    return ", ".join(names if is_whole else [*names, "…"])


def paragraphs(*texts: str | None) -> str:
    """The texts that are not empty, with a blank line between them."""
    return "\n\n".join(filter(None, texts))


def without_middle(text: str, start: int, end: int) -> str:
    """`text` cut to that many characters of each end.

    A command's output has its cause near the start and its summary at the end.
    """
    return text if len(text) <= start + end else f"{text[:start]}\n[…]\n{text[-end:]}"


def duration(seconds: float) -> str:
    if seconds < 1:
        return f"{seconds * 1000:.0f}ms"
    return f"{seconds:.1f}s" if seconds < 60 else f"{int(seconds) // 60}m {int(seconds) % 60:02}s"


def size(count: int) -> str:
    return f"{count} B" if count < 1000 else f"{count / 1000:.1f} KB"


def in_dollars(amount: float) -> str:
    return f"${amount:,.2f}" if amount >= 0.1 else f"${amount:.3f}"


def printable(text: str) -> str:
    """`text` without the control characters that a terminal would obey, or that reorder what a reader sees."""
    return _CONTROLS.sub("", text)


def encodable(text: str) -> str:
    """`text` without the halves of surrogate pairs, which JSON and file names can hold and UTF-8 cannot."""
    return text.encode(errors="replace").decode()


def one_line(text: str) -> str:
    return printable(" ".join(text.split()))
