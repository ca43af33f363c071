"""The ways in which a model words an edit. Each gives None for a change that leaves no room for it."""

import os
import re
from collections.abc import Callable
from dataclasses import dataclass, replace

from benchmarks.edit_replay_history import Change, lines_of

_INDENT = re.compile(r"^[ \t]+", re.MULTILINE)
_FILLED_LINE_START = re.compile(r"^(?=.*\S)", re.MULTILINE)
_FILLED_LINE_END = re.compile(r"(?<=\S)(?=\r?$)", re.MULTILINE)


@dataclass(frozen=True)
class Call:
    change: Change
    """What the file holds, and should hold afterwards."""
    old_text: str
    new_text: str
    ignores_trailing_space: bool = False
    """The call cannot say which of the changed lines are to keep theirs."""


def as_written(change: Change) -> Call:
    """A model is not shown line ends."""
    return Call(change, change.old.replace("\r\n", "\n"), change.new.replace("\r\n", "\n"))


def _reworded(change: Change, reword: Callable[[str], str], *, both: bool = True) -> Call | None:
    call = as_written(change)
    if (old := reword(call.old_text)) == call.old_text:
        return None
    return Call(change, old, reword(call.new_text) if both else call.new_text)


def no_last_line_end(change: Change) -> Call | None:
    is_possible = change.old.strip() and change.old.endswith("\n") and change.new.endswith("\n")
    return _reworded(change, lambda text: text.removesuffix("\n")) if is_possible else None


def crlf_in_the_call(change: Change) -> Call | None:
    return _reworded(change, lambda text: text.replace("\n", "\r\n"))


def crlf_in_the_file(change: Change) -> Call | None:
    parts = {part: getattr(change, part) for part in ("above", "old", "new", "below")}
    if "\r" in "".join(parts.values()) or "\n" not in change.above + change.old + change.below:
        return None
    return as_written(replace(change, **{part: text.replace("\n", "\r\n") for part, text in parts.items()}))


def trailing_space_in_the_call(change: Change) -> Call | None:
    call = _reworded(change, lambda text: _FILLED_LINE_END.sub(" ", text))
    return call and replace(call, ignores_trailing_space=True)


def trailing_space_in_the_file(change: Change) -> Call | None:
    padded = replace(change, old=_FILLED_LINE_END.sub("  ", change.old))
    return replace(as_written(change), change=padded, ignores_trailing_space=True) if padded != change else None


def indent_lost(change: Change) -> Call | None:
    filled = [line for line in lines_of(change.old) + lines_of(change.new) if line.strip()]
    margin = os.path.commonprefix([line[: len(line) - len(line.lstrip(" \t"))] for line in filled])  # noqa: RUF071
    return _reworded(change, lambda text: re.sub(rf"(?m)^{margin}(?=.*\S)", "", text))


def indent_added(change: Change) -> Call | None:
    level = "\t" if re.search(r"(?m)^\t", change.old) else "    "
    return _reworded(change, lambda text: _FILLED_LINE_START.sub(level, text))


def _retabbed(change: Change, real: str, given: str) -> Call | None:
    def swapped(text: str, one: str, other: str) -> str:
        return _INDENT.sub(lambda indent: indent[0].replace(one, other), text)

    # Where the lines mix the two, nothing in the call says which was meant.
    is_reversible = all(swapped(swapped(text, real, given), given, real) == text for text in (change.old, change.new))
    return _reworded(change, lambda text: swapped(text, real, given)) if is_reversible else None


def spaces_for_tabs(change: Change) -> Call | None:
    return _retabbed(change, "\t", "    ")


def tabs_for_spaces(change: Change) -> Call | None:
    return _retabbed(change, "    ", "\t")


def _numbered(change: Change, *, both: bool) -> Call | None:
    first = change.above.count("\n") + 1
    return _reworded(
        change, lambda text: "".join(f"{n}|{line}" for n, line in enumerate(lines_of(text), first)), both=both
    )


def numbers_in_old_text(change: Change) -> Call | None:
    return _numbered(change, both=False)


def numbers_in_both(change: Change) -> Call | None:
    return _numbered(change, both=True)


def blank_lines_dropped(change: Change) -> Call | None:
    return _reworded(change, lambda text: re.sub(r"(?<=\S\n)\n+(?=[ \t]*\S)", "", text), both=False)


def word_changed(change: Change) -> Call | None:
    """The last word but for one letter: as near a miss as there is."""
    return _reworded(change, lambda text: re.sub(r"(?s)(.*\w)\w(?=\w)", r"\1ǫ", text, count=1), both=False)


Slip = Callable[[Change], Call | None]
FORGIVEN: dict[str, Slip] = {
    "As written": as_written,
    "No end on the last line": no_last_line_end,
    "CRLF in the call": crlf_in_the_call,
    "CRLF in the file": crlf_in_the_file,
    "Trailing space in the call": trailing_space_in_the_call,
    "Trailing space in the file": trailing_space_in_the_file,
    "Indentation lost": indent_lost,
    "Indentation added": indent_added,
    "Spaces for tabs": spaces_for_tabs,
    "Tabs for spaces": tabs_for_spaces,
    "Line numbers in `old_text`": numbers_in_old_text,
    "Line numbers in both texts": numbers_in_both,
}
TO_BE_REFUSED: dict[str, Slip] = {"Blank lines dropped": blank_lines_dropped, "One letter changed": word_changed}
