"""Asks a server what it is and what a model can do there, without asking the model anything."""

import asyncio
import re
from dataclasses import dataclass, replace
from typing import Any, Literal
from urllib.parse import urlencode

from kognisant_lsp.core.base.errors import ServerFault
from kognisant_lsp.core.models.decoding.events import read_error_report
from kognisant_lsp.core.models.decoding.loose_json import count, mapping, mappings, string
from kognisant_lsp.core.models.servers.endpoint import Endpoint, HttpAnswer
from kognisant_lsp.core.models.servers.failures import explain, names_unknown_model

PROBE_SECONDS = 5.0
_LOADING_SECONDS = 120.0
_VLLM_SLOTS = 8
"""A safe share of the hundreds of requests that vLLM batches. It does not say how many."""
_UNLOADED_WINDOW = 4096
"""What Ollama and LM Studio give a model that they load for an OpenAI-style request."""
_WINDOW_FIELDS = ("max_model_len", "context_length", "context_window", "max_context_length", "max_input_tokens")


@dataclass(frozen=True)
class ServerFacts:
    """What a server says of itself and of one model. None stands for unknown."""

    kind: Literal["ollama", "llama.cpp", "vllm", "lmstudio", "other"] = "other"
    window: int | None = None
    """The most that the server can give this model."""
    likely_window: int | None = None
    """What it gives by default, where that is less and cannot be asked."""
    calls_tools: bool | None = None
    thinks: bool | None = None
    sees_images: bool | None = None
    output_limit: int | None = None
    slots: int | None = None
    parameters: int | None = None
    is_relayed: bool = False
    """Whether Ollama passes the requests on to a hosted model."""
    add_version: bool = True
    settled: bool = True
    """Whether the facts are final. Asking again may tell more of a model that is not loaded yet."""

    @property
    def runs_models_itself(self) -> bool:
        """Whether the server is known to run the model. An unknown server may be a gateway to a provider."""
        return self.kind != "other" and not self.is_relayed

    @property
    def enforces_schemas(self) -> bool:
        return self.kind in ("ollama", "llama.cpp", "vllm") and not self.is_relayed

    @property
    def holds_back_calls(self) -> bool:
        """Whether the server sends nothing while a call is written, and discards one that is malformed."""
        return self.kind == "ollama"


