"""From a syntax tree to Python. Every operation starts a line, so a line of a traceback gives a line and a column."""

import re
from collections.abc import Sequence
from typing import Any

from lark import Token

from kognisant_lsp.core.automation.language.errors import Fault
from kognisant_lsp.core.automation.language.inside.values import MAX_NUMBER
from kognisant_lsp.core.automation.language.lexing import place_of, string_content
from kognisant_lsp.core.automation.language.limits import MAX_NAMES, MAX_TREE_DEPTH
from kognisant_lsp.core.automation.language.names import Names, check_method
from kognisant_lsp.core.automation.language.parsing import Node

_CONSTANTS = {"true": "True", "false": "False", "null": "None"}
_MARK = re.compile(r"\0(\d+):(\d+)\0")


def generate(tree: Node) -> tuple[str, tuple[tuple[int, int], ...]]:
    """The Python, in which the nth pipeline is the function `pn`, and where each of its lines came from."""
    _check_depth(tree)
    marked = "\n".join(_Generator().file(tree))
    places = [(1, 1)]
    for line in marked.split("\n"):
        mark = _MARK.search(line)
        places.append((int(mark[1]), int(mark[2])) if mark else places[-1])
    return _MARK.sub("", marked), tuple(places[1:])


def place(node: Node | Token) -> tuple[int, int]:
    return place_of(node) if isinstance(node, Token) else (node.meta.line, node.meta.column)


def _check_depth(tree: Node) -> None:
    level = [tree]
    for _ in range(MAX_TREE_DEPTH + 1):
        level = [child for node in level for child in node.children if not isinstance(child, Token)]
    if deep := [node for node in level if node.children]:
        raise Fault(place(deep[0]), f"This nests or chains more than {MAX_TREE_DEPTH} deep. Split it up.")


def _mark(node: Node | Token) -> str:
    """A marker of the node's place in the source, between NULs.

    Strings are written as `ascii` gives them, so none holds a NUL or a line end.
    """
    return "\0{}:{}\0".format(*place(node))


def _operation(at: Node | Token, function: str, *arguments: str) -> str:
    return f"(\n{_mark(at)}{function}({', '.join(arguments)}))"


def _indented(statements: list[str]) -> list[str]:
    return [" " + statement for statement in statements]


