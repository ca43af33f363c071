"""Real processes on one home folder and project."""

import subprocess
import sys

from kognisant_lsp.core.memory.facts import Facts
from kognisant_lsp.core.memory.learning import Learning
from kognisant_lsp.core.memory.self_model import SelfModelStore
from kognisant_lsp.core.storage.thinking import ThinkingRecords
from kognisant_lsp.core.storage.traces import Traces
from kognisant_lsp.core.storage.trust import TrustStore
from tests.support.stored import saved_traces

WRITER = """
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from kognisant_lsp.core.memory import facts
from kognisant_lsp.core.memory import learning
from kognisant_lsp.core.memory import self_model
from kognisant_lsp.core.storage import files as store
from kognisant_lsp.core.storage import thinking
from kognisant_lsp.core.storage import traces
from kognisant_lsp.core.storage import trust
from kognisant_lsp.core.base.clock import Clock

home, root, name, turns = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3], int(sys.argv[4])
state, clock, warn = store.ProjectState(root), Clock(), sys.stderr.write

def turn(n):
    self_model.SelfModelStore(home, clock, warn).record(self_model.TurnOutcome("m", self_model.Verdict.SUCCESS))
    facts.Facts(state, warn).add([f"{name} {n}"])
    thinking.ThinkingRecords(state, clock, warn).add("s", [f"{name} {n}"], 1, "")
    learning.Learning(state, clock, warn).observe(learning.Observed.DENIAL, "git push")
    traces.Traces(home, root, warn).add({"turn": f"{name} {n}"})
    trust.TrustStore(home, warn).set(root / f"{name} {n}", True)
    return f"{name} {n}"

print("ready", flush=True)
sys.stdin.read()
with ThreadPoolExecutor(2) as pool:
    for saved in pool.map(turn, range(turns)):
        print(saved, flush=True)
"""


def start(home, state, name, turns):
    command = [sys.executable, "-c", WRITER, home, state.root, name, str(turns)]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def release(*writers):
    assert all(writer.stdout.readline() == "ready\n" for writer in writers)
    for writer in writers:
        writer.stdin.close()


def assert_holds(saved, home, state, clock):
    notices = []
    warn = notices.append
    assert SelfModelStore(home, clock, warn).load().total_executions >= len(saved)
    assert set(Facts(state, warn).all()) >= saved
    assert {entry.steps[0] for entry in ThinkingRecords(state, clock, warn).entries("s")} >= saved
    assert {trace["turn"] for trace in saved_traces(Traces(home, state.root, warn))} >= saved
    assert all(TrustStore(home, warn).is_trusted(state.root / turn) for turn in saved)
    assert Learning(state, clock, warn).candidates()[0].times >= len(saved) and not notices


def test_two_processes_lose_no_update(home, state, clock):
    with start(home, state, "a", 15) as first, start(home, state, "b", 15) as second:
        release(first, second)
        saved = {*first.stdout.read().splitlines(), *second.stdout.read().splitlines()}
    assert len(saved) == 30
    assert_holds(saved, home, state, clock)


def test_a_killed_writer_leaves_files_that_open_and_no_lock(home, state, clock):
    saved = set()
    for name in "abc":
        with start(home, state, name, 1000) as writer:
            release(writer)
            saved |= {writer.stdout.readline().strip() for _ in range(2)}
            writer.kill()
        assert_holds(saved, home, state, clock)
