"""How a swarm's time falls with its slots, and what a worker's fork costs. The model is scripted.

.venv/bin/python -m benchmarks.swarm [slots | forks]
"""

import asyncio
import statistics
import sys
import tempfile
import time
import tracemalloc
from pathlib import Path

from benchmarks.commands import FILES_IN_EACH, FOLDERS, make_project
from kognisant_lsp.core.base.clock import Clock
from kognisant_lsp.core.workspace.buffers import Buffers
from kognisant_lsp.core.workspace.draft import Draft
from kognisant_lsp.core.workspace.folders import real_path
from tests.support.agent import Agent, edits
from tests.support.swarm import plans, swarm

TASKS, LATENCY_SECONDS, RUNS, FORKS = 8, 2.0, 3, 25


async def time_swarm(folder: Path, slots_by_server: list[int]) -> tuple[float, float]:
    """The seconds from the first worker's start to the last one's merge, and those of the whole turn."""
    agent = Agent(folder / "project", folder / "home")
    agent.clock = Clock()
    servers = [agent.model, *(agent.another_model(f"other{n}") for n in range(1, len(slots_by_server)))]
    work = {f"Change file{n}.txt": edits(f"file{n}.txt", "old", "new") for n in range(TASKS)}
    answer = swarm(plans(**{f"t{n}": goal for n, goal in enumerate(work)}), work)
    for server in servers:
        server.otherwise = lambda request: [lambda: time.sleep(LATENCY_SECONDS), *answer(request)]
    pool = [
        {"name": server.name, "base_url": server.url, "slots": slots}
        for server, slots in zip(servers, slots_by_server, strict=True)
    ]
    rows_at = []
    agent.emit = lambda event: rows_at.append(time.perf_counter()) if event.type == "worker" else None
    files = {f"file{n}.txt": "old\n" for n in range(TASKS)}
    await agent.start(files, models=pool, swarm_models=[server.name for server in servers])
    began = time.perf_counter()
    result = await agent.turn("/agent change every file")
    whole = time.perf_counter() - began
    await agent.close()
    assert len(result.proposal.files) == TASKS
    return rows_at[-1] - rows_at[0], whole


def measure_slots() -> None:
    medians = []
    for slots in ([1], [4, 4]):
        runs = []
        for _ in range(RUNS):
            with tempfile.TemporaryDirectory() as folder:
                runs.append(asyncio.run(time_swarm(real_path(Path(folder)), slots)))
        medians.append([*map(statistics.median, zip(*runs, strict=True))])
        print(f"slots {slots}: the work {medians[-1][0]:.2f} s, the whole turn {medians[-1][1]:.2f} s")
    print("faster by: the work {:.1f}, the whole turn {:.1f}".format(*(a / b for a, b in zip(*medians, strict=True))))


def measure_fork(root: Path, project_files: int, drafted_files: int) -> None:
    paths = [root / f"part0/folder{n // FILES_IN_EACH}/file{n % FILES_IN_EACH}.py" for n in range(drafted_files + 1)]
    draft = Draft(Buffers())
    for path in paths[1:]:
        draft.write(path, ("value = 2\n",))
    forks, merges = [], []
    for _ in range(FORKS):
        began = time.perf_counter()
        fork = draft.copy().fork()
        forks.append(time.perf_counter() - began)
        fork.write(paths[0], ("value = 3\n",))
        began = time.perf_counter()
        draft.copy().absorb(fork)
        merges.append(time.perf_counter() - began)
    tracemalloc.start()
    fork = draft.copy().fork()
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    print(
        f"{project_files:,} files, {drafted_files} drafted: fork {statistics.median(forks) * 1e6:.0f} µs "
        f"and {held / 1000:.1f} KB, merge of one edit {statistics.median(merges) * 1e6:.0f} µs"
    )


def measure_forks() -> None:
    with tempfile.TemporaryDirectory() as temporary:
        small, large = (real_path(Path(temporary)) / name for name in ("small", "large"))
        (small / "part0/folder0").mkdir(parents=True)
        for number in range(FILES_IN_EACH):
            (small / f"part0/folder0/file{number}.py").write_text("value = 1\n")
        make_project(large)
        measure_fork(small, FILES_IN_EACH, 10)
        for drafted_files in (10, 100):
            measure_fork(large, FOLDERS * FILES_IN_EACH, drafted_files)


if __name__ == "__main__":
    for part in sys.argv[1:] or ("slots", "forks"):
        {"slots": measure_slots, "forks": measure_forks}[part]()
