"""Secrets on their way through whole turns."""

import json
import subprocess
import sys

import pytest

from kognisant_lsp.core.permissions.secret_masks import MASK
from kognisant_lsp.core.workspace.buffers import Buffer
from tests.support.agent import edits
from tests.support.model_server import calls, says

VALUE = "made-up-heron-41"
SOURCE = f'def connect():\n    return login("{VALUE}", 1)\n'
FILES = {".env": f"DB_PASSWORD={VALUE}\nSHOP=swordfish\n", "a.py": SOURCE, "b.py": "x = 1\n"}
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="It needs file modes or links.")


def all_sent(model):
    return json.dumps(model.requests)


def stored_files(agent):
    return [path for top in (agent.home, agent.root / ".kognisant") for path in top.rglob("*") if path.is_file()]


def git(agent, *words):
    who = ["-c", "user.name=t", "-c", "user.email=t@example.invalid"]
    return subprocess.check_output(["git", *who, *words], cwd=agent.root, text=True)


async def mask_in_a_read(agent, **settings):
    await agent.start(FILES, **settings)
    agent.model.will(calls("read_file", path="a.py"), says("Read."))
    await agent.turn("Read the first file of this project and run nothing.")
    return MASK.search(agent.sent())[0]


@pytest.mark.parametrize("restarts", [False, True])
@pytest.mark.parametrize("tool", ["edit_file", "write_file"])
async def test_an_edit_of_masked_text_keeps_the_value_and_extends_the_prefix(agent, tool, restarts):
    mask = await mask_in_a_read(agent)
    before = agent.model.requests[-1]["messages"]
    if restarts:
        await agent.start()
    wanted = SOURCE.replace(", 1", ", 2")
    change = edits("a.py", f'"{mask}", 1', f'"{mask}", 2')
    if tool == "write_file":
        change = calls(tool, path="a.py", content=wanted.replace(VALUE, mask))
    agent.model.will(calls("read_file", path="a.py"), change)
    await agent.accept(await agent.turn())
    assert agent.read("a.py") == wanted and VALUE not in all_sent(agent.model)
    assert agent.model.requests[-1]["messages"][1 : len(before)] == before[1:]


async def test_a_mask_goes_into_no_other_file_and_no_command(agent):
    mask = await mask_in_a_read(agent)
    attempts = [
        edits("b.py", "1", mask),
        calls("write_file", path="c.py", content=mask),
        edits("a.py", "1)", mask[:-2]),
    ]
    agent.model.will(*attempts, calls("run_command", command=f"echo {mask} > d.txt"), says("No."))
    assert (await agent.turn("Look around this project.")).proposal is None
    assert agent.sent().count("stands for a secret") == 4 and not agent.approvals


@pytest.mark.parametrize("is_guided", [False, True])
async def test_a_reply_of_code_keeps_the_value(agent, is_guided):
    mask = await mask_in_a_read(agent)
    wanted = SOURCE.replace(", 1", ", 2")
    agent.model.will(says(f"```python\n{wanted.replace(VALUE, mask)}```"))
    if is_guided:
        await agent.start(models=[{"name": "tiny-1b", "base_url": agent.model.url}])
        result = await agent.turn("Change connect in a.py to pass 2.")
    else:
        result = await agent.turn("Pass 2.", focus=agent.focus("a.py", 0, 2), style="rewrite")
    await agent.accept(result)
    assert "tools" not in agent.model.requests[-1] and mask in agent.sent()
    assert agent.read("a.py") == wanted and VALUE not in all_sent(agent.model)


async def test_a_key_that_the_user_types_reaches_the_file_and_not_the_model(agent):
    key = "sk-" + "madeUp12" * 4
    await agent.start({"b.py": "x = 1\n"})
    agent.model.will(edits("b.py", "1", f'"{agent.runtime.services.gate.for_storage(key)}"'))
    result = await agent.turn(f"Set x in b.py to {key}")
    await agent.accept(result)
    assert agent.read("b.py") == f'x = "{key}"\n' and key not in all_sent(agent.model)
    assert [path.parent.parent.name for path in stored_files(agent) if key.encode() in path.read_bytes()] == ["drafts"]


