"""Chat completions, checked against OpenAI's own SDK."""

import json

from tests.core.models.helpers import READ_FILE, WITH_IMAGES, ask
from tests.support.model_server import call_delta, streams
from tests.support.sdk_types import mismatch


async def test_a_request_has_only_what_the_sdks_types_have(server, connect):
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

    model = connect(provider="openai", api="openai", api_key="sk-test", effort="low")
    await ask(model, *WITH_IMAGES, tools=[READ_FILE])
    await ask(model, answer_schema={"type": "object"})
    assert [mismatch(body, CompletionCreateParamsStreaming) for body in server.requests] == [None, None]


def test_the_sdk_reads_the_fakes_stream(server):
    import httpx2
    import openai

    server.will(streams({"content": "Reading."}, call_delta("read_file", {"path": "a"}), finish="tool_calls"))
    with openai.OpenAI(base_url=server.url, api_key="k", http_client=httpx2.Client(trust_env=False)) as client:
        chunks = client.chat.completions.create(model="m", messages=[{"role": "user", "content": "hi"}], stream=True)
        text, call, end = (chunk.choices[0] for chunk in chunks)
    assert (text.delta.content, end.finish_reason) == ("Reading.", "tool_calls")
    assert json.loads(call.delta.tool_calls[0].function.arguments) == {"path": "a"}
