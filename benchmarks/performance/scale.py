"""What a large project and a large proposal cost."""

import shutil
import subprocess
import time
from pathlib import Path
from statistics import median

from benchmarks.performance.agents import Us
from benchmarks.performance.bench import EDIT, Bench
from benchmarks.performance.hunks import merge_and_apply_seconds
from benchmarks.quality.errors import BenchmarkError
from benchmarks.quality.processes import SEARCH_PATH
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.folders import Folders
from kognisant_lsp.core.workspace.index import builder
from kognisant_lsp.core.workspace.index.code_index import CodeIndex
from kognisant_lsp.core.workspace.index.terms import query_of
from tests.support.model_server import ModelServer, calls, says

_FILES_A_FOLDER, _TURNS, _TYPING_SECONDS = 100, 5, 3
_PATTERN, _MATCHES = r"def step_777\d\(", 10


def measure_projects(bench: Bench) -> None:
    projects = {f"{files} files": _project_of(bench, files) for files in (10_000, 100_000)}
    for name, project in bench.interleaved(list(projects.items())):
        with ModelServer() as model, Us(project, bench.home(), model.url) as us:
            us.open_session()
            bench.note("start in a large project", name, (time.perf_counter() - us.started_at) * 1000)
            session = _new_session()
            bench.note("first turn in a large project", name, _edit_seconds(us, model, session) * 1000)
            later = median(_edit_seconds(us, model, session) for _ in range(_TURNS))
            bench.note("turn in a large project", name, later * 1000)
            if name == "100000 files":
                bench.note("search", us.name, _search_seconds(us, model) * 1000)
                bench.note("search", "rg", _ripgrep_seconds(project) * 1000)
    for name, project in bench.interleaved(list(projects.items())):
        with ModelServer() as model, Us(project, bench.home(), model.url) as us:
            us.open_session()
            us.tell("kognisant/prefill", {"sessionId": (session := _new_session())})
            time.sleep(_TYPING_SECONDS)
            bench.note("prefilled turn in a large project", name, _edit_seconds(us, model, session) * 1000)
    _measure_with_an_index(bench, projects)


def _measure_with_an_index(bench: Bench, projects: dict[str, Path]) -> None:
    home = bench.home()
    indexes = {name: CodeIndex(Folders([project]), home) for name, project in projects.items()}
    for name, project in projects.items():
        indexes[name].close()  # So that it starts no build of its own.
        indexes[name].database_of(project).parent.mkdir(parents=True, exist_ok=True)
        started = time.perf_counter()
        builder.update(project, indexes[name].database_of(project))
        bench.note("building the index", name, time.perf_counter() - started)
    for name, project in bench.interleaved(list(projects.items())):
        started = time.perf_counter()
        hits = indexes[name].search(Buffers(), query_of((f"{EDIT} Each step returns the wrong value.", 1)), 1)
        bench.note("index query", name, (time.perf_counter() - started) * 1000)
        if hits[0].entry.name != "subtotal":
            raise BenchmarkError("The index did not find what is there.")
        with ModelServer() as model, Us(project, home, model.url) as us:
            us.open_session()
            bench.note("turn with an index", name, _edit_seconds(us, model, _new_session()) * 1000)


def measure_hunks(bench: Bench) -> None:
    merge_and_apply_seconds(2_000, 20)
    for lines, hunks in bench.interleaved([(2_000, 20), (20_000, 200)]):
        bench.note("merge and apply", f"{hunks} hunks", merge_and_apply_seconds(lines, hunks) * 1000)


def _project_of(bench: Bench, files: int) -> Path:
    project = bench.project()
    for number in range(files):
        folder = project / "packages" / f"p{number // _FILES_A_FOLDER**2}" / f"m{number // _FILES_A_FOLDER}"
        if not number % _FILES_A_FOLDER:
            folder.mkdir(parents=True)
        (folder / f"f{number}.py").write_text(f"def step_{number}(value):\n    return value + {number}\n")
    return project


def _new_session() -> str:
    """Only a conversation's first message gets a map of the project, and the project keeps its conversations."""
    return f"session-{time.time_ns()}"


def _edit_seconds(us: Us, model: ModelServer, session: str) -> float:
    model.will(calls("edit_file", path="shop/cart.py", old_text="= 495", new_text="= 595"), says("Done."))
    us.turn("kognisant/turn", {"message": f"{EDIT} It is in cart.py.", "sessionId": session})
    seconds = time.perf_counter() - us.asked_at
    us.call("kognisant/reject", {"proposalId": us.result["proposal"]["id"]})
    return seconds


def _search_seconds(us: Us, model: ModelServer) -> float:
    """From the end of the model's call to the request that holds its result."""
    times: list[float] = []

    def mark() -> None:
        times.append(time.perf_counter())

    model.will([mark, *calls("search", pattern=_PATTERN)], [mark, *says("Found.")])
    us.ask("Search for the steps.")
    if model.requests[-1]["messages"][-1]["content"].count("def step_") != _MATCHES:
        raise BenchmarkError("The search did not find what is there.")
    return times[1] - times[0]


def _ripgrep_seconds(project: Path) -> float:
    command = [shutil.which("rg", path=SEARCH_PATH) or "rg", "--no-config", "--line-number", _PATTERN, str(project)]
    started = time.perf_counter()
    subprocess.run(command, capture_output=True, check=True)
    return time.perf_counter() - started
