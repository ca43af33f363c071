"""Commands on the draft. Whatever does not name a method holds in the sandbox and in the mirror alike."""

import os
import shlex
import shutil
import socket
import subprocess
import sys
import sysconfig
import venv

import psutil
import pytest

from kognisant_lsp.core.turn.actions import FIX
from kognisant_lsp.core.turn.permission import matches_rule
from tests.support.agent import TEN_LINES, edits, eventually
from tests.support.availability import unavailable
from tests.support.model_server import calls, says

PYTHON = shlex.quote(os.path.realpath(sys.executable))
GREP_RIGHT = "grep -q right a.txt || { cat a.txt; exit 1; }"


def runs(command, **arguments):
    return calls("run_command", command=command, **arguments)


def last_result(agent):
    return [each for each in agent.model.requests[-1]["messages"] if each["role"] == "tool"][-1]["content"]


def snapshot(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file() and ".kognisant" not in path.parts}


@pytest.fixture
def mirrored(agent):
    """A machine without bubblewrap: its PATH leads only to one that does not work."""
    (programs := agent.root.parent / "programs").mkdir()
    (programs / "bwrap").symlink_to(shutil.which("false"))
    agent.environ["PATH"] = f"{programs}{os.pathsep}{os.environ['PATH']}"
    return agent


@pytest.fixture
async def sandboxed(agent):
    await agent.start()
    if fault := await agent.runtime.parts.runner.why_no_sandbox():
        unavailable(fault)
    return agent


@pytest.fixture(params=["sandboxed", "mirrored"])
def either(request):
    return request.getfixturevalue(request.param)


async def test_a_command_sees_the_draft_and_its_changes_join_it(either):
    files = {
        "a.txt": "one\n",
        "gone.txt": "x\n",
        "d/old.txt": "x\n",
        "run.sh": "echo old\n",
        ".gitignore": "*.log\nout/\n",
    }
    await either.start(files)
    (either.root / "run.sh").chmod(0o755)
    before = snapshot(either.root)
    script = "./run.sh; ls gone.txt; echo two > a.txt; rm -r d; mkdir d out; echo n > d/new.txt"
    script += "; echo x > x.log; echo x > out/x"
    either.model.will(
        edits("run.sh", "old", "drafted"), calls("delete_file", path="gone.txt"), runs(f"{script}; printf '\\0' > bin")
    )
    result = await either.turn()
    assert "drafted\nls: " in last_result(either) and "changed by the user: out/x, x.log, bin]" in last_result(either)
    changes = {file.path: file.change for file in result.proposal.files}
    assert changes == {
        "a.txt": "edit",
        "d/new.txt": "create",
        "d/old.txt": "delete",
        "gone.txt": "delete",
        "run.sh": "edit",
    }
    assert snapshot(either.root) == before


async def test_what_was_rejected_or_dropped_is_gone_for_the_next_command(either):
    await either.start({"a.txt": "one\n", "b.txt": "old\n", ".gitignore": "*.log\n"})
    either.model.will(runs("echo two > a.txt; echo x > x.log; echo n > new.txt"))
    await either.reject(await either.turn())
    either.write({"b.txt": "new\n"})
    either.model.will(runs("cat a.txt b.txt; ls"))
    await either.turn()
    assert last_result(either) == "one\nnew\na.txt\nb.txt\n[exit code 0]"


async def test_the_projects_own_path_leads_to_the_draft(either):
    await either.start({"a.txt": "one\n"})
    either.model.will(runs(f"cd {either.root} && echo two > {either.root}/a.txt && pwd"))
    assert (await either.turn()).proposal and either.read("a.txt") == "one\n"
    assert last_result(either).startswith(f"{either.root}\n")


async def test_a_file_that_the_user_saves_during_a_command_is_not_overwritten(either):
    await either.start({"a.txt": "one\n"})
    either.model.will(runs("echo two > a.txt; echo written; sleep 1"))
    running = either.begin()
    await eventually(lambda: any(box.detail == "written" for box in either.seen("tool")))
    either.write({"a.txt": "mine\n"})
    assert (await running).proposal is None


async def test_tests_of_an_editable_src_layout_fail_on_disk_and_pass_on_the_draft(either):
    test = "import unittest, pkg\nclass T(unittest.TestCase):\n    def test(self): assert pkg.value == 2\n"
    project = '[build-system]\nrequires = []\nbuild-backend = "hatchling.build"\n[project]\nname = "pkg"\nversion = "1"'
    await either.start({"src/pkg/__init__.py": "value = 1\n", "test_pkg.py": test, "pyproject.toml": project})
    venv.create(either.root / ".venv", symlinks=True)
    environ = {**os.environ, "PYTHONPATH": sysconfig.get_path("purelib")}  # For pip and the build backend.
    install = ".venv/bin/python -m pip install --no-index --no-build-isolation --no-compile -e ."
    subprocess.run(install, shell=True, cwd=either.root, env=environ, check=True, capture_output=True)
    command = ".venv/bin/python -m unittest"
    assert b"AssertionError" in subprocess.run(command, shell=True, cwd=either.root, capture_output=True).stderr
    either.model.will(edits("src/pkg/__init__.py", "1", "2"), runs(command))
    await either.turn()
    assert last_result(either).endswith("OK\n[exit code 0]")


