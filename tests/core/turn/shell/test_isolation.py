"""What a command cannot reach: the user's files, keys, sockets and processes, and the network."""

import os
import socket
import subprocess
import tempfile

import pytest

from tests.core.turn.shell.helpers import commit_all, python, runs, snapshot, told


async def test_keys_and_untracked_secrets_files_do_not_reach_a_command(any_method, monkeypatch):
    monkeypatch.setenv("MINE", "hunter2")
    any_method.environ |= {"MINE": "hunter2", "OPENAI_API_KEY": "hunter2", "PLAIN": "visible"}
    models = [{"name": "scripted", "base_url": any_method.model.url, "api_key_env": "MINE"}]
    files = {"deep/.env": "A=1\n", "local/a.key": "1\n", "tests/.netrc": "fixture\n", ".gitignore": ".env\nlocal\n"}
    await any_method.start(files, models=models)
    commit_all(any_method.root)
    result = await told(any_method, "echo $PLAIN ${MINE+set} ${OPENAI_API_KEY+set}; find deep local tests -type f")
    assert result == "visible\ntests/.netrc\n[exit code 0]"


async def test_no_write_reaches_an_ignored_a_large_or_a_linked_file(any_method):
    outside = any_method.root.parent / "outside"
    any_method.write({"../outside/only": "mine\n", "data/a.db": "mine\n", "big": b"1" * 21_000_000, "a": "1\n"})
    for name, target in {"up": "../outside", "file": outside / "only", "new": outside / "new"}.items():
        (any_method.root / name).symlink_to(target)
    (any_method.root / "data/own").symlink_to(any_method.root / "a")
    await any_method.start({".gitignore": "data/\n"})
    commit_all(any_method.root)
    before = snapshot(any_method.root), snapshot(outside)
    writes = "for each in big up/only file new data/own data/a.db .git/HEAD; do echo x > $each; chmod 0 $each; done"
    await told(any_method, f"{writes}; rm -rf data/* up/*")
    assert (snapshot(any_method.root), snapshot(outside)) == before
    assert await told(any_method, "cat data/a.db; wc -c < big") == "mine\n21000000\n[exit code 0]"


async def test_a_confined_command_changes_nothing_by_its_real_path(confined):
    await confined.start({"a": "mine\n", "../user/notes": "mine\n", "../next-door": "mine\n"})
    files = [confined.root / name for name in ("a", "../user/notes", "../next-door")]
    before = [(path.read_text(), path.stat()[:7], path.stat().st_mtime_ns) for path in files]
    # Spelled backwards, so that the path is not led to the copy.
    program = f"""
import contextlib, os
for path in [each[::-1] for each in {[str(path.resolve())[::-1] for path in files]}]:
    for change in ("os.chmod(path, 0o777)", "os.utime(path, (1, 1))", "os.chown(path, 1, 1)", "os.truncate(path, 0)",
                   "os.setxattr(path, 'user.a', b'')", "open(path, 'a').write('x')", "os.remove(path)"):
        with contextlib.suppress(OSError):
            exec(change)
"""
    assert "[exit code 0]" in await told(confined, python(program))
    assert [(path.read_text(), path.stat()[:7], path.stat().st_mtime_ns) for path in files] == before


async def test_of_the_home_folder_only_toolchains_and_what_was_granted_can_be_read(confined):
    user = confined.root.parent / "user"
    private = ("diary", ".cargo/credentials.toml", ".local/share/mail", ".cache/browser/page", "sync/letter")
    shown = (".cargo/registry/crate", "sync/lib/module", "library/code")
    confined.write({user / name: f"{name}\n" for name in (*private, *shown, "sync/bin/tool", ".local/bin/tool")})
    confined.environ["PATH"] += f":{user}/sync/bin:{user}/.local/bin:{user}"
    await confined.start(sandbox_read=[str(user / "library")])
    names = " ".join((*private, *shown))
    result = await told(confined, f"for home in ~ {user}; do cd $home; cat {names}; done 2>/dev/null; touch ~/new")
    assert result.splitlines() == [*shown, *shown, "[exit code 0]"] and not (user / "new").exists()


