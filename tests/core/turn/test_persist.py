import errno
import os

import pytest

from tests.support.agent import edits
from tests.support.model_server import calls, says, streams


async def work(agent):
    thinking = streams({"reasoning": "I should weigh this first."}, {"content": "answer"})
    agent.model.will(edits("a.txt", "one", "two"), calls("remember", fact="A fact."), thinking)
    return await agent.turn()


@pytest.mark.parametrize(("number", "cause"), [(errno.ENOSPC, "disk is full"), (errno.EROFS, "read-only")])
async def test_when_nothing_can_be_saved_there_is_one_notice_and_the_proposal_holds(agent, monkeypatch, number, cause):
    def fail(_):
        raise OSError(number, os.strerror(number))

    await agent.start({"a.txt": "one\n"})
    with monkeypatch.context() as patch:
        patch.setattr(os, "fsync", fail)
        result = await work(agent)
    (notice,) = agent.notices(cause)
    assert result.text == "answer" and "self_model.json" in notice
    await agent.accept(result)
    assert agent.read("a.txt") == "two\n"


async def test_our_folder_is_not_written_through_a_link(agent):
    (elsewhere := agent.root.parent / "elsewhere").mkdir()
    (agent.root / ".kognisant").symlink_to(elsewhere)
    await agent.start({"a.txt": "one\n"})
    assert (await work(agent)).proposal and not list(elsewhere.iterdir())
    assert len(agent.notices("symbolic link")) == 1


@pytest.mark.parametrize("name", ["self_model.json", "added_models.json", "skills/broken.md"])
async def test_a_damaged_file_gets_one_notice_and_its_text_is_kept(agent, name):
    damaged = "---\nname: unclosed\nBody\n" if name.endswith(".md") else '{"valence": 12, "mod'
    (agent.home / name).parent.mkdir(exist_ok=True)
    (agent.home / name).write_text(damaged)
    await agent.start()
    await agent.turn()
    await agent.turn()
    assert len(agent.notices(name)) == 1
    assert damaged in [path.read_text() for path in agent.home.glob(f"{name}*")]


@pytest.mark.parametrize("damage", ["torn", "result gone", "call gone", "windows"])
async def test_a_history_resumes_whatever_was_done_to_it(agent, damage):
    await agent.start({"a.txt": "one\n"})
    agent.model.will(calls("read_file", path="a.txt"), says("It holds one."))
    await agent.turn("Change the OTTER.")
    path = agent.root / ".kognisant/history/session_test.jsonl"
    lines = path.read_text().splitlines(keepends=True)
    texts = {
        "torn": "".join(lines)[:-30],
        "result gone": "".join(lines[:3] + lines[4:]),
        "call gone": "".join(lines[:2] + lines[3:]),
        "windows": "\ufeff" + "".join(lines).replace("\n", "\r\n\r\n"),
    }
    path.write_bytes(texts[damage].encode())
    for message in ("Change the BADGER.", "Go on."):
        await agent.start()
        await agent.turn(message)
    assert "OTTER" in agent.sent() and "BADGER" in agent.sent()
    assert path.read_bytes().startswith(texts[damage].encode())


async def test_a_session_that_was_closed_for_being_idle_comes_back(agent):
    await agent.start()
    await agent.turn("my name is OTTER")
    for number in range(20):
        agent.session = f"other{number}"
        await agent.turn("hi")
    assert len(list(agent.runtime.sessions)) <= 17
    agent.session = "test"
    await agent.turn("hi")
    assert "OTTER" in agent.sent()