async def test_tests_with_node_modules_fail_on_disk_and_pass_on_the_draft(either):
    if not shutil.which("node"):
        unavailable("needs node")
    test = "require('assert').equal(require('double')(require('./value')), 4)"
    await either.start(
        {
            "node_modules/double/index.js": "module.exports = n => n * 2",
            "value.js": "module.exports = 1\n",
            "test.js": test,
        }
    )
    either.model.will(runs("node test.js"), edits("value.js", "1", "2"), runs("node test.js"))
    await either.turn()
    assert "2 == 4" in either.sent() and last_result(either) == "[exit code 0]"


async def test_a_draft_inside_an_ignored_folder_is_not_written_through(either):
    await either.start({"node_modules/x/a.js": "old\n", "node_modules/x/b.js": "b\n"})
    either.model.will(edits("node_modules/x/a.js", "old", "new"), runs("cat node_modules/x/*"))
    await either.turn()
    assert last_result(either).startswith("new\nb\n") and either.read("node_modules/x/a.js") == "old\n"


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


@pytest.mark.parametrize(("decision", "told"), [("once", "reached"), ("deny", "Network is unreachable")])
async def test_a_command_that_lacked_the_network_may_be_granted_it(sandboxed, decision, told):
    sandboxed.decide = lambda approval: decision if "again" in approval.title else "once"
    with socket.create_server(("127.0.0.1", 0)) as server:
        connect = f"import socket; socket.create_connection({server.getsockname()}); print('reached')"
        sandboxed.model.will(runs(f'{PYTHON} -c "{connect}" || {{ echo Network is unreachable; false; }}'))
        await sandboxed.turn()
    assert told in last_result(sandboxed).splitlines()
    assert len(sandboxed.approvals) == 2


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


@pytest.mark.parametrize(
    ("command", "is_allowed"),
    [
        *[(each, True) for each in ("pytest", "pytest -q 'tests/a b.py'", "npm  test", "make a && make b")],
        *[
            (f"pytest{rest}", False)
            for rest in ("; rm x", " && rm x", " | sh", " $(rm x)", " `rm x`", " > x", "\nrm x", "-x", " '")
        ],
        *[(each, False) for each in ("npm", "npm install", "X=1 pytest", "make a")],
    ],
)
def test_allow_rules(command, is_allowed):
    assert matches_rule(command, ["pytest", "npm test", "make a && make b", ""]) == is_allowed


@pytest.mark.parametrize(
    ("method", "settings", "asked"),
    [
        ("sandboxed", {}, 2),
        ("sandboxed", {"autonomy": "full"}, 0),
        ("sandboxed", {"allow_commands": ["echo"]}, 0),
        ("sandboxed", {"allow_commands": ["echo"], "autonomy": "ask"}, 2),
        ("mirrored", {"autonomy": "full"}, 2),
        ("mirrored", {"allow_commands": ["echo"]}, 1),
    ],
    indirect=["method"],
)
async def test_who_is_asked(method, settings, asked):
    await method.start(**settings)
    method.model.will(runs("echo hi"), runs("echo hi"))
    await method.turn()
    assert len(method.approvals) == asked


@pytest.fixture
def method(request):
    return request.getfixturevalue(request.param)


async def test_always_outlives_the_server_until_it_is_cleared(sandboxed):
    sandboxed.decide = lambda approval: "always"
    for message, asked in (("/allowed", 1), ("/allowed", 1), ("/allowed clear", 2)):
        await sandboxed.start()
        await sandboxed.turn(message)
        sandboxed.model.will(runs("echo hi"))
        await sandboxed.turn()
        assert len(sandboxed.approvals) == asked
    assert "- `echo hi`: 3 passed, 0 failed" in sandboxed.read(".kognisant/memory.md")


async def test_in_project_always_asks_and_names_what_it_will_not_see(agent):
    await agent.start({"a.txt": "one\n"}, allow_commands=["cp"])
    agent.decide = lambda approval: "always" if approval.kind == "command" else "deny"
    agent.model.will(edits("a.txt", "one", "two"), *[runs("cp a.txt b.txt", in_project=True)] * 2)
    assert (await agent.turn()).proposal
    assert agent.read("a.txt") == agent.read("b.txt") == "one\n"
    assert ["edits in a.txt" in each.title for each in agent.approvals if each.kind == "command"] == [True, True]


async def test_in_project_offers_to_accept_all_that_is_pending_first(agent):
    await agent.start({"a.txt": "one\n", "b.txt": "three\n"})
    agent.model.will(edits("a.txt", "one", "two"), says("Done."))
    await agent.turn()
    agent.model.will(edits("b.txt", "three", "four"), runs("cat a.txt b.txt", in_project=True))
    result = await agent.turn()
    offer, question = agent.approvals
    assert "+two" in offer.detail and "+four" in offer.detail and "will not see" not in question.title
    assert last_result(agent).startswith("two\nfour")
    assert result.proposal is None and not agent.notices("No change")
    await agent.turn("/undo")
    assert agent.read("b.txt") == "three\n"


