import subprocess
import sys

import pytest

from kognisant_lsp.core.base.errors import ModelError, ServerFault
from kognisant_lsp.core.models.servers.address import Address
from tests.core.models.helpers import ask, be_ollama, recorded, recorded_json
from tests.support.model_server import ModelServer, Response


@pytest.mark.parametrize(
    ("host", "local"),
    [
        *[(host, True) for host in ("localhost", "127.0.0.2", "[::1]", "192.168.1.4", "10.0.0.1", "box.local")],
        *[(host, False) for host in ("example.com", "8.8.8.8", "localhost.example.com", "10.example.com")],
    ],
)
def test_what_is_local(host, local):
    assert Address(f"http://{host}:8000/v1").is_local is local


def test_a_shown_address_holds_no_secret():
    assert Address("https://me:secret@example.com/v1/?key=secret").shown == "https://example.com/v1"


@pytest.mark.parametrize(
    ("given", "prefix"),
    [
        *[(path, "/v1") for path in ("", "/", "/v1", "/v1/", "/v1/chat/completions")],
        ("/v1beta/openai/", "/v1beta/openai"),
        ("/api/v1", "/api/v1"),
        ("/api", "/api/v1"),
        ("/inference", "/inference"),
    ],
)
async def test_spellings_of_a_base_url(given, prefix, server, connect):
    server.chat_path, server.pages = f"{prefix}/chat/completions", {f"{prefix}/models": {"data": []}}
    assert (await ask(connect(base_url=server.root + given))).message.content == "Done."


@pytest.mark.parametrize(("configured", "window"), [(None, 2048), (1024, 1024), (32000, 2048)])
async def test_llama_cpp_tells_its_window_and_slots_once(configured, window, server, connect):
    server.pages["/props"] = recorded_json("llamacpp/props_tools") | {"total_slots": 3}
    await (model := connect(context_tokens=configured)).prepare()
    server.visits.clear()
    await model.prepare()
    assert (model.window, model.slots, model.tool_protocol) == (window, 3, "native")
    assert server.visits == server.requests == []


async def test_a_router_is_asked_again_once_the_model_is_loaded(server, connect):
    server.pages["/props"] = recorded_json("llamacpp/router_props")
    await (model := connect()).prepare()
    assert model.window == 8192
    server.pages["/props?model=scripted&autoload=false"] = recorded_json("llamacpp/props")
    await model.prepare()
    assert (model.window, model.tool_protocol) == (512, "text")


@pytest.mark.parametrize(
    ("trained", "configured", "window"),
    [(8192, None, 8192), (40960, None, 16384), (40960, 32000, 32000), (8192, 32000, 8192)],
)
async def test_ollamas_window(trained, configured, window, server, connect):
    be_ollama(server, "show_no_tools")
    server.pages["/api/show"]["model_info"]["llama.context_length"] = trained
    await ask(model := connect(context_tokens=configured))
    assert (model.window, server.requests[0]["options"]["num_ctx"], model.tool_protocol) == (window, window, "text")


async def test_ollama_through_v1_has_only_the_window_that_it_loaded(server, connect):
    be_ollama(server)
    await (model := connect(name="smollm2", api="openai", context_tokens=8000)).prepare()
    assert model.window == 4096


async def test_a_model_that_ollama_lacks_is_to_be_pulled(server, connect):
    be_ollama(server)
    server.pages["/api/show"] = Response(404, recorded("ollama_native/error_unknown_model"))
    with pytest.raises(ModelError, match="ollama pull scripted"):
        await connect().prepare()


@pytest.mark.parametrize(
    ("path", "entry", "window"),
    [
        ("/v1/models", {"max_model_len": 12000}, 12000),
        ("/v1/models", {"context_length": 200000}, 200000),
        ("/v1/models", recorded_json("llamacpp/models")["data"][0], 512),
        ("/api/v0/models", {"max_context_length": 32768, "loaded_context_length": 6000}, 6000),
        ("/api/v0/models", {"max_context_length": 32768, "state": "not-loaded"}, 4096),
        ("/v1/models", {"max_model_len": "many"}, 8192),
    ],
)
async def test_a_window_from_the_list_of_models(path, entry, window, server, connect):
    server.pages[path] = {"data": [{"id": "other", "max_model_len": 999}, entry | {"id": "scripted"}]}
    await (model := connect()).prepare()
    assert model.window == window


async def test_health_is_checked_only_after_a_quiet_spell(server, connect, clock):
    server.pages["/v1/models"] = Response(500, b"")
    await (model := connect()).check_health()
    server.close()
    clock.advance(seconds=29)
    await model.check_health()
    clock.advance(seconds=1)
    await connect(local=False).check_health()
    with pytest.raises(ServerFault, match=server.url):
        await model.check_health()
    assert len(server.visits) == 1


async def test_loopback_never_uses_a_proxy(connect, monkeypatch):
    with ModelServer() as proxy:
        for name in ("http_proxy", "all_proxy"):
            monkeypatch.setenv(name, proxy.root)
        monkeypatch.setenv("no_proxy", "")
        assert (await ask(connect())).message.content == "Done."
    assert proxy.visits == []


def test_importing_does_not_load_httpx():
    code = (
        "import sys, kognisant_lsp.core.models.model, kognisant_lsp.core.models.servers.discovery; print(*sys.modules)"
    )
    assert "httpx" not in subprocess.check_output([sys.executable, "-c", code], text=True).split()
