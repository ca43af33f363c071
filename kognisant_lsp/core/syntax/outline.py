"""The definitions of a file: their names, signatures, decorators, doc comments and lines."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import takewhile
from typing import TYPE_CHECKING, Literal

from kognisant_lsp.core.syntax.languages import WRAPPER_NAME, language_of
from kognisant_lsp.core.syntax.source import Source
from kognisant_lsp.core.text.lines import Lines, indent_of

if TYPE_CHECKING:
    from tree_sitter import Node

Kind = Literal["function", "container", "value"]
_KINDS: tuple[Kind, ...] = ("function", "container", "value")
_PART_OF_THE_DEFINITION = {
    "export_statement",
    "decorated_definition",
    "template_declaration",
    "ambient_declaration",
    "global_statement",
    "variable_declaration",
    "expression_statement",
}
_TYPE_ARGUMENTS = re.compile(r"(?<=\w)(?:<.*>|\[[\w, ]*\]$)", re.DOTALL)
_DOES_NOTHING = re.compile(
    r"(?:pass|\.\.\.|…|:|(?:todo|unimplemented)!\(.*\)|(?:raise|thrownew|panic\().{0,40}(?:not_?implemented|todo).*)?;?",
    re.IGNORECASE,
)


@dataclass(eq=False)
class Definition:
    source: Outline
    kind: Kind
    name: str
    owner: str
    """The type or table that it is declared for, as in Go's receiver and C++'s `Type::`."""
    variant: str
    node: Node
    """All of it, with `export` and the like."""
    parts: dict[str, Node]
    parent: Definition | None = None
    members: list[Definition] = field(default_factory=list)

    @cached_property
    def qualified_name(self) -> str:
        return ".".join(filter(None, [self.parent.qualified_name if self.parent else "", self.owner, self.name]))

    @cached_property
    def span(self) -> range:
        """Its rows, with its decorators and the comments right above it."""
        source, start = self.source, self.code_span.start
        while start - 1 in source.comment_rows and start - 1 not in source.rows_about_the_file:
            start -= 1
        return range(start, self.code_span.stop)

    @cached_property
    def code_span(self) -> range:
        """Its rows from its first decorator on."""
        return range(self._first_node.start_point[0], self.source.rows_of(self.node).stop)

    @cached_property
    def head(self) -> int:
        """The first row that holds more than decorators and comments."""
        source, row = self.source, self.code_span.start
        decorated = {
            row for node in self._decorators if not source.text_after(node).strip() for row in source.rows_of(node)
        }
        while row < self.parts["name"].start_point[0] and (row in decorated or not source.code_rows([row])):
            row += 1
        return row

    @property
    def margin(self) -> str:
        return indent_of(self.source.texts[self.head])

    @cached_property
    def decorators(self) -> tuple[str, ...]:
        return tuple(" ".join(self.source.text_of(node).split()) for node in self._decorators)

    @cached_property
    def signature(self) -> str:
        """What comes between its decorators and its body, on one line."""
        start = self._decorators[-1].end_byte if self._decorators else self.node.start_byte
        text = self.source.slice(start, self._body_start)
        for comment in self.source.nodes_between("comment", start, self._body_start):
            text = text.replace(self.source.text_of(comment), " ", 1)
        return " ".join(text.split()).removesuffix(":")

    @cached_property
    def signature_tokens(self) -> list[str]:
        """The same for two signatures that differ only in layout."""
        without = {node.id for node in self._decorators}
        tokens = self.source.tokens(self.node, without=without)
        rest = self.source.tokens(self.parts.get("body"), without=without)
        if not rest:
            return without_trailing_commas(tokens)
        at = next(
            (at for at in range(len(tokens) - len(rest), -1, -1) if tokens[at : at + len(rest)] == rest), len(tokens)
        )
        return without_trailing_commas(tokens[:at])

    @cached_property
    def parameters(self) -> list[str]:
        return without_trailing_commas(self.source.tokens(self.parts.get("parameters")))

    @cached_property
    def tokens(self) -> list[str]:
        return self.source.tokens(self.node)

    @cached_property
    def docstring_span(self) -> range:
        """Empty if it has none."""
        start = self._body_start
        found = self.source.nodes_between("docstring", start, start + 1)
        return self.source.rows_of(found[0]) if found else range(0)

    @property
    def documentation(self) -> str:
        above = [row for row in range(self.span.start, self.head) if row in self.source.comment_rows]
        return self.source.text_at([*above, *self.docstring_span])

    @cached_property
    def has_body(self) -> bool:
        """False for a prototype or an abstract method."""
        return self.kind != "function" or "body" in self.parts or self.tokens[-1:] == ["end"]

    @cached_property
    def is_empty(self) -> bool:
        """Whether its body holds nothing, or only says that it is not written yet."""
        code = "".join(self.source.tokens(self.parts.get("body"))).removeprefix("struct").removeprefix("{")
        may_be_empty = self.kind == "function" or (self.kind == "container" and "body" in self.parts)
        return may_be_empty and bool(_DOES_NOTHING.fullmatch(code.removesuffix("}")))

    @property
    def takes_self(self) -> bool:
        first = takewhile(lambda token: token not in (",", ":"), self.parameters)
        return not {"self", "cls"}.isdisjoint(first)

    @property
    def is_local(self) -> bool:
        return any(each.kind == "function" for each in self.ancestors())

    @cached_property
    def has_own_lines(self) -> bool:
        """Whether its lines can be replaced without touching other code."""
        before = self.source.text_before(self._first_node).strip()
        # In C, a macro in the header is read as a declaration of its own.
        is_macro = self.source.language.family == "c" and bool(re.fullmatch(r"[\w\s*]*", before))
        return (not before or is_macro) and self.separator in ("", ",", ";")

    @property
    def has_sure_end(self) -> bool:
        """False if a syntax error reaches its end, which may then be anywhere."""
        end = self.node.end_byte
        return not any(self.node.start_byte <= each.start_byte <= end <= each.end_byte for each in self.source.errors)

    @property
    def separator(self) -> str:
        """What follows it on its last line."""
        return self.source.text_after(self.node).strip()

    def ancestors(self) -> Iterator[Definition]:
        each = self.parent
        while each:
            yield each
            each = each.parent

    def descendants(self) -> Iterator[Definition]:
        waiting = list(self.members)
        for each in waiting:
            yield each
            waiting += each.members

    @property
    def inner_rows(self) -> range:
        """The rows between its header and its closing line."""
        source, stop = self.source, self.code_span.stop
        body = self.parts.get("body")
        start = self.parts["name"].end_point[0] + 1
        if body:
            start = max(start, body.start_point[0] + source.text_of(body).startswith("{"))
        is_closed = source.texts[stop - 1].strip().startswith(("}", "end")) and not source.language.ends_by_indentation
        return range(start, max(start, stop - is_closed))

    @property
    def _body_start(self) -> int:
        if "body" in self.parts:
            return self.parts["body"].start_byte
        return min(
            self.node.end_byte, self.source.data.find(b"\n", self.parts.get("parameters", self.parts["name"]).end_byte)
        )

    @cached_property
    def _first_node(self) -> Node:
        """Some grammars put decorators beside what they decorate, and not in it."""
        first, each = self.node, self.node.prev_named_sibling
        while each and ((is_decorator := each.id in self.source.decorator_ids) or each.is_extra):
            first = each if is_decorator else first
            each = each.prev_named_sibling
        return first

    @cached_property
    def _decorators(self) -> list[Node]:
        return self.source.nodes_between("decorator", self._first_node.start_byte, self.parts["name"].start_byte)


class Outline(Source):
    @cached_property
    def definitions(self) -> list[Definition]:
        """All of them, in the order of the file. A function's variables are not among them."""
        found: list[Definition] = []
        around: list[Definition] = []
        lists = iter(self.nodes("list"))
        next_list, end_of_lists = next(lists, None), 0
        for each in sorted(self._captured_definitions(), key=lambda each: (each.node.start_byte, -each.node.end_byte)):
            start = each.node.start_byte
            while next_list and next_list.start_byte <= start:
                end_of_lists, next_list = max(end_of_lists, next_list.end_byte), next(lists, None)
            while around and around[-1].node.end_byte <= start:
                around.pop()
            each.parent = around[-1] if around else None
            is_repeat = each.parent is not None and each.parent.node == each.node
            if start < end_of_lists or is_repeat or (each.is_local and (each.kind == "value" or not each.has_body)):
                continue
            if each.parent:
                each.parent.members.append(each)
            found.append(each)
            around.append(each)
        return found

    def named(self, name: str) -> list[Definition]:
        return self._by_name.get(name, [])

    def outermost_in(self, rows: range) -> list[Definition]:
        """Those that lie in `rows`, but for their comments and decorators, and not in another that does."""
        inside = [each for each in self.definitions if each.code_span.stop - 1 in rows and each.head in rows]
        known = set(inside)
        return [each for each in inside if each.parent not in known]

    def around(self, rows: range) -> list[Definition]:
        """Those that hold `rows` and more, outermost first."""
        return [
            each
            for each in self.definitions
            if each.code_span.start <= rows.start
            and rows.stop <= each.code_span.stop
            and each.head < rows.start < each.code_span.stop
        ]

    def loose_rows(self, rows: range) -> list[int]:
        """The rows with code that is no definition, import or header."""
        taken = {row for each in self.outermost_in(rows) for row in each.span}
        return [row for row in self.code_rows(rows) if not (row in taken or row in self.preamble_rows)]

    @cached_property
    def imports(self) -> list[Node]:
        """Those that are outside every function."""
        return [node for node in self.nodes("import") if not self._is_in_function(node)]

    @cached_property
    def import_rows(self) -> set[int]:
        return self._rows_of_all(self.imports)

    @cached_property
    def header_rows(self) -> set[int]:
        shebang = {0} if self.text.startswith("#!") else set()
        return self._rows_of_all(self.nodes("header")) | shebang

    @cached_property
    def preamble_rows(self) -> set[int]:
        return self.import_rows | self.header_rows

    @cached_property
    def rows_about_the_file(self) -> set[int]:
        """Comment rows that do not document the definition below them."""
        inner = (node for node in self.nodes("comment") if self.text_of(node).startswith(("//!", "/*!")))
        return self.header_rows | self._rows_of_all([*inner, *self.nodes("docstring")])

    @cached_property
    def decorator_ids(self) -> set[int]:
        return {node.id for node in self.nodes("decorator")}

    @cached_property
    def _by_name(self) -> dict[str, list[Definition]]:
        by_name = defaultdict(list)
        for each in self.definitions:
            by_name[each.name].append(each)
        return by_name

    @cached_property
    def _function_ids(self) -> set[int]:
        return {node.id for node in self.nodes("function")}

    def _is_in_function(self, node: Node | None) -> bool:
        while node and node.id not in self._function_ids:
            node = node.parent
        return node is not None

    def _rows_of_all(self, nodes: Iterable[Node]) -> set[int]:
        return {row for node in nodes for row in self.rows_of(node)}

    def _captured_definitions(self) -> Iterable[Definition]:
        """One for each name. Where several patterns match, a function wins over a value, and the widest node wins."""
        imports = {node.id for node in self.nodes("import")}
        by_position: dict[int, Definition] = {}
        for kind in _KINDS:
            for captures in (each for each in self.matches if kind in each):
                parts = {name: nodes[0] for name, nodes in captures.items()}
                node = parts[kind]
                while node.parent and node.parent.type in _PART_OF_THE_DEFINITION:
                    node = node.parent
                rival = by_position.get(parts["name"].start_byte)
                if node.id in imports or (rival and (rival.kind != kind or rival.node.start_byte < node.start_byte)):
                    continue
                owner, name = self._owner_and_name(parts)
                is_macro = kind == "value" and self.language.family == "c" and node.children[-1].is_missing
                if name != WRAPPER_NAME and not parts["name"].is_missing and not is_macro:
                    variant = "".join(self.tokens(parts.get("variant")))
                    by_position[parts["name"].start_byte] = Definition(self, kind, name, owner, variant, node, parts)
        return by_position.values()

    def _owner_and_name(self, parts: dict[str, Node]) -> tuple[str, str]:
        name = self.text_of(parts["name"]).strip().strip("\"'")
        if self.language.kind != "code":
            return "", name
        if "owner" in parts:
            name = _TYPE_ARGUMENTS.sub("", self.text_of(parts["owner"])).lstrip("*") + "." + name
        *owner, name = re.split(r"::|[.:]", "".join(name.split()))
        return ".".join(_TYPE_ARGUMENTS.sub("", each) for each in owner), _TYPE_ARGUMENTS.sub("", name).lstrip(
            "$"
        ) or name


def outline_of(file_name: str, lines: Lines) -> Outline:
    """Parses, which takes too long for the event loop."""
    return _outline(file_name, tuple(lines))


def without_trailing_commas(tokens: list[str]) -> list[str]:
    following = [*tokens[1:], ""]
    return [
        token for token, after in zip(tokens, following, strict=False) if token != "," or after not in (")", "]", "}")
    ]


def forget_outlines() -> None:
    """Free the trees that are kept so that one turn parses a text only once."""
    _outline.cache_clear()


@lru_cache(maxsize=4)
def _outline(file_name: str, lines: tuple[str, ...]) -> Outline:
    return Outline(language_of(file_name), lines)
