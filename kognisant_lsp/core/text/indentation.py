"""Indenting a model's code as the file is indented."""

from collections.abc import Sequence
from typing import NamedTuple

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text.lines import Lines, indent_of

_USUAL_WIDTH = 4
_TAB_WIDTHS = (2, 4, 8)


class IndentShift(NamedTuple):
    """The indentation to take off the model's lines, and the indentation to put on."""

    remove: str = ""
    add: str = ""
    at_every_level: bool = False
    """The model wrote spaces for the file's tabs, or the reverse."""

    def applied_to(self, line: str) -> str:
        if self.at_every_level:
            return indent_of(line).replace(self.remove, self.add) + line.lstrip(" \t")
        if not line.strip():
            return line
        if not line.startswith(self.remove):
            raise Refusal("old_text is indented more than the file is: copy the file's indentation.")
        return self.add + line.removeprefix(self.remove)


def shift_between(given: Sequence[str], real: Sequence[str]) -> IndentShift | None:
    """What turns each of the model's indentations into the file's, if one rule does it for all."""
    if (shift := _shift(given[0], real[0])) and all(each == shift for each in map(_shift, given, real)):
        return shift
    levels = (pair for width in _TAB_WIDTHS for pair in ((" " * width, "\t"), ("\t", " " * width)))
    fitting = (pair for pair in levels if all(a.replace(*pair) == b for a, b in zip(given, real, strict=True)))
    return next((IndentShift(*pair, at_every_level=True) for pair in fitting), None)


def indent_step(lines: Lines) -> str:
    """One level of indentation, as the first line that has any shows it."""
    return next((indent_of(line) for line in lines if _is_indented(line)), " " * _USUAL_WIDTH)


def _shift(given: str, real: str) -> IndentShift | None:
    if real.endswith(given):
        return IndentShift(add=real.removesuffix(given))
    return IndentShift(remove=given.removesuffix(real)) if given.endswith(real) else None


def _is_indented(line: str) -> bool:
    # The one space before a comment's star is not a level.
    return line.startswith((" ", "\t")) and not line.startswith(" *") and not line.isspace()
