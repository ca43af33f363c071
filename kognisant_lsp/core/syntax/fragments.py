"""A piece of a reply's code, parsed apart from any file."""

from collections.abc import Collection, Iterator, Sequence
from functools import cached_property

from kognisant_lsp.core.syntax.languages import Language
from kognisant_lsp.core.syntax.outline import Definition, Outline
from kognisant_lsp.core.text.lines import common_indent, indent_of

_MOST_SPLITS = 60


class Fragment(Outline):
    def __init__(self, language: Language, texts: Sequence[str], wrapper: tuple[str, str] | None = None) -> None:
        tag = language.opening_tag
        above = [tag] if tag and not any(text.lstrip().startswith(tag[:2]) for text in texts) else []
        above += wrapper[:1] if wrapper else ()
        super().__init__(language, [*above, *texts, *(wrapper[1:] if wrapper else ())])
        self.rows = self.trimmed(range(len(above), len(above) + len(texts)))
        """The reply's own lines."""
        self.is_member = wrapper is not None
        """It parses only inside a class or a table."""
        self.block = 0
        """Which of the reply's blocks it is from."""
        self.serial = 0
        """Its place among all of the reply's fragments."""
        self.label = ""
        """The file that the reply says it is for."""
        self.is_closed = True
        """False if the reply ended before the block's fence did."""

    @cached_property
    def outermost(self) -> list[Definition]:
        return self.outermost_in(self.rows)

    @cached_property
    def loose(self) -> list[int]:
        return self.loose_rows(self.rows)

    @property
    def defines_more_than_values(self) -> bool:
        return any(each.kind != "value" for each in self.definitions)

    @property
    def is_only_preamble(self) -> bool:
        code = self.code_rows(self.rows)
        return bool(code) and self.preamble_rows.issuperset(code)

    @property
    def code(self) -> str:
        return self.text_at(self.rows)


def fragment_of(language: Language, texts: Sequence[str], known_names: Collection[str]) -> Fragment:
    """The first reading with no error, or else the one with the least text in errors."""
    readings = [Fragment(language, texts)]
    for wrapper in language.wrappers:
        if not readings[0].errors and readings[0].defines_more_than_values:
            break
        wrapped = Fragment(language, texts, wrapper)
        # In a class, `if (a) {}` would be a method. Outside one, `f(a)` above a brace is a call.
        is_known = any(each.name in known_names and each.kind == "function" for each in wrapped.outermost)
        if not wrapped.errors and (readings[0].errors or is_known):
            return wrapped
        readings.append(wrapped)
    return min(readings, key=lambda each: sum(1 + node.end_byte - node.start_byte for node in each.errors))


def fragments_of(language: Language, texts: Sequence[str], known_names: Collection[str]) -> list[Fragment]:
    """Several, if the text parses only in parts, as an import above a method does."""
    whole = fragment_of(language, texts, known_names)
    if not whole.errors or not language.wrappers:
        return [whole]
    parts, at = [], 0
    for row in [*list(_rows_at_the_margin(texts))[:_MOST_SPLITS], len(texts)]:
        part = fragment_of(language, texts[at:row], known_names)
        code = part.code_rows(part.rows)
        if (
            not part.errors
            and code
            and code[-1] == part.rows[-1]
            and (part.outermost or part.imports or row == len(texts) or part.is_only_preamble)
        ):
            parts.append(part)
            at = row
    return parts if at == len(texts) else [whole]


def _rows_at_the_margin(texts: Sequence[str]) -> Iterator[int]:
    margin = common_indent(texts)
    for row, text in enumerate(texts):
        if row and text.strip() and (indent_of(text) == margin or not texts[row - 1].strip()):
            yield row
