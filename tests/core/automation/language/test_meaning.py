import json
import keyword
import re
from pathlib import Path

import pytest

from kognisant_lsp.core.automation.language.compiler import compile_source
from kognisant_lsp.core.automation.language.errors import PipelineError
from kognisant_lsp.core.automation.language.inside.library import BUILT_INS, METHODS
from kognisant_lsp.core.automation.language.sandbox import PipelineSandbox

MANUAL = Path(__file__).parents[4] / "docs/pipelines.md"

VALUES = [
    ("[1 + 2 * 3, -2 - -3, 7 / 2, 7 % 4, 007, 1e3]", [7, 1, 3.5, 3, 7, 1000.0]),
    ("[not 1 == 2, true or false and false, null or 'x', 0 and 1 / 0]", [True, True, "x", 0]),
    ("[1 < 2, 2 <= 2, 2 > 2, 'b' >= 'a', 1 != 1.0]", [True, True, False, True, False]),
    ("[true == 1, [0] == [false], {'a': [1]} == {'a': [1]}]", [False, False, True]),
    ("['a' + 1, 2.5 + 'b', 'is ' + true, [1] + [2], '-' * 3]", ["a1", "2.5b", "is true", [1, 2], "---"]),
    ("str([true, null, 'é', {'a': false}])", '[true, null, "é", {"a": false}]'),
    (r"""'\t\u00e9\'"\\n'""", "\té'\"\\n"),
    ("1 + 2 |> max(1) |> str", "3"),
    ("[3, 1]\n  |> sorted\n  // why\n  |> str", "[1, 3]"),
    ("{\n'a': [1,\n2,],\n}['a'][-1]", 2),
    ("[len('é😀'), int(' 12 '), int(2.9), float('1.5'), abs(-1)]", [2, 12, 2, 1.5, 1]),
    ("[round(2.6), round(1.26, 1), min(2, 1), max([1, 3]), sum([1, 2])]", [3, 1.3, 1, 3, 3]),
    ("[range(2), range(1, 3), range(3, 0, -2)]", [[0, 1], [1, 2], [3, 1]]),
    ("sorted(['ccc', 'b', 'a'], len)", ["b", "a", "ccc"]),
    (r"['a\r\n\nb\u000cc\n'.lines(), ''.lines()]", [["a", "", "b\fc"], []]),
    ("['a:b:c'.split(':', 1), ' a  b'.split(), 'ab'.split('')]", [["a", "b:c"], ["a", "b"], ["a", "b"]]),
    ("[' a '.strip().upper(), '#A'.strip('#').lower(), 'aba'.replace('a', '')]", ["A", "a", "b"]),
    ("['ab'.contains('b'), 'ab'.startswith('b'), 'ab'.endswith('b')]", [True, False, True]),
    ("['ab'.find('c'), 'aa'.count('a'), 'abc'.slice(-2), [1, 2, 3].slice(0, 1)]", [-1, 2, "bc", [1]]),
    ("['-'.join([1, null]), ['a', true].join(''), '{\"a\": [null]}'.json()]", ["1-null", "atrue", {"a": [None]}]),
    ("[[1].contains(true), [1, true].find(true), [1, true].count(1), [1, 2].pop()]", [False, 1, 1, 2]),
    ("[0, 1, 2].filter(abs).map(str).reversed()", ["2", "1"]),
    ("[{}.get('a'), {}.get('a', 1), {'a': 1}.contains('a'), {'a': 1}.remove('a')]", [None, 1, True, 1]),
    ("[{'a': 1}.keys(), {'a': 1}.values(), {'a': 1}.items()]", [["a"], [1], [["a", 1]]]),
]
BODIES = [
    ("", None),
    ("return", None),
    ("let x = 1\nif true { let x = 2 }\nreturn x", 1),
    ("let n = 0\nfn f() { fn g() { n = n + 1 }\n g() }\nwhile n < 3 { f() }\nreturn n", 3),
    ("fn f(n) { if n < 2 { return 1 }\n return n * f(n - 1) }\nreturn f(5)", 120),
    ("fn f(n) { if n { return f(n - 1) } }\nreturn f(200)", None),
    ("fn adder(a) { fn add(b) { return a + b }\n return add }\nreturn adder(1)(2)", 3),
    ("if false { return 1 }\nelse if {} { return 2 } else { return 3 }", 3),
    ("let xs = [1, 2]\nfor x in xs { xs.append(x) }\nxs[0] = 0\nreturn xs", [0, 2, 1, 2]),
    ("let d = {'a': 1}\nfor k in d { d[k + k] = 2 }\nreturn d", {"a": 1, "aa": 2}),
    ("let len = 1\nlet größe = len\nreturn größe", 1),
]


