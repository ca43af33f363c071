"""Leads imports from the project's real folder to its copy, for an editable install in an environment elsewhere.

Where only some tests are to run, it also loads the module that sees to that.
"""

# ruff: noqa: PTH100, PTH120 - pathlib would slow every start of Python.
from __future__ import annotations

import importlib.machinery
import importlib.util
import os
import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from types import ModuleType

_PLACES = os.environ.get("KOGNISANT_COPIES", "").split(os.pathsep)
"""Each real folder, then its copy."""


def _moved(path: str) -> str:
    for number in range(1, len(_PLACES), 2):
        real, copy = _PLACES[number - 1], _PLACES[number]
        if os.path.normcase(path + os.sep).startswith(os.path.normcase(real + os.sep)):
            return copy + path[len(real) :]
    return path


class _CopyFinder:
    """Asks the other finders, some of which hold the real folder's path, and moves what they find."""

    def find_spec(
        self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None
    ) -> importlib.machinery.ModuleSpec | None:
        others = (each for each in sys.meta_path[sys.meta_path.index(self) + 1 :] if hasattr(each, "find_spec"))
        spec = next(filter(None, (finder.find_spec(name, path, target) for finder in others)), None)
        if spec is None or not spec.origin or _moved(spec.origin) == spec.origin:
            return spec
        return importlib.util.spec_from_file_location(name, _moved(spec.origin))


def _run_the_one_that_this_hides() -> None:
    here = os.path.dirname(os.path.abspath(__file__))
    sys.path[:] = [path for path in sys.path if os.path.abspath(path) != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize")
    if spec and spec.loader:
        spec.loader.exec_module(importlib.util.module_from_spec(spec))


if __name__ == "sitecustomize":
    sys.path[:] = map(_moved, sys.path)
    if "KOGNISANT_TESTS" in os.environ:
        __import__("kognisant_chosen_tests")
    if _PLACES[1:] and any(
        not getattr(finder, "__module__", "").startswith(("_frozen", "_distutils")) for finder in sys.meta_path
    ):
        sys.meta_path.insert(0, _CopyFinder())
    _run_the_one_that_this_hides()
