"""Try code actions on a real model, in a project of your choice, and print what each proposes.

    .venv/bin/python benchmarks/code_actions.py PROJECT ACTION:FILE:LINE[-LINE]... [--check COMMAND]

It uses the model of your settings, or KOGNISANT_MODEL=embedded, and works on a copy of PROJECT. The check runs in that
copy once a proposal is accepted, and the model never sees it. Whether a proposal does what was asked is left to
its reader.
"""

import argparse
import asyncio
import shutil
import tempfile
import time
from pathlib import Path

from kognisant_lsp.cli.door import TerminalDoor
from kognisant_lsp.core.base.turns import Focus, TurnRequest
from kognisant_lsp.core.context.code_actions import BUILT_IN
from kognisant_lsp.core.runtime import Runtime
from kognisant_lsp.core.workspace.disk import read_lines
from kognisant_lsp.core.workspace.folders import Folders, real_path


def request_for(trial: str, project: Path) -> TurnRequest:
    name, file, lines = trial.split(":")
    first, _, last = lines.partition("-")
    span = range(int(first) - 1, int(last) if last else int(first) - 1)
    action = next(each for each in BUILT_IN if each.id == name)
    return action.request(Focus(project / file, read_lines(project / file), span))


async def outcome_of(runtime: Runtime, trial: str, check: str | None) -> str:
    started = time.monotonic()
    result = await runtime.turn(request_for(trial, runtime.folders.first))
    seconds = f"{time.monotonic() - started:.0f} s"
    print(f"\n===== {trial}\n{result.error or ''}", flush=True)
    if result.proposal is None:
        print(result.text, flush=True)
        return f"{'failed' if result.error else 'no proposal'} | {seconds}"
    print(*(file.diff for file in result.proposal.files), *result.proposal.notes, sep="\n", flush=True)
    await runtime.review.accept(result.proposal.id)
    if check is None:
        return f"proposed | {seconds}"
    checking = await asyncio.create_subprocess_shell(check, cwd=runtime.folders.first)
    return f"proposed, and the check {'fails' if await checking.wait() else 'passes'} | {seconds}"


async def main(source: Path, trials: list[str], check: str | None) -> None:
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        project = real_path(Path(folder)) / source.name
        runtime = Runtime(TerminalDoor(), Folders([project]))
        for trial in trials:
            shutil.rmtree(project, ignore_errors=True)
            shutil.copytree(source, project, symlinks=True)
            rows.append(f"| {trial} | {await outcome_of(runtime, trial, check)} |")
        await runtime.close()
    print("\n".join(rows))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("project", type=Path)
    parser.add_argument("trials", nargs="+")
    parser.add_argument("--check")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.project.resolve(), arguments.trials, arguments.check))
