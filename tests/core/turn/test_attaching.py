import pytest

from kognisant_lsp.core.base.turns import Attachment
from tests.support.agent import edits
from tests.support.git import commit_all
from tests.support.model_server import refuses, says

FILES = {
    "shop/cart.py": "def subtotal(items):\n    return 0\n",
    "shop/.env": "TOKEN=not-for-any-model-1234\n",
    "shop/private.py": "HIDDEN = 1\n",
    ".aiignore": "private.py\n",
}


def attached(agent):
    return [name for event in agent.seen("attached") for name in event.names]


@pytest.mark.parametrize("written", ["@shop/", "@shop", "@./shop/"])
async def test_a_folder_goes_along_without_its_secrets_and_hidden_files(agent, written):
    await agent.start(FILES)
    await agent.turn(f"What is in {written}?")
    assert "def subtotal(items):\n    return 0" in agent.told()
    assert "TOKEN" not in agent.sent() and "HIDDEN" not in agent.sent()
    assert [name.removeprefix("./") for name in attached(agent)] == ["shop/"]


async def test_each_attachment_is_named_on_the_message_also_after_a_restart(agent):
    await agent.start(FILES)
    commit_all(agent.root)
    agent.write({"shop/cart.py": "def subtotal(items):\n    return 1\n", "shop/.env": "TOKEN=x\nNEW_NAME=2\n"})
    agent.model.pages["/page"] = {"about": "rounding"}
    message = f"Explain @shop/cart.py, @subtotal, @diff, @terminal and @{agent.model.root}/page."
    await agent.turn(message, attachments=(Attachment(name="terminal", text="3 tests \x1b failed"),))
    names = ["shop/cart.py", "subtotal in shop/cart.py", "terminal", "diff", f"{agent.model.root}/page"]
    assert attached(agent) == names
    assert all(each in agent.told() for each in ("-    return 0\n+    return 1", "3 tests", "rounding"))
    assert "NEW_NAME" not in agent.sent()
    assert len(agent.approvals) == 1
    await agent.start()
    first = (await agent.runtime.stored_sessions.transcript("test")).entries[0]
    assert (first.text, first.attached) == (message, names)


@pytest.mark.parametrize("name", ["nowhere/", "gone.py", "diff", "problems", "terminal", "../", "http://127.0.0.1:1/x"])
async def test_what_cannot_be_attached_says_so_and_the_message_goes_on(agent, name):
    await agent.start(FILES)
    agent.decide = lambda _: "deny"
    await agent.turn(f"Explain @{name} please")
    assert [each.partition(" is not attached. ")[0] for each in agent.notices("not attached")] == [name]
    assert not attached(agent)


async def test_a_decorator_or_a_handle_is_no_attachment(agent):
    await agent.start(FILES)
    await agent.turn("Why did @someone use @property in @scope/package?\n```\n@diff\n```")
    assert not agent.notices("not attached") and not attached(agent)


@pytest.mark.parametrize("profile", ["small", "lean"])
async def test_rewrites_and_the_guided_path_get_attachments(agent, profile):
    await agent.start(FILES, profile=profile)
    agent.model.will(says("```python\ndef subtotal(items):\n    return len(items)\n```"))
    place = {} if profile == "small" else {"focus": agent.focus("shop/cart.py", 0, 2), "style": "inline"}
    note = Attachment(name="terminal selection", text="expected 3")
    result = await agent.turn("Change subtotal to count the items", attachments=(note,), **place)
    assert result.proposal and "expected 3" in agent.sent(0)


async def test_an_edit_shows_its_diff_and_not_the_time_that_its_approval_took(agent):
    await agent.start(FILES, autonomy="ask")

    def slowly(_):
        agent.clock.advance(seconds=90)
        return "once"

    agent.decide = slowly
    agent.model.will(edits("shop/cart.py", "return 0", "return 1"), says("Done."))
    await agent.turn()
    box = agent.seen("tool")[-1]
    assert box.detail.startswith("0ms") and box.diff.endswith("-    return 0\n+    return 1\n")


@pytest.mark.parametrize(
    ("text", "line"), [("shop/cart.py:2", 1), ("(`cart.py:2-4`),", 1), ("shop/cart.py", None), ("cart.py:0", 0)]
)
async def test_a_place_in_an_answer_is_found(agent, text, line):
    await agent.start(FILES)
    place = await agent.runtime.place(text)
    assert (place.uri, place.line) == ((agent.root / "shop/cart.py").as_uri(), line)
    for elsewhere in ("gone.py:1", "../../etc/hosts.conf:1", "word"):
        assert (await agent.runtime.place(elsewhere)).uri is None


@pytest.mark.parametrize("message", ["What does @subtotal do? One sentence.", "Why is subtotal zero? Plain words."])
async def test_a_small_model_is_not_asked_for_code_by_a_question_with_a_remark(agent, message):
    await agent.start(FILES, profile="small")
    agent.model.will(says("```python\ndef subtotal(items):\n    return len(items)\n```"))
    assert not (await agent.turn(message)).proposal


async def test_a_retry_keeps_what_was_attached_and_gathers_nothing_again(agent):
    await agent.start(FILES)
    agent.model.will(refuses(400, "No."))
    await agent.turn("Explain @terminal", expect="failed", attachments=(Attachment(name="terminal", text="boom"),))
    await agent.turn("/retry")
    assert "boom" in agent.told() and attached(agent) == ["terminal"] and not agent.notices("not attached")
