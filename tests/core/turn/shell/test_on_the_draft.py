"""What a command sees of the draft, and which of its writes join it."""

import os
import shutil
import subprocess
import sysconfig
import venv

from tests.core.turn.shell.helpers import last_result, runs, snapshot
from tests.support.agent import edits, eventually
from tests.support.availability import unavailable
from tests.support.model_server import calls


async def test_a_command_sees_the_draft_and_its_changes_join_it(any_method):
    files = {
        "a.txt": "one\n",
        "gone.txt": "x\n",
        "d/old.txt": "x\n",
        "run.sh": "echo old\n",
        ".gitignore": "*.log\nout/\n",
    }
    await any_method.start(files)
    (any_method.root / "run.sh").chmod(0o755)
    before = snapshot(any_method.root)
    script = "./run.sh; ls gone.txt; echo two > a.txt; rm -r d; mkdir d out; echo n > d/new.txt"
    script += "; echo noise > x.log; echo built > out/x"
    any_method.model.will(edits("run.sh", "old", "drafted"), calls("delete_file", path="gone.txt"), runs(script))
    result = await any_method.turn()
    assert "drafted\nls: " in last_result(any_method) and "changed by the user: out/x, x.log]" in last_result(
        any_method
    )
    changes = {file.path: file.change for file in result.proposal.files}
    assert changes == {
        "a.txt": "edit",
        "d/new.txt": "create",
        "d/old.txt": "delete",
        "gone.txt": "delete",
        "run.sh": "edit",
    }
    assert snapshot(any_method.root) == before


async def test_what_was_rejected_or_dropped_is_gone_for_the_next_command(any_method):
    await any_method.start({"a.txt": "one\n", "b.txt": "old\n", ".gitignore": "*.log\n"})
    any_method.model.will(runs("echo two > a.txt; echo x > x.log; echo n > new.txt"))
    await any_method.reject(await any_method.turn())
    any_method.write({"b.txt": "new\n"})
    any_method.model.will(runs("cat a.txt b.txt; ls"))
    await any_method.turn()
    assert last_result(any_method) == "one\nnew\na.txt\nb.txt\n[exit code 0]"


async def test_the_projects_own_path_leads_to_the_draft(any_method):
    await any_method.start({"a.txt": "one\n"})
    any_method.model.will(runs(f"cd {any_method.root} && echo two > {any_method.root}/a.txt && pwd"))
    assert (await any_method.turn()).proposal and any_method.read("a.txt") == "one\n"
    assert last_result(any_method).startswith(f"{any_method.root}\n")


async def test_a_file_that_the_user_saves_during_a_command_is_not_overwritten(any_method):
    await any_method.start({"a.txt": "one\n"})
    any_method.model.will(runs("echo two > a.txt; echo written; sleep 1"))
    running = any_method.begin()
    await eventually(lambda: any(box.detail == "written" for box in any_method.seen("tool")))
    any_method.write({"a.txt": "mine\n"})
    assert (await running).proposal is None


async def test_tests_of_an_editable_src_layout_fail_on_disk_and_pass_on_the_draft(any_method):
    test = "import unittest, pkg\nclass T(unittest.TestCase):\n    def test(self): assert pkg.value == 2\n"
    project = '[build-system]\nrequires = []\nbuild-backend = "hatchling.build"\n[project]\nname = "pkg"\nversion = "1"'
    await any_method.start({"src/pkg/__init__.py": "value = 1\n", "test_pkg.py": test, "pyproject.toml": project})
    venv.create(any_method.root / ".venv", symlinks=True)
    environ = {**os.environ, "PYTHONPATH": sysconfig.get_path("purelib")}  # For pip and the build backend.
    install = ".venv/bin/python -m pip install --no-index --no-build-isolation --no-compile -e ."
    subprocess.run(install, shell=True, cwd=any_method.root, env=environ, check=True, capture_output=True)
    command = ".venv/bin/python -m unittest"
    assert b"AssertionError" in subprocess.run(command, shell=True, cwd=any_method.root, capture_output=True).stderr
    any_method.model.will(edits("src/pkg/__init__.py", "1", "2"), runs(command))
    await any_method.turn()
    assert last_result(any_method).endswith("OK\n[exit code 0]")


async def test_tests_with_node_modules_fail_on_disk_and_pass_on_the_draft(any_method):
    if not shutil.which("node"):
        unavailable("needs node")
    test = "require('assert').equal(require('double')(require('./value')), 4)"
    await any_method.start(
        {
            "node_modules/double/index.js": "module.exports = n => n * 2",
            "value.js": "module.exports = 1\n",
            "test.js": test,
        }
    )
    any_method.model.will(runs("node test.js"), edits("value.js", "1", "2"), runs("node test.js"))
    await any_method.turn()
    assert "2 == 4" in any_method.sent() and last_result(any_method) == "[exit code 0]"


async def test_a_draft_inside_an_ignored_folder_is_not_written_through(any_method):
    await any_method.start({"node_modules/x/a.js": "old\n", "node_modules/x/b.js": "b\n"})
    any_method.model.will(edits("node_modules/x/a.js", "old", "drafted"), runs("cat node_modules/x/*"))
    await any_method.turn()
    assert last_result(any_method).startswith("drafted\nb\n") and any_method.read("node_modules/x/a.js") == "old\n"
