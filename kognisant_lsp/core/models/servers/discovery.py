"""Finds the model servers that are running, and the models on them that can chat."""

import asyncio
import ipaddress
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlsplit

from kognisant_lsp.core.base.errors import ModelError
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.decoding.events import read_error_report
from kognisant_lsp.core.models.decoding.loose_json import mapping, mappings, string
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.connections import ServerConnections
from kognisant_lsp.core.models.servers.credentials import Credentials
from kognisant_lsp.core.models.servers.endpoint import Endpoint
from kognisant_lsp.core.models.servers.failures import explain
from kognisant_lsp.core.models.servers.probe import (
    PROBE_SECONDS,
    ServerOverview,
    ServerProbe,
    is_ollama_cloud_name,
    read_props,
    read_show,
)

DISCOVERY_SECONDS = 1.5
_OLLAMA_PORT, _LLAMA_CPP_PORT, _LM_STUDIO_PORT = 11434, 8080, 1234
_EMBEDDING_NAME = re.compile(r"embed|rerank|minilm|(^|[/_-])(bge|e5|gte)[-:]", re.IGNORECASE)


@dataclass(frozen=True)
class _FoundModel:
    name: str
    api: Literal["ollama", "openai"]
    loaded: bool
    calls_tools: bool | None


def local_candidates(environ: Mapping[str, str]) -> list[str]:
    usual = [f"http://127.0.0.1:{port}" for port in (_OLLAMA_PORT, _LLAMA_CPP_PORT, _LM_STUDIO_PORT)]
    candidates: dict[str, str] = {}
    for url in filter(None, [_ollama_url(environ.get("OLLAMA_HOST", "")), *usual]):
        candidates.setdefault(Address(url).server, url)
    return list(candidates.values())


async def discover(connections: ServerConnections, candidates: Sequence[str]) -> list[ModelSettings]:
    """List the chat models at `candidates`.

    Those that call tools come first, and among equals those that are loaded.
    """
    per_server = await asyncio.gather(*(_models_at(connections, url) for url in candidates))
    found = [(url, model) for url, models in zip(candidates, per_server, strict=True) for model in models]
    found.sort(key=lambda pair: ((True, None, False).index(pair[1].calls_tools), not pair[1].loaded))
    return [ModelSettings(name=model.name, base_url=url, api=model.api) for url, model in found]


async def list_models(connections: ServerConnections, base_url: str, credentials: Credentials | None) -> list[str]:
    """The names that a server offers, without those that are plainly embedding models."""
    server_probe = ServerProbe(Endpoint(connections, Address(base_url), credentials), PROBE_SECONDS)
    entries, _ = await server_probe.listing()
    if server_probe.faults:
        raise server_probe.faults[0]
    if entries is None:
        entries = mappings((await server_probe.native("/api/tags")).get("models"))
        if not entries:
            answer = next(iter(server_probe.answers.values()))
            raise explain(read_error_report(answer.body, answer.status), server_probe.endpoint, "the list of models")
    names = (string(entry.get("id") or entry.get("name")) for entry in entries)
    return [name for name in names if name and not _EMBEDDING_NAME.search(name)]


async def _models_at(connections: ServerConnections, url: str) -> list[_FoundModel]:
    server_probe = ServerProbe(Endpoint(connections, Address(url)), DISCOVERY_SECONDS)
    try:
        overview = await server_probe.overview()
        return (
            await _ollama_models(server_probe)
            if overview.is_ollama and not overview.props
            else _listed_models(overview)
        )
    except ModelError:
        return []


async def _ollama_models(server_probe: ServerProbe) -> list[_FoundModel]:
    tags, running = await asyncio.gather(server_probe.native("/api/tags"), server_probe.native("/api/ps"))
    loaded = [entry.get("name") for entry in mappings(running.get("models"))]
    # Ollama also lists its cloud's models, and code goes to a hosted model only if the user chose that.
    names = [name for tag in mappings(tags.get("models")) if (name := string(tag.get("name"))) and _is_on_disk(tag)]
    shown = await asyncio.gather(*(server_probe.native("/api/show", {"model": name}) for name in names))
    return [
        _FoundModel(name, "ollama", name in loaded, read_show(show).calls_tools)
        for name, show in zip(names, shown, strict=True)
        if _can_chat(name, show.get("capabilities"))
    ]


def _is_on_disk(tag: dict[str, Any]) -> bool:
    return not tag.get("remote_host") and not is_ollama_cloud_name(tag["name"])


def _can_chat(name: str, capabilities: Any) -> bool:
    return "completion" in capabilities if isinstance(capabilities, list) else not _EMBEDDING_NAME.search(name)


def _listed_models(overview: ServerOverview) -> list[_FoundModel]:
    found = []
    for entry in overview.entries:
        name, capabilities = string(entry.get("id")), entry.get("capabilities")
        if name and entry.get("type") != "embeddings" and not _EMBEDDING_NAME.search(name):
            # LM Studio and llama.cpp's router say what is loaded; other servers list only what is.
            state = entry.get("state") or mapping(entry.get("status")).get("value") or "loaded"
            tools = "tool_use" in capabilities if isinstance(capabilities, list) else None
            found.append(
                _FoundModel(name, "openai", state == "loaded", tools or read_props(overview.props).calls_tools)
            )
    return found


def _ollama_url(setting: str) -> str | None:
    """The URL that `OLLAMA_HOST` means. It may be a URL, a host, a port, or the address that Ollama listens on."""
    setting = setting.strip().strip("\"'")
    scheme, _, rest = setting.rpartition("://")
    try:
        if rest.count(":") > 1 and "[" not in rest:
            rest = f"[{ipaddress.IPv6Address(rest)}]"
        parts = urlsplit(f"//:{rest}" if rest.isdecimal() else f"//{rest}")
        port = parts.port or {"": _OLLAMA_PORT, "http": 80, "https": 443}.get(scheme)
    except ValueError:
        return None
    host = parts.hostname or "127.0.0.1"
    if not setting or scheme not in ("", "http", "https") or not re.fullmatch(r"[\w.:-]+", host):
        return None
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"{scheme or 'http'}://{f'[{host}]' if ':' in host else host}:{port}{parts.path.rstrip('/')}"
