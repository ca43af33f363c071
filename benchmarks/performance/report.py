"""The samples as a table against the targets."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from benchmarks.performance.bench import Samples


@dataclass(frozen=True)
class Target:
    title: str
    unit: str
    measure: str
    most: float
    """In the unit, or as a multiple of `against`."""
    against: str | None = None
    ours: str = "us"
    against_measure: str | None = None


_LARGE = {"against": "10000 files", "ours": "100000 files"}
TARGETS = (
    Target('Request for "hi"', "bytes", "bytes for hi", 300),
    Target("Request for an edit", "bytes", "bytes for edit", 3600),
    Target("The same, `full` profile", "bytes", "bytes for edit", 0.35, "opencode", "us, full profile"),
    Target("Request for a code action", "bytes", "bytes for an action", 1000),
    Target("First token, cold cache", "s", "first token, cold", 0.7, "pi"),
    Target("First token, cold cache", "s", "first token, cold", 0.15, "opencode"),
    Target("The same, prefilled", "s", "first token, cold", 0.7, "pi", "us, prefilled"),
    Target("Read with a warm cache", "tokens", "tokens read, warm", 1, "last reply and new message"),
    Target("Small change on the 3B model", "s", "small change", 0.5, "plain rewrite"),
    Target("The same, prefilled", "s", "small change", 0.5, "plain rewrite", "us, prefilled"),
    Target("Reading 256 tokens on the best engine", "s", "reading a prompt", 0.55, "the package"),
    Target("Start", "ms", "start", 1.15, "bare pygls"),
    Target("Start", "ms", "start", 0.6, "pi"),
    Target("Prompt to request, warm", "ms", "prompt to request", 1, "pi"),
    Target("Token to client", "ms", "token to client", 1, "pi"),
    Target("CPU for 20,000 chunks", "s", "cpu for 20000 chunks", 0.15, "opencode"),
    Target("CPU for 200,000, against 20,000", "s", "cpu for 200000 chunks", 10, "us", "us", "cpu for 20000 chunks"),
    Target("Memory after a turn", "MiB", "memory", 0.5, "pi"),
    Target("Memory after 1,000 turns", "MiB", "memory in a long session", 1.1, "turn 1", "turn 1000"),
    Target("Code action while streaming, 99%", "ms", "code action", 10),
    Target("Keystroke while streaming, 99%", "ms", "keystroke", 10),
    Target("The same, sent as Neovim does", "ms", "keystroke in Neovim", 10),
    Target("Start with 100,000 files", "ms", "start in a large project", 1.2, **_LARGE),
    Target("First turn with 100,000 files", "ms", "first turn in a large project", 1.2, **_LARGE),
    Target("The same, prefilled", "ms", "prefilled turn in a large project", 1.2, **_LARGE),
    Target("Later turn with 100,000 files", "ms", "turn in a large project", 1.2, **_LARGE),
    Target("First turn, with the index built", "ms", "turn with an index", 1.2, **_LARGE),
    Target("Query of that index", "ms", "index query", 100, ours="100000 files"),
    Target("Search in 100,000 files", "ms", "search", 1.5, "rg"),
    Target("200 hunks in 20,000 lines", "ms", "merge and apply", 12, "20 hunks", "200 hunks"),
)


def table(samples: Samples) -> str:
    rows = [_row(target, samples) for target in TARGETS if target.measure in samples]
    return "\n".join(["| Measure | Us | Against | Ratio | Target | Result |", "|" + " --- |" * 6, *rows])


def figure(value: float) -> str:
    return f"{value:,.0f}" if value >= 100 or value == round(value) else f"{value:.{1 if value >= 10 else 2}f}"


def verdict(ours: Sequence[float], limits: Sequence[float]) -> str:
    """`limits` is what each run of the other side allows us."""
    if max(ours) <= min(limits):
        return "met"
    if min(ours) <= max(limits):
        return "tie"
    return f"**missed** by {median(ours) / median(limits) - 1:.0%}"


def _row(target: Target, samples: Samples) -> str:
    ours = samples[target.measure][target.ours]
    if target.against is None:
        against, ratio, goal, limits = "", "", f"{target.most:,g}", [target.most]
    else:
        theirs = samples[target.against_measure or target.measure][target.against]
        against = f"{target.against}: {_spread(theirs)}"
        ratio, goal = f"{median(ours) / median(theirs):.2f}×", f"{target.most:g}×"
        limits = [target.most * each for each in theirs]
    cells = [f"{target.title}, {target.unit}", _spread(ours), against, ratio, goal, verdict(ours, limits)]
    return f"| {' | '.join(cells)} |"


def _spread(values: Sequence[float]) -> str:
    low, high = figure(min(values)), figure(max(values))
    return figure(median(values)) + ("" if low == high else f" ({low}–{high})")
