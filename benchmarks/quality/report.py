"""The results as Markdown."""

import math
import random
from collections.abc import Callable, Iterable
from statistics import median, quantiles

from benchmarks.quality.errors import BenchmarkError
from benchmarks.quality.results import Run

TARGET_POINTS = 10
TARGET_TIME_RATIO = 0.5
RESAMPLES = 10_000
AGENTS = {"us": "kognisant-lsp", "aider": "aider"}
Pair = tuple[Run, Run]
"""Our run of a task, and aider's."""


def lead_in_points(pairs: list[Pair]) -> float:
    return 100 * sum(ours["solved"] - theirs["solved"] for ours, theirs in pairs) / len(pairs)


def time_ratio(pairs: list[Pair]) -> float:
    return float(median(ours["seconds"] for ours, _ in pairs) / median(theirs["seconds"] for _, theirs in pairs))


def interval(pairs: list[Pair], measure: Callable[[list[Pair]], float]) -> tuple[float, float]:
    """The middle 95% of the measure, over samples of whole tasks drawn with replacement."""
    chance = random.Random(0)
    cuts = quantiles((measure(chance.choices(pairs, k=len(pairs))) for _ in range(RESAMPLES)), n=40)
    return cuts[0], cuts[-1]


def mcnemar(only_ours: int, only_theirs: int) -> float:
    """The exact, two-sided chance of so uneven a split between agents that are equally good."""
    split = only_ours + only_theirs
    return min(1.0, 2 * sum(math.comb(split, k) for k in range(min(only_ours, only_theirs) + 1)) / (1 << split))


def report(runs: list[Run]) -> str:
    if not runs:
        raise BenchmarkError("There are no results yet.")
    tasks: dict[str, dict[str, Run]] = {}
    for run in runs:
        tasks.setdefault(run["task"], {})[run["agent"]] = run
    pairs = [(both["us"], both["aider"]) for both in tasks.values() if len(both) == 2]
    sections = [_setting(runs), _by_task(tasks)]
    if pairs:
        sections += [_totals(pairs), _targets(pairs)]
    if unpaired := len(tasks) - len(pairs):
        sections.append(f"Tasks that only one agent has run, which no total counts: {unpaired}.")
    return "\n\n".join([*sections, *_warnings(runs)])


def _table(*rows: Iterable[object]) -> str:
    head, *body = [[str(cell).replace("|", "\\|") for cell in row] for row in rows]
    return "\n".join(f"| {' | '.join(row)} |" for row in [head, ["---"] * len(head), *body])


def _setting(runs: list[Run]) -> str:
    terms = runs[0]["terms"]
    versions = {
        f"{AGENTS[run['agent']]} {run['version']}" + (f" ({run['commit']})" if run["agent"] == "us" else "")
        for run in runs
    }
    machines = "; ".join(sorted({run["machine"] for run in runs}))
    return f"{terms['model']}, {terms['limit_seconds']:g} s a run, on {machines}. {', '.join(sorted(versions))}."


def _by_task(tasks: dict[str, dict[str, Run]]) -> str:
    rows = []
    for name, both in sorted(tasks.items()):
        either = next(iter(both.values()))
        rows.append([f"{name}: {either['title']}", *(cell for agent in AGENTS for cell in _cells(both.get(agent)))])
    return _table(["Task", *(cell for agent in AGENTS.values() for cell in (agent, "Time", "Requests"))], *rows)


def _cells(run: Run | None) -> list[object]:
    if run is None:
        return ["not run", "", ""]
    time = f"{run['seconds']:.0f} s" + (" (limit)" if run["timed_out"] else "")
    return ["**solved**" if run["solved"] else "failed", time, run["requests"]]


def _totals(pairs: list[Pair]) -> str:
    def row(label: str, among: list[Pair], cell: Callable[[list[Run]], object]) -> list[object]:
        return [label, *(cell(list(runs)) for runs in zip(*among, strict=True))]

    def solved(runs: list[Run]) -> str:
        return f"{sum(run['solved'] for run in runs)} of {len(runs)}"

    def time(runs: list[Run]) -> str:
        return f"{median(run['seconds'] for run in runs):.1f} s"

    rows = [row("Solved", pairs, solved)]
    for kind in sorted({ours["kind"] for ours, _ in pairs}):
        rows.append(row(f"Solved: {kind}", [pair for pair in pairs if pair[0]["kind"] == kind], solved))
    rows.append(row("Median time", pairs, time))
    if shared := [pair for pair in pairs if all(run["solved"] for run in pair)]:
        rows.append(row(f"Median time on the {len(shared)} that both solved", shared, time))
    rows.append(row("Stopped at the limit", pairs, lambda runs: sum(run["timed_out"] for run in runs)))
    return _table(["", *AGENTS.values()], *rows)


def _targets(pairs: list[Pair]) -> str:
    lead, ratio = lead_in_points(pairs), time_ratio(pairs)
    only_ours = sum(ours["solved"] > theirs["solved"] for ours, theirs in pairs)
    only_theirs = sum(ours["solved"] < theirs["solved"] for ours, theirs in pairs)
    table = _table(
        ["Target", "Measured", "95% interval", "Verdict"],
        [
            f"{TARGET_POINTS} points more solved",
            f"{lead:+.0f} points",
            "{:+.0f} to {:+.0f}".format(*interval(pairs, lead_in_points)),
            "met" if lead >= TARGET_POINTS else "not met",
        ],
        [
            f"At most {TARGET_TIME_RATIO} of aider's median time",
            f"{ratio:.2f}",
            "{:.2f} to {:.2f}".format(*interval(pairs, time_ratio)),
            "met" if ratio <= TARGET_TIME_RATIO else "not met",
        ],
    )
    return (
        f"{table}\n\nn = {len(pairs)} tasks, one run each. Only kognisant-lsp solved {only_ours} and only aider "
        f"{only_theirs} (exact McNemar test, p = {mcnemar(only_ours, only_theirs):.2g})."
    )


def _warnings(runs: list[Run]) -> list[str]:
    signs: dict[str, Callable[[Run], object]] = {
        "The model reasoned in": lambda run: run["reasoning_characters"],
        "The model was never asked in": lambda run: not run["requests"],
        "Another host was asked for, and refused, in": lambda run: run["refused_hosts"],
    }
    found = {words: [f"{run['task']} ({run['agent']})" for run in runs if sign(run)] for words, sign in signs.items()}
    return [f"**{words}** {', '.join(names)}." for words, names in found.items() if names]
