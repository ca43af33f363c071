"""What the failing tests ran leads to the fault, where no name, import or stack does. The replies are scripted."""

import os
import shlex
import shutil
import sys

import pytest

from tests.core.turn.shell.helpers import snapshot
from tests.support.availability import unavailable
from tests.support.model_server import says

PYTHON = shlex.quote(sys.executable)
KINDS = range(30)
PADDING = "Some words that are the same in each, and make the file too long to be shown whole."
RULES = "".join(f"def rule_{n}(x):\n    # {PADDING}\n    return x + {n + (n == 17)}\n\n\n" for n in KINDS)
LIBRARY = {
    "src/lib/__init__.py": "from lib import rules\n\ndef price(kind):\n    return vars(rules)[f'rule_{kind}'](0)\n",
    "src/lib/rules.py": RULES,
}
PYTEST = {
    **LIBRARY,
    "tests/test_it.py": "import lib, pytest\n\n@pytest.mark.parametrize('kind', range(30))\n"
    "def test_it(kind):\n    assert lib.price(kind) == kind\n",
}
UNITTEST = {
    **LIBRARY,
    "test_it.py": "import lib, unittest\n\nclass T(unittest.TestCase):\n"
    + "".join(f"    def test_{n}(self):\n        self.assertEqual(lib.price({n}), {n})\n" for n in KINDS),
}
NODE = {
    "rules.js": "".join(
        f"function rule{n}(x) {{\n  // {PADDING} 😀\n  return x + {n + (n == 17)};\n}}\n" for n in KINDS
    )
    + f"const all = [{', '.join(f'rule{n}' for n in KINDS)}];\nexports.price = (kind) => all[kind](0);\n",
    "it.test.js": "const { test } = require('node:test');\nconst assert = require('node:assert');\n"
    + "".join(f"test('kind <{n}>', () => assert.equal(require('./rules').price({n}), {n}));\n" for n in KINDS),
}
GO = {
    "go.mod": "module example.test/shop\n\ngo 1.21\n",
    "lib/rules.go": "package lib\n\n"
    + "".join(f"func rule{n}(x int) int {{\n\t// {PADDING}\n\treturn x + {n + (n == 17)}\n}}\n" for n in KINDS)
    + f"var all = []func(int) int{{{', '.join(f'rule{n}' for n in KINDS)}}}\n",
    "lib/it_test.go": 'package lib\n\nimport "testing"\n\n'
    + "".join(f"func Test{n}(t *testing.T) {{\n\tif all[{n}](0) != {n} {{\n\t\tt.Fatal()\n\t}}\n}}\n" for n in KINDS),
}
PYTHON_FIX = "```python\ndef rule_17(x):\n    return x + 17\n```"


async def assert_mended_at_the_first_request(agent, files, command, reply, **settings):
    await agent.start(files, **settings)
    before = snapshot(agent.root)
    agent.model.will(says(reply))
    result = await agent.turn(f"/fix {command}")
    assert agent.model.requests, result.text
    assert "x + 18" in agent.sent(0)
    assert agent.sent(0).count(PADDING) <= 5
    assert result.proposal.checks[0].passed is not False
    assert len(agent.model.requests) == 1
    assert snapshot(agent.root) == before


async def test_pytest(any_method):
    command = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONPATH=src {PYTHON} -m pytest -q -x -W error"
    await assert_mended_at_the_first_request(any_method, PYTEST, command, PYTHON_FIX)


async def test_pytest_with_options_that_leave_out_its_totals_and_the_failing_tests_names(agent):
    files = {**PYTEST, "pytest.ini": "[pytest]\naddopts = -q -rxs\npythonpath = src\n"}
    command = f"PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 {PYTHON} -m pytest -q"
    await assert_mended_at_the_first_request(agent, files, command, PYTHON_FIX)


async def test_unittest(agent):
    await assert_mended_at_the_first_request(agent, UNITTEST, f"PYTHONPATH=src {PYTHON} -m unittest", PYTHON_FIX)


@pytest.mark.parametrize("method", ["overlay", "restricted_copy"])
async def test_node(by_method, method):
    if not shutil.which("node"):
        unavailable("needs Node")
    reply = "```js\nfunction rule17(x) {\n  return x + 17;\n}\n```"
    await assert_mended_at_the_first_request(await by_method(method), NODE, "node --test", reply)


async def test_go(agent, tmp_path):
    agent.environ["HOME"] = os.environ.get("HOME", str(tmp_path))  # Go's cache saves compiling its library.
    if not shutil.which("go"):
        unavailable("needs Go")
    reply = "```go\nfunc rule17(x int) int {\n\treturn x + 17\n}\n```"
    command = "CGO_ENABLED=0 go test -vet=off ./..."
    await assert_mended_at_the_first_request(agent, GO, command, reply, evidence_seconds=0)


async def start_with_a_slow_suite(agent, files, **settings):
    await agent.start(files, **settings)
    agent.runtime.services.reporter.listeners.append(
        lambda event: getattr(event, "state", "") == "running" and agent.clock.advance(seconds=3)
    )


async def test_a_slow_suite_runs_whole_only_for_a_sample_that_mends_a_failing_test(agent):
    await start_with_a_slow_suite(agent, UNITTEST)
    agent.model.will(says(PYTHON_FIX.replace("+ 17", "+ 18 + 0")), says(PYTHON_FIX))
    result = await agent.turn(f"/fix PYTHONPATH=src {PYTHON} -m unittest")
    runs = {}
    for event in agent.seen("tool"):
        runs[event.call_id] = runs.get(event.call_id, "") + (event.output or "")
    counts = [each.partition("Ran ")[2].split()[0] for each in runs.values()]
    assert counts == ["30", "30", "1", "1", "30"]
    assert result.proposal.checks[0].passed


async def test_a_run_of_only_some_of_many_failing_tests_is_no_progress(agent):
    tests = "".join(f"    def test_{n}(self):\n        self.assertEqual(net.net({n}), {n})\n" for n in range(60))
    files = {
        "net.py": "def net(price):\n    return price - 1\n",
        "test_it.py": f"import net, unittest\n\nclass T(unittest.TestCase):\n{tests}",
    }
    await start_with_a_slow_suite(agent, files, sampling_tries=1)
    agent.model.otherwise = says("```python\ndef net(price):\n    return price - 2\n```")
    result = await agent.turn(f"/fix {PYTHON} -m unittest")
    assert len(agent.model.requests) == 1
    assert result.proposal is None


@pytest.mark.parametrize(("value", "is_kept"), [("x === 3 ? 0 : x", True), ("x === 1 ? 1 : 0", False)])
async def test_mending_one_of_two_namesakes_is_progress_only_if_no_other_test_breaks(agent, value, is_kept):
    if not shutil.which("node"):
        unavailable("needs Node")
    files = {
        "net.js": "function net(x) {\n  return x === 2 ? 2 : 0;\n}\nmodule.exports = net;\n",
        "it.test.js": "const { test } = require('node:test');\nconst assert = require('node:assert');\n"
        + "".join(
            f"test('{name}', () => assert.equal(require('./net')({n}), {n}));\n"
            for n, name in [(1, "odd"), (2, "even"), (3, "odd")]
        ),
    }
    await start_with_a_slow_suite(agent, files, sampling_tries=1, evidence_seconds=0)
    agent.model.otherwise = says(f"```js\nfunction net(x) {{\n  return {value};\n}}\n```")
    result = await agent.turn("/fix node --test")
    assert (result.proposal is not None) is is_kept
