"""Python source as named pieces: functions, methods and constants. Replacing, adding and removing one."""

import ast
import textwrap
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from kognisant_lsp.core.text.indentation import indent_step, restyled
from kognisant_lsp.core.text.lines import Lines, content, indent_of, split_lines, usual_line_end
from kognisant_lsp.core.text.passage import Passage
from kognisant_lsp.core.text.python_source import Definition, after_preamble, bound_names, span_of, tree_of

_Function = ast.FunctionDef | ast.AsyncFunctionDef


@dataclass(frozen=True)
class Piece:
    name: str
    node: ast.stmt
    lines: Lines
    """All of the source that it is in."""
    parent: "Piece | None" = None
    """Its class."""

    @property
    def span(self) -> range:
        return span_of(self.node)

    @cached_property
    def code(self) -> str:
        return Passage("", self.lines, self.span).code

    @property
    def shape(self) -> str:
        """The same for two that differ only in layout. Comments count, since a request may be for one."""
        return ast.dump(self.node) + "".join(line.partition("#")[2].strip() for line in split_lines(self.code))

    @property
    def owner(self) -> str | None:
        return self.parent.name if self.parent else None

    @property
    def is_definition(self) -> bool:
        return isinstance(self.node, Definition)

    @property
    def is_test(self) -> bool:
        return self.name.startswith("test_") or (self.owner or "").startswith("Test")

    def found_in(self, source: str) -> "Piece | None":
        """Its namesake. A method that came without its class may be of any."""
        same = [each for each in pieces_of(source) if each.name == self.name and each._role == self._role]
        exact = [each for each in same if each.owner == self.owner]
        return next(iter(exact or (same if self.parent is None and self._is_method else ())), None)

    def class_in(self, source: str) -> ast.ClassDef | None:
        """The class that it belongs in. For a method that came alone, the one whose attributes it uses most."""
        classes = [node for node in tree_of(source).body if isinstance(node, ast.ClassDef)]
        if self.parent or not self._is_method:
            return next((node for node in classes if node.name == self.owner), None)
        return max(classes, key=lambda node: len(_attributes(node) & _attributes(self.node)), default=None)

    @property
    def _is_method(self) -> bool:
        first = self.node.args.args[:1] if isinstance(self.node, _Function) else []
        return any(each.arg in ("self", "cls") for each in first)

    @property
    def _role(self) -> set[str]:
        """What tells a property's getter from its setter."""
        decorators = self.node.decorator_list if isinstance(self.node, _Function) else []
        return {each.attr for each in decorators if isinstance(each, ast.Attribute)} & {"setter", "deleter"}


def pieces_of(source: str) -> list[Piece]:
    """A class counts as its members, unless it has none."""
    return list(_pieces(tree_of(source).body, split_lines(source), None))


def with_piece(name: str, source: str, piece: Piece) -> str:
    """`source`, the text of the file `name`, with `piece` in its namesake's place, or else added."""
    lines = split_lines(source)
    if old := piece.found_in(source):
        return Passage(name, lines, old.span).file_with_code(_with_docstring_of(old, piece))
    if owner := piece.class_in(source):
        members = (
            owner.body if piece.is_definition else [each for each in owner.body if not isinstance(each, Definition)]
        )
        at = span_of(members[-1]).stop if members else span_of(owner.body[0]).start
        margin = indent_of(lines[span_of(owner.body[0]).start]) or indent_step(lines)
        return _inserted(lines, at, piece.code, margin, gap=int(piece.is_definition))
    piece = piece.parent or piece
    return _inserted(lines, _place_for(piece, source), piece.code, "", gap=2 if piece.is_definition else 1)


def without_definition(source: str, piece: Piece) -> str:
    lines, old = split_lines(source), piece.found_in(source)
    if old is None:
        return source
    above, below = "".join(lines[: old.span.start]), list(lines[old.span.stop :])
    if not above.strip():
        return "".join(below).lstrip("\r\n")
    rest = above.rstrip() + usual_line_end(lines) + "".join(below)
    return rest if tree_of(rest).body else source  # A class cannot lose its last member.


def without_import(source: str, name: str) -> str:
    lines = list(split_lines(source))
    for node in reversed(tree_of(source).body):
        if isinstance(node, ast.ImportFrom) and any((each.name, each.asname) == (name, None) for each in node.names):
            span = span_of(node)
            if ";" not in "".join(lines[span.start : span.stop]):
                node.names = [each for each in node.names if each.name != name or each.asname]
                lines[span.start : span.stop] = [ast.unparse(node) + usual_line_end(lines)] if node.names else []
    return "".join(lines)


def _pieces(body: list[ast.stmt], lines: Lines, parent: Piece | None) -> Iterator[Piece]:
    for node in body:
        if isinstance(node, Definition | ast.Assign | ast.AnnAssign) and len(names := bound_names([node])) == 1:
            piece = Piece(names.pop(), node, lines, parent)
            is_open = isinstance(node, ast.ClassDef) and parent is None and node.body[0].lineno > node.lineno
            yield from (is_open and list(_pieces(getattr(node, "body", []), lines, piece))) or [piece]


def _attributes(node: ast.stmt) -> set[str]:
    return {each.attr for each in ast.walk(node) if isinstance(each, ast.Attribute)}


def _with_docstring_of(old: Piece, new: Piece) -> str:
    """Small models drop a docstring that they were not asked about."""
    if not (isinstance(old.node, _Function) and isinstance(new.node, _Function)):
        return new.code
    at = span_of(new.node.body[0]).start - new.span.start
    if ast.get_docstring(new.node) or not ast.get_docstring(old.node) or not at:
        return new.code
    lines = split_lines(new.code)
    docstring = textwrap.indent(Passage("", old.lines, span_of(old.node.body[0])).code, indent_of(lines[at]))
    while lines[at - 1].lstrip().startswith("#"):
        at -= 1
    return "".join([*lines[:at], docstring, *lines[at:]])


def _place_for(piece: Piece, source: str) -> int:
    """A constant goes above the definitions. A definition goes below them, and so above any code that runs them."""
    body = tree_of(source).body
    definitions = [node for node in body if isinstance(node, Definition)]
    if piece.is_definition:
        return span_of(definitions[-1]).stop if definitions else len(split_lines(source))
    above = [node for node in body if not definitions or node.lineno < definitions[0].lineno]
    return span_of(above[-1]).stop if above else after_preamble(source)


def _inserted(lines: Lines, at: int, code: str, margin: str, *, gap: int) -> str:
    end = usual_line_end(lines)
    new = [margin + content(line) if line.strip() else "" for line in split_lines(restyled(code, lines))]
    above = [*lines[: at - 1], content(lines[at - 1]) + end] if at else []
    blanks_below = 2 if lines and not at else 0
    spaced = [""] * (gap * bool(at)) + new + [""] * blanks_below
    return "".join([*above, *(line + end for line in spaced), *lines[at:]])
