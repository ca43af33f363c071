"""One agent's attempt at one undone fix, on a real model. It is told the test command, and no file."""

import asyncio
import os
import tempfile
from dataclasses import replace
from pathlib import Path

import httpx

from benchmarks.quality.agents import Terms
from benchmarks.quality.results import Run
from benchmarks.quality.runner import run_agent
from benchmarks.quality.task import Task
from benchmarks.real_fixes.fixes import Fix, git, is_test, lay_out, tests_pass

_REQUESTS = {"us": "/fix", "aider": "The tests fail. Fix the code so that they pass, and leave the tests as they are."}


async def solve(fix: Fix, agent: str, terms: Terms, server: httpx.AsyncClient, kept: Path) -> Run:
    """It is solved if the whole suite passes with the agent's changes to all but the tests."""
    task = Task.model_construct(request=_REQUESTS[agent], hand_over=[], about_failing_tests=True)
    variables = dict(os.environ)
    if agent == "aider":  # Its settings are in its home folder. Ours are elsewhere, and toolchains need the real one.
        cache = variables.get("GOCACHE") or os.path.expanduser("~/.cache/go-build")  # noqa: ASYNC240, PTH111
        variables |= {"HOME": str(kept / "home"), "GOCACHE": cache}
    with tempfile.TemporaryDirectory(prefix="real-fixes-") as scratch:
        project = Path(scratch, "project")
        await asyncio.to_thread(lay_out, Path(fix.repository), project, {fix.path: fix.undone})
        run = await run_agent(task, agent, replace(terms, check_command=fix.command), server, project, kept, variables)
        return {"solved": await asyncio.to_thread(_is_solved, fix, project, kept), **run}


def _is_solved(fix: Fix, project: Path, kept: Path) -> bool:
    (kept / "change.diff").write_bytes(git(project, "diff") or b"")
    changed = (git(project, "diff", "--name-only", "-z") or b"").decode().split("\0")[:-1]
    if tests := [name for name in changed if is_test(name)]:
        git(project, "checkout", "--", *tests)
    return len(changed) > len(tests) and bool(tests_pass(fix.command, project, kept / "judge.txt"))
