"""The second check: whatever the generator did, its Python has no attribute, import, operator or foreign name."""

import ast
import re
from collections.abc import Sequence

from kognisant_lsp.core.automation.language.errors import Fault
from kognisant_lsp.core.syntax.python_compiler import parse

_NODES = {
    *(ast.Module, ast.FunctionDef, ast.arguments, ast.arg, ast.Nonlocal, ast.Return, ast.Pass),
    *(ast.Assign, ast.Expr, ast.If, ast.For, ast.While),
    *(ast.Call, ast.Name, ast.Load, ast.Store, ast.Constant, ast.List),
    *(ast.BoolOp, ast.And, ast.Or, ast.UnaryOp, ast.Not),
}
_OPERATIONS = {
    *("add", "calculate", "compare", "negative", "make_dict", "index", "store", "each", "callee", "check_time"),
    *("built_in", "built_in_as_value", "method", "sendable"),
}
_NUMBERED = re.compile(r"[vp][0-9]+")


def inspect_python(python: str, places: Sequence[tuple[int, int]]) -> None:
    for node in ast.walk(parse(python)):
        if not _allowed(node):
            place = places[getattr(node, "lineno", 1) - 1]
            raise Fault(place, f"This compiles to Python that is not allowed ({type(node).__name__}).")


def _allowed(node: ast.AST) -> bool:
    match node:
        case ast.Name(id=name, ctx=ast.Load()) if name in _OPERATIONS:
            return True
        case ast.Name(id=name) | ast.FunctionDef(name=name) | ast.arg(arg=name):
            return bool(_NUMBERED.fullmatch(name))
    return type(node) in _NODES