class _Generator:
    def __init__(self) -> None:
        self._names = Names()
        self._in_pipeline = False

    def file(self, tree: Any) -> list[str]:
        for node in tree.children:
            if node.data == "function":
                self._declare_function(node)
        lines: list[str] = []
        pipelines: set[str] = set()
        for node in tree.children:
            name = node.children[0]
            self._in_pipeline = node.data == "pipeline"
            if node.data == "function":
                lines += self._define(self._names.find(name).python, *node.children)
            elif name in pipelines:
                raise Fault(place(name), f"There is already a pipeline {name} in this file.")
            else:
                lines += self._define(f"p{len(pipelines)}", name, None, node.children[1])
                pipelines.add(name)
        return lines

    def _declare_function(self, node: Any) -> str:
        name, parameters, _ = node.children
        return self._names.declare(name, ["value"] * len(parameters.children), once=True).python

    def _define(self, python: str, name: Token, parameters: Any, block: Node) -> list[str]:
        with self._names.function() as outer:
            names = [self._names.declare(each, once=True).python for each in parameters.children] if parameters else []
            body = self._block(block, timed_at=name)
        head = [f" nonlocal {', '.join(sorted(outer))}"] if outer else []
        return [f"{_mark(name)}def {python}({', '.join(names)}):", *head, *body]

    def _block(self, block: Any, timed_at: Node | Token | None = None) -> list[str]:
        lines = [f"{_mark(timed_at)}check_time()"] if timed_at else []
        with self._names.block():
            for node in block.children:
                lines += self._statement(node)
        return _indented(lines or ["pass"])

    def _statement(self, node: Any) -> list[str]:
        at = _mark(node)
        match node.data, node.children:
            case "let", [name, value]:
                value = self._expression(value)
                return [f"{at}{self._names.declare(name).python} = {value}"]
            case "assign", [target, value]:
                return [at + self._assignment(target, value)]
            case "return", [value] if self._in_pipeline and self._names.level == 1:
                return [f"{at}return {_operation(node, 'sendable', self._expression(value))}"]
            case "return", values:
                return [f"{at}return {''.join(self._expressions(values))}"]
            case "function", parts:
                return self._define(self._declare_function(node), *parts)
            case "if", [condition, then, *otherwise]:
                lines = [f"{at}if {self._expression(condition)}:", *self._block(then)]
                if not otherwise:
                    return lines
                if otherwise[0].data == "block":
                    return [*lines, "else:", *self._block(otherwise[0])]
                first, *rest = self._statement(otherwise[0])
                return [*lines, "el" + first, *rest]
            case "for", [name, values, body]:
                values = _operation(values, "each", self._expression(values))
                with self._names.block():
                    return [f"{at}for {self._names.declare(name).python} in {values}:", *self._block(body, node)]
            case "while", [condition, body]:
                return [f"{at}while {self._expression(condition)}:", *self._block(body, node)]
        return [at + self._expression(node.children[0])]

    def _assignment(self, target: Any, value: Node) -> str:
        if target.data == "name":
            return f"{self._names.find_to_assign(target.children[0]).python} = {self._expression(value)}"
        if target.data == "index":
            return _operation(target.children[1], "store", *self._expressions([*target.children, value]))
        raise Fault(place(target), 'Only a variable or an item, such as counts["a"], can be assigned to.')

    def _expressions(self, nodes: Sequence[Node]) -> list[str]:
        return [self._expression(node) for node in nodes]

    def _expression(self, node: Any) -> str:
        match node.data, node.children:
            case "number", [digits]:
                return _number(digits)
            case "string", [token]:
                return ascii(string_content(token))
            case "constant", [word]:
                return _CONSTANTS[word]
            case "name", [name]:
                return self._names.find(name).python or _operation(name, "built_in_as_value", ascii(str(name)))
            case "list", [items]:
                return f"[{', '.join(self._expressions(items.children))}]"
            case "dict", flat:
                return _operation(node, "make_dict", f"[{', '.join(self._expressions(flat))}]")
            case "logic", [left, word, right]:
                return f"({self._expression(left)} {word} {self._expression(right)})"
            case "not", [value]:
                return f"(not {self._expression(value)})"
            case "negative", [sign, value]:
                return _operation(sign, "negative", self._expression(value))
            case "binary", [left, "+" as sign, right]:
                return _operation(sign, "add", *self._expressions([left, right]))
            case "binary", [left, sign, right]:
                function = "compare" if sign.type == "COMPARE" else "calculate"
                return _operation(sign, function, ascii(str(sign)), *self._expressions([left, right]))
            case "index", [_, key]:
                return _operation(key, "index", *self._expressions(node.children))
            case "method", [receiver, name, items]:
                receiver = self._expression(receiver)
                check_method(name, len(items.children))
                return _operation(name, "method", ascii(str(name)), receiver, *self._expressions(items.children))
            case "call", [function, items]:
                return self._call(function, items.children)
            case "pipe", [value, target] if target.data == "call":
                return self._call(target.children[0], [value, *target.children[1].children])
            case "pipe", [value, target] if target.data in ("name", "index"):
                return self._call(target, [value])
            case "pipe", [_, target]:
                raise Fault(place(target), "A function must follow |>. To go on with its result, write (x |> f).")
        name = node.children[1]
        raise Fault(place(name), f'Write ["{name}"] to read a key, or .{name}() to call a method.')

    def _call(self, function: Any, arguments: list[Node]) -> str:
        if len(arguments) > MAX_NAMES:
            raise Fault(place(function), f"A call has {MAX_NAMES} arguments at most.")
        if function.data == "name":
            name = function.children[0]
            binding = self._names.find_to_call(name, len(arguments))
            if not binding.python:
                return _operation(name, "built_in", ascii(str(name)), *self._expressions(arguments))
        return _operation(function, f"callee({self._expression(function)})", *self._expressions(arguments))


def _number(digits: Token) -> str:
    if float(digits) > MAX_NUMBER:
        raise Fault(place(digits), "The number is too large.")
    return repr(int(digits.lstrip("0") or "0") if digits.isdigit() else float(digits))
