"""What follows from a provider's name, and the providers and local servers that speak chat completions."""

import gc
import json
import select
import shutil
import socket
import socketserver
import ssl
import subprocess
import sys
import threading
from typing import get_args

import pytest
from pydantic import ValidationError

from kognisant_lsp.core.base.errors import ContextOverflow, ModelError, ServerFault
from kognisant_lsp.core.base.messages import ImagePart, Message, Usage
from kognisant_lsp.core.base.settings import ModelSettings, ProviderName, Settings
from kognisant_lsp.core.models.model import Model
from kognisant_lsp.core.models.pool import Pool
from kognisant_lsp.core.models.prices import find_listing
from kognisant_lsp.core.models.providers import completed, is_local
from tests.core.models.helpers import AFTER_A_CALL, HI, IMAGE, READ_FILE, ask, be_ollama, recorded_json
from tests.support.availability import unavailable
from tests.support.model_server import END, ModelServer, Response, data, event, refuses
from tests.support.provider_servers import ResponsesServer
from tests.support.sdk_types import mismatch

AZURE = "https://mine.openai.azure.com"


@pytest.mark.parametrize("provider", sorted(set(get_args(ProviderName)) - {"azure"}))
def test_a_providers_name_is_enough(provider):
    entry = completed(ModelSettings(provider=provider.upper()))
    assert entry.base_url.startswith("https://") and entry.api_key_env == f"{provider.upper()}_API_KEY"
    assert find_listing(entry).window > 100_000
    assert completed(entry) == entry and not is_local(entry)


@pytest.mark.parametrize(
    ("given", "provider", "api", "base_url"),
    [
        ("https://api.anthropic.com", "anthropic", "anthropic", "https://api.anthropic.com/v1"),
        ("https://api.openai.com/v1", "openai", "responses", None),
        ("https://api.deepseek.com/anthropic", "deepseek", "anthropic", None),
        (AZURE, "azure", "responses", f"{AZURE}/openai/v1"),
        (f"{AZURE}/openai/deployments/d?api-version=2024-10-21", "azure", "openai", None),
        (f"{AZURE}/openai/responses?api-version=2025-04-01-preview", "azure", "responses", None),
        ("https://api.openai.com.example.com/v1", None, None, None),
        ("http://localhost:4000/v1/messages", None, "anthropic", None),
    ],
)
def test_an_address_names_its_provider_and_api(given, provider, api, base_url):
    entry = completed(ModelSettings(name="m", base_url=given))
    assert (entry.provider, entry.api, entry.base_url) == (provider, api, base_url or given)


@pytest.mark.parametrize("address", ["https://gateway.example.com/v1", "http://api.openai.com/v1"])
def test_a_providers_key_goes_unasked_only_to_that_provider_over_tls(address):
    assert completed(ModelSettings(provider="openai", base_url=address)).api_key_env is None


@pytest.mark.parametrize(
    "entry", [{"provider": "azure"}, {"provider": "acme"}, {"provider": "xai", "api": "embedded"}, {"name": "m"}]
)
def test_an_entry_that_leads_nowhere_is_refused(entry):
    with pytest.raises(ValidationError):
        ModelSettings(**entry)


@pytest.mark.parametrize(
    ("name", "host", "local"),
    [
        ("m", "gpu-box", True),
        ("m", "host.docker.internal", True),
        ("m", "134744072", False),
        ("gpt-oss:120b-cloud", "localhost", False),
    ],
)
def test_which_entries_keep_code_at_home(name, host, local):
    assert is_local(ModelSettings(name=name, base_url=f"http://{host}:11434")) is local


async def test_the_pool_completes_its_entries_and_knows_their_secrets(tmp_path, clock):
    pool = Pool(tmp_path, {}, clock, pytest.fail)
    (entry,) = await pool.entries(Settings(models=[{"provider": "groq", "headers": {"X-Team": "${TEAM}"}}]), [])
    assert (entry.base_url, pool.key_variables) == ("https://api.groq.com/openai/v1", {"GROQ_API_KEY", "TEAM"})


