"""The results file: one JSON line for each run."""

import json
import os
import platform
import re
import subprocess
from pathlib import Path
from typing import Any

import psutil

from benchmarks.quality.errors import BenchmarkError
from benchmarks.quality.processes import ROOT
from benchmarks.quality.task import Task

FORMAT = 1
Run = dict[str, Any]


def read_runs(path: Path) -> list[Run]:
    runs = []
    for number, line in enumerate(path.read_text("utf-8-sig").split("\n") if path.exists() else [], 1):
        if not line.strip():
            continue
        try:
            run = json.loads(line)
        except ValueError:
            run = None
        if not isinstance(run, dict) or run.get("format") != FORMAT:
            raise BenchmarkError(f"Line {number} of {path} is not a run in format {FORMAT}; delete that line.")
        runs.append(run)
    return runs


def append_run(path: Path, run: Run) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    is_open_line = path.exists() and path.read_bytes()[-1:] not in (b"", b"\n")
    with path.open("a", encoding="utf-8") as file:
        file.write("\n" * is_open_line + json.dumps({"format": FORMAT, **run}) + "\n")


def remaining(tasks: list[Task], agents: list[str], runs: list[Run]) -> list[tuple[Task, str]]:
    """The runs still to do. The agents take turns to go first, so that a machine's drift favours neither."""
    digests = {task.name: task.digest() for task in tasks}
    for run in runs:
        if digests.get(run["task"], run["task_digest"]) != run["task_digest"]:
            raise BenchmarkError(f"{run['task']} has changed since it was run; delete its lines or use --results.")
    done = {(run["task"], run["agent"]) for run in runs}
    order = [(task, agent) for number, task in enumerate(tasks) for agent in agents[:: -1 if number % 2 else 1]]
    return [(task, agent) for task, agent in order if (task.name, agent) not in done]


def require_same_terms(terms: dict[str, Any], runs: list[Run]) -> None:
    for run in runs:
        if run["terms"] != terms:
            raise BenchmarkError(f"The results so far are for {run['terms']}, not {terms}; use --results.")


def describe_commit() -> str:
    def git(*arguments: str) -> str:
        return subprocess.run(["git", *arguments], cwd=ROOT, capture_output=True, text=True, check=False).stdout.strip()

    changed = git("--no-optional-locks", "status", "--porcelain", "--", "kognisant_lsp")
    return (git("rev-parse", "--short", "HEAD") or "unknown") + ("+changes" if changed else "")


def describe_machine() -> str:
    named = re.search(r"model name\s*: (.+)", Path("/proc/cpuinfo").read_text("utf-8"))
    return (
        f"{len(os.sched_getaffinity(0))} cores of {named[1] if named else platform.machine()}, "
        f"{psutil.virtual_memory().total / 2**30:.0f} GiB, Linux, Python {platform.python_version()}"
    )
