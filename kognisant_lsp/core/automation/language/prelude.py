"""The modules of `inside/` as one text for monty."""

import ast
import inspect
from functools import cache

from kognisant_lsp.core.automation.language.inside import library, values
from kognisant_lsp.core.syntax.python_compiler import parse


@cache
def prelude() -> str:
    """The source that runs ahead of every program.

    It leaves out imports between its modules, and `if TYPE_CHECKING`.
    """
    statements = [node for module in (values, library) for node in parse(inspect.getsource(module)).body]
    return "".join(ast.unparse(node) + "\n" for node in statements if not isinstance(node, ast.ImportFrom | ast.If))
