"""Some whole lines of a file: how a model is shown them, and how its new version is fitted back."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import PurePath

from kognisant_lsp.core.base.errors import Refusal
from kognisant_lsp.core.text import python_reply, python_source
from kognisant_lsp.core.text.imports import has_imports, split_imports, with_imports
from kognisant_lsp.core.text.indentation import indent_step, restyled
from kognisant_lsp.core.text.lines import Lines, common_indent, content, indent_of, split_lines, usual_line_end
from kognisant_lsp.core.text.placeholders import refuse_placeholders
from kognisant_lsp.core.text.reply_code import code_in_reply
from kognisant_lsp.core.text.splice import respell

_PROSE_SUFFIXES = {".md", ".markdown", ".txt", ".rst", ".adoc", ".tex", ".org"}
_MOST_ECHOED_LINES = 400
CURSOR = "<CURSOR>"
"""Shows the model where code is to be inserted."""


class NoCode(Refusal):
    """The model answered in words."""


def is_python(name: str) -> bool:
    return PurePath(name).suffix.lower() in (".py", ".pyi")


@dataclass(frozen=True)
class Passage:
    name: str
    lines: Lines
    """The whole file."""
    span: range

    @cached_property
    def filled_span(self) -> range:
        """The span without blank lines at its edges, which models drop. Empty where code is to be inserted."""
        filled = [number for number in self.span if self.lines[number].strip()]
        return range(filled[0], filled[-1] + 1) if filled else range(self.span.start, self.span.start)

    @cached_property
    def margin(self) -> str:
        span = self.filled_span
        if span:
            return common_indent(self.lines[span.start : span.stop])
        above = next((line for line in reversed(self.lines[: span.start]) if line.strip()), "")
        typed = "".join(self.lines[span.start : span.start + 1])
        if typed.isspace() and indent_of(typed):
            return indent_of(typed)
        if above.rstrip().endswith((":", "{")):
            return indent_of(above) + indent_step(self.lines)
        return indent_of(above) if span.start and self.lines[span.start - 1].strip() else ""

    @cached_property
    def code(self) -> str:
        """The lines without their margin and with plain line ends."""
        return "".join(content(self.lines[number]).removeprefix(self.margin) + "\n" for number in self.filled_span)

    def file_with(self, reply: str) -> str:
        """The whole file with the reply's code in place of the passage, or a refusal that the model can act on."""
        code = code_in_reply(reply if self.code else _without_cursor(reply), self.code, is_prose=self._is_prose)
        if code is None:
            raise NoCode("The reply holds no code.")
        return self.file_with_code(code)

    def file_with_code(self, code: str) -> str:
        python, is_prose, original = is_python(self.name), self._is_prose, "".join(self.lines)
        imports, rest = split_imports(code)
        if is_prose or has_imports(self.code) or not (rest or self.code):
            imports, rest = [], code
        code = self._without_echo(rest) if rest else self.code
        if not is_prose:
            own = split_lines(self.code)
            code = restyled(code, own if any(map(indent_of, own)) else self.lines)
        refuse_placeholders(self.code, code)
        if python:
            code = python_reply.fitted(code, self.code, original, self.filled_span)
        text = with_imports(self._spliced(code), imports, is_python=python)
        if not python:
            return text
        if (fault := python_source.syntax_fault(text)) and not python_source.syntax_fault(original):
            raise Refusal(f"The new code is not valid Python in its place: {fault}.")
        return with_imports(text, python_source.forgotten_imports(original, text), is_python=True)

    @property
    def _is_prose(self) -> bool:
        return PurePath(self.name).suffix.lower() in _PROSE_SUFFIXES

    def _without_echo(self, code: str) -> str:
        """The code without the file's neighbouring lines, if the model repeated them, and without its own margin."""
        own = [line for line in split_lines(self.code) if line.strip()]
        span = self.filled_span
        lines = _after_echo(list(split_lines(code)), self.lines[: span.start], own)
        lines = _after_echo(lines[::-1], self.lines[span.stop :][::-1], own[::-1])[::-1]
        margin = common_indent(lines)
        lines = [line.removeprefix(margin) for line in lines]
        if own and lines and indent_of(own[0]) and not indent_of(lines[0]):
            raise Refusal("The first line has lost its indentation.")
        return "".join(lines)

    def _spliced(self, code: str) -> str:
        before = "".join(self.lines[: self.filled_span.start])
        after = "".join(self.lines[self.filled_span.stop :])
        line_end = usual_line_end(self.lines)
        found = "".join(self.lines[self.filled_span.start : self.filled_span.stop])
        old = self.code
        if found and not found.endswith(("\r", "\n")):
            old, code = old.removesuffix("\n"), code.removesuffix("\n")
        elif before and not before.endswith(("\r", "\n")):
            before, code = before + line_end, code.removesuffix("\n")
        return before + respell(found, old, code, line_end, self._indented) + after

    def _indented(self, line: str) -> str:
        return self.margin + line if line.strip() else ""


def _without_cursor(reply: str) -> str:
    return "".join(line.replace(CURSOR, "") for line in split_lines(reply) if line.strip() != CURSOR)


def _after_echo(reply: list[str], above: Lines, own: list[str]) -> list[str]:
    """`reply` from where it stops repeating the lines `above` the passage."""
    filled = [number for number, line in enumerate(reply) if line.strip()]
    said = [reply[number].strip() for number in filled]
    neighbours = [line.strip() for line in above if line.strip()][-_MOST_ECHOED_LINES:]
    for count in range(min(len(said) - 1, len(neighbours)), 0, -1):
        echo = said[:count]
        # A lone brace that matches the next line is as likely the model's own, unless it closes what is around.
        is_outside = len(indent_of(reply[filled[count - 1]])) < len(indent_of(reply[filled[-1]]))
        is_telling = is_outside or any(line != "end" and any(map(str.isalnum, line)) for line in echo)
        if echo == neighbours[-count:] and is_telling and echo != [line.strip() for line in own[:count]]:
            return reply[filled[count] :]
    return reply
