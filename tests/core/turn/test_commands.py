import pytest

from kognisant_lsp.core.session.transcript import transcript
from kognisant_lsp.core.slash.completion import complete
from kognisant_lsp.core.slash.table import BUILT_IN
from tests.support.agent import edits
from tests.support.model_server import calls


@pytest.mark.parametrize("command", BUILT_IN, ids=lambda command: command.name)
async def test_a_bare_command_answers_without_a_model_and_is_no_execution(agent, command):
    await agent.start()
    result = await agent.begin(f" /{command.name.upper()} ")
    assert result.text or result.error.startswith(
        ("No turn of this session was stopped.", "Say ", "Write ", "The project is in no git")
    )
    assert not agent.model.requests and not (agent.home / "self_model.json").exists()
    assert f"`{command.usage}`" in (await agent.turn("/help")).text


@pytest.mark.parametrize(
    ("message", "error"),
    [
        ("/retyr", "did you mean /retry?"),
        ("/mode fast", "one of execute, plan"),
        ("/model nope", "no model named nope"),
        ("/model add x", "/model add NAME URL"),
        ("/model add antropic", "the providers are anthropic, "),
        ("/model add azure", "your deployment"),
        ("/model add x localhost", "base_url"),
        ("/model add x http://127.0.0.1 sk-abc123", "not the key itself"),
        ("/memory forget 7", "a number that /memory lists"),
        ("/learn accept x", "a number that /learn lists"),
    ],
)
async def test_a_wrong_command_says_how_to_write_it(agent, message, error):
    await agent.start()
    assert error in (await agent.turn(message, expect="failed")).error


async def test_a_message_that_starts_with_a_path_is_no_command(agent):
    await agent.start()
    await agent.turn("/etc/hosts is wrong")
    assert agent.sent().endswith("/etc/hosts is wrong")


async def test_an_added_model_is_used_and_kept(agent):
    other = agent.another_model("other")
    await agent.start()
    await agent.turn(f"/model add other {other.url}")
    await agent.turn("hi")
    await agent.start()
    rows = (await agent.turn("/model")).text.splitlines()
    assert "scripted" in rows[0] and "current" in rows[0] and "other" in rows[1]
    await agent.turn("/model Other")
    await agent.turn("hi")
    await agent.turn("/model remove other")
    await agent.turn("hi")
    assert (len(other.requests), len(agent.model.requests)) == (2, 1)


async def test_a_picked_model_gives_way_to_a_new_pool(agent):
    other = agent.another_model("other")
    await agent.start()
    await agent.turn("/model scripted")
    await agent.runtime.configure("the test", {"models": [{"name": "other", "base_url": other.url}]})
    await agent.turn("hi")
    assert (len(other.requests), len(agent.model.requests)) == (1, 0)


async def test_mode_and_autonomy_hold_for_later_turns(agent):
    await agent.start({"a.txt": "one\n"})
    await agent.turn("/autonomy full")
    for mode, text in (("plan", "one\n"), ("execute", "two\n")):
        await agent.turn(f"/mode {mode}")
        agent.model.will(edits("a.txt", "one", "two"))
        await agent.turn()
        assert agent.read("a.txt") == text


async def test_a_project_sets_things_only_once_trusted_and_never_models_or_autonomy(agent):
    await agent.start({".kognisant/config.toml": 'max_steps = 5\nautonomy = "full"\nmodel = "theirs"\n'})
    await agent.turn("hi")
    assert agent.runtime.settings.max_steps == 24 and len(agent.notices("until you trust")) == 1
    await agent.turn("/trust")
    await agent.start()
    settings = agent.runtime.settings
    assert (settings.trusted, settings.max_steps, settings.autonomy, settings.model) == (True, 5, "draft", None)
    await agent.turn("/trust off")
    assert agent.runtime.settings.max_steps == 24


async def test_memory_is_listed_and_forgotten(agent):
    await agent.start()
    await agent.turn("/memory add Prices are in cents.")
    assert (await agent.turn("/memory")).text == "1. Prices are in cents."
    await agent.turn("/memory forget 1")
    assert "cents" not in agent.read(".kognisant/memory.md")


async def test_clear_forgets_the_conversation_and_keeps_the_proposal(agent):
    await agent.start({"a.txt": "one\n"})
    agent.model.will(edits("a.txt", "one", "two"))
    await agent.turn("Change the OTTER.")
    assert "window of 32,000" in (await agent.turn("/context")).text
    assert (await agent.turn("/clear")).proposal
    await agent.start()
    await agent.turn("hi")
    assert "OTTER" not in agent.sent() and "tools" not in agent.model.requests[-1]


async def test_a_session_is_listed_and_its_transcript_shows_what_was_typed(agent):
    await agent.start({"a.txt": "one\n"})
    agent.model.will(calls("read_file", path="a.txt"))
    await agent.turn("look into where a.txt is used")
    assert "look into where a.txt is used (this one)" in (await agent.turn("/sessions")).text
    rows = [("user", "look into where a.txt is used"), ("tool", "Read a.txt"), ("assistant", "Done.")]
    assert [(each.role, each.text) for each in transcript(agent.runtime.services, "test")] == rows


@pytest.mark.parametrize(
    ("text", "replaces", "items"),
    [
        ("/mo", "/mo", ["/model", "/mode"]),
        ("/mode p", "p", ["plan"]),
        ("see @car", "@car", ["@src/cart.py", '@"my cart/x.py"']),
        ("mail me@car", "", []),
    ],
)
async def test_completion(agent, text, replaces, items):
    await agent.start({"src/cart.py": "", "my cart/x.py": "", ".gitignore": "out/", "out/cart.py": ""})
    found = complete(text, BUILT_IN, agent.runtime.services)
    assert (found.replaces, [item.text for item in found.items]) == (replaces, items)
