"""Whole turns through the providers' own APIs."""

import json

import pytest

from tests.support.provider_servers import AnthropicServer, Call, ResponsesServer, Thought, claude_says, gpt_says


@pytest.mark.parametrize(
    ("provider", "fake", "says"), [("anthropic", AnthropicServer, claude_says), ("openai", ResponsesServer, gpt_says)]
)
async def test_thirty_files_are_read_and_stay_whole_before_an_edit(provider, fake, says, agent):
    files = {f"f{n}.py": "".join(f"value_{n}_{row} = {row}\n" for row in range(250)) for n in range(30)}
    with fake() as server:
        reads = [says(Thought(f"Now {path}."), Call("read_file", {"path": path})) for path in files]
        edit = Call("edit_file", {"path": "f0.py", "old_text": "value_0_7 = 7", "new_text": "value_0_7 = 8"})
        server.will(*reads, says("Changing it.", edit), says(Thought("Over."), "Changed."))
        entry = {"provider": provider, "base_url": server.url, "api_key": "sk-test"}
        await agent.start(files, models=[entry], max_steps=40)
        result = await agent.turn("Read every file, then change the seventh value")
    last = json.dumps(server.requests[-1])
    assert result.proposal and not server.faults and len(server.requests) == 32
    assert all(f"value_{n}_249 = " in last and f"Now f{n}.py." in last for n in range(1, 30))
