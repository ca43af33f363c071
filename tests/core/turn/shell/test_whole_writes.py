"""Which of a command's writes join the draft, and that none joins it by halves."""

import pytest

from tests.core.turn.shell.helpers import commit_all, last_result, runs, told
from tests.support.model_server import calls

FILES = {".gitignore": "out/\n*.log\n", "data/rows.csv": "b,2\na,1\n", "run.sh": "echo hi\n"}


async def changes_after(agent, command, *before):
    await agent.start(FILES)
    (agent.root / "run.sh").chmod(0o755)
    commit_all(agent.root)
    agent.model.will(*before, runs(command))
    agent.result = await agent.turn()
    return {file.path: file.change for file in agent.result.proposal.files} if agent.result.proposal else {}


@pytest.mark.parametrize(
    "command",
    [
        "gzip data/rows.csv",
        "mkdir out; mv data out/",
        "mkdir out; tar czf out/all data; rm -r data",
        "sort data/rows.csv > sorted.log; rm data/rows.csv",
        "mv data/rows.csv $TMPDIR/kept",
        "mv data/rows.csv .env",
        "base64 data/rows.csv > x.log && rm data/rows.csv",
        "mv data/rows.csv data/.hidden.log; ln -s .hidden.log data/rows.csv",
    ],
)
async def test_a_deletion_is_not_proposed_without_its_other_half(unconfined, command):
    assert await changes_after(unconfined, command) == {}


async def test_a_deletion_that_is_held_back_is_named(any_method):
    assert await changes_after(any_method, "gzip data/rows.csv; echo x >> run.sh") == {"run.sh": "edit"}
    assert "delete_file deletes: data/rows.csv]" in last_result(any_method)


async def test_a_deletion_beside_a_log_and_a_cache_is_proposed(any_method):
    cache = "mkdir .cache; echo '*' > .cache/.gitignore; printf '\\0' > .cache/blob"
    assert await changes_after(any_method, f"git rm -rq data; echo x > a.log; {cache}") == {"data/rows.csv": "delete"}


async def test_a_stash_is_not_taken_for_edits(any_method):
    edit = calls("edit_file", path="run.sh", old_text="hi", new_text="ho")
    stash = "git -c user.name=T -c user.email=t@example.invalid stash"
    assert await changes_after(any_method, stash, edit) == {"run.sh": "edit"}
    assert "needs in_project" in last_result(any_method)


async def test_programs_stay_programs(any_method):
    new = calls("write_file", path="new.sh", content="echo new\n")
    command = "mkdir bin; cp run.sh bin/twin; echo x >> bin/twin; mv run.sh bin/; chmod +x new.sh"
    changes = await changes_after(any_method, command, new)
    assert changes == {"run.sh": "move", "bin/twin": "create", "new.sh": "create"}
    assert await told(any_method, "bin/run.sh; ./new.sh") == "hi\nnew\n[exit code 0]"
    await any_method.accept(any_method.result)
    assert all((any_method.root / name).stat().st_mode & 0o100 for name in ("bin/run.sh", "bin/twin", "new.sh"))


async def test_a_folder_that_a_command_locked_is_not_taken_for_deleted(any_method):
    assert await changes_after(any_method, "chmod 0 data") == {}
    assert await told(any_method, "ls data") == "rows.csv\n[exit code 0]"
