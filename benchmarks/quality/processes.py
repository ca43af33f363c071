"""Running a program against the clock, in an environment that owes nothing to the user's."""

import contextlib
import os
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path

import psutil

ROOT = Path(__file__).parents[2]
TOOLS = ROOT / ".tools"
SEARCH_PATH = os.pathsep.join([str(Path(sys.executable).parent), str(TOOLS / "programs" / "bin"), os.defpath])


@dataclass(frozen=True)
class Ending:
    seconds: float
    status: int | None
    """None if the time ran out."""


def plain_environment(home: Path) -> dict[str, str]:
    # This repository's pytest plugins are no part of a task, and would slow every check.
    return {"HOME": str(home), "PATH": SEARCH_PATH, "LANG": "C.UTF-8", "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}


def run_limited(command: list[str], folder: Path, environment: dict[str, str], seconds: float, log: Path) -> Ending:
    with log.open("wb") as output:
        started = time.monotonic()
        process = subprocess.Popen(
            command,
            cwd=folder,
            env={**environment, "PYTHONUNBUFFERED": "1"},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
        )
        try:
            status = process.wait(seconds)
        except subprocess.TimeoutExpired:
            _kill_tree(process.pid)
            process.wait()
            return Ending(seconds, None)
        return Ending(time.monotonic() - started, status)


def _kill_tree(pid: int) -> None:
    # A process group would miss a check that runs in a session of its own.
    parent = psutil.Process(pid)
    for process in [parent, *parent.children(recursive=True)]:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()
