"""What a command cannot reach: keys, the rest of the machine and the network."""

import os
import shlex
import shutil
import socket
import sys

import pytest

from tests.core.turn.shell.helpers import last_result, runs, snapshot

PYTHON = shlex.quote(os.path.realpath(sys.executable))


async def test_keys_and_secrets_files_do_not_reach_a_command(either, monkeypatch):
    monkeypatch.setenv("MINE", "hunter2")
    either.environ |= {"MINE": "hunter2", "OPENAI_API_KEY": "hunter2", "PLAIN": "visible"}
    models = [{"name": "scripted", "base_url": either.model.url, "api_key_env": "MINE"}]
    await either.start({"deep/.env": "hunter2\n", ".gitignore": ".env\n"}, models=models)
    either.model.will(runs("env; cat deep/.env"))
    assert (await either.turn()).proposal is None
    assert "visible" in last_result(either) and "hunter2" not in last_result(either)


@pytest.mark.parametrize("network", [False, True])
async def test_the_sandbox_reaches_a_loopback_port_only_if_the_user_grants_it(sandboxed, network):
    await sandboxed.start(sandbox_network=[str(sandboxed.root)] * network)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        program = f"import socket; socket.create_connection({listener.getsockname()!r}, 5)"
        sandboxed.model.will(runs(f"{PYTHON} -c {shlex.quote(program)}"))
        await sandboxed.turn()
    assert ("ConnectionRefusedError" in last_result(sandboxed)) != network


async def test_the_sandbox_neither_writes_outside_the_draft_nor_reads_keys(sandboxed, tmp_path_factory, request):
    # Not under /tmp, which the sandbox replaces whole.
    user = request.config.cache.mkdir(f"user-{os.getpid()}")
    request.addfinalizer(lambda: shutil.rmtree(user))
    (user / ".ssh").mkdir()
    (user / ".ssh" / "config").write_text("hunter2")
    sandboxed.environ["HOME"] = str(user)
    await sandboxed.start({".git/HEAD": "ref: refs/heads/main\n"})
    before = snapshot(sandboxed.root.parent), snapshot(user)
    sandboxed.model.will(
        runs("echo x > ~/escaped; echo x > ../escaped; echo x > .git/HEAD; ln -s ~/.ssh/config link; cat link")
    )
    assert (await sandboxed.turn()).proposal is None and "hunter2" not in last_result(sandboxed)
    after = {path: data for path, data in snapshot(sandboxed.root.parent).items() if sandboxed.home not in path.parents}
    assert after.items() <= before[0].items() and snapshot(user) == before[1]


@pytest.mark.parametrize(("decision", "told"), [("once", "reached"), ("deny", "Network is unreachable")])
async def test_a_command_that_lacked_the_network_may_be_granted_it(sandboxed, decision, told):
    sandboxed.decide = lambda approval: decision if "again" in approval.title else "once"
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()}); print('reached')"
        sandboxed.model.will(runs(f'{PYTHON} -c "{connect}" || {{ echo Network is unreachable; false; }}'))
        await sandboxed.turn()
    assert told in last_result(sandboxed).splitlines()
    assert len(sandboxed.approvals) == 2