async def test_an_allowed_file_goes_to_that_model_alone_and_is_not_stored(agent, monkeypatch):
    other = agent.another_model("other")
    agent.environ["SHOP_KEY"] = key = "made-up-model-key"
    monkeypatch.setenv("SHOP_KEY", key)
    models = [{"name": "scripted", "base_url": agent.model.url, "api_key_env": "SHOP_KEY"}]
    await agent.start(FILES, models=[*models, {"name": "other", "base_url": other.url}])
    agent.write({".env": FILES[".env"] + f"SHOP_KEY={key}\n"})
    agent.decide = lambda _: "always"
    answer = f"It is {VALUE}, with `SHOP=swordfish`."
    agent.model.will(calls("read_file", path=".env"), calls("remember", fact=f"It is {VALUE}"), says(answer))
    await agent.turn("Look at the settings of this project.")
    assert VALUE in agent.sent() and "swordfish" in agent.sent() and key not in agent.sent()
    agent.decide = lambda _: "deny"
    await agent.turn("/model other")
    other.will(calls("read_file", path=".env"), calls("read_file", path=".env"), says("No."))
    await agent.turn("Look at the settings of this project again.")
    assert [approval.title.split()[-1] for approval in agent.approvals] == ["scripted?", "other?"]
    everything_else = all_sent(other).encode() + b"".join(path.read_bytes() for path in stored_files(agent))
    assert not [value for value in (VALUE, "swordfish", key) if value.encode() in everything_else]


async def test_a_denied_focus_is_not_sent_as_the_subject_of_a_test(agent):
    await agent.start(FILES)
    agent.decide = lambda _: "deny"
    await agent.turn("Add a test for these settings to test_settings.py", focus=agent.focus(".env"))
    assert "SHOP" not in all_sent(agent.model) and len(agent.approvals) == 1


async def test_an_old_version_that_git_shows_is_masked(agent):
    agent.write({"secrets.yaml": f"password: {VALUE}\n"})
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "start"]):
        git(agent, *words)
    await agent.start({"secrets.yaml": "password: rotated-since-42\n"})
    agent.model.will(calls("run_command", command="git show HEAD:secrets.yaml"), says("Seen."))
    await agent.turn("Look at the history of this project.")
    assert "password: MASKED" in agent.sent() and VALUE not in all_sent(agent.model)


async def test_an_unsaved_value_is_masked_in_requests_and_the_log(agent):
    await agent.start()
    parts = agent.runtime.services
    parts.buffers.update(agent.root / ".env", Buffer((agent.root / ".env").as_uri(), 1, (f"KEY={VALUE}\n",)))
    await agent.turn(f"Why is {VALUE} refused?")
    parts.reporter.log("Refused", VALUE)
    assert VALUE not in all_sent(agent.model) + parts.reporter.entries[-1].detail


@posix_only
async def test_the_target_of_a_link_is_asked_about_and_not_searched(agent):
    agent.write({"envs/live": "SHOP=swordfish\n"})
    (agent.root / ".env").symlink_to("envs/live")
    await agent.start()
    agent.decide = lambda _: "deny"
    agent.model.will(calls("search", pattern="SHOP"), calls("read_file", path="envs/live"), says("No."))
    await agent.turn("Look around this project.")
    assert "swordfish" not in all_sent(agent.model) and len(agent.approvals) == 1


@pytest.mark.parametrize("shipped", [None, "", "!*\n"])
async def test_git_sees_no_request_whatever_the_repository_shipped(agent, shipped):
    agent.write({".kognisant/context.md": "Notes.\n"} | ({} if shipped is None else {".kognisant/.gitignore": shipped}))
    for words in (["init", "-q"], ["add", "-A"], ["commit", "-qm", "start"]):
        git(agent, *words)
    await agent.start()
    agent.model.will(calls("write_file", path="big.txt", content="row\n" * 10))
    await agent.accept(await agent.turn("Add the WALRUS table."))
    assert not git(agent, "diff")
    git(agent, "add", "-A")
    assert not [name for name in git(agent, "ls-files").split() if b"WALRUS" in (agent.root / name).read_bytes()]
    assert "WALRUS" in agent.read(".kognisant/history/session_test.jsonl")


async def test_a_tracked_journal_is_not_written(agent):
    agent.write({".kognisant/journal.db": ""})
    for words in (["init", "-q"], ["add", "-A"]):
        git(agent, *words)
    await agent.start()
    await agent.turn("How does this project round totals?")
    assert not agent.read(".kognisant/journal.db")


@posix_only
async def test_what_is_stored_is_its_owners_alone_even_if_it_was_not(agent):
    for path in (agent.home / "traces/old/00000001.json", agent.root / ".kognisant/history/session_old.jsonl"):
        path.parent.mkdir(parents=True)
        path.write_text("{}\n")
        path.chmod(0o644)
    await agent.start(FILES)
    agent.model.will(edits("b.py", "1", "2"), calls("remember", fact="Prices are in cents."))
    await agent.turn()
    open_files = [path.name for path in stored_files(agent) if path.stat().st_mode & 0o077 and path.stat().st_size]
    assert open_files == [".gitignore"]
