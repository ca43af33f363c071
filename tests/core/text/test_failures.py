import pytest

from kognisant_lsp.core.text.failures import Place, places_in, symptoms_in
from kognisant_lsp.core.text.suite_results import read_suite_result

PYTEST = """\
F.F                                                                      [100%]
=================================== FAILURES ===================================
___________________________________ test_sum ___________________________________

    def test_sum():
>       assert total([1, 2]) == 3
E       assert 2 == 3
E        +  where 2 = total([1, 2])
E         Use -v to get more diff

tests/test_cart.py:4: AssertionError
=========================== short test summary info ============================
FAILED tests/test_cart.py::test_sum - assert 2 == 3
2 failed, 1 passed, 1 error in 0.02s
"""
UNITTEST = """\
FAIL: test_sum (test_cart.T.test_sum)
----------------------------------------------------------------------
Traceback (most recent call last):
  File "C:\\my shop\\test_cart.py", line 7, in test_sum
    self.assertEqual(total([1, 2]), 3)
AssertionError: 2 != 3

Ran 4 tests in 0.001s

FAILED (failures=1, errors=2)
"""
NODE = "not ok 1 - sums\n  error: 2 !== 3\n    at total (file:///shop/cart.js:3:9)\n# pass 4\n# fail 1\n"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("output", "place", "count", "symptom"),
    [
        (PYTEST, Place("tests/test_cart.py", 3), 3, "> assert total([1, 2]) == 3\nE assert 2 == 3\nE +  where"),
        (UNITTEST, Place("C:\\my shop\\test_cart.py", 6), 3, "3)\nAssertionError: 2 != 3"),
        (NODE, Place("///shop/cart.js", 2), 1, "not ok 1 - sums\nerror: 2 !== 3"),
    ],
)
def test_a_runners_output_is_read(output, place, count, symptom, line_end):
    output = output.replace("\n", line_end)
    assert places_in(output) == [place]
    assert read_suite_result(output).failure_count == count
    assert symptom in symptoms_in(output)
    assert "Use -v" not in symptoms_in(output)


def test_symptoms_leave_out_a_backtrace_and_quoted_source():
    cargo = "failures:\n  left: 2\nstack backtrace:\n   0: core::panic\nnote: run with `RUST_BACKTRACE=full`\n"
    assert symptoms_in(cargo) == "left: 2"
    ava = "  ✔ adds\n  ✘ [fail]: sums\n  ─\n\n  sums\n\n   2: t.is(a, 3);\n\n  - 2\n  + 3\n\n  › file://a.js:2:4\n"
    assert symptoms_in(ava) == "sums\n- 2\n+ 3"


def test_symptoms_leave_out_the_tests_that_pass():
    listing = "".join(f"  suite {n}\n    ✔ case\n" for n in range(200))
    mocha = f"{listing}\n  200 passing (9ms)\n  1 failing\n\n  1) cart\n       sums:\n     Error: 2 is not 3\n"
    assert symptoms_in(mocha) == "1) cart\nsums:\nError: 2 is not 3"
    tape = "# cart\nok 1 adds\nnot ok 2 sums\n  ---\n    expected: 3\n    actual: 2\n  ...\n# tax\nok 3 rounds\n"
    assert symptoms_in(tape) == "not ok 2 sums\nexpected: 3\nactual: 2"
    failure = "FAIL ./cart.test.js\n  ● cart › sums\n\n    Expected: 3\n\n"
    totals = "Test Suites: 1 failed, 2 total\nTests:  1 failed, 2 total\nTime:  1.2 s\nRan all test suites.\n"
    jest = f"{failure}PASS ./tax.test.js (5.1 s)\n\nSummary of all failing tests\n{failure}{totals}"
    assert symptoms_in(jest) == "● cart › sums\nExpected: 3"


def test_symptoms_are_bounded():
    assert len(symptoms_in("".join(f"wrong value {n} " * 50 + "\n" for n in range(1000)))) < 1200