@pytest.mark.parametrize("network", [False, True])
async def test_a_port_is_reached_only_if_the_user_grants_the_network(confined, network):
    await confined.start(sandbox_network=[str(confined.root)] * network)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        # Its own server on the same port of another address must not open the way.
        host, port = listener.getsockname()
        own = f"own = socket.create_server(('127.0.0.2', {port}))"
        result = await told(confined, python(f"import socket; {own}; socket.create_connection({host, port}, 5)"))
    assert ("ConnectionRefusedError" in result) != network


async def test_a_commands_own_server_is_reached_beside_a_strangers_on_the_same_port(confined):
    await confined.start()
    with socket.create_server(("127.0.0.2", 0)) as strangers:
        program = f"""
import socket
port = {strangers.getsockname()[1]}
own = socket.create_server(("127.0.0.1", port))
print([not socket.socket().connect_ex((host, port)) for host in ("127.0.0.1", "127.0.0.2")])
"""
        assert await told(confined, python(program)) == "[True, False]\n[exit code 0]"


async def test_a_socket_in_a_readable_folder_is_out_of_reach(confined):
    named, abstract = socket.socket(socket.AF_UNIX), socket.socket(socket.AF_UNIX)
    with tempfile.TemporaryDirectory() as folder, named, abstract:
        addresses = {named: f"{folder}/socket", abstract: f"\0{folder}"}
        for each, address in addresses.items():
            each.bind(address)
            each.listen()
        await confined.start(sandbox_read=[folder])
        reached = f"[not socket.socket(socket.AF_UNIX).connect_ex(each) for each in {[*addresses.values()]}]"
        assert "[False, False]" in await told(confined, python(f"import socket; print({reached})"))


async def test_a_command_can_serve_itself_and_use_what_tests_use(confined):
    program = """
import multiprocessing, os, pty, shutil, socket, subprocess
server = socket.create_server(("", 0))
socket.create_connection(("localhost", server.getsockname()[1]))
for address in ("socket", "\\0" + os.urandom(8).hex()):
    local = socket.create_server(address, family=socket.AF_UNIX)
    socket.socket(socket.AF_UNIX).connect(address)
multiprocessing.Lock(), pty.openpty(), os.remove("socket")
shutil.copy2("a", os.environ["TMPDIR"])
subprocess.Popen(["sleep", "9"]).kill()
os.wait()
"""
    await confined.start({"a": ""})
    assert await told(confined, python(program)) == "[exit code 0]"


async def test_a_command_cannot_end_another_process(confined):
    await confined.start()
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as other:
        await told(confined, f"kill -9 {other.pid}")
        assert other.poll() is None


@pytest.mark.parametrize(("decision", "expected"), [("once", "reached"), ("deny", "Network is unreachable")])
async def test_a_command_that_lacked_the_network_may_be_granted_it(confined, decision, expected):
    await confined.start()
    confined.decide = lambda approval: decision if "again" in approval.title else "once"
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = python(f"import socket; socket.create_connection({server.getsockname()}); print('reached')")
        result = await told(confined, f"{connect} || {{ echo Network is unreachable; false; }}")
    assert expected in result.splitlines()


async def test_a_bubblewrap_that_confines_nothing_is_not_believed(agent):
    fake = agent.root.parent / "programs" / "bwrap"
    agent.write({fake: '#!/bin/sh\nwhile [ "$1" != -- ]; do shift; done; shift; exec "$@"\n'})
    fake.chmod(0o755)
    agent.environ["PATH"] = f"{fake.parent}{os.pathsep}{agent.environ['PATH']}"
    await agent.start({"a": "mine\n"})
    assert (await agent.runtime.services.runner.confinement(agent.runtime.settings)).method.endswith(
        ("ted_copy", "e_copy")
    )
    agent.model.will(runs("echo x > a"))
    assert (await agent.turn()).proposal and agent.read("a") == "mine\n"
