import gc
import time
import warnings
from concurrent.futures import ThreadPoolExecutor

import pytest

from kognisant_lsp.core.text.python_source import forgotten_imports, syntax_fault, tree_of, undefined_names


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
        ("await ready()\n", None),
        ("pattern = '\\d'\n", None),
    ],
)
def test_a_fault_is_whatever_python_would_refuse_to_run(source, fault):
    assert syntax_fault(source) == fault


@pytest.mark.parametrize(
    ("before", "after", "added"),
    [
        ("", "pytest.raises(Any, re.I)\n", ["import pytest\n", "import re\n", "from typing import Any\n"]),
        ("", "def f(json):\n    return json.x, queue.pop(), math\n", []),
        ("os.sep\n", "os.sep\nos.name\n", []),
    ],
)
def test_only_a_well_known_name_that_the_change_left_undefined_is_imported(before, after, added):
    assert forgotten_imports(before, after) == added


def test_threads_may_parse_at_once():
    def parse_at(depth):
        return next(map(parse_at, [depth - 1])) if depth else len(tree_of("x = [[1], [2]]\n" * 300).body)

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
