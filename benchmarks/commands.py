"""What it costs to start a command on a draft, by each method, with 50,000 sources and 50,000 ignored files.

.venv/bin/python benchmarks/commands.py
"""

import asyncio
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from pathlib import Path
from typing import get_args

from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.execution.confinement import Method
from kognisant_lsp.core.workspace.execution.runner import CommandSpec, Runner
from kognisant_lsp.core.workspace.folders import Folders, real_path
from kognisant_lsp.core.workspace.secrets_index import SecretsIndex

FOLDERS, FILES_IN_EACH, RUNS = 2500, 20, 7


def make_project(root: Path) -> None:
    for top in ("src", "node_modules"):
        for number in range(FOLDERS):
            (folder := root / top / f"part{number // 50}" / f"folder{number}").mkdir(parents=True)
            for name in range(FILES_IN_EACH):
                (folder / f"file{name}.js").write_text("value = 1\n" * 100)
    (root / ".gitignore").write_text("node_modules\n")
    for arguments in (["init", "-q"], ["add", "-A"]):
        subprocess.run(["git", *arguments], cwd=root, check=True)


async def time_one(runner: Runner, settings: Settings, draft: Draft) -> tuple[float, float]:
    """Give the milliseconds until the first output, and until all is over."""
    began, outputs = time.perf_counter(), []
    spec = CommandSpec("echo", settings, 60, 100, lambda _: outputs.append(time.perf_counter()))
    await runner.run_on_draft(spec, draft.fork(), keeps_writes=True)
    return (outputs[0] - began) * 1000, (time.perf_counter() - began) * 1000


async def measure(root: Path, method: Method) -> None:
    runner, settings = (
        Runner(Folders([root]), root.parent / "home", os.environ, SecretsIndex()),
        Settings(sandbox=method),
    )
    draft = Draft(Buffers())
    draft.write(root / "src/part0/folder0/file0.js", ("value = 2\n",))
    used = shutil.disk_usage(root).used
    first, *later = [await time_one(runner, settings, draft) for _ in range(RUNS + 1)]
    starts, wholes = zip(*later, strict=True)
    print(
        f"{(await runner.confinement(settings)).method}: first start {first[0]:.0f} ms, "
        f"{(shutil.disk_usage(root).used - used) / 1e6:.0f} MB; later {statistics.median(starts):.0f} ms "
        f"({min(starts):.0f} to {max(starts):.0f}), {statistics.median(wholes):.0f} ms to the very end"
    )
    await runner.close()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        project = real_path(Path(temporary)) / "project"
        make_project(project)
        time.sleep(2)  # What has only just changed is looked at again for every command.
        for each in get_args(Method):
            asyncio.run(measure(project, each))
