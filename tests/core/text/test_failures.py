import pytest

from kognisant_lsp.core.text.failures import Place, failure_count, places_in, symptoms_in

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
    assert failure_count(output) == count
    assert symptom in symptoms_in(output)
    assert "Use -v" not in symptoms_in(output)


def test_a_suite_that_cannot_load_is_worse_than_one_that_fails():
    assert failure_count("!!! Interrupted: 1 error during collection !!!\n1 error in 0.1s") > failure_count("40 failed")


def test_output_with_no_summary_has_no_count():
    assert failure_count("make: *** [check] Error 2") is None


def test_symptoms_are_bounded():
    assert len(symptoms_in("".join(f"wrong value {n} " * 50 + "\n" for n in range(1000)))) < 1200