async def test_an_entrys_own_headers_and_sampling_are_sent(server, connect, monkeypatch):
    from openai.types.chat.completion_create_params import CompletionCreateParamsStreaming

    monkeypatch.setenv("TEAM", "heron-secret")
    model = connect(api_key="sk-1234", headers={"authorization": "Token ${TEAM}"}, effort="high", temperature=0.3)
    await ask(model, *AFTER_A_CALL, tools=[READ_FILE], temperature=1)
    assert server.visits[-1][1].get_all("Authorization") == ["Token heron-secret"]
    assert (server.requests[0]["reasoning_effort"], server.requests[0]["temperature"]) == ("high", 0.3)
    assert mismatch(server.requests[0], CompletionCreateParamsStreaming) is None
    server.will(refuses(400, "reasoning_effort is not open to heron-secret"))
    with pytest.raises(ModelError, match=r"reasoning_effort is not open to \[header\]"):
        await ask(model)


@pytest.mark.parametrize(
    ("headers", "words"),
    [({"X": "${UNSET_ONE}"}, "UNSET_ONE is not set"), ({"X": "a\nb"}, "HTTP forbids"), ({"X Y": "a"}, "HTTP forbids")],
)
async def test_an_unusable_header_is_explained(headers, words, connect):
    with pytest.raises(ModelError, match=words):
        await ask(connect(headers=headers))


async def test_an_azure_deployment_keeps_its_address_and_gets_its_header(server, connect):
    server.chat_path = "/openai/deployments/d/chat/completions"
    await ask(connect(provider="azure", base_url=f"{server.root}{server.chat_path}?api-version=1", api_key="key-1"))
    path, headers = server.visits[-1]
    assert (path, headers["api-key"], headers["Authorization"]) == (f"{server.chat_path}?api-version=1", "key-1", None)


async def test_an_azure_model_without_responses_gets_chat_completions(server, connect):
    server.chat_path = "/openai/v1/chat/completions"
    server.pages["/openai/v1/responses"] = refuses(400, "The requested operation is unsupported.")
    assert (await ask(connect(provider="azure", base_url=server.root), attempts=1)).message.content == "Done."


async def test_a_gateway_that_sends_tools_to_responses_is_followed(servers):
    with ResponsesServer() as server:
        said = (
            "Function tools with reasoning_effort are not supported for this model. Please use /v1/responses instead."
        )
        server.pages["/v1/chat/completions"] = refuses(400, said)
        model = Model(ModelSettings(name=server.name, base_url=server.url), servers)
        await ask(model, tools=[READ_FILE], attempts=1, temperature=0, skip_reasoning=True)
        assert (model.tool_protocol, model.window, model.slots, server.faults) == ("native", 200_000, 4, [])
        assert model.is_local and model.is_hosted


async def test_gemini_tells_its_limits_shows_its_thoughts_and_gets_a_signature(server, connect):
    server.chat_path = "/v1beta/openai/chat/completions"
    server.pages["/v1beta/models/scripted"] = {"inputTokenLimit": 131_072, "outputTokenLimit": 8192, "thinking": True}
    usage = {"prompt_tokens": 10, "completion_tokens": 2, "total_tokens": 42}
    thought = event({"content": "<thought>Hm.", "extra_content": {"google": {"thought": True}}})
    server.will([thought, event({"content": "</thought>Yes."}, "stop"), data({"usage": usage}), END])
    model = connect(provider="gemini", base_url=f"{server.root}/v1beta/openai/", api_key="key-1")
    reply = await ask(model, *AFTER_A_CALL)
    assert (reply.reasoning, reply.message.content, reply.usage) == ("Hm.", "Yes.", Usage(10, 32))
    (_, described), (request,) = server.visits[0], server.requests
    assert (described["x-goog-api-key"], described["Authorization"]) == ("key-1", None)
    assert (model.window, request["max_tokens"]) == (131_072, 8192)
    assert request["extra_body"]["google"]["thinking_config"] == {"include_thoughts": True}
    signed = request["messages"][1]["tool_calls"][0]["extra_content"]
    assert signed == {"google": {"thought_signature": "skip_thought_signature_validator"}}


@pytest.mark.parametrize(
    ("name", "marks"), [("anthropic/claude-sonnet-5.6", [True, False, False, True]), ("x/other", [False] * 4)]
)
async def test_openrouter_is_asked_to_cache_claude(name, marks, server, connect):
    listed = {"id": name, "context_length": 64_000, "top_provider": {"max_completion_tokens": 4000}}
    server.pages["/v1/models"] = {"data": [listed]}
    await ask(
        connect(provider="openrouter", name=name, effort="low"), Message("system", "s"), *AFTER_A_CALL, max_tokens=8000
    )
    (request,) = server.requests
    assert ["cache_control" in json.dumps(message) for message in request["messages"]] == marks
    assert (request["max_tokens"], request["reasoning"]) == (4000, {"effort": "low"})


