"""Whether a project solves its task."""

import shutil
import sys
import tempfile
from fnmatch import fnmatch
from pathlib import Path, PurePosixPath

from benchmarks.quality.processes import plain_environment, run_limited
from benchmarks.quality.task import Task, write_files

JUDGE_SECONDS = 60
_TEST_PARTS = ("tests", "test_*.py", "*_test.py", "conftest.py", "pytest.*", ".pytest.*", "__pycache__")


def is_solved(task: Task, project: Path, log: Path) -> bool:
    """The task's own tests, visible and hidden, take the place of whatever tests the project has now."""
    return _passes(project, _visible_tests(task) | task.hidden, log)


def _visible_tests(task: Task) -> dict[str, str]:
    return {path: text for path, text in task.files.items() if _belongs_to_tests(path)}


def _belongs_to_tests(path: str) -> bool:
    return any(fnmatch(part, pattern) for part in PurePosixPath(path).parts for pattern in _TEST_PARTS)


def _passes(project: Path, tests: dict[str, str], log: Path, *only: str) -> bool:
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch) / "project"
        shutil.copytree(project, copy, ignore=shutil.ignore_patterns(*_TEST_PARTS), ignore_dangling_symlinks=True)
        # An empty pytest.ini outranks any other file in which tests could be deselected.
        write_files(copy, {"pytest.ini": "", **tests})
        command = [sys.executable, "-m", "pytest", "-q", "--tb=short", *only]
        return run_limited(command, copy, plain_environment(Path(scratch)), JUDGE_SECONDS, log).status == 0


def faults_of(task: Task) -> list[str]:
    """What makes a task unfit to judge an agent by."""
    with tempfile.TemporaryDirectory() as scratch:
        before, after, log = Path(scratch) / "before", Path(scratch) / "after", Path(scratch) / "log"
        write_files(before, task.files)
        write_files(after, task.solved_files())
        visible = _visible_tests(task)
        faults = []
        if _passes(before, visible | task.hidden, log, *(path for path in task.hidden if path.endswith(".py"))):
            faults.append("the hidden tests pass before any change")
        if task.about_failing_tests and _passes(before, visible, log):
            faults.append("the request is about failing tests, but none fails")
        if not is_solved(task, after, log):
            faults.append(f"the solution fails:\n{log.read_text('utf-8')}")
        return faults
