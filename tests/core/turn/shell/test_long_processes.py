"""A server that the model keeps running on the draft: who can reach it, what it sees, and when it ends."""

import os
import re
import socket

import psutil
import pytest

from tests.core.turn.shell.helpers import PYTHON, last_result, results, runs, snapshot, start_with_full_profile
from tests.support.agent import edits, eventually
from tests.support.model_server import calls
from tests.support.swarm import plans, requests_of, swarm

SERVER = """
import os, socket
server = socket.create_server(("127.0.0.1", 0))
open("written", "w").write("x")
print("port", server.getsockname()[1], "in", os.getcwd())
while True:
    with server.accept()[0] as client:
        print("visited")
        client.sendall(open("page").read().encode())
"""
CLIENT = """
import socket, sys
for port in sys.argv[1:]:
    client = socket.socket()
    print("refused" if client.connect_ex(("127.0.0.1", int(port))) else client.recv(99).decode())
"""
FILES = {"web/server.py": SERVER, "web/page": "saved", "client.py": CLIENT}
STARTS_SERVER = calls("process", action="start", command=f"{PYTHON} -S server.py", cwd="web", wait_for="port")
SLEEP = ["sleep", f"600.{os.getpid()}"]
STARTS_SLEEP = calls("process", action="start", command=f"echo up; {' '.join(SLEEP)} | cat", wait_for="up")


def servers_port(agent):
    return int(re.search(r"port (\d+) in", agent.sent())[1])


def visits(agent, *others):
    return lambda _: runs(f"{PYTHON} -S client.py {servers_port(agent)} {' '.join(map(str, others))}")


def sleepers():
    return [each for each in psutil.process_iter(["cmdline"]) if each.info["cmdline"] == SLEEP]


async def test_a_server_serves_the_draft_of_its_start_to_later_commands_until_it_is_stopped(any_method):
    await start_with_full_profile(any_method, FILES)
    before = snapshot(any_method.root)
    any_method.model.will(
        edits("web/page", "saved", "drafted"),
        STARTS_SERVER,
        edits("web/page", "drafted", "later"),
        visits(any_method),
        calls("process", action="read", id=1, wait_for="visited"),
        calls("process", action="stop", id=1),
        visits(any_method),
    )
    turn = await any_method.turn()
    _, started, _, served, news, stopped, refused = results(any_method)
    assert f" in {any_method.root}/web\n[Process 1: running]\n[It sees the draft as it is now" in started
    assert (served, refused) == ("drafted\n[exit code 0]", "refused\n[exit code 0]")
    assert (news, stopped) == ("visited\n[Process 1: running]", "[No new output.]\n[Process 1: was stopped]")
    assert [file.path for file in turn.proposal.files] == ["web/page"] and snapshot(any_method.root) == before


async def test_sharing_a_loopback_opens_no_other_port_to_a_command_or_a_process(confined):
    await start_with_full_profile(confined, FILES)
    with socket.create_server(("127.0.0.1", 0)) as users:
        port = users.getsockname()[1]

        def visits_from_a_process(_):
            command = f"{PYTHON} -S client.py {servers_port(confined)} {port}"
            return calls("process", action="start", command=command, timeout=30)

        confined.model.will(STARTS_SERVER, visits(confined, port), visits_from_a_process)
        await confined.turn()
    assert results(confined)[1:] == ["saved\nrefused\n[exit code 0]", "saved\nrefused\n[Process 2: exit code 0]"]


@pytest.mark.parametrize("ending", ["completed", "failed", "cancelled"])
async def test_no_process_outlives_its_turn(unconfined, ending):
    await start_with_full_profile(unconfined)
    was_running = []

    def end(_):
        was_running.extend(sleepers())
        return {"completed": unconfined.model.otherwise, "failed": 400, "cancelled": [unconfined.model.hold]}[ending]

    unconfined.model.will(STARTS_SLEEP, end)
    running = unconfined.begin(turn_id="t")
    await eventually(lambda: was_running)
    if ending == "cancelled":
        unconfined.runtime.scheduler.cancel("t")
    assert (await running).status == ending and not sleepers()
    unconfined.model.will(calls("process", action="read", id=1))
    await unconfined.turn()
    assert "ends with its turn" in last_result(unconfined)


async def test_a_workers_process_ends_with_the_worker(unconfined):
    await start_with_full_profile(unconfined)
    left_for_the_next = []

    def look(_):
        left_for_the_next.append(sleepers())
        return runs("true")

    plan = plans(a="Serve", b=("Look", "a"))
    unconfined.model.will(plan)
    unconfined.model.otherwise = swarm(plan, {"Serve": STARTS_SLEEP, "Look": look})
    await unconfined.turn("/agent serve, then look")
    assert "[Process 1: running]" in requests_of(unconfined.model, "Serve")[-1]["messages"][-1]["content"]
    assert left_for_the_next == [[]]


async def test_closing_the_server_ends_a_process_and_removes_its_copy(confined):
    await start_with_full_profile(confined)
    confined.model.will(STARTS_SLEEP, [confined.model.hold])
    running = confined.begin()
    await eventually(lambda: len(confined.model.requests) == 2 and sleepers())
    await confined.runtime.close()
    await running
    assert not sleepers() and not list((confined.root.parent / "temporary").iterdir())


async def test_a_check_never_meets_a_server_of_an_older_draft(unconfined):
    check = f"{PYTHON} -S client.py $(cat port) | grep refused"
    await start_with_full_profile(unconfined, FILES, check_command=check)
    unconfined.model.will(STARTS_SERVER, lambda _: runs(f"echo {servers_port(unconfined)} > port"))
    assert (await unconfined.turn()).proposal.checks[0].passed


async def test_a_process_is_asked_about_and_only_three_run_at_once(unconfined):
    await start_with_full_profile(unconfined)
    unconfined.decide = lambda _: "deny" if len(unconfined.approvals) == 1 else "once"
    unconfined.model.will(
        *[STARTS_SLEEP] * 2,
        *(calls("process", action="start", command=f"echo {n}; sleep 60", wait_for=str(n)) for n in range(3)),
    )
    await unconfined.turn()
    denied, *_, fourth = results(unconfined)
    assert "did not allow" in denied and "stop one of 1, 2, 3." in fourth and len(unconfined.approvals) == 4
    assert unconfined.approvals[0].title.endswith("It keeps running until the turn ends.")


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        ({"action": "start"}, "A command has 1 to"),
        ({"action": "stop"}, "stop needs the id"),
        ({"action": "start", "command": "echo no; exit 3", "wait_for": "yes"}, "no\n[Process 1: exit code 3]"),
        ({"action": "start", "command": "sleep 60 &", "timeout": 30}, "start it in the foreground"),
        ({"action": "start", "command": "sleep 60", "wait_for": "yes", "timeout": 0.1}, "did not come within 0.1 s"),
    ],
)
async def test_a_start_that_goes_wrong_says_why(unconfined, arguments, expected):
    await start_with_full_profile(unconfined)
    unconfined.model.will(calls("process", **arguments))
    await unconfined.turn()
    assert expected in last_result(unconfined)