@pytest.mark.parametrize(
    ("body", "pause"),
    [
        ([{"error": {"code": 429, "message": "Quota exceeded.", "details": [{}, {"retryDelay": "4s"}]}}], 4),
        ({"error": {"message": "Rate limit reached. Please try again in 7.5s. Visit"}}, 7.5),
        ({"error": {"message": "Please try again in 0m20s."}}, 20),
        ({"error": {"message": "Please try again in 500ms."}}, 0.5),
        ({"error": {"message": "Please retry after 6 seconds."}}, 6),
    ],
)
async def test_a_wait_in_an_errors_body_is_honoured(body, pause, server, connect, clock):
    server.will(Response(429, body))
    await ask(connect())
    assert clock.slept == [pause]


@pytest.mark.parametrize(
    ("status", "error", "words"),
    [
        (429, {"message": "You exceeded your current quota.", "code": "insufficient_quota"}, "out of credit"),
        (400, {"message": "Your credit balance is too low to access the Anthropic API."}, "out of credit"),
        (400, {"message": "API key not valid. Please pass a valid API key."}, "check the API key"),
        (400, {"message": "The model `m` has been decommissioned and is no longer supported."}, "has retired"),
        (404, {"type": "not_found_error", "message": "model: scripted"}, "no model named scripted"),
        (404, {"code": "DeploymentNotFound", "message": "The API deployment does not exist."}, "no model named"),
    ],
)
async def test_a_lasting_cause_is_called_by_its_name(status, error, words, server, connect):
    server.will(Response(status, {"error": error}))
    with pytest.raises(ModelError, match=words):
        await ask(connect())
    assert len(server.requests) == 1


@pytest.mark.parametrize("status", [413, 429])
@pytest.mark.parametrize(
    ("text", "kind", "window"),
    [("hi", ContextOverflow, 8000), ("x" * 40_000, ModelError, 128_000)],
    ids=["history", "message"],
)
async def test_a_cap_on_tokens_a_minute_is_named_and_fitted_if_it_can_be(status, text, kind, window, server, connect):
    server.will(refuses(status, "Request too large on tokens per minute (TPM): Limit 8000, Requested 12000, please"))
    with pytest.raises(ModelError, match="cap of 8,000 tokens per minute") as caught:
        await ask(model := connect(context_tokens=128_000), Message("user", text))
    assert (caught.type, model.window) == (kind, window)


async def test_a_cap_that_is_used_up_is_named(server, connect):
    server.otherwise = refuses(429, "This request would exceed the rate limit of 30,000 input tokens per minute.")
    with pytest.raises(ServerFault, match="per-minute cap"):
        await ask(connect())


@pytest.mark.parametrize(
    ("image", "is_blind", "words"),
    [
        (IMAGE, True, "cannot see images"),
        (ImagePart("image/png", "A" * 6_000_000), False, "larger than"),
        (ImagePart("image/bmp", "AA=="), False, "not a PNG"),
    ],
)
async def test_an_image_that_cannot_be_shown_becomes_a_note(image, is_blind, words, server, connect):
    server.pages["/props"] = recorded_json("llamacpp/props_tools") | {"modalities": {"vision": not is_blind}}
    await ask(model := connect(), Message("user", ["look", image]))
    assert words in model.image_fault(image) and words in server.requests[0]["messages"][0]["content"]


async def test_an_image_that_the_server_refuses_fails_once(server, connect):
    server.will(refuses(400, "unknown variant `image_url`, expected `text`"))
    with pytest.raises(ModelError, match="cannot take the image"):
        await ask(model := connect(), Message("user", ["look", IMAGE]))
    await ask(model, Message("user", ["look", IMAGE]))
    assert IMAGE.data not in json.dumps(server.requests[1])


async def test_lm_studio_is_told_by_effort_not_to_reason(server, connect):
    server.pages["/api/v0/models"] = {"data": [{"id": "scripted", "state": "loaded", "loaded_context_length": 6000}]}
    await ask(connect(), skip_reasoning=True)
    assert server.requests[0]["reasoning_effort"] == "none"


async def test_vllm_takes_several_requests_at_once(server, connect):
    server.pages["/v1/models"] = {"data": [{"id": "scripted", "owned_by": "vllm"}]}
    await (model := connect()).prepare()
    assert model.slots == 8


async def test_a_router_loads_the_model_to_tell_its_window(server, connect):
    server.pages["/props"] = recorded_json("llamacpp/router_props")
    server.pages["/props?model=scripted"] = recorded_json("llamacpp/props_tools")
    await (model := connect()).prepare()
    assert model.window == 2048


