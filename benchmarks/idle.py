"""What an idle server costs: its share of a core, and whether it has loaded the pipelines' parser or sandbox.

.venv/bin/python -m benchmarks.idle [SECONDS]
"""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

import psutil

from tests.support.lsp_client import LspClient, wait_for
from tests.support.pipelines import approve_pipelines

MOST_PERCENT = 0.1
HEAVY = ("lark", "pydantic_monty")
CASES = {"no pipelines": None, "a pipeline that waits for saves": '// @on("file_saved")\npipeline p { print(1) }\n'}


class IdleServer:
    def __init__(self, folder: Path, source: str | None, stack: ExitStack) -> None:
        (project := folder / "project").mkdir(parents=True)
        if source:
            (project / ".kognisant/pipelines").mkdir(parents=True)
            (project / ".kognisant/pipelines/p.sov").write_text(source)
        self._imports = folder / "imports.txt"
        process = subprocess.Popen(
            [sys.executable, "-X", "importtime", "-m", "kognisant_lsp"],
            env={**os.environ, "KOGNISANT_HOME": str(folder / "home")},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=stack.enter_context(self._imports.open("w")),
        )
        stack.enter_context(process)
        self._process = psutil.Process(process.pid)
        self._client = LspClient(process.stdin, process.stdout)
        stack.callback(self._client.hang_up)
        approve_pipelines(folder / "home", project)
        self._client.initialize([project], {"discover": [], "trusted": True})
        wait_for(self.ticks)

    def ticks(self) -> int:
        return int(self._client.call("kognisant/status", {})["metrics"]["tick_count"])

    def cpu_seconds(self) -> float:
        return sum(self._process.cpu_times()[:4])

    def heavy_modules(self) -> list[str]:
        loaded = {line.rpartition("|")[2].strip() for line in self._imports.read_text().splitlines()}
        return [name for name in HEAVY if name in loaded]


def main(seconds: float) -> int:
    is_met = True
    with tempfile.TemporaryDirectory() as temporary, ExitStack() as stack:
        servers = {name: IdleServer(Path(temporary, name), source, stack) for name, source in CASES.items()}
        before = {name: server.cpu_seconds() for name, server in servers.items()}
        time.sleep(seconds)
        for name, server in servers.items():
            used, heavy = server.cpu_seconds() - before[name], server.heavy_modules()
            percent = 100 * used / seconds
            print(
                f"{name}: {used * 1000:.0f} ms of CPU in {seconds:g} s ({percent:.3f}% of a core), "
                f"{server.ticks()} ticks; loaded {', '.join(heavy) or 'neither parser nor sandbox'}"
            )
            is_met &= percent < MOST_PERCENT and not (heavy and CASES[name] is None)
    return 0 if is_met else 1


if __name__ == "__main__":
    sys.exit(main(float(sys.argv[1]) if sys.argv[1:] else 310))
