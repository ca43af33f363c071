"""Measure kognisant-lsp beside pi and opencode: .venv/bin/python -m benchmarks.performance [GROUP...]"""

import argparse
import json
import os
import re
import shutil
import socket
import sys
import tempfile
from collections.abc import Callable
from datetime import UTC, datetime
from pathlib import Path

from benchmarks.performance import first_token, overhead, rewrite, scale, typing_latency
from benchmarks.performance.bench import Bench, Samples
from benchmarks.performance.chart import chart
from benchmarks.performance.peers import install_peers
from benchmarks.performance.report import table
from benchmarks.quality.errors import BenchmarkError
from benchmarks.quality.processes import ROOT, SEARCH_PATH
from benchmarks.quality.results import describe_commit, describe_machine
from kognisant_lsp.core.base.settings_sources import home_folder
from kognisant_lsp.core.models.embedded import catalogue
from kognisant_lsp.core.models.embedded.store import ModelStore
from tests.support.embedded import HOME as TINY_HOME
from tests.support.embedded import small_model_home

FORMAT = 1
RESULTS = Path(__file__).with_name("results.json")
CHART = ROOT / "docs" / "images" / "performance.svg"
PAGE = ROOT / "docs" / "performance.md"
_TABLE = re.compile(r"^\| Measure \| Us \|.*\n(?:\|.*\n)*", re.MULTILINE)
GROUPS: dict[str, Callable[[Bench], None]] = {
    "sizes": overhead.measure_sizes,
    "start": overhead.measure_start,
    "turns": overhead.measure_turns,
    "streams": overhead.measure_streams,
    "long-session": overhead.measure_long_session,
    "typing": typing_latency.measure_typing,
    "projects": scale.measure_projects,
    "hunks": scale.measure_hunks,
    "first-token": lambda bench: first_token.measure_first_token(bench, ModelStore(TINY_HOME).file(catalogue.TINY)),
    "rewrite": lambda bench: rewrite.measure_rewrite(bench, stored_3b_model()),
}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.performance", description="See docs/performance.md.")
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"only these, of {', '.join(GROUPS)}")
    parser.add_argument("--rounds", type=int, default=7, metavar="N")
    parser.add_argument("--publish", action="store_true", help="rewrite results.json, the chart and the table")
    parser.add_argument("--report", action="store_true", help="only print the table of results.json")
    arguments = parser.parse_args()
    if set(arguments.groups) - set(GROUPS) or arguments.rounds < 1:
        parser.error(f"the groups are {', '.join(GROUPS)}, and there must be a round")
    return arguments


def stored_3b_model() -> Path:
    model, store = catalogue.find("SmolLM3-3B"), ModelStore(home_folder(os.environ))
    if not (model and store.has(model)):
        raise BenchmarkError("The group `rewrite` needs SmolLM3-3B: kognisant-lsp run hi --model SmolLM3-3B")
    return store.file(model)


def leave_the_network(groups: list[str]) -> None:
    """Fetch what is needed, and then start again with only loopback, so that no agent can wait on another host."""
    if [name for _, name in socket.if_nameindex()] == ["lo"]:
        return
    if not (bubblewrap := shutil.which("bwrap", path=SEARCH_PATH)):
        raise BenchmarkError("It needs bubblewrap and ripgrep: run scripts/install-programs.")
    install_peers()
    if "first-token" in groups:
        small_model_home()
    isolation = ["--dev-bind", "/", "/", "--unshare-net", "--die-with-parent"]
    os.execv(bubblewrap, [bubblewrap, *isolation, sys.executable, "-m", "benchmarks.performance", *sys.argv[1:]])


def published() -> dict[str, dict[str, object]]:
    return dict(json.loads(RESULTS.read_text("utf-8"))["groups"]) if RESULTS.exists() else {}


def all_samples(groups: dict[str, dict[str, object]]) -> Samples:
    return {measure: values for group in groups.values() for measure, values in dict(group["samples"]).items()}


def publish(groups: dict[str, dict[str, object]]) -> None:
    samples = all_samples(groups)
    RESULTS.write_text(json.dumps({"format": FORMAT, "groups": groups}, indent=1) + "\n", "utf-8")
    CHART.write_text(chart(samples), "utf-8")
    PAGE.write_text(_TABLE.sub(lambda _: f"{table(samples)}\n", PAGE.read_text("utf-8")), "utf-8")


def measure(name: str, rounds: int) -> dict[str, object]:
    facts = {"commit": describe_commit(), "machine": describe_machine(), "date": f"{datetime.now(UTC):%Y-%m-%d}"}
    with tempfile.TemporaryDirectory(prefix="performance-") as folder:
        GROUPS[name](bench := Bench(Path(folder).resolve(), rounds))
    return {**facts, "samples": bench.samples}


def main() -> None:
    arguments = parse_arguments()
    names = [] if arguments.report else arguments.groups or list(GROUPS)
    if "rewrite" in names:
        stored_3b_model()
    if names:
        leave_the_network(names)
    groups = published() if arguments.publish or arguments.report else {}
    for name in names:
        groups[name] = measure(name, arguments.rounds)
        if arguments.publish:
            publish(groups)
    print(table(all_samples(groups)))


if __name__ == "__main__":
    try:
        main()
    except BenchmarkError as error:
        sys.exit(str(error))
