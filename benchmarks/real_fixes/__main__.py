"""Undo real fixes, and measure: .venv/bin/python -m benchmarks.real_fixes [find|locate|solve|report]"""

import argparse
import asyncio
import json
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import asdict
from itertools import islice, zip_longest
from pathlib import Path

from benchmarks.quality.agents import PREPARE, Terms, install_aider
from benchmarks.quality.errors import BenchmarkError
from benchmarks.quality.processes import TOOLS
from benchmarks.quality.results import Run, append_run, describe_commit, read_runs
from benchmarks.quality.runner import model_server, say
from benchmarks.real_fixes.fixes import Fix, fixes_in
from benchmarks.real_fixes.locate import GIVEN, locate
from benchmarks.real_fixes.report import report
from benchmarks.real_fixes.solve import solve
from kognisant_lsp.core.base.errors import KognisantError

KEPT = TOOLS / "real_fixes"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.real_fixes", description="See docs/real-fixes.md.")
    add = parser.add_argument
    add("mode", choices=["find", "locate", "solve", "report"])
    add("--repository", nargs=2, action="append", default=[], metavar=("FOLDER", "COMMAND"), help="for find")
    add("--fixes", type=Path, default=KEPT / "fixes.jsonl", metavar="FILE", help="what find has found")
    add("--results", type=Path, default=Path(__file__).with_name("results.jsonl"), metavar="FILE")
    add("--most", type=int, metavar="N", help="fixes: 10 of each repository to find, 20 in all to solve")
    add("--most-lines", type=int, default=5, metavar="N", help="solve only fixes that change no more")
    add("--jobs", type=int, default=1, metavar="N", help="for locate")
    add("--only", choices=list(PREPARE))
    add("--limit", type=float, default=180, metavar="SECONDS")
    add("--model", default="SmolLM3-3B")
    return parser.parse_args()


def find(arguments: argparse.Namespace) -> None:
    for folder, command in arguments.repository:
        for fix in islice(fixes_in(Path(folder).resolve(), command), arguments.most or 10):
            append_run(arguments.fixes, asdict(fix))
            say(f"{fix.name}: {fix.function}")


def read_fixes(path: Path, most_lines: float = float("inf")) -> list[Fix]:
    """Give each repository's newest, then each one's next, and so on."""
    fixes = [Fix(**{key: value for key, value in row.items() if key != "format"}) for row in read_runs(path)]
    if not fixes:
        raise BenchmarkError(f"There are no fixes in {path}; run find first.")
    fixes = [each for each in {fix.name: fix for fix in fixes}.values() if each.changed_lines <= most_lines]
    repositories = sorted({fix.repository for fix in fixes})
    rounds = zip_longest(*([fix for fix in fixes if fix.repository == each] for each in repositories))
    return [fix for each in rounds for fix in each if fix]


def record(arguments: argparse.Namespace, fix: Fix, run: Run) -> None:
    append_run(arguments.results, {"fix": fix.name, "language": fix.language, "commit": describe_commit(), **run})
    say(f"{fix.name}: {json.dumps(dict(islice(run.items(), 6)))}")


def locate_all(arguments: argparse.Namespace) -> None:
    done = {(run["fix"], run.get("given")) for run in read_runs(arguments.results)}
    fixes = read_fixes(arguments.fixes)[: arguments.most]
    to_do = [(fix, given) for fix in fixes for given in GIVEN if (fix.name, given) not in done]
    with ThreadPoolExecutor(arguments.jobs) as threads:
        for (fix, _), run in zip(to_do, threads.map(lambda each: locate(*each), to_do), strict=True):
            record(arguments, fix, run)


async def solve_all(arguments: argparse.Namespace) -> None:
    done = {(run["fix"], run.get("agent")) for run in read_runs(arguments.results)}
    agents, terms = (
        [arguments.only] if arguments.only else list(PREPARE),
        Terms(arguments.model, 16384, arguments.limit, ""),
    )
    if "aider" in agents:
        install_aider()
    async with model_server(terms, None, may_download=False) as server:
        for fix in read_fixes(arguments.fixes, arguments.most_lines)[: arguments.most or 20]:
            for agent in (each for each in agents if (fix.name, each) not in done):
                kept = KEPT / arguments.results.stem / f"{fix.name}-{agent}"
                record(arguments, fix, await solve(fix, agent, terms, server, kept))


def main() -> None:
    arguments = parse_arguments()
    if arguments.mode == "find":
        return find(arguments)
    if arguments.mode == "locate":
        locate_all(arguments)
    elif arguments.mode == "solve":
        asyncio.run(solve_all(arguments))
    return print(report(read_runs(arguments.results)))


if __name__ == "__main__":
    try:
        main()
    except (BenchmarkError, KognisantError) as error:
        sys.exit(str(error))
