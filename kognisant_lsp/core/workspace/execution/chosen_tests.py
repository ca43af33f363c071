"""Having the project's own test command run only its failing tests, or record what they run. It blocks on the disk.

It is all done through variables and a folder of ours, so nothing is installed in the project.
"""

import json
import os
import re
import shlex
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from kognisant_lsp.core.text.suite_results import SuiteResult, short_name

_HERE = Path(__file__).parent
_MOST_TESTS = 40
_NO_TEST = "^no_test_has_this_name$"


@dataclass(frozen=True)
class ChosenTests:
    """Which of a failed run's tests to run again."""

    result: SuiteResult
    files: Sequence[str] = ()
    """The test files that its failures name."""
    seconds_of_all: float = 0
    """What the whole check took."""
    records: bool = False
    """Whether to record what they run. In Python some passing neighbours then run too."""
    which: Literal["failing", "none", "all"] = "failing"
    """With none, a run shows what merely loading the code runs. Python has no use for the last two."""

    @property
    def is_possible(self) -> bool:
        return self.result.family in ("python", "node", "go") and self.result.has_run and bool(self.result.failing)

    @property
    def names(self) -> Sequence[str]:
        return self.result.failing[:_MOST_TESTS]


def prepare(choice: ChosenTests, command: str, folder: Path, environ: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    """Fill `folder`, and give the command and the variables to run it with."""
    if choice.result.family == "go":
        return command, {"GOFLAGS": " ".join([environ.get("GOFLAGS", ""), *_go_flags(choice, folder)]).strip()}
    if choice.result.family == "node":
        titles = (re.sub(r"[^\w ]", ".", short_name(each)) for each in choice.names)
        pattern = {"failing": "|".join(titles), "none": _NO_TEST, "all": ""}[choice.which]
        wildcards = [re.sub(r"[^\w ]", "*", short_name(each)) for each in choice.names] if pattern else []
        wildcards = [_NO_TEST] if choice.which == "none" else wildcards
        job = {"pattern": pattern, "wildcards": wildcards, "files": list(choice.files)}
        (folder / "job.json").write_text(json.dumps(job), "ascii")
        hook = shutil.copy(_HERE / "chosen_tests.cjs", folder)
        variables = {"NODE_OPTIONS": f"{environ.get('NODE_OPTIONS', '')} --require {json.dumps(str(hook))}".strip()}
        return command, variables | ({"NODE_V8_COVERAGE": str(folder / "v8")} if choice.records else {})
    (folder / "job.json").write_text(json.dumps({"failing": choice.names, "traces": choice.records}), "ascii")
    for name in ("sitecustomize.py", "kognisant_chosen_tests.py"):
        shutil.copy(_HERE / "python_hook" / name, folder)
    search_path = os.pathsep.join(filter(None, [str(folder), environ.get("PYTHONPATH")]))
    # A command that sets the variable itself would lose our folder.
    command = re.sub(r"\bPYTHONPATH=", lambda found: found[0] + shlex.quote(f"{folder}{os.pathsep}"), command)
    return command, {"PYTHONPATH": search_path, "KOGNISANT_TESTS": str(folder)}


def _go_flags(choice: ChosenTests, folder: Path) -> list[str]:
    flags = [f"-run={_NO_TEST}"] if choice.which == "none" else []
    if choice.which == "failing":
        paths = [each.split("/") for each in choice.names]
        levels = [{path[0] for path in paths}]
        if len(levels[0]) == 1 and len(paths) > 1:
            levels.append({path[1] for path in paths if path[1:]})
        names = ("|".join(sorted(re.sub(r"\W", ".", name) for name in level)) for level in levels)
        flags.append("-run=" + "/".join(f"^({each})$" for each in names))
    if choice.records:
        flags += ["-covermode=atomic", "-coverpkg=./...", f"'-coverprofile={folder / 'go.cover'}'"]
    return flags
