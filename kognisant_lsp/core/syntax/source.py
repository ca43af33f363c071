"""Parsed text, and what its tree says about lines and tokens. A row is a line's number, counted from 0."""

from __future__ import annotations

import importlib
import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from functools import cache, cached_property
from typing import TYPE_CHECKING

from kognisant_lsp.core.syntax.languages import Language
from kognisant_lsp.core.text.lines import Lines, content

if TYPE_CHECKING:
    from tree_sitter import Language as Grammar
    from tree_sitter import Node, Query

BOM = "\ufeff"
_SCRIPT = re.compile(r"""^[ \t]*+<script\b(?:[^>"']|"[^"]*+"|'[^']*+')*+>(.*?)</script\s*>""", re.MULTILINE | re.DOTALL)
_WORD = re.compile(r"\w+")


class Source:
    """With no grammar the tree is None, and nothing is found in it."""

    def __init__(self, language: Language, lines: Lines) -> None:
        self.language = language
        self.lines = lines
        self.texts = [content(line) for line in lines]
        """The lines without their ends."""
        if self.texts:
            self.texts[0] = self.texts[0].removeprefix(BOM)
        self.root = _parsed(language.grammar, self.data) if language.grammar else None

    @cached_property
    def text(self) -> str:
        return "\n".join([*self.texts, ""])

    @cached_property
    def data(self) -> bytes:
        """The bytes that the tree's positions count in."""
        return (_only_scripts(self.text) if self.language.is_in_script_tags else self.text).encode(errors="replace")

    @cached_property
    def matches(self) -> list[dict[str, list[Node]]]:
        if self.root is None:
            return []
        from tree_sitter import QueryCursor

        cursor = QueryCursor(_query(self.language.grammar, self.language.query))
        return [captures for _, captures in cursor.matches(self.root)]

    @cached_property
    def _captured(self) -> dict[str, list[Node]]:
        found: dict[str, dict[int, Node]] = defaultdict(dict)
        for captures in self.matches:
            for name, nodes in captures.items():
                found[name].update((node.id, node) for node in nodes)
        return {name: sorted(nodes.values(), key=_start) for name, nodes in found.items()}

    def nodes(self, capture: str) -> list[Node]:
        return self._captured.get(capture, [])

    def nodes_between(self, capture: str, start_byte: int, end_byte: int) -> list[Node]:
        nodes = self.nodes(capture)
        return nodes[bisect_left(nodes, start_byte, key=_start) : bisect_left(nodes, end_byte, key=_start)]

    def slice(self, start_byte: int, end_byte: int) -> str:
        return self.data[start_byte:end_byte].decode(errors="replace")

    def text_of(self, node: Node) -> str:
        return self.slice(node.start_byte, node.end_byte)

    def rows_of(self, node: Node) -> range:
        """Without the blank lines that some grammars count to a node's end."""
        start = node.start_point[0]
        return range(start, start + self.data[node.start_byte : node.end_byte].rstrip().count(b"\n") + 1)

    def text_before(self, node: Node) -> str:
        """What stands before the node on its first line."""
        return self.slice(node.start_byte - node.start_point[1], node.start_byte)

    def text_after(self, node: Node) -> str:
        """What follows the node on its last line, up to any comment."""
        end = node.start_byte + len(self.data[node.start_byte : node.end_byte].rstrip())
        line_end = max(end, self.data.find(b"\n", end))
        comments = self.nodes_between("comment", end, line_end)
        return self.slice(end, comments[0].start_byte if comments else line_end)

    def filled(self, rows: Iterable[int]) -> list[int]:
        return [row for row in rows if self.texts[row].strip()]

    def trimmed(self, rows: range) -> range:
        """`rows` without blank lines at the edges."""
        filled = self.filled(rows)
        return range(filled[0], filled[-1] + 1) if filled else range(rows.start, rows.start)

    def code_rows(self, rows: Iterable[int]) -> list[int]:
        return [row for row in self.filled(rows) if row not in self.comment_rows]

    def text_at(self, rows: Iterable[int]) -> str:
        return "".join(self.texts[row] + "\n" for row in rows)

    def words(self, rows: Iterable[int]) -> set[str]:
        """Every name that those rows may use. Strings count, since code can be inside one."""
        return set(_WORD.findall(self.text_at(self.code_rows(rows))))

    @cached_property
    def string_rows(self) -> set[int]:
        """The rows that start inside a string. A docstring is indented with its code, and so is not counted."""
        docstrings = {node.start_byte for node in self.nodes("docstring")}
        rows: set[int] = set()
        for node in self.nodes("string"):
            if node.start_byte not in docstrings:
                # The lines of a here-document are nodes that start their own line.
                starts_line = node.type in ("heredoc_body", "heredoc_end") and not self.text_before(node).strip()
                rows.update(self.rows_of(node)[0 if starts_line else 1 :])
        return rows

    @cached_property
    def comment_rows(self) -> set[int]:
        """The rows that hold only comments or docstrings."""
        rows: set[int] = set()
        for node in (*self.nodes("comment"), *self.nodes("docstring")):
            own = self.rows_of(node)
            first = own.start + bool(self.text_before(node).strip())
            rows.update(range(first, own.stop - bool(self.text_after(node).strip())))
        return rows

    @cached_property
    def script_spans(self) -> list[range]:
        """In a Vue or Svelte file, the rows between each pair of script tags."""
        scripts = _SCRIPT.finditer(self.text) if self.language.is_in_script_tags else ()
        return [
            range(self.text.count("\n", 0, each.start(1)) + 1, self.text.count("\n", 0, each.end(1)))
            for each in scripts
        ]

    @cached_property
    def errors(self) -> list[Node]:
        """Each node that the grammar could not read, or found missing."""
        found = []
        waiting = [self.root] if self.root and self.root.has_error else []
        while waiting:
            node = waiting.pop()
            faulty = [child for child in node.children if child.has_error]
            if node.is_error or not faulty:
                found.append(node)
            waiting += reversed(faulty)
        return found

    @cached_property
    def _comment_ids(self) -> frozenset[int]:
        return frozenset(node.id for node in (*self.nodes("comment"), *self.nodes("docstring")))

    @cached_property
    def _string_ids(self) -> frozenset[int]:
        return frozenset(node.id for node in self.nodes("string"))

    def tokens(self, node: Node | None, *, without: Collection[int] = (), with_nesting: bool = False) -> list[str]:
        """The code of `node` without layout or comments. A string is one token.

        The nodes whose ids are in `without` are left out, each with the `:` or `->` that leads to it.
        `with_nesting` also marks where each statement and block ends, which layout alone may decide.
        """
        tokens: list[str] = []
        at = node.start_byte if node else 0
        for part in self._leaves(node, without, with_nesting):
            if part is None:
                tokens.append("")
                continue
            # Some grammars give no node to a part of the text.
            tokens += self.slice(at, part.start_byte).split()
            at = max(at, part.end_byte)
            if part.id in without:
                if tokens and tokens[-1] in (":", "->"):
                    tokens.pop()
            elif part.id not in self._comment_ids and (text := self.text_of(part).strip()):
                tokens.append(text)
        return tokens + (self.slice(at, node.end_byte).split() if node else [])

    def _leaves(self, node: Node | None, without: Collection[int], with_nesting: bool) -> Iterator[Node | None]:
        waiting: list[Node | None] = [node] if node else []
        while waiting:
            part = waiting.pop()
            if (
                part is None
                or not part.child_count
                or part.id in without
                or part.id in self._comment_ids
                or part.id in self._string_ids
            ):
                yield part
            else:
                if with_nesting and part.type.endswith(("block", "statement", "mapping")):
                    waiting.append(None)
                waiting += reversed(part.children)


def _start(node: Node) -> int:
    return node.start_byte


def _only_scripts(text: str) -> str:
    """`text` with only the line breaks of what is outside its script tags."""
    kept, at = [], 0
    for script in _SCRIPT.finditer(text):
        kept += ["\n" * text.count("\n", at, script.start(1)), script[1]]
        at = script.end(1)
    return "".join(kept) + "\n" * text.count("\n", at)


def _parsed(grammar: str, data: bytes) -> Node:
    from tree_sitter import Parser

    return Parser(_grammar(grammar)).parse(data).root_node


@cache
def _grammar(name: str) -> Grammar:
    from tree_sitter import Language as Grammar

    module, _, function = name.partition(".")
    return Grammar(getattr(importlib.import_module(f"tree_sitter_{module}"), function or "language")())


@cache
def _query(grammar: str, query: str) -> Query:
    from tree_sitter import Query

    return Query(_grammar(grammar), query)