@pytest.mark.parametrize(
    ("shown", "loaded", "window", "sent"),
    [
        ({}, 4096, 16_384, 16_384),
        ({}, 64_000, 64_000, 64_000),
        ({"parameters": "stop x\nnum_ctx      40000"}, None, 40_000, 40_000),
        ({"remote_host": "https://example.com"}, None, 131_072, None),
    ],
)
async def test_ollama_keeps_a_larger_window_that_it_has(shown, loaded, window, sent, server, connect):
    be_ollama(server)
    server.pages["/api/show"] |= shown | {"model_info": {"llama.context_length": 131_072}}
    server.pages["/api/ps"] = {"models": [{"name": "scripted:latest", "context_length": loaded}] if loaded else []}
    await ask(model := connect())
    assert (model.window, server.requests[0]["options"].get("num_ctx")) == (window, sent)


async def test_ollama_gets_its_thinking_back_within_a_tool_loop_only(server, connect):
    be_ollama(server)
    thinks = {"thinking": "ZEBRA", "tool_calls": [{"function": {"name": "f", "arguments": {}}}]}
    server.will([json.dumps({"message": thinks, "done": True}).encode()])
    made = (await ask(model := connect())).message
    history = [HI, made, Message("tool", "ok", call_id=made.calls[0].id)]
    await ask(model, *history)
    await ask(model, *history, HI)
    assert [request["messages"][1].get("thinking") for request in server.requests[1:]] == ["ZEBRA", None]
    assert not made.extra_parts


@pytest.mark.skipif(sys.platform != "linux", reason="Only on Linux do variables name the system's authorities.")
@pytest.mark.filterwarnings("ignore:unclosed:ResourceWarning")
@pytest.mark.parametrize("is_trusted", [False, True])
async def test_a_private_authority_counts_once_it_is_trusted(is_trusted, connect, tmp_path, monkeypatch):
    openssl = shutil.which("openssl") or unavailable("needs openssl")
    pem, key = tmp_path / "own.pem", tmp_path / "own.key"
    making = (
        "req -x509 -nodes -newkey ec -pkeyopt ec_paramgen_curve:P-256 -subj /CN=own -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run([openssl, *making.split(), "-out", pem, "-keyout", key], check=True, capture_output=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(pem, key)
    with ModelServer(tls=tls) as server:
        if is_trusted:
            monkeypatch.setenv("SSL_CERT_FILE", str(pem))
            assert (await ask(connect(base_url=server.url))).message.content == "Done."
        else:
            with pytest.raises(ModelError, match="is not trusted"):
                await ask(connect(base_url=server.url))
    # httpcore leaves the socket of a cancelled handshake to the collector, whose warning would fail a later test.
    gc.collect()


async def test_a_socks_proxy_carries_the_request(server, connect, monkeypatch):
    asked_for = []

    class Socks(socketserver.StreamRequestHandler):
        """A proxy that leads to the fake server, whatever it is asked for."""

        rbufsize = 0

        def handle(self):
            self.rfile.read(self.rfile.read(2)[1])
            self.wfile.write(b"\5\0")
            asked_for.append(self.rfile.read(self.rfile.read(5)[4] + 2)[:-2])
            self.wfile.write(b"\5\0\0\1" + bytes(6))
            with socket.create_connection(("127.0.0.1", int(server.root.rpartition(":")[2]))) as onward:
                ends = {self.connection: onward, onward: self.connection}
                while sent := (ready := select.select(list(ends), [], [])[0][0]).recv(65536):
                    ends[ready].sendall(sent)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Socks) as proxy:
        proxy.daemon_threads = True
        threading.Thread(target=proxy.serve_forever, args=(0.01,), daemon=True).start()
        for name in ("http_proxy", "https_proxy", "all_proxy"):
            monkeypatch.setenv(name, f"socks5://127.0.0.1:{proxy.server_address[1]}")
        monkeypatch.setenv("no_proxy", "")
        try:
            assert (await ask(connect(base_url="http://models.invalid/v1"))).message.content == "Done."
        finally:
            proxy.shutdown()
    assert set(asked_for) == {b"models.invalid"}


def test_nothing_of_this_is_loaded_at_start():
    code = "import sys, kognisant_lsp.core.runtime; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"genai_prices", "truststore", "certifi", "socksio", "anthropic", "openai"} & set(loaded)
