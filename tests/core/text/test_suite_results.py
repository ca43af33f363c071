import pytest

from kognisant_lsp.core.text.suite_results import read_suite_result, short_name


def pytests(*failing, passed=5, more=""):
    names = "".join(f"FAILED tests/test_a.py::{each} - assert 1 == 2\n" for each in failing)
    return f"{names}{more}{len(failing)} failed, {passed} passed in 0.12s\n"


def mochas(*suites):
    failures = "".join(f"  {n + 1}) res\n       {each}\n         works:\n\n" for n, each in enumerate(suites))
    return f"  4 passing (9ms)\n  {len(suites)} failing\n\n{failures}"


def go_tests(*failing):
    return "".join(f"--- FAIL: {each} (0s)\nFAIL\tm/p{n}\t0.1s\n" for n, each in enumerate(failing))


def cargos(*targets):
    """Each target is how many tests passed, and the names of those that failed."""
    return "".join(
        "".join(f"test {each} ... FAILED\n" for each in failing)
        + f"test result: {'FAILED' if failing else 'ok'}. {passed} passed; {len(failing)} failed; 0 ignored\n"
        for passed, *failing in targets
    )


def quiet_pytests(progress, *failing):
    headings = "".join(f"____ {each} ____\n_ _ _ _ _\nE   assert 0\n.\n" for each in failing)
    return f"{progress}\n==== FAILURES ====\n{headings}==== PASSES ====\n____ test_fine ____\n"


TAP = """\
# Subtest: cart
    not ok 1 - sums all
      ---
      duration_ms: 1.2
      ...
not ok 1 - cart
  ---
  duration_ms: 3
  type: 'suite'
  ...
# pass 4
# fail 1
"""
LINT = "shop/cart.py:1:8: F401 `os` imported but unused\nFound 1 error.\n"
NOT_LOADED = "ERROR tests/test_a.py\n!!! Interrupted: 1 error during collection !!!\n1 error in 0.1s\n"
STOPPED = "!!! stopping after 1 failures !!!\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("output", "family", "names", "count"),
    [
        (pytests("T::test_sum[a - b]", "test_tax"), "python", ["test_sum", "test_tax"], 2),
        ("FAILED t.py::test_x\n===== 1 failed, 2 passed, 1 xfailed in 1.0s (0:00:01) =====", "python", ["test_x"], 1),
        ("ERROR: test_x (t.T.test_x)\n\nRan 3 tests in 0.1s\n\nFAILED (errors=1)\n", "python", ["test_x"], 1),
        ("--- FAIL: TestA (0s)\n    --- FAIL: TestA/b (0s)\nFAIL\tm/p\t0.01s\n", "go", ["TestA", "TestA/b"], 2),
        (TAP, "node", ["sums all"], 1),
        ("ℹ pass 4\nℹ fail 1\n\n✖ failing tests:\n\ntest at a.js:3:1\n✖ sums (1.5ms)\n", "node", ["sums"], 1),
        ("  4 passing (9ms)\n  1 failing\n\n  1) cart\n       total\n         sums:\n", "node", ["sums"], 1),
        (" FAIL  a.test.ts > cart > sums\n      Tests  1 failed | 4 passed (5)\n", "node", ["sums"], 1),
        ("  ● cart › sums\nTests:       1 failed, 4 passed, 5 total\n", "node", ["sums"], 1),
        ("test cart::sums ... FAILED\ntest result: FAILED. 4 passed; 1 failed; 0 ignored\n", "other", ["sums"], 1),
        ("test a.rs - cart::sum (line 7) ... FAILED\ntest result: FAILED. 0 passed; 1 failed\n", "other", ["sum"], 1),
        ("cart::sums --- FAILED\ntest result: FAILED. 4 passed; 1 failed; 0 ignored\n", "other", ["sums"], 1),
        ("  ✘ [fail]: sums Bad\n  ─\n\n  cart › sums\n\n  Bad\n\n  ─\n\n  1 test failed\n", "node", ["sums"], 1),
        ("Failures:\n1) cart sums\n  Message:\n    bad\n\n4 specs, 1 failure\n", "node", ["cart sums"], 1),
        (quiet_pytests("F.E [100%]", "T.test_a[r.s]", "ERROR at setup of test_b"), "python", ["test_a", "test_b"], 2),
        (quiet_pytests("..", "T.test_a (i=1)", "T.test_a (i=2)"), "python", ["test_a"], 2),
        ("F.s [100%]\nFAILED t.py::test_a - assert 0\n", "python", ["test_a"], 1),
        ("F.F [3/3]\n", "python", [], 2),
        ("..F. [ 40%]\n..Fatal Python error: Segmentation fault\n", None, [], None),
        (LINT, None, [], 1),
        ("make: *** [check] Error 2", None, [], None),
    ],
)
def test_each_runners_verdict_is_read(output, family, names, count, line_end):
    result = read_suite_result(output.replace("\n", line_end))
    assert (result.family, [*map(short_name, result.failing)], result.failure_count) == (family, names, count)
    assert result.start_fault is None


