import gc
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from kognisant_lsp.core.syntax.outline import outline_of
from kognisant_lsp.core.syntax.python_compiler import compiler_fault, parse, undefined_names
from kognisant_lsp.core.text.lines import split_lines


@pytest.mark.parametrize(
    ("source", "undefined"),
    [
        ("def top(rows):\n    return sorted(rows, key=lambda row: row[1])[:limit]\n", {"limit"}),
        ("def f():\n    try:\n        g()\n    except OSError as error:\n        return error\n", {"g"}),
        ("def f(x):\n    match x:\n        case [a, *rest] | {'k': a, **rest}:\n            return a, rest\n", set()),
        ("def f(xs):\n    return {k: v for k, v in xs if (n := v)}, n\n", set()),
        ("class A:\n    size = 1\n    twice = size * 2\n    def f(self):\n        return size\n", {"size"}),
        ("def set_up():\n    global cache\n    cache = {}\ndef f():\n    return cache\n", set()),
        ("def f():\n    n = 0\n    def g():\n        nonlocal n\n        return n\n", set()),
        ("from __future__ import annotations\ndef f(x: Any) -> None: ...\n", {"Any"}),
        ("import os.path\nhere = os.path.dirname(__file__)\n", set()),
        ("from a import *\nb()\n", set()),
        ("def broken(:\n", set()),
    ],
)
def test_undefined_names_follow_pythons_own_scopes(source, undefined):
    assert undefined_names(source) == undefined


@pytest.mark.parametrize(
    ("source", "fault"),
    [
        ("def f():\n    continue\n", "'continue' not properly in loop (line 2)"),
        ("x = 1\nreturn x\n", "'return' outside function (line 2)"),
        ("def f():\n    nonlocal a\n", "no binding for nonlocal 'a' found (line 2)"),
        ("type A[T] = list[T]\ndef f[T](a: T):\n    return f'{a['k']}'\n", None),
        ("def f[T](a: T):\n    continue\n", "'continue' not properly in loop (line 2)"),
        ("await ready()\n", None),
        ("pattern = '\\d'\n", None),
    ],
)
def test_a_fault_is_whatever_python_would_refuse_to_run(source, fault):
    assert compiler_fault(outline_of("a.py", split_lines(source))) == fault


def test_threads_may_parse_at_once():
    def parse_at(depth):
        return next(map(parse_at, [depth - 1])) if depth else len(parse("x = [[1], [2]]\n" * 300).body)

    def let_others_run(*_):
        time.sleep(0.0005)

    filters = list(warnings.filters)
    gc.callbacks.append(let_others_run)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert set(pool.map(parse_at, range(16))) == {300}
    finally:
        gc.callbacks.remove(let_others_run)
    assert warnings.filters == filters
