"""Chooses the API in which to talk to a model."""

import re

from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.decoding.events import ErrorReport
from kognisant_lsp.core.models.formats.anthropic import AnthropicFormat
from kognisant_lsp.core.models.formats.chat_completions import ChatCompletionsFormat
from kognisant_lsp.core.models.formats.interface import ApiFormat
from kognisant_lsp.core.models.formats.ollama import OllamaFormat
from kognisant_lsp.core.models.formats.responses import ResponsesFormat
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.endpoint import Endpoint
from kognisant_lsp.core.models.servers.probe import ServerProbe, probe_any_server

_FORMATS: dict[str, type[ApiFormat]] = {
    "openai": ChatCompletionsFormat,
    "responses": ResponsesFormat,
    "anthropic": AnthropicFormat,
    "ollama": OllamaFormat,
}
_WANTS_RESPONSES = re.compile(
    r"(use|only supported in|only available (in|through)) (the )?(/?v1/responses|responses api)"
)
_LACKS_RESPONSES = re.compile(
    r"operation is unsupported|model (is )?not supported|not support(ed by)? (the )?responses"
)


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
            facts = await current.probe(server_probe)
    current.facts = server_probe.conclude(facts)
    return current


def format_after_refusal(current: ApiFormat, report: ErrorReport) -> ApiFormat | None:
    """The other of OpenAI's two APIs, if `report` says that the model needs it."""
    said, other = report.message.lower(), None
    if isinstance(current, ChatCompletionsFormat) and _WANTS_RESPONSES.search(said):
        other = "responses"
    elif (
        isinstance(current, ResponsesFormat) and current.settings.provider == "azure" and _LACKS_RESPONSES.search(said)
    ):
        other = "openai"
    if other is None:
        return None
    changed = _FORMATS[other](current.settings.model_copy(update={"api": other}), current.address)
    changed.facts = current.facts
    return changed