async def test_a_failed_turn_leaves_no_record_of_its_commands(mirrored):
    await mirrored.start()
    mirrored.model.will(runs("true"), 400)
    await mirrored.turn(expect="failed")
    assert not (mirrored.root / ".kognisant/memory.md").exists()


async def test_a_check_that_the_draft_broke_goes_back_twice_and_counts_as_a_failure(either):
    await either.start({"a.txt": "right\n"}, check_command=GREP_RIGHT)
    steps = [("right", "wrong1"), ("wrong1", "wrong2"), ("wrong2", "wrong3")]
    either.model.will(*(reply for old, new in steps for reply in (edits("a.txt", old, new), says("Done."))))
    result = await either.turn()
    assert len(either.model.requests) == 6 and "```\nwrong2\n```" in either.sent()
    assert result.proposal.checks[0].passed is False and either.self_model()["valence"] == -10


async def test_a_check_that_failed_before_is_said_to(mirrored):
    await mirrored.start({"a.txt": "wrong\n", "test_b.py": "b = 1\n"}, check_command=GREP_RIGHT)
    mirrored.model.will(edits("test_b.py", "1", "2"))
    result = await mirrored.turn()
    assert "same way without your changes" in mirrored.sent() and mirrored.self_model()["valence"] == 5
    assert result.proposal.line.endswith("check failed as it does without it, edits the tests")


async def test_a_check_holds_only_for_the_text_that_it_ran_on(mirrored):
    await mirrored.start({"a.txt": TEN_LINES}, check_command=GREP_RIGHT)
    mirrored.model.will(edits("a.txt", "row 1", "x"), edits("a.txt", "row 4", "y"), edits("a.txt", "row 8", "right"))
    result = await mirrored.turn()
    first, second, _ = (hunk.id for hunk in result.proposal.files[0].hunks)

    async def verdict(message="/mode"):
        return (await mirrored.turn(message)).proposal.checks[0].passed

    await mirrored.accept(result, [first])
    await mirrored.start()
    assert await verdict() is True
    await mirrored.reject(result, [second])
    assert await verdict() is None
    assert await verdict("/check") is True


async def test_a_declined_check_is_not_claimed(mirrored):
    await mirrored.start({"a.txt": "one\n"}, check_command="true")
    mirrored.decide = lambda approval: "deny"
    mirrored.model.will(edits("a.txt", "one", "two"))
    assert (await mirrored.turn()).proposal.checks == []


@pytest.mark.parametrize(
    ("samples", "kept", "passed"), [(["no", "no", "right"], "right", True), (["a", "b", "c", "d"], "a", False)]
)
async def test_a_rewrite_is_sampled_until_its_check_passes(mirrored, samples, kept, passed):
    await mirrored.start({"a.txt": "wrong\n"}, check_command=GREP_RIGHT, sampling_tries=4)
    mirrored.model.will(*map(says, samples), says("right"))
    result = await mirrored.runtime.turn(FIX.request(mirrored.focus("a.txt", 0, 1)))
    assert [each["temperature"] for each in mirrored.model.requests] == [0.1] + [1.0] * (len(samples) - 1)
    assert (result.proposal.files[0].hunks[0].new_lines, result.proposal.checks[0].passed) == ([kept], passed)


async def test_a_fix_that_comes_back_unchanged_is_sampled_again(mirrored):
    await mirrored.start({"a.txt": "wrong\n"}, check_command=GREP_RIGHT)
    mirrored.model.will(says("```\nwrong\n```"), says("```\nright\n```"))
    result = await mirrored.runtime.turn(FIX.request(mirrored.focus("a.txt", 0, 1)))
    assert result.proposal.checks[0].passed


async def test_a_server_that_fails_while_sampling_leaves_the_first_sample_to_keep(mirrored):
    await mirrored.start({"a.txt": "wrong\n"}, check_command=GREP_RIGHT)
    mirrored.model.will(says("first"), 400)
    await mirrored.turn("fix this", expect="failed", focus=mirrored.focus("a.txt", 0, 1), style="rewrite")
    assert (await mirrored.turn("/keep")).proposal.files[0].hunks[0].new_lines == ["first"]


async def test_the_usual_check_is_offered_once(agent):
    for old, new in (("1", "2"), ("2", "3")):
        await agent.start({"pytest.ini": "", "a.py": "x = 1\n"})
        agent.model.will(edits("a.py", old, new))
        await agent.turn()
    assert len(agent.notices('check_command = "pytest -q"')) == 1


@pytest.mark.parametrize(
    ("name", "text", "warned"),
    [
        ("a.py", "x = 1\n", True),
        ("a.json", "[1]\n", True),
        ("a.toml", "x = 1\n", True),
        ("a.json", "// c\n[1]\n", False),
    ],
)
async def test_an_edit_that_breaks_the_syntax_is_told_at_once(agent, name, text, warned):
    await agent.start({name: text})
    agent.model.will(edits(name, "1", "(1"))
    await agent.turn()
    assert ("broke the file's syntax" in last_result(agent)) == warned
