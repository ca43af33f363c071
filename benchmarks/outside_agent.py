"""What we add to an outside agent's own start: .venv/bin/python -m benchmarks.outside_agent PROJECT

The agent is the tests' scripted one, whose own start is short and steady, so that the difference can be seen.
"""

import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.performance.agents import Json, Us
from tests.support.outside_agent import ScriptedAgent

RUNS = 7
METHODS = ("overlay", "bound_copy", "restricted_copy")


class WithAgent(Us):
    """The language server, with an editor that says yes."""

    def _text_in(self, message: Json) -> str | None:
        if message.get("method") == "kognisant/approve":
            self._write({"jsonrpc": "2.0", "id": message["id"], "result": {"decision": "once"}})
        return super()._text_in(message)

    def milliseconds_to_answer(self) -> float:
        self.ask("Hello")
        return (self.text_times[0] - self.asked_at) * 1000


def alone(agent: ScriptedAgent, project: Path) -> float:
    """Give the milliseconds from starting the agent directly to its first words."""
    settings, began = agent.settings(), time.perf_counter()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([settings["command"], *settings["args"]], cwd=project, **pipes) as process:
        for number, method in enumerate(("initialize", "session/new", "session/prompt")):
            print(json.dumps({"id": number, "method": method, "params": {}}), file=process.stdin, flush=True)
            process.stdout.readline()
        elapsed = time.perf_counter() - began
        process.communicate()
    return elapsed * 1000


def measure(project: Path, scratch: Path, method: str) -> dict[str, list[float]]:
    agent, home = ScriptedAgent(scratch / "state"), scratch / "user/home"
    home.mkdir(parents=True)
    own = [f"{key} = {json.dumps(value)}" for key, value in agent.settings().items()]
    settings = [f'sandbox = "{method}"', 'model = "scripted-agent"', "[agents.scripted-agent]", *own]
    (home / "config.toml").write_text("\n".join(settings))
    added: dict[str, list[float]] = {"first turn": [], "first, after the prompt was opened": [], "later turn": []}
    for _ in range(RUNS):
        for name in list(added)[:2]:
            with WithAgent(project, home, "http://127.0.0.1:9") as server:
                server.open_session()
                if "opened" in name:
                    server.tell("kognisant/prefill", {"sessionId": "benchmark"})
                    time.sleep(1.5)
                added[name].append(server.milliseconds_to_answer() - alone(agent, project))
                added["later turn"].append(server.milliseconds_to_answer() - alone(agent, project))
    return added


def main(source: Path) -> None:
    for method in METHODS:
        with tempfile.TemporaryDirectory() as folder:
            project = Path(os.path.realpath(folder), "project")
            shutil.copytree(source, project, symlinks=True)
            time.sleep(2)  # What has only just changed is looked at again for every run.
            for name, samples in measure(project, project.parent, method).items():
                print(
                    f"{method}, {name}: {statistics.median(samples):.0f} ms ({min(samples):.0f} to {max(samples):.0f})"
                )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