@pytest.mark.parametrize(("body", "result"), [("return " + text, value) for text, value in VALUES] + BODIES)
async def test_what_a_program_gives(run, body, result):
    assert json.dumps((await run(body)).result) == json.dumps(result)


async def test_pythons_words_and_our_own_are_ordinary_names(run):
    ours = {"if", "else", "for", "in", "while", "return", "and", "or", "not"}
    names = [*sorted(set(keyword.kwlist) - ours), "__import__", "__debug__", "_", "add", "ask_host", "v0", "p0", "iffy"]
    body = "".join(f"let {name} = {at} + 0\n" for at, name in enumerate(names)) + f"return [{', '.join(names)}]"
    assert (await run(body)).result == list(range(len(names)))


@pytest.mark.parametrize(
    ("body", "start"),
    [
        ("return 1 / 0", "2:10: Division by zero."),
        ("fn f(x) {\n return x % 0 }\nreturn [1].map(f)", "3:11: Division by zero."),
        ("print(1,\n  2 - 'a',\n 3 + 4)", "3:5: - needs two numbers, not a number and a string."),
        ("return (1 + 1) / (1 - 1)", "2:16: Division by zero."),
        ("return 'a' + null", "2:12: Cannot add a string and null. For its text, use str()."),
        ("return '%s' % 1", "2:13: % needs two numbers"),
        ("return -true", "2:8: - needs a number, not a boolean."),
        ("return 1 < '2'", "2:10: < needs two numbers or two strings"),
        ("return {}['a']", '2:11: The dict has no key "a".'),
        ("return {1: 2}", "2:8: A dict's key is a string, not a number."),
        ("return [1][1]", "2:12: Index 1 is outside a list of length 1."),
        ("return [1][0.5]", "2:12: An index is a whole number, not 0.5."),
        ("'a'[0] = 'b'", "2:5: Only a list or a dict can be changed"),
        ("for x in 3 {}", "2:10: for needs a list"),
        ("let f = 1\nf()", "3:1: Only a function can be called, not a number."),
        ("fn f() {}\n[1].map(f)", "3:5: The function is called with the wrong number of arguments."),
        ("let f = read\nf()", "3:1: read takes 1 argument, not 0."),
        ("null.lines()", "2:6: There is no method lines on null."),
        ("int('x')", '2:1: "x" is not a whole number.'),
        ("float('nan')", '2:1: "nan" is not a number.'),
        ("'{'.json()", '2:5: "{" is not JSON.'),
        ("sorted([1, 'a'])", "2:1: Cannot order a number and a string"),
        ("max([])", "2:1: An empty list"),
        ("run(1)", "2:1: Argument 1 of run must be a string, not a number."),
        ("cx_remember('a', [1])", "2:1: cx_remember needs a list of strings"),
        ("cx_remember('a', [], 2)", "2:1: The importance is a number from 0 to 1."),
        ("cx_recall('a', true)", "2:1: Argument 2 of cx_recall must be a whole number, not a boolean."),
        ("sov_emit('a b')", "2:1: An event's name is"),
        ("sov_emit('a', [len])", "2:1: A function cannot be printed or handed over."),
        ("\nreturn len", "3:1: A function cannot be printed or handed over."),
    ],
)
async def test_a_failure_is_named_and_located_and_reaches_no_host(run, host, body, start):
    with pytest.raises(PipelineError) as caught:
        await run(body)
    assert str(caught.value).startswith("p.sov:" + start)
    assert not host.calls


async def test_the_host_gets_typed_values_and_defaults(run, host):
    finished = await run("print(true, null, 'a')\nprint()\ncx_remember('a')\ncx_recall('q')\nsov_emit('e')")
    assert finished.output == "true null a\n\n"
    assert host.calls[2:] == [("cx_remember", "a", [], 0.5), ("cx_recall", "q", 5), ("sov_emit", "e", {})]


async def test_the_manuals_note_of_new_todos_reports_each_once(host):
    async def has_seen(text):
        return any(text in call[1] for call in host.calls if call[0] == "cx_remember")

    [source] = [text for text in re.findall(r"```sov\n(.*?)```", MANUAL.read_text("utf-8"), re.S) if "TODO" in text]
    outputs = []
    for found in ("a.py:1:# TODO: x\n", "a.py:9:# TODO: x\nb.py:2:  # TODO y\n"):
        host.answers = {"run": {"ok": True, "output": found}, "cx_has_seen": has_seen}
        outputs.append((await PipelineSandbox().run(compile_source(source, "t.sov"), "new_todos", host)).output)
    assert outputs == ["New TODOs (1):\na.py:1:# TODO: x\n", "New TODOs (1):\nb.py:2:  # TODO y\n"]


def test_the_manual_names_every_built_in_and_method():
    names = [*BUILT_INS, *(name for methods in METHODS.values() for name in methods)]
    assert [name for name in names if f"`{name}(" not in MANUAL.read_text("utf-8")] == []