@pytest.mark.parametrize(
    ("before", "after", "is_progress"),
    [
        (pytests("a", "b", "c"), pytests("a"), True),
        (pytests("a", "b", "c"), LINT, False),
        (pytests("a", "b", "c"), NOT_LOADED, False),
        (pytests("a", "b", "c"), pytests("d"), False),
        (pytests("a"), pytests("a"), False),
        (mochas("json", "jsonp"), mochas("json"), True),
        (mochas("json", "jsonp"), mochas("send"), False),
        (go_tests("TestA", "TestA"), go_tests("TestA"), True),
        (go_tests("TestA", "TestB", "TestC"), go_tests("TestA", "TestA"), False),
        (cargos((1, "a")), cargos((2,), (5, "b", "c")), True),
        (cargos((2,), (5, "b", "c")), cargos((1, "a")), False),
        (cargos((1, "a", "b")), cargos((2, "c")), False),
        (mochas("json"), mochas("send").replace("4 passing", "9 passing"), True),
        (mochas("json"), mochas("send").replace("4 passing", "2 passing"), False),
        (pytests("a"), pytests("b", passed=6), False),
        (quiet_pytests("FF. [100%]", "a", "b"), quiet_pytests("F.. [100%]", "a"), True),
        (quiet_pytests("FF. [100%]", "a", "b"), quiet_pytests("..F [100%]", "c"), False),
        (quiet_pytests("FF. [100%]", "a", "b"), f"... [100%]\n{LINT}", True),
        (LINT, pytests("a", "b"), True),
        (pytests("a"), f"6 passed in 0.1s\n{LINT}", True),
        ("--- FAIL: TestA (0s)\nFAIL\tm\t0.1s", "fatal error: stack overflow\nFAIL\tm\t2.1s", False),
        ("--- FAIL: TestA (0s)\nFAIL\tm\t0.1s", "exit status 3\nFAIL\tm\t2.1s", False),
        (NOT_LOADED, pytests("a", "b"), True),
        (LINT.replace("1 error", "3 errors"), LINT, True),
        (pytests("a", more=STOPPED), pytests("b", passed=9, more=STOPPED), True),
        (pytests("b", more=STOPPED), pytests("a", passed=2, more=STOPPED), False),
        ("--- FAIL: TestA (0s)\n--- FAIL: TestB (0s)\nFAIL\tm\t0.1s", "a.go:3:1: x\nFAIL\tm [build failed]", False),
    ],
)
def test_progress(before, after, is_progress):
    assert read_suite_result(after).is_better_than(read_suite_result(before)) is is_progress


@pytest.mark.parametrize(
    "output",
    [
        "/usr/bin/python3: No module named pytest",
        f"E   ModuleNotFoundError: No module named 'requests'\n{NOT_LOADED}",
        "Error: Cannot find module 'express'",
        'npm error Missing script: "test"',
        "> mocha\n\nsh: 1: mocha: not found",
        "ERROR: file or directory not found: tset\n\nno tests ran in 0.01s",
        "a.go:4:2: no required module provides package x.org/y; to add it:\nFAIL\tm [setup failed]",
    ],
)
def test_a_command_that_could_not_start(output):
    assert read_suite_result(output).start_fault


@pytest.mark.parametrize(
    "output",
    [
        f"E   ModuleNotFoundError: No module named 'shop.tax'\n{NOT_LOADED}",
        "Error: Cannot find module './tax'",
        "E   ModuleNotFoundError: No module named 'jsno'\n" + pytests("a"),
    ],
)
def test_a_fault_in_the_code_is_no_fault_in_starting(output):
    assert read_suite_result(output).start_fault is None
