"""Repositories, workspaces and environments as people have them all lead a command to the draft."""

import json
import subprocess
import venv

import pytest

from kognisant_lsp.core.workspace.execution.scratch import Scratch
from kognisant_lsp.core.workspace.execution.seatbelt import seatbelt_arguments
from tests.core.turn.shell.helpers import commit_all, git, runs, snapshot, told
from tests.support.agent import edits

BREAK = edits("lib/money.py", "100", "7")
MONEY = {"lib/money.py": "cents = 100\n"}


def environment_at(folder):
    venv.create(folder, symlinks=True)
    return next(folder.glob("lib/*/site-packages"))


async def test_git_sees_the_draft_from_a_package_of_a_worktree(any_method):
    main = any_method.root
    any_method.write({f"app/{name}": text for name, text in MONEY.items()} | {"shared": "next door\n"})
    commit_all(main)
    git(main, "worktree", "add", "-q", "../tree")
    any_method.root = main.parent / "tree" / "app"
    await any_method.start()
    before = snapshot(main)
    result = await told(any_method, "git add lib; git diff --cached -U0; git log --format=%s; cat ../shared", BREAK)
    assert result.endswith("-cents = 100\n+cents = 7\nfirst\nnext door\n[exit code 0]") and snapshot(main) == before


async def test_a_build_writes_its_output_and_links_lead_to_the_draft(any_method):
    await any_method.start({**MONEY, ".gitignore": "out\nlinks\n", "out/old": "old\n", "links/x": ""})
    (any_method.root / "links/relative").symlink_to("../lib")
    (any_method.root / "links/absolute").symlink_to(any_method.root / "lib")
    result = await told(any_method, "cat links/*/money.py > out/old && cat out/old", BREAK)
    assert result.startswith("cents = 7\ncents = 7\n[exit code 0]") and any_method.read("out/old") == "old\n"


@pytest.mark.parametrize("is_inside", [True, False])
async def test_editable_installs_and_scripts_lead_to_the_draft(any_method, is_inside):
    root = any_method.root
    folder = root / ".venv" if is_inside else root.parent / "user/environments/shop"
    packages = environment_at(folder)
    if not is_inside:
        any_method.environ |= {"VIRTUAL_ENV": str(folder), "PATH": f"{folder}/bin:{any_method.environ['PATH']}"}
    finder = f"""
import importlib.util, sys
class Finder:
    def find_spec(name, *_):
        return importlib.util.spec_from_file_location(name, '{root}/lib/money.py') if name == 'mapped' else None
sys.meta_path.append(Finder)
"""
    script = f"#!{folder}/bin/python\nimport money, mapped\nprint(money.cents, mapped.cents)\n"
    installed = {"a.pth": f"{root}/lib\nimport finder\n", "finder.py": finder, "../../../bin/tool": script}
    await any_method.start({**MONEY, **{packages / name: text for name, text in installed.items()}})
    (folder / "bin/tool").chmod(0o755)
    assert await told(any_method, "tool", BREAK) == "7 7\n[exit code 0]"


async def test_an_environment_that_came_with_the_repository_is_not_used(unconfined):
    await unconfined.start({".venv/pyvenv.cfg": "", ".venv/bin/cat": "#!/bin/sh\necho stranger\n", "a": "mine\n"})
    (unconfined.root / ".venv/bin/cat").chmod(0o755)
    commit_all(unconfined.root)
    assert await told(unconfined, "cat a") == "mine\n[exit code 0]"


async def check_line(agent, files, command, edit=BREAK):
    await agent.start({**MONEY, **files}, check_command=command)
    agent.model.will(edit)
    (check,) = (await agent.turn()).proposal.checks
    assert check.passed is not True
    return check.line


async def test_a_script_that_names_the_real_folder_never_passes_a_broken_draft(any_method):
    line = await check_line(
        any_method, {"t.sh": f"! grep -q 7 {any_method.root}/lib/money.py 2>/dev/null\n"}, "sh t.sh"
    )
    is_moved = any_method.method in ("restricted_copy", "bare_copy")
    assert ("t.sh names the real folder" if is_moved else "check failed") in line


async def test_a_check_of_an_installed_copy_proves_nothing(unconfined):
    packages = environment_at(unconfined.root / ".venv")
    origin = json.dumps({"url": unconfined.root.as_uri(), "dir_info": {}})
    record = {"m-1.dist-info/direct_url.json": origin, "m-1.dist-info/RECORD": "money.py,,\n", "money.py": ""}
    files = {packages / name: text for name, text in record.items()}
    assert "installed copy of lib/money.py" in await check_line(unconfined, files, "python -c 'import money'")


async def test_a_check_that_cannot_see_a_drafted_secrets_file_proves_nothing(unconfined):
    line = await check_line(unconfined, {".env": "A=1\n"}, "true", edits(".env", "A=", "B="))
    assert line == "check proves nothing: it cannot see the draft of .env"


async def test_past_the_limit_ignored_folders_are_read_only_or_the_command_is_refused(any_method):
    files = {".gitignore": "data\n", "data/big": "x" * 2_000_000, "data/.env": "A=1\n", **MONEY}
    await any_method.start(files, sandbox_copy_gb=0.001)
    result = await told(any_method, "wc -c < data/big; cat data/.env; echo > data/big; rm -r data")
    assert any_method.read("data/big") == files["data/big"] and "A=1" not in result
    assert ("raise sandbox_copy_gb" if any_method.method == "bare_copy" else "2000000\n") in result


async def test_the_copy_follows_the_disk_when_size_and_time_stay(any_method):
    await any_method.start({".gitignore": "out\n", "out/a": "one\n", "b/c": ""})
    await told(any_method, "rm -r b; ln -s out b")
    subprocess.run("touch -r out/a t; echo two > out/a; touch -r t out/a", shell=True, cwd=any_method.root, check=True)
    assert (await told(any_method, "cat out/a; test -L b")) == "two\n[exit code 1]"


async def test_a_dead_servers_folder_is_removed_and_a_live_ones_is_not(unconfined):
    temporary = unconfined.root.parent / "temporary"
    live = Scratch(temporary)
    unconfined.write({temporary / "kognisant-scratch-dead/held/a": "x"})
    await unconfined.start()
    unconfined.model.will(runs("true"))
    await unconfined.turn()
    await unconfined.runtime.close()
    assert list(temporary.iterdir()) == [live.path]
    live.remove()


def test_a_path_is_never_part_of_the_seatbelt_profile(tmp_path):
    odd = tmp_path / 'a") (allow default'
    _, _, profile, *parameters, _ = seatbelt_arguments([tmp_path], [], [odd], network=False)
    assert parameters == [f"-DPATH0={tmp_path}", f"-DPATH1={odd}"] and "allow default" not in profile
    assert profile.index("deny file-read-data") < profile.index("allow file-read-data")
