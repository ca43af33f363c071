"""The tables of a results file."""

from collections.abc import Sequence
from statistics import median

from benchmarks.quality.results import Run
from benchmarks.real_fixes.locate import GIVEN


def report(runs: Sequence[Run]) -> str:
    located, attempts = [run for run in runs if "given" in run], [run for run in runs if "agent" in run]
    rows = [
        "| Given | Language | Fixes | In the first request | Within six | Its lines too | Bytes, median and most |",
        "| --- | --- | --- | --- | --- | --- | --- |",
    ]
    for given in GIVEN:
        for language in ("all", *sorted({run["language"] for run in located})):
            if group := [run for run in located if run["given"] == given and language in ("all", run["language"])]:
                sizes = [run["first_bytes"] for run in group if run["first_bytes"]] or [0]
                shares = [*_shares(group, "function_in_request"), " and ".join(_shares(group, "lines_in_request"))]
                cells = [given, language, len(group), *shares, f"{median(sizes):,.0f} and {max(sizes):,}"]
                rows.append(f"| {' | '.join(map(str, cells))} |")
    rows += ["", "| Agent | Solved | Median time of those | Stopped at the limit |", "| --- | --- | --- | --- |"]
    for agent in dict.fromkeys(run["agent"] for run in attempts):
        group = [run for run in attempts if run["agent"] == agent]
        times = [run["seconds"] for run in group if run["solved"]]
        seconds = f"{median(times):.0f} s" if times else ""
        rows.append(
            f"| {agent} | {len(times)} of {len(group)} | {seconds} | {sum(run['timed_out'] for run in group)} |"
        )
    return "\n".join(rows)


def _shares(group: Sequence[Run], key: str) -> list[str]:
    """In the first request, and in any."""
    counts = sum(run[key] == 1 for run in group), sum(run[key] is not None for run in group)
    return [f"{count / len(group):.0%}" for count in counts]
