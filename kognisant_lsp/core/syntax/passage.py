"""The lines of a file that a model is shown."""

from dataclasses import dataclass
from functools import cached_property

from kognisant_lsp.core.syntax.languages import UNKNOWN, Language
from kognisant_lsp.core.syntax.outline import Definition, Outline, outline_of
from kognisant_lsp.core.text.indentation import indent_step
from kognisant_lsp.core.text.lines import Lines, common_indent, indent_of

CURSOR = "<CURSOR>"
"""Shows the model where code is to be inserted."""


@dataclass(frozen=True)
class Passage:
    """Whole lines for the model to rewrite. If they are blank or none, its code is inserted there."""

    name: str
    lines: Lines
    """The whole file."""
    span: range

    @cached_property
    def outline(self) -> Outline:
        return outline_of(self.name, self.lines)

    @cached_property
    def language(self) -> Language:
        """A component's markup has no grammar."""
        language, span = self.outline.language, self.filled_span
        is_script = any(each.start <= span.start and span.stop <= each.stop for each in self.outline.script_spans)
        return UNKNOWN if language.is_in_script_tags and not is_script else language

    @cached_property
    def filled_span(self) -> range:
        """The span without blank lines at its edges, which models drop. Empty where code is to be inserted."""
        end = len(self.lines)
        return self.outline.trimmed(range(min(self.span.start, end), min(self.span.stop, end)))

    @cached_property
    def margin(self) -> str:
        outline, at = self.outline, self.filled_span.start
        if self.filled_span:
            return margin_of(outline, self.filled_span)
        typed = "".join(outline.texts[at : at + 1])
        if typed.isspace():
            return typed
        above = next((text for text in reversed(outline.texts[:at]) if text.strip()), "")
        if outline.language.kind == "document":
            return ""
        if above.rstrip().endswith((":", "{")):
            return indent_of(above) + indent_step(self.lines)
        if (
            at
            and outline.texts[at - 1].strip()
            and not any(each.head == at - 1 for each in outline.around(range(at, at)))
        ):
            return indent_of(above)
        around = outline.around(range(at, at))
        return around[-1].margin + indent_step(self.lines) if around else ""

    @cached_property
    def code(self) -> str:
        """The lines with plain line ends and, outside strings, without their margin."""
        return "".join(text + "\n" for text in without_margin(self.outline, self.filled_span, self.margin))

    @cached_property
    def undocumented_code(self) -> str:
        """`code` without the comment above it, if it is one definition. Placing keeps a comment that a reply lacks."""
        span, definitions = self.filled_span, self.outline.outermost_in(self.filled_span)
        if len(definitions) != 1 or definitions[0].span != span:
            return self.code
        return "".join(text + "\n" for text in without_margin(self.outline, definitions[0].code_span, self.margin))


@dataclass(frozen=True)
class ShownFile:
    name: str
    lines: Lines
    spans: tuple[range, ...]
    """What the model saw of it. Nothing else is replaced."""

    @cached_property
    def outline(self) -> Outline:
        return outline_of(self.name, self.lines)

    @property
    def takes_definitions(self) -> bool:
        """Whether a reply's functions can be placed in it by name. If not, have one `Passage` rewritten."""
        language = self.outline.language
        has_any = not self.lines or any(each.kind != "value" for each in self.outline.definitions)
        return language.kind == "code" and bool(language.grammar) and has_any

    @cached_property
    def code(self) -> str:
        """The shown lines, under the first lines of their classes, with a blank line where some are left out."""
        rows = set(self._rows)
        rows |= {
            each.head for each in self.outline.definitions if each.members and not self._rows.isdisjoint(each.span)
        }
        parts: list[str] = []
        for row in sorted(rows):
            if parts and row - 1 not in rows:
                parts.append("\n")
            parts.append(self.outline.texts[row] + "\n")
        return "".join(parts)

    def shows(self, definition: Definition) -> bool:
        return self._rows.issuperset(self.outline.filled(range(definition.head, definition.span.stop)))

    def shows_part_of(self, rows: range) -> bool:
        return not self._rows.isdisjoint(rows)

    @cached_property
    def _rows(self) -> set[int]:
        return {row for span in self.spans for row in span if row < len(self.lines)}


def margin_of(outline: Outline, rows: range) -> str:
    """The indentation that the code shares. Strings, comments and `#if` lines often stand outside it."""
    filled = [row for row in outline.filled(rows) if row not in outline.string_rows]
    code = [row for row in outline.code_rows(filled) if not outline.texts[row].startswith("#")]
    return common_indent(outline.texts[row] for row in code or filled)


def without_margin(outline: Outline, rows: range, margin: str) -> list[str]:
    return [
        outline.texts[row] if row in outline.string_rows else outline.texts[row].removeprefix(margin) for row in rows
    ]
