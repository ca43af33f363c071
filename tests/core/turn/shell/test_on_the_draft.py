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
