"""Chooses the API in which to talk to a model."""

from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.formats.chat_completions import ChatCompletionsFormat
from kognisant_lsp.core.models.formats.interface import ApiFormat
from kognisant_lsp.core.models.formats.ollama import OllamaFormat
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.endpoint import Endpoint
from kognisant_lsp.core.models.servers.probe import ServerProbe, probe_any_server

_FORMATS: dict[str, type[ApiFormat]] = {"openai": ChatCompletionsFormat, "ollama": OllamaFormat}


def first_format(settings: ModelSettings, address: Address) -> ApiFormat:
    """The format to start with, before the server has been asked anything."""
    return _FORMATS[settings.api or "openai"](settings, address)


async def probed_format(current: ApiFormat, endpoint: Endpoint) -> ApiFormat:
    """The format to go on with, holding fresh facts. With no `api` set, an Ollama server gets its own API."""
    server_probe, settings = ServerProbe(endpoint), current.settings
    if settings.api is not None:
        facts = await current.probe(server_probe)
    else:
        facts = await probe_any_server(server_probe, settings.name)
        if facts.kind == "ollama":
            current = OllamaFormat(settings.model_copy(update={"api": "ollama"}), current.address)
    current.facts = server_probe.conclude(facts)
    return current
