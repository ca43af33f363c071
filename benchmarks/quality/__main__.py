"""Compare kognisant-lsp with aider: .venv/bin/python -m benchmarks.quality [run|verify|report]"""

import argparse
import asyncio
import shutil
import sys
from dataclasses import asdict
from pathlib import Path

from benchmarks.quality.agents import PREPARE, Terms, install_aider
from benchmarks.quality.errors import BenchmarkError
from benchmarks.quality.judge import faults_of
from benchmarks.quality.processes import SEARCH_PATH
from benchmarks.quality.report import report
from benchmarks.quality.results import append_run, read_runs, remaining, require_same_terms
from benchmarks.quality.runner import attempt, folder_for, model_server, say
from benchmarks.quality.task import Task, load_tasks
from kognisant_lsp.core.base.errors import KognisantError

HERE = Path(__file__).parent


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.quality", description="See docs/quality.md.")
    add = parser.add_argument
    add("mode", nargs="?", default="run", choices=["run", "verify", "report"])
    add("--tasks", type=Path, default=HERE / "tasks", metavar="FOLDER")
    add("--task", action="append", default=[], metavar="NAME", help="only this task; may be repeated")
    add("--results", type=Path, default=HERE / "results.jsonl", metavar="FILE")
    add("--only", choices=list(PREPARE))
    add("--limit", type=float, default=150, metavar="SECONDS")
    add("--check", default="python -B -m pytest -q --tb=short", metavar="COMMAND")
    add("--model", default="SmolLM3-3B")
    add("--context-tokens", type=int, default=16384, metavar="N")
    add("--base-url", help="a llama.cpp server to use instead of the embedded one; its key is KOGNISANT_API_KEY")
    add("--download", action="store_true", help="fetch the embedded model if it is not in KOGNISANT_HOME")
    return parser.parse_args()


def verify(tasks: list[Task]) -> int:
    unfit = 0
    for task in tasks:
        faults = faults_of(task)
        unfit += bool(faults)
        print(f"{task.name}: {'; '.join(faults) or 'ok'}", flush=True)
    return 1 if unfit else 0


async def run_all(to_do: list[tuple[Task, str]], terms: Terms, arguments: argparse.Namespace) -> None:
    async with model_server(terms, arguments.base_url, may_download=arguments.download) as server:
        for number, (task, agent) in enumerate(to_do, 1):
            run = await attempt(task, agent, terms, server, folder_for(arguments.results, task, agent))
            append_run(arguments.results, run)
            verdict = "solved" if run["solved"] else "failed"
            say(f"{number}/{len(to_do)} {task.name}, {agent}: {verdict} in {run['seconds']:.0f} s")


def run(arguments: argparse.Namespace) -> None:
    terms = Terms(arguments.model, arguments.context_tokens, arguments.limit, arguments.check)
    agents = [arguments.only] if arguments.only else list(PREPARE)
    runs = read_runs(arguments.results)
    require_same_terms(asdict(terms), runs)
    to_do = remaining(load_tasks(arguments.tasks, arguments.task), agents, runs)
    if not to_do:
        return
    if "us" in agents and not shutil.which("bwrap", path=SEARCH_PATH):
        raise BenchmarkError("Without bubblewrap our check would wait for an approval; run scripts/install-programs.")
    if "aider" in agents:
        install_aider()
    asyncio.run(run_all(to_do, terms, arguments))


def main() -> int:
    arguments = parse_arguments()
    try:
        if arguments.mode == "verify":
            return verify(load_tasks(arguments.tasks, arguments.task))
        if arguments.mode == "run":
            run(arguments)
        print(report(read_runs(arguments.results)))
    except (BenchmarkError, KognisantError) as error:
        say(str(error))
        return 1
    except KeyboardInterrupt:
        say("Stopped. The same command goes on from here.")
        return 130
    return 0


if __name__ == "__main__":
    sys.exit(main())
