import os
import shutil
import subprocess

import pytest

from kognisant_lsp.core.text.suite_results import SuiteResult
from kognisant_lsp.core.workspace.execution.chosen_tests import ChosenTests, prepare
from tests.support.availability import unavailable


@pytest.mark.parametrize(
    ("script", "own", "added"),
    [
        ("mocha.js", [], ["--grep=adds 1.1|sums"]),
        ("mocha.js", ["--grep=fast"], []),
        ("jest.js", [], ["--testNamePattern=adds 1.1|sums"]),
        ("jasmine.js", [], ["--filter=adds 1.1|sums"]),
        ("ava/entrypoints/cli.mjs", [], ["--match=adds 1*1", "--match=sums"]),
        ("lint.js", [], []),
    ],
)
def test_a_runner_on_node_is_told_the_failing_tests_in_its_own_option(tmp_path, script, own, added):
    if not shutil.which("node"):
        unavailable("needs Node")
    (tmp_path / script).parent.mkdir(parents=True, exist_ok=True)
    (tmp_path / script).write_text("for (const each of process.argv.slice(2)) console.log(each);")
    _, variables = prepare(ChosenTests(SuiteResult("node", ("cart > adds 1+1", "sums"))), "npm test", tmp_path, {})
    printed = subprocess.check_output(["node", tmp_path / script, *own], env=os.environ | variables, text=True)
    assert printed.splitlines() == own + added
