"""What is sent ahead while the user types must be the start of what their message then sends."""

import asyncio

import pytest

from kognisant_lsp.core.base.turns import TurnRequest
from tests.support.agent import TASK, eventually
from tests.support.model_server import says

FILES = {"a.py": "def one():\n    return 1\n", ".env": "KEY=hidden\n"}


async def start_on_llama(agent, **settings):
    agent.model.pages["/props"] = {"default_generation_settings": {"n_ctx": 32000}, "total_slots": 4}
    await agent.start(FILES, **settings)


async def prefill(agent, **fields):
    agent.runtime.prefiller.start(TurnRequest("", "test", **fields))
    await agent.runtime.prefiller.settle()


@pytest.mark.parametrize(("style", "lines"), [("chat", ()), ("inline", (0, 2))])
async def test_the_message_goes_on_where_the_prefill_ended(agent, style, lines):
    await start_on_llama(agent)
    fields = {"style": style, "focus": agent.focus("a.py", *lines)}
    await prefill(agent, **fields)
    assert not agent.events and not (agent.root / ".kognisant").exists()
    await agent.turn("Make it give 2", **fields)
    ahead, real, *_ = agent.model.requests
    assert "return 1" in agent.sent(0) and agent.sent(1).startswith(agent.sent(0))
    assert ahead["max_tokens"] == 1
    for field in ("tools", "chat_template_kwargs"):
        assert ahead.get(field) == real.get(field)


async def test_a_chat_is_prefilled_with_its_history(agent):
    await start_on_llama(agent)
    agent.model.will(says("It gives 1."))
    await agent.turn("Search for what one() gives")
    await prefill(agent)
    await agent.turn("And now?")
    *_, ahead, real = agent.model.requests
    assert ahead["messages"][:-1] == real["messages"][:-1] and ahead["messages"][-2]["content"] == "It gives 1."


async def test_a_small_model_is_not_kept_busy_with_tools_that_it_will_not_get(agent):
    await start_on_llama(agent, models=[{"name": "tiny-3B", "base_url": agent.model.url}])
    await prefill(agent, focus=agent.focus("a.py"))
    assert "tools" not in agent.model.requests[0] and "return 1" not in agent.sent()


@pytest.mark.parametrize("style", ["chat", "inline"])
async def test_a_secrets_file_is_neither_sent_nor_asked_about(agent, style):
    await start_on_llama(agent)
    await prefill(agent, style=style, focus=agent.focus(".env", 0, 1))
    assert "hidden" not in str(agent.model.requests) and not agent.approvals


async def test_nothing_is_sent_when_it_is_off_or_the_server_may_be_a_gateway(agent):
    await agent.start(FILES)
    await prefill(agent)
    await start_on_llama(agent, prefill=False)
    await prefill(agent)
    agent.model.pages = {"/api/version": {"version": "1"}, "/api/show": {"remote_host": "https://example.invalid"}}
    agent.model.chat_path = "/api/chat"
    await agent.start(FILES)
    await prefill(agent)
    assert not agent.model.requests


async def test_no_model_is_downloaded_for_it(agent):
    await agent.start(FILES, models=[{"name": "auto", "api": "embedded"}])
    await prefill(agent)
    assert not agent.approvals and not agent.events and not list(agent.home.glob("models/*/*"))


async def test_a_turn_ends_it_at_once_even_with_a_free_slot(agent):
    await start_on_llama(agent)
    agent.model.will([agent.model.hold], says("Mine."))
    agent.runtime.prefiller.start(TurnRequest("", "test"))
    await eventually(lambda: agent.model.requests)
    assert (await agent.turn("hi")).text == "Mine."
    assert await asyncio.to_thread(agent.model.client_left.wait, 30)


async def test_its_failure_is_not_the_models(agent):
    await start_on_llama(agent)
    agent.model.will(500)
    await prefill(agent)
    assert len(agent.model.requests) == 1 and not agent.events and not (agent.home / "self_model.json").exists()
    await agent.turn(TASK)
