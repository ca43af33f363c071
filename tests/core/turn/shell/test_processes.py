"""A command's output, its limits and its end."""

import psutil
import pytest

from tests.core.turn.shell.helpers import last_result, runs
from tests.support.agent import eventually


@pytest.mark.parametrize(
    ("command", "told", "state"),
    [
        ("sleep 600 | cat", "[timed out after 2 s]", "failed"),
        ("sleep 600 & echo started", "started\n[exit code 0]", "done"),
        ("seq 300000", "bytes left out.]", "done"),
        ("head -c 5000 /dev/zero", "[5,000 bytes of binary output.]", "done"),
        ("printf '\\033[31mred\\033[0m' >&2; exit 3", "red\n[exit code 3]", "failed"),
    ],
)
async def test_an_unruly_command_costs_one_call(either, command, told, state):
    await either.start()
    either.model.will(runs(command, timeout=2 if "timed" in told else 60))
    await either.turn()
    assert told in last_result(either) and len(last_result(either)) < 20_000 and either.seen("tool")[-1].state == state


async def test_all_output_reaches_the_editor_while_the_command_runs(mirrored):
    await mirrored.start()
    go = mirrored.root.parent / "go"
    mirrored.model.will(runs(f"printf 'one\\n\\033[1mtwö\\n'; until [ -e {go} ]; do sleep 0.05; done; printf end"))
    running = mirrored.begin()
    await eventually(lambda: any(event.detail == "twö" for event in mirrored.seen("tool")))
    go.touch()
    await running
    assert "".join(event.output or "" for event in mirrored.seen("tool")) == "one\ntwö\nend"
    assert mirrored.seen("tool")[-1].state == "done"


async def test_a_flood_is_stopped(either):
    await either.start()
    either.model.will(runs("yes"))
    await either.turn()
    assert last_result(either).endswith("[printed over 100 MB]")


async def test_cancel_ends_the_command_and_its_children(either):
    await either.start()
    either.model.will(runs("sleep 601 & echo started; wait"))
    running = either.begin(turn_id="t")
    await eventually(lambda: any(box.detail == "started" for box in either.seen("tool")))
    children = psutil.Process().children(recursive=True)
    either.runtime.conductor.cancel("t")
    assert (await running).status == "cancelled" and len(children) >= 2

    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE and "sleep 601" in " ".join(process.cmdline())
        except psutil.NoSuchProcess:
            return False

    await eventually(lambda: not any(map(is_alive, children)))


async def test_a_failed_turn_leaves_no_record_of_its_commands(mirrored):
    await mirrored.start()
    mirrored.model.will(runs("true"), 400)
    await mirrored.turn(expect="failed")
    assert not (mirrored.root / ".kognisant/memory.md").exists()