class ServerProbe:
    """Requests for a server's descriptions of itself. Most servers have few of them, so a miss is no failure."""

    def __init__(self, endpoint: Endpoint, seconds: float = PROBE_SECONDS) -> None:
        self.endpoint = endpoint
        self.answers: dict[str, HttpAnswer] = {}
        self.faults: list[ServerFault] = []
        self._seconds = seconds

    async def get(self, url: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        try:
            answer = self.answers[url] = await self.endpoint.ask(url, self._seconds, body)
        except ServerFault as fault:
            self.faults.append(fault)
            return {}
        if answer.status != 200:
            return {}
        return {"data": answer.body} if isinstance(answer.body, list) else mapping(answer.body)

    async def native(self, path: str, body: dict[str, Any] | None = None) -> dict[str, Any]:
        return await self.get(self.endpoint.address.native(path), body)

    async def listing(self) -> tuple[list[dict[str, Any]] | None, bool]:
        """The entries of the OpenAI-style model list, and whether its path needed `/v1` added."""
        address = self.endpoint.address
        for add_version in (True,) if address.has_version else (True, False):
            url = address.versioned("/models", add_version=add_version)
            if "data" in (listed := await self.get(url)):
                return mappings(listed["data"]), add_version
            if url not in self.answers or self.answers[url].status != 404:
                break
        return None, True

    def conclude(self, facts: ServerFacts) -> ServerFacts:
        """The facts, marked as unsettled if the server was loading or busy. Raises if it never answered."""
        if self.faults and not self.answers:
            raise self.faults[0]
        loading = any(answer.status == 503 for answer in self.answers.values())
        # A busy local server may answer next time. A gateway that ignores unknown paths must not delay every request.
        busy = bool(self.faults) and facts.window is None and self.endpoint.address.is_local
        return replace(facts, settled=facts.settled and not loading and not busy)

    async def overview(self) -> "ServerOverview":
        version, props, studio, (listed, add_version) = await asyncio.gather(
            self.native("/api/version"), self.native("/props"), self.native("/api/v0/models"), self.listing()
        )
        is_llama = "default_generation_settings" in props or "chat_template_caps" in props
        is_lm_studio = any("state" in entry for entry in mappings(studio.get("data")))
        # LM Studio's own list has the same ids as the common one, and more about each.
        entries = mappings(studio.get("data")) or listed or []
        return ServerOverview("version" in version, props if is_llama else {}, entries, add_version, is_lm_studio)


@dataclass(frozen=True)
class ServerOverview:
    """A server's answers at the paths that tell the known servers apart."""

    is_ollama: bool
    props: dict[str, Any]
    entries: list[dict[str, Any]]
    add_version: bool
    is_lm_studio: bool


async def probe_any_server(server_probe: ServerProbe, name: str) -> ServerFacts:
    """Find out which server this is, and what it says of the model `name`."""
    overview = await server_probe.overview()
    if overview.is_ollama and not overview.props:
        return await probe_ollama(server_probe, name)
    if overview.props.get("role") == "router":
        return await _probe_router(server_probe, name)
    if overview.props:
        sizes = (count(mapping(entry.get("meta")).get("n_params")) for entry in overview.entries)
        return replace(read_props(overview.props), parameters=next(sizes, None))
    entry = _entry_named(name, overview.entries)
    facts = replace(read_entry(entry), add_version=overview.add_version)
    if entry.get("owned_by") == "vllm":
        return replace(facts, kind="vllm", slots=_VLLM_SLOTS)
    return replace(facts, kind="lmstudio") if overview.is_lm_studio else facts


async def probe_model_list(server_probe: ServerProbe, name: str) -> ServerFacts:
    """Read a known provider's list of models, which is all that it has to say."""
    entries, add_version = await server_probe.listing()
    return replace(read_entry(_entry_named(name, entries or [])), add_version=add_version)


def _entry_named(name: str, entries: list[dict[str, Any]]) -> dict[str, Any]:
    return next((entry for entry in entries if entry.get("id") in (name, f"models/{name}")), {})


async def _probe_router(server_probe: ServerProbe, name: str) -> ServerFacts:
    """Ask llama.cpp's router, which knows a model's window and template only once it has loaded the model."""
    facts = read_props(await server_probe.native("/props?" + urlencode({"model": name, "autoload": "false"})))
    if facts.window is None:
        loading = ServerProbe(server_probe.endpoint, _LOADING_SECONDS)
        facts = read_props(await loading.native("/props?" + urlencode({"model": name})))
    return replace(facts, settled=facts.window is not None)


def is_ollama_cloud_name(name: str) -> bool:
    return ":" in name and name.endswith(("-cloud", ":cloud"))


async def probe_ollama(server_probe: ServerProbe, name: str) -> ServerFacts:
    shown = await server_probe.native("/api/show", {"model": name})
    answer = server_probe.answers.get(server_probe.endpoint.address.native("/api/show"))
    if answer and answer.status == 404 and names_unknown_model(report := read_error_report(answer.body, 404)):
        raise explain(report, server_probe.endpoint, name, is_ollama=True)
    if server_probe.faults and not answer:
        raise server_probe.faults[-1]  # The window is asked for once, so it must not rest on a guess.
    parameters = count(mapping(shown.get("model_info")).get("general.parameter_count"))
    is_relayed = bool(shown.get("remote_host")) or is_ollama_cloud_name(name)
    return replace(read_show(shown), parameters=parameters, is_relayed=is_relayed)


async def with_loaded_window(server_probe: ServerProbe, name: str, facts: ServerFacts) -> ServerFacts:
    """Add the window that Ollama has loaded. Its `/v1` cannot set one, and silently drops what does not fit."""
    if facts.kind != "ollama" or facts.is_relayed:
        return facts
    if loaded := await loaded_window(server_probe, name):
        return replace(facts, window=loaded, likely_window=None)
    return replace(facts, likely_window=facts.likely_window or _UNLOADED_WINDOW, settled=False)


async def loaded_window(server_probe: ServerProbe, name: str) -> int | None:
    """The window with which Ollama has the model in memory, if it has."""
    for loaded in mappings((await server_probe.native("/api/ps")).get("models")):
        if loaded.get("name") in (name, f"{name}:latest"):
            return count(loaded.get("context_length")) or _UNLOADED_WINDOW
    return None


def read_show(shown: dict[str, Any]) -> ServerFacts:
    """Read Ollama's `/api/show`."""
    info, capabilities = mapping(shown.get("model_info")), shown.get("capabilities")
    lengths = (count(value) for key, value in info.items() if key.endswith(".context_length"))
    window = count(info.get(f"{info.get('general.architecture')}.context_length")) or next(lengths, None)
    in_modelfile = re.search(r"^num_ctx\s+(\d{1,9})$", string(shown.get("parameters")), re.MULTILINE)
    return ServerFacts(
        "ollama",
        window,
        likely_window=int(in_modelfile[1]) if in_modelfile else None,
        calls_tools=_lists(capabilities, "tools"),
        thinks=_lists(capabilities, "thinking"),
        sees_images=_lists(capabilities, "vision"),
    )


def read_props(props: dict[str, Any]) -> ServerFacts:
    """Read llama.cpp's `/props`. A template that shows the tools but drops past calls counts as having none."""
    caps, template = mapping(props.get("chat_template_caps")), string(props.get("chat_template"))
    return ServerFacts(
        "llama.cpp",
        window=count(mapping(props.get("default_generation_settings")).get("n_ctx")) or None,
        calls_tools=all(caps.get(cap, True) for cap in ("supports_tools", "supports_tool_calls")) if caps else None,
        thinks="think" in template if template else None,
        sees_images=mapping(props.get("modalities")).get("vision"),
        slots=count(props.get("total_slots")),
    )


def read_entry(entry: dict[str, Any]) -> ServerFacts:
    """Read a model's entry in a list, where each server has its own names for things."""
    windows = [entry.get("loaded_context_length"), *map(entry.get, _WINDOW_FIELDS)]
    window = next(filter(None, map(count, [*windows, mapping(entry.get("meta")).get("n_ctx")])), None)
    if entry.get("state") == "not-loaded":  # LM Studio
        return ServerFacts(window=window, likely_window=_UNLOADED_WINDOW, settled=False)
    parameters = entry.get("supported_parameters")  # OpenRouter
    return ServerFacts(
        window=window,
        calls_tools=_lists(parameters, "tools"),
        thinks=_lists(parameters, "reasoning"),
        sees_images=_lists(mapping(entry.get("architecture")).get("input_modalities"), "image"),
        output_limit=count(mapping(entry.get("top_provider") or entry).get("max_completion_tokens")),
    )


def _lists(names: Any, name: str) -> bool | None:
    """Whether `name` is among `names`, or None if the server gave no list."""
    return name in names if isinstance(names, list) else None
