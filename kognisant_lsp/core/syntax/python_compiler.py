"""What Python's own compiler knows and the grammar does not: faults of indentation and scope, and undefined names."""

import ast
import builtins
import collections
import re
import symtable
import sys
import threading
import typing
import warnings

from kognisant_lsp.core.syntax.source import Source

_UNPARSABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
# Not the whole standard library: an undefined `code` or `queue` is more likely a variable.
_WELL_KNOWN_MODULES = {"asyncio", "functools", "itertools", "json", "logging", "math", "os", "pytest", "re", "sys"}
# Threads share the warning filters and, in Python 3.11, a depth count whose mismatch is a SystemError.
_PARSING = threading.Lock()


def parse(source: str) -> ast.Module:
    with _PARSING, warnings.catch_warnings(action="ignore"):
        return ast.parse(source)


def compiler_fault(source: Source) -> str | None:
    """Compiled, not only parsed, since the parser lets a `continue` stand outside a loop."""
    fault = _fault(source.text)
    return fault and (fault if source.errors else _fault(_in_older_syntax(source)))


def undefined_names(source: str) -> set[str]:
    """Empty if the source does not parse, or if a star import may define any name."""
    if re.search(r"\bimport\s+\*", source):
        return set()
    # Without the future import, the names in annotations count as used.
    symbols = _module_symbols(re.sub(r"(?m)^from __future__ import ", "from _future import ", source))
    bound = {each.get_name() for each in symbols if each.is_assigned() or each.is_imported()}
    used = {each.get_name() for each in symbols if each.is_referenced()}
    return {name for name in used - bound - set(dir(builtins)) if not name.startswith("__")}


def standard_imports(missing: set[str], source: str, *, of_any_module: bool = False) -> list[str]:
    """Imports for those of the `missing` names that are well known."""
    modules = sys.stdlib_module_names | _WELL_KNOWN_MODULES if of_any_module else _WELL_KNOWN_MODULES
    statements = [f"import {name}" for name in sorted(missing & modules) if f"{name}." in source]
    for module in (collections, typing):
        if names := missing & set(module.__all__):
            statements.append(f"from {module.__name__} import {', '.join(sorted(names))}")
            missing = missing - names
    return statements


def _fault(source: str) -> str | None:
    try:
        with _PARSING, warnings.catch_warnings(action="ignore"):
            compile(source, "<unknown>", "exec", ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except _UNPARSABLE as error:
        return str(error).replace("<unknown>, ", "")
    return None


def _in_older_syntax(source: Source) -> str:
    """The project may run a newer Python than the server. What only the grammar knows is replaced, line for line."""
    stand_ins = [(node, "") for node in source.nodes("annotation") if node.type == "type_parameter"]
    stand_ins += [(node, "pass") for node in source.nodes("type_alias")]
    for node in source.nodes("string"):
        if re.match(r"(?i)r?[ft]", source.text_of(node)):
            stand_ins.append((node, '""'))
    parts, at = [], 0
    for node, text in sorted(stand_ins, key=lambda pair: pair[0].start_byte):
        if node.start_byte >= at:
            parts += [source.slice(at, node.start_byte), text, "\\\n" * (len(source.rows_of(node)) - 1)]
            at = node.end_byte
    older = "".join(parts) + source.slice(at, len(source.data))
    return re.sub(r"(?m)^(\s*except\*? )([\w.]+(?:, *[\w.]+)+):", r"\1(\2):", older)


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
