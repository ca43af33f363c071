"""Line numbers that a model copied from a read into text that is meant for a file."""

import re
from collections.abc import Iterator

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.lines import split_lines

_SEPARATORS = ("|", "| ", " | ", "→", "\t", ": ", ":")
_AS_READ = re.compile(r"(\d{1,9})\|")


def without_numbers(old: str, new: str) -> Iterator[tuple[str, str, int | None]]:
    """Each way to take rising numbers off every line of `old`, and off `new`.

    With it comes the line where `old` must then be, if the numbers could as well be content, as in `1: "one"`.
    """
    for separator in _SEPARATORS:
        after = rf"(?:{re.escape(separator)}|{re.escape(separator.rstrip(' '))}(?![^\r\n]))"
        prefix = re.compile(rf"(?<![^\r\n]) *+(\d{{1,9}}){after}")
        numbers = [int(number) for number in prefix.findall(old)]
        if _count_lines(numbers, old) and (bare := prefix.sub("", old)).strip() and _are_copied(prefix, new, numbers):
            yield bare, prefix.sub("", new), None if "|" in separator else numbers[0] - 1


def refuse_numbered(old: str, new: str, line_number: int) -> None:
    """Refuse `new` if it carries the numbers of a read, where the text that it replaces has none."""
    numbers = [int(found[1]) for line in split_lines(new) if (found := _AS_READ.match(line))]
    is_numbered = new.startswith(f"{line_number}|") or (len(numbers) > 1 and _count_lines(numbers, new))
    if is_numbered and not any(map(_AS_READ.match, split_lines(old))):
        raise Refusal("The new text starts with a line number: give the text alone.")


def _are_copied(prefix: re.Pattern[str], new: str, copied: list[int]) -> bool:
    """Whether the numbers in `new` were copied from a read.

    A number on only some of the new lines may be content, as in `37|42)`, unless the old lines have it too.
    """
    found = [prefix.match(line) for line in split_lines(new) if line.strip()]
    return all(found) or {int(each[1]) for each in found if each} <= set(copied)


def _count_lines(numbers: list[int], text: str) -> bool:
    return bool(numbers) and numbers == list(range(numbers[0], numbers[0] + len(split_lines(text))))
