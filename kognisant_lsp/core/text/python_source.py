"""What Python's own parser can tell about a file or a model's reply."""

import ast
import builtins
import collections
import typing
import warnings
from collections.abc import Iterable

from kognisant_lsp.core.text.lines import Lines

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Import = ast.Import | ast.ImportFrom
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


def syntax_fault(source: str) -> str | None:
    try:
        _parse(source)
    except _UNPARSABLE as error:
        return str(error).replace("<unknown>, ", "")
    return None


def tree_of(source: str) -> ast.Module:
    """Empty for a source that does not parse."""
    try:
        return _parse(source)
    except _UNPARSABLE:
        return ast.Module([], [])


def span_of(node: ast.stmt) -> range:
    first = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
    return range(first - 1, node.end_lineno or node.lineno)


def lines_of(node: ast.stmt, lines: Lines) -> Lines:
    span = span_of(node)
    return lines[span.start : span.stop]


def definitions(source: str) -> list[tuple[str, range]]:
    """Every function and class, with its lines."""
    return [(node.name, span_of(node)) for node in ast.walk(tree_of(source)) if isinstance(node, Definition)]


def after_docstring(source: str) -> int:
    tree = tree_of(source)
    return 0 if ast.get_docstring(tree) is None else span_of(tree.body[0]).stop


def after_preamble(source: str) -> int:
    """The line after the module's docstring and leading imports, or 0 if it has neither."""
    end = 0
    for index, node in enumerate(tree_of(source).body):
        is_docstring = index == 0 and isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
        if not is_docstring and not isinstance(node, Import):
            break
        end = span_of(node).stop
    return end


def forgotten_imports(before: str, after: str) -> list[str]:
    """Imports for the names from `collections` and `typing` that the change uses and nothing defines."""
    missing = undefined_names(after) - undefined_names(before)
    statements = []
    for module in (collections, typing):
        if names := missing & set(module.__all__):
            statements.append(f"from {module.__name__} import {', '.join(sorted(names))}\n")
            missing -= names
    return statements


def needed_imports(statements: list[str], source: str) -> list[str]:
    """Those that bring a name which `source` uses and does not define. All, if it does not parse."""
    if not statements or syntax_fault(source):
        return statements
    undefined = undefined_names(source)
    needed = [each for each in statements if "__future__" in each or bound_names(tree_of(each).body) & undefined]
    return [each if "__future__" in each else _narrowed(each, undefined) for each in needed]


def bound_names(statements: Iterable[ast.AST]) -> set[str]:
    """The names that these statements define in their own scope."""
    names = set()
    waiting = list(statements)
    for node in waiting:
        if isinstance(node, Definition):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        else:
            waiting += ast.iter_child_nodes(node)
    return names


def free_names(statement: ast.stmt) -> set[str]:
    """The names that a statement reads from the scope around it."""
    names = set()
    waiting: list[tuple[ast.AST, frozenset[str]]] = [(statement, frozenset())]
    for node, local in waiting:
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id not in local:
            names.add(node.id)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            parameters = {each.arg for each in ast.walk(node.args) if isinstance(each, ast.arg)}
            outer = {name for each in node.body if isinstance(each, ast.Global) for name in each.names}
            inside = (local | parameters | bound_names(node.body)) - outer
            waiting += [(part, local) for part in (node.args, node.returns, *node.decorator_list) if part]
            waiting += [(part, inside) for part in node.body]
        else:
            waiting += [(part, local) for part in ast.iter_child_nodes(node)]
    return names


def undefined_names(source: str) -> set[str]:
    body = tree_of(source).body
    return {name for statement in body for name in free_names(statement)} - bound_names(body) - set(dir(builtins))


def _narrowed(statement: str, wanted: set[str]) -> str:
    """Without the names that are not wanted. Models repeat a file's import line with one name more."""
    node, *others = tree_of(statement).body
    if others or not isinstance(node, ast.ImportFrom) or bound_names([node]) <= wanted:
        return statement
    node.names = [alias for alias in node.names if bound_names([alias]) & wanted]
    return ast.unparse(node) + "\n"


def _parse(source: str) -> ast.Module:
    with warnings.catch_warnings(action="ignore"):
        return ast.parse(source)
