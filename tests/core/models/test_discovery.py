import pytest

from kognisant_lsp.core.base.errors import ModelError, ServerFault
from kognisant_lsp.core.models.servers.credentials import Credentials
from kognisant_lsp.core.models.servers.discovery import discover, list_models, local_candidates
from tests.core.models.helpers import be_ollama, recorded_json
from tests.support.model_server import ModelServer, Response, refuses

USUAL = ["http://127.0.0.1:11434", "http://127.0.0.1:8080", "http://127.0.0.1:1234"]


@pytest.mark.parametrize(
    ("setting", "first"),
    [
        *[(setting, None) for setting in ("", "0.0.0.0", "127.0.0.1:11434", "box:port", "a b", "ftp://x")],
        (":9000", "http://127.0.0.1:9000"),
        ("9000", "http://127.0.0.1:9000"),
        (' "0.0.0.0:9000" ', "http://127.0.0.1:9000"),
        ("[::]:9000", "http://[::1]:9000"),
        ("box", "http://box:11434"),
        ("fd00::1", "http://[fd00::1]:11434"),
        ("http://box/", "http://box:80"),
        ("https://box/ollama", "https://box:443/ollama"),
    ],
)
def test_spellings_of_ollama_host(setting, first):
    assert local_candidates({"OLLAMA_HOST": setting}) == ([first, *USUAL] if first else USUAL)


async def test_ollamas_models_are_ranked(server, servers):
    be_ollama(server)
    tools = ["completion", "tools"]
    abilities = {"plain": ["completion"], "vectors": ["embedding"], "cold": tools, "warm": tools, "big:cloud": tools}
    server.pages |= {
        "/api/tags": {"models": [{"name": name} for name in abilities]},
        "/api/ps": {"models": [{"name": "warm"}, {"name": "plain"}]},
        "/api/show": lambda body: {"capabilities": abilities[body["model"]]},
    }
    found = await discover(servers, [server.root])
    assert [(model.name, model.api) for model in found] == [("warm", "ollama"), ("cold", "ollama"), ("plain", "ollama")]


async def test_several_servers_are_ranked_together(server, servers):
    server.pages = {"/props": recorded_json("llamacpp/props"), "/v1/models": recorded_json("llamacpp/models")}
    with ModelServer() as studio, ModelServer() as website, ModelServer() as stopped:
        stopped.close()
        website.pages = dict.fromkeys(["/v1/models", "/props", "/api/version"], Response(200, b"<html>"))
        studio.pages["/api/v0/models"] = {
            "data": [
                {"id": "nomic", "type": "embeddings", "state": "loaded"},
                {"id": "cold", "state": "not-loaded", "capabilities": ["tool_use"]},
                {"id": "warm", "state": "loaded", "capabilities": ["tool_use"]},
            ]
        }
        found = await discover(servers, [stopped.root, website.root, server.root, studio.root])
    assert [(model.name, model.base_url) for model in found] == [
        ("warm", studio.root),
        ("cold", studio.root),
        ("smollm2-135m-q8_0.gguf", server.root),
    ]


async def test_listing_a_servers_models(server, servers):
    server.pages["/v1/models"] = recorded_json("llamacpp/router_models")
    assert await list_models(servers, server.root, Credentials("a-key")) == ["smollm2"]
    assert server.visits[0][1]["Authorization"] == "Bearer a-key"
    server.pages["/v1/models"] = refuses(401, "no")
    with pytest.raises(ModelError, match="wants an API key"):
        await list_models(servers, server.url, None)
    server.close()
    with pytest.raises(ServerFault, match=server.url):
        await list_models(servers, server.url, None)
