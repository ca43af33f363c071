"""Has pytest or unittest run only the failing tests, or trace those and their neighbours.

It runs in the project's own Python, which may be old, and needs nothing installed there. PYTEST_DONT_REWRITE
"""

# ruff: noqa: PTH118, PTH120, PTH123 - pathlib would slow every start of Python.

from __future__ import annotations

import json
import os
import re
import sys
import threading
import time
from types import FrameType
from typing import Any

_MOST_NEIGHBOURS, _SECONDS_FOR_NEIGHBOURS = 150, 4


class _Run:
    def __init__(self, folder: str) -> None:
        with open(os.path.join(folder, "job.json"), encoding="utf-8") as file:
            job = json.load(file)
        self.failing: set[str] = set(job["failing"])
        self.traces: bool = job["traces"]
        self.session: Any = None
        """pytest's."""
        self.has_failed = self.has_ended = False
        self._folder = folder
        self._seconds_left: float = _SECONDS_FOR_NEIGHBOURS
        self._neighbours_left = _MOST_NEIGHBOURS
        self._libraries = os.path.dirname(os.__file__), "<"
        self._lines: dict[str, set[int]] = {}
        self._started, self._earlier_tracer = 0.0, sys.gettrace()

    @property
    def wants_neighbours(self) -> bool:
        return self.traces and self._seconds_left > 0 and self._neighbours_left > 0

    def start_test(self) -> None:
        os.environ.pop("KOGNISANT_TESTS", None)  # A test may start tests of its own.
        if os.environ.get("PYTEST_PLUGINS", "").endswith(__name__):
            os.environ["PYTEST_PLUGINS"] = os.environ["PYTEST_PLUGINS"].rpartition(",")[0]
        self.has_failed = self.has_ended = False
        self._lines, self._started = {}, time.perf_counter()
        if self.traces:
            self._earlier_tracer = sys.gettrace()
            threading.settrace(self._on_call)
            sys.settrace(self._on_call)

    def end_test(self) -> None:
        if not self.traces:
            return
        sys.settrace(self._earlier_tracer)
        if not self.has_failed:
            self._seconds_left -= time.perf_counter() - self._started
            self._neighbours_left -= 1
        lines = {os.path.realpath(name): list(numbers) for name, numbers in list(self._lines.items())}
        with open(os.path.join(self._folder, f"trace-{os.getpid()}.jsonl"), "a", encoding="utf-8") as file:
            file.write(json.dumps({"failed": self.has_failed, "lines": lines}) + "\n")

    def _is_library(self, frame: FrameType | None) -> bool:
        name = frame.f_code.co_filename if frame else __file__
        return name.startswith(self._libraries) or "-packages" in name or name == __file__

    def _on_call(self, frame: FrameType, event: str, argument: object) -> Any:
        name = frame.f_code.co_filename
        if self._is_library(frame):
            return None
        if frame.f_code.co_name == "<module>" or not frame.f_code.co_flags & 1:  # Or the body of a class.
            return None
        if self.has_ended or (frame.f_code.co_name == "__repr__" and self._is_library(frame.f_back)):
            return None  # The runner is describing the failure.
        numbers = self._lines.setdefault(name, set())

        def on_line(frame: FrameType, event: str, argument: object) -> Any:
            numbers.add(frame.f_lineno or 0)
            return on_line

        return on_line


def pytest_configure(config: Any) -> None:
    """Collecting a large suite takes longer than running a few of its tests."""
    files = sorted({each.partition("::")[0] for each in _run.failing})
    if not _run.traces and all(map(os.path.isfile, files)) and not config.getoption("pyargs", False):
        config.args = files


def pytest_collection_modifyitems(session: Any, config: Any, items: list[Any]) -> None:
    _run.session = session
    names = ({config.cwd_relative_nodeid(item.nodeid), "*::" + item.nodeid.partition("::")[2]} for item in items)
    places = [place for place, own in enumerate(names) if own & _run.failing]
    if not places:
        return
    others = set(range(len(items))).difference(places) if _run.traces else set()
    nearest = sorted(others, key=lambda other: min(abs(other - place) for place in places[:50]))
    items[:] = [items[place] for place in (*places, *nearest[:_MOST_NEIGHBOURS])]
    config.option.maxfail = 0


def pytest_runtest_logstart() -> None:
    _run.start_test()


def pytest_runtest_makereport(call: Any) -> None:
    _run.has_ended |= call.excinfo is not None


def pytest_runtest_logreport(report: Any) -> None:
    _run.has_failed |= report.failed


def pytest_runtest_logfinish() -> None:
    _run.end_test()
    if _run.session and _run.traces and not _run.wants_neighbours:
        _run.session.shouldstop = "enough tests are traced"


def _lead_unittest() -> None:
    import unittest

    run_case = unittest.TestCase.run
    # Before Python 3.11, the brackets hold only the class.
    names = [re.findall(r"[\w.]+", each) for each in _run.failing]
    ids = {test for name, *place in names for each in place for test in (each, f"{each}.{name}")}

    def run(case: unittest.TestCase, result: Any = None) -> Any:
        if _run.session or not isinstance(result, unittest.TestResult):
            return run_case(case, result)
        is_neighbour = any(each.startswith(f"{type(case).__module__}.") for each in ids)
        if case.id() not in ids and not (is_neighbour and _run.wants_neighbours):
            return result
        faults = len(result.failures) + len(result.errors)
        _run.start_test()
        try:
            return run_case(case, result)
        finally:
            _run.has_failed = len(result.failures) + len(result.errors) > faults
            _run.end_test()

    unittest.TestCase.run = run  # type: ignore[method-assign, assignment]


if "KOGNISANT_TESTS" in os.environ:
    _run = _Run(os.environ["KOGNISANT_TESTS"])
    if __name__ not in os.environ.get("PYTEST_PLUGINS", ""):
        os.environ["PYTEST_PLUGINS"] = ",".join(filter(None, [os.environ.get("PYTEST_PLUGINS"), __name__]))
    _lead_unittest()
