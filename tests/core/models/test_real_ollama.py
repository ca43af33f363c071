import pytest

from kognisant_lsp.core.base.errors import ContextOverflow, ModelError
from kognisant_lsp.core.base.messages import Message
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.model import Model
from kognisant_lsp.core.models.servers.discovery import discover
from tests.core.models.helpers import AFTER_A_CALL, READ_FILE, ask
from tests.support.ollama import real_ollama


async def test_a_real_ollama_is_found_and_answers(servers):
    with real_ollama() as (url, name):
        (found,) = await discover(servers, [url])
        assert (found.name, found.api) == (name, "ollama")

        model = Model(ModelSettings(name=name, base_url=f"{url}/v1", context_tokens=512), servers)
        options = {"max_tokens": 12, "silence_seconds": 300, "temperature": 0, "skip_reasoning": True}
        reply = await ask(model, Message("user", "What is the capital of France?"), deltas=(deltas := []), **options)
        assert "Paris" in reply.message.content
        assert "".join(delta.text for delta in deltas) == reply.message.content

        with_tools = await ask(model, *AFTER_A_CALL, tools=[READ_FILE], **options)
        assert model.tool_protocol == "text"
        assert with_tools.usage.input_tokens > reply.usage.input_tokens + 50

        with pytest.raises(ContextOverflow, match="512 tokens"):
            await ask(model, Message("user", "word " * 700), **options)
        with pytest.raises(ModelError, match="ollama pull missing"):
            await Model(ModelSettings(name="missing", base_url=url), servers).prepare()
