"""What Python's own parser can tell about a file or a model's reply."""

import ast
import builtins
import collections
import symtable
import threading
import typing
import warnings
from collections.abc import Iterable

from kognisant_lsp.core.text.lines import Lines

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
Import = ast.Import | ast.ImportFrom
_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
# Not the whole standard library: an undefined `code` or `queue` is more likely a variable.
_WELL_KNOWN_MODULES = {"asyncio", "functools", "itertools", "json", "logging", "math", "os", "pytest", "re", "sys"}
# Threads share the warning filters and, in Python 3.11, a depth count whose mismatch is a SystemError.
_PARSING = threading.Lock()


def syntax_fault(source: str) -> str | None:
    """Compiled, not only parsed, since the parser lets a `continue` stand outside a loop."""
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            compile(source, "<unknown>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except _UNPARSABLE as error:
        return str(error).replace("<unknown>, ", "")
    return None


def parse(source: str) -> ast.Module:
    with _PARSING, warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def tree_of(source: str) -> ast.Module:
    """Empty for a source that does not parse."""
    try:
        return parse(source)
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
    """Imports for the well-known names that the change uses and nothing defines."""
    missing = undefined_names(after) - undefined_names(before)
    statements = [f"import {name}\n" for name in sorted(missing & _WELL_KNOWN_MODULES) if f"{name}." in after]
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
    return {each.get_name() for each in _module_symbols(ast.unparse(statement)) if each.is_referenced()}


def undefined_names(source: str) -> set[str]:
    symbols = _module_symbols(source)
    bound = {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}
    used = {name for statement in tree_of(source).body for name in free_names(statement)}
    return {name for name in used - bound - set(dir(builtins)) if not name.startswith("__")}


def _module_symbols(source: str) -> list[symtable.Symbol]:
    """The module's own names, once for each scope that mentions them."""
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            scopes = [symtable.symtable(source, "<unknown>", "exec")]
    except _UNPARSABLE:
        return []
    for scope in scopes:
        scopes += scope.get_children()
    # is_global() alone takes every name of a function called `top` for the module's.
    inner = [
        each
        for scope in scopes[1:]
        for each in scope.get_symbols()
        if each.is_declared_global() or not (each.is_local() or each.is_free())
    ]
    return scopes[0].get_symbols() + inner


def _narrowed(statement: str, wanted: set[str]) -> str:
    """Without the names that are not wanted. Models repeat a file's import line with one name more."""
    node, *others = tree_of(statement).body
    if others or not isinstance(node, ast.ImportFrom) or bound_names([node]) <= wanted:
        return statement
    node.names = [alias for alias in node.names if bound_names([alias]) & wanted]
    return ast.unparse(node) + "\n"
