"""A command's output, its limits and its end."""

import os
import re

import psutil
import pytest

from kognisant_lsp.core.workspace.execution.output import ClippedOutput
from tests.core.turn.shell.helpers import last_result, python, results, runs, start_with_full_profile, told
from tests.support.agent import eventually
from tests.support.model_server import calls


@pytest.mark.parametrize(
    ("command", "expected", "state"),
    [
        ("sleep 600 | cat", "[timed out after 0.5 s]", "failed"),
        ("sleep 600 & echo started", "0]\n[Background processes were ended with the command: sleep.", "done"),
        ("[[ -n $BASH ]] && cat <(echo bash)", "bash\n[exit code 0]", "done"),
        ("seq 300000", "bytes left out.]", "done"),
        ("head -c 5000 /dev/zero", "[5,000 bytes of binary output.]", "done"),
        ("printf '\\033[31mred\\033[0m' >&2; exit 3", "red\n[exit code 3]", "failed"),
    ],
)
async def test_an_unruly_command_costs_one_call(any_method, command, expected, state):
    await any_method.start()
    any_method.model.will(runs(command, timeout=0.5 if "timed" in expected else 60))
    await any_method.turn()
    assert (
        expected in last_result(any_method)
        and len(last_result(any_method)) < 20_000
        and any_method.seen("tool")[-1].state == state
    )


async def test_the_full_profile_can_read_the_middle_of_a_long_output(unconfined):
    await start_with_full_profile(unconfined)
    offset = sum(len(f"{number}\n") for number in range(1, 70_000))

    def reads_on(_):
        return calls("read_output", id=re.search(r"with id (\w+)", last_result(unconfined))[1], offset=offset)

    unconfined.model.will(runs("seq 140000; sleep 60 & exit 3"), reads_on)
    await unconfined.turn()
    clipped, middle = results(unconfined)
    assert "\n140000\n[exit code 3]\n" in clipped and clipped.endswith("The process tool keeps one running.]")
    assert "\n70000\n" not in clipped and middle.startswith("70000\n70001\n")


async def test_all_output_reaches_the_editor_while_the_command_runs(unconfined):
    await unconfined.start()
    go = unconfined.root.parent / "go"
    unconfined.model.will(runs(f"printf 'one\\n\\033[1mtwö\\n'; until [ -e {go} ]; do sleep 0.05; done; printf end"))
    running = unconfined.begin()
    await eventually(lambda: any(event.detail == "twö" for event in unconfined.seen("tool")))
    go.touch()
    await running
    assert "".join(event.output or "" for event in unconfined.seen("tool")) == "one\ntwö\nend"
    assert unconfined.seen("tool")[-1].state == "done"


async def test_a_daemon_ends_with_its_command(any_method):
    await any_method.start()
    assert "ended with the command: sleep" in await told(any_method, f"(setsid sleep 60.{os.getpid()} &); sleep 0.1")
    assert not [
        each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == ["sleep", f"60.{os.getpid()}"]
    ]


@pytest.mark.parametrize(
    ("command", "expected"),
    [
        ("for n in $(seq 30); do sleep 60 & done; wait", "[had over 20 processes at once (sandbox_processes)]"),
        (python("import time; a = b'1' * 150_000_000; time.sleep(60)"), "[used over 0.1 GB of memory"),
    ],
)
async def test_memory_and_processes_are_capped(confined, command, expected):
    await confined.start(sandbox_processes=20, sandbox_memory_gb=0.1)
    assert expected in await told(confined, command)


@pytest.mark.parametrize("size", [1, 7, 10_000])
def test_a_progress_bar_leaves_its_last_frame_however_it_is_cut(size):
    stream = b"first\r\n" + b"".join(b"\r\x1b[K%d%%" % n for n in range(101)) + b"\r\nlast\r"
    output = ClippedOutput(60)
    for start in range(0, len(stream), size):
        output.feed(stream[start : start + size])
    assert output.text() == "first\n100%\nlast"


async def test_a_flood_is_stopped(any_method):
    await any_method.start()
    any_method.model.will(runs("yes"))
    await any_method.turn()
    assert last_result(any_method).endswith("[printed over 100 MB]")


async def test_cancel_ends_the_command_and_its_children(any_method):
    await any_method.start()
    any_method.model.will(runs("sleep 601 & echo started; wait"))
    running = any_method.begin(turn_id="t")
    await eventually(lambda: any(box.detail == "started" for box in any_method.seen("tool")))
    children = psutil.Process().children(recursive=True)
    any_method.runtime.scheduler.cancel("t")
    assert (await running).status == "cancelled" and len(children) >= 2

    def is_alive(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE and "sleep 601" in " ".join(process.cmdline())
        except psutil.NoSuchProcess:
            return False

    await eventually(lambda: not any(map(is_alive, children)))


async def test_a_failed_turn_leaves_no_record_of_its_commands(unconfined):
    await unconfined.start()
    unconfined.model.will(runs("true"), 400)
    await unconfined.turn(expect="failed")
    assert not (unconfined.root / ".kognisant/memory.md").exists()
