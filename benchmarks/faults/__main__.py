"""Random sequences of work and faults: .venv/bin/python -m benchmarks.faults [--first N] [--count N]"""

import argparse
import json
import sys
from collections import Counter
from pathlib import Path

from benchmarks.faults.runner import run_seeds


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.faults", description="See docs/faults.md.")
    add = parser.add_argument
    add("--first", type=int, default=0, metavar="SEED")
    add("--count", type=int, default=10_000, metavar="N")
    add("--results", type=Path, metavar="FILE", help="keeps the seeds that passed, which are then not run again")
    add("--scratch", type=Path, metavar="FOLDER", help="where the projects go; /dev/shm spares the waits for a disk")
    add("--replay", type=int, metavar="SEED", help="run this one alone and print its steps")
    return parser.parse_args()


def passed_earlier(results: Path | None) -> dict[int, dict[str, int]]:
    rows = map(json.loads, results.read_text().splitlines() if results and results.exists() else ())
    return {row["seed"]: row["tally"] for row in rows}


def main() -> int:
    arguments = parse_arguments()
    if arguments.replay is not None:
        (record,) = run_seeds([arguments.replay], arguments.scratch)
        print(record.failure() if record.violation else "\n".join([*record.log, "It passed."]))
        return bool(record.violation)
    seeds = range(arguments.first, arguments.first + arguments.count)
    passed, failed = passed_earlier(arguments.results), []
    for record in run_seeds([seed for seed in seeds if seed not in passed], arguments.scratch):
        if record.violation:
            failed.append(record.seed)
            print(record.failure(), end="\n\n", flush=True)
            continue
        passed[record.seed] = record.tally
        if arguments.results:
            with arguments.results.open("a") as file:
                print(json.dumps({"seed": record.seed, "tally": record.tally}), file=file)
    for kind, count in sorted(sum((Counter(passed.get(seed)) for seed in seeds), Counter()).items()):
        print(f"{count:>9,} {kind}")
    print(f"{len(seeds) - len(failed):,} of {len(seeds):,} sequences passed." + f" Failed: {failed}" * bool(failed))
    return bool(failed)


if __name__ == "__main__":
    sys.exit(main())
