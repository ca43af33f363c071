import shlex
import sys

from benchmarks.real_fixes.fixes import fixes_in, git
from benchmarks.real_fixes.locate import locate
from benchmarks.real_fixes.report import report

TESTS = "import unittest, maths\nclass T(unittest.TestCase):\n    def test_half(self):\n        assert maths.half(4)\n"
MATHS = "def half(n):\n    return n // 2\n\n\ndef double(n):\n    return n + 2\n"


def test_a_fix_is_found_in_a_history_undone_and_located(project):
    double = "    def test_double(self):\n        assert maths.double(3) == 6\n"
    git(project, "init")
    for subject, source, tests in [
        ("Start", MATHS, TESTS),
        ("Fix doubling", MATHS.replace("+ 2", "* 2"), TESTS + double),
        ("Fix what no test notices", MATHS.replace("+ 2", "* 2").replace("// 2", ">> 1"), f"{TESTS}{double}\n"),
    ]:
        (project / "maths.py").write_text(source)
        (project / "test_maths.py").write_text(tests)
        git(project, "add", "--all")
        git(project, "commit", "--message", subject)
    [fix] = fixes_in(project, f"{shlex.quote(sys.executable)} -m unittest")
    assert (fix.subject, fix.function, fix.telling_lines) == (
        "Fix doubling",
        "double",
        ["def double(n):", "return n + 2"],
    )
    run = {"language": fix.language, **locate(fix, "failing tests")}
    assert "| failing tests | python | 1 | 100% | 100% |" in report([run])
