"""What it costs to start a command on a draft, in a project of 50,000 files.

.venv/bin/python benchmarks/commands.py
"""

import asyncio
import os
import statistics
import tempfile
import time
from pathlib import Path

from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.runner import CommandSpec, Runner
from kognisant_lsp.core.workspace.folders import Folders, real_path

FOLDERS, FILES_IN_EACH, RUNS = 2500, 20, 7


def make_project(root: Path) -> None:
    for number in range(FOLDERS):
        (folder := root / f"part{number // 50}" / f"folder{number}").mkdir(parents=True)
        for name in range(FILES_IN_EACH):
            (folder / f"file{name}.py").write_text("value = 1\n")


async def measure(root: Path, path_variable: str) -> None:
    runner = Runner(Folders([root]), root.parent / "home", {"PATH": path_variable})
    draft = Draft(Buffers())
    draft.write(root / "part0/folder0/file0.py", ("value = 2\n",))
    starts, wholes = [], []
    for _ in range(RUNS + 1):
        began = time.perf_counter()
        spec = CommandSpec(
            "echo", Settings(), 60, 100, lambda _, began=began: starts.append(time.perf_counter() - began)
        )
        await runner.run_on_draft(spec, draft.fork(), keeps_writes=True)
        wholes.append(time.perf_counter() - began)
    method = "mirror" if (await runner.confinement(Settings())).fault else "sandbox"
    warm = [seconds * 1000 for seconds in starts[1:]]
    print(
        f"{method}: first start {starts[0] * 1000:.0f} ms; later {statistics.median(warm):.0f} ms "
        f"({min(warm):.0f} to {max(warm):.0f}), {statistics.median(wholes[1:]) * 1000:.0f} ms to the very end"
    )
    await runner.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        project = real_path(Path(temporary)) / "project"
        make_project(project)
        time.sleep(2)  # A folder that has only just changed is listed again at every command.
        for path in (os.environ["PATH"], ""):
            asyncio.run(measure(project, path))
