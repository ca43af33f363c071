"""The hosted providers that are known by name, and the settings that follow from each."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Literal
from urllib.parse import urlsplit

from kognisant_lsp.core.base.settings import ModelSettings, ProviderName
from kognisant_lsp.core.base.settings_sources import AUTO_MODEL
from kognisant_lsp.core.models.servers.address import Address
from kognisant_lsp.core.models.servers.probe import is_ollama_cloud_name


@dataclass(frozen=True)
class Provider:
    title: str
    domains: tuple[str, ...]
    """The hosts that are the provider's own, with their subdomains."""
    base_url: str | None
    api: Literal["openai", "responses", "anthropic"]
    key_variable: str
    default_model: str | None
    price_list: str
    """Its id in genai-prices."""

    def owns(self, address: Address) -> bool:
        return any(f".{address.host}".endswith(f".{domain}") for domain in self.domains)


PROVIDERS: dict[ProviderName, Provider] = {
    "anthropic": Provider(
        "Anthropic",
        ("api.anthropic.com",),
        "https://api.anthropic.com/v1",
        "anthropic",
        "ANTHROPIC_API_KEY",
        "claude-sonnet-5-6",
        "anthropic",
    ),
    "azure": Provider(
        "Azure OpenAI",
        ("openai.azure.com", "cognitiveservices.azure.com", "services.ai.azure.com"),
        None,
        "responses",
        "AZURE_OPENAI_API_KEY",
        None,
        "azure",
    ),
    "deepseek": Provider(
        "DeepSeek",
        ("api.deepseek.com",),
        "https://api.deepseek.com/v1",
        "openai",
        "DEEPSEEK_API_KEY",
        "deepseek-v4-pro",
        "deepseek",
    ),
    "gemini": Provider(
        "Gemini",
        ("generativelanguage.googleapis.com",),
        "https://generativelanguage.googleapis.com/v1beta/openai",
        "openai",
        "GEMINI_API_KEY",
        "gemini-4-hydrogen",
        "google",
    ),
    "groq": Provider(
        "Groq",
        ("api.groq.com",),
        "https://api.groq.com/openai/v1",
        "openai",
        "GROQ_API_KEY",
        "openai/gpt-oss-120b",
        "groq",
    ),
    "mistral": Provider(
        "Mistral",
        ("mistral.ai",),
        "https://api.mistral.ai/v1",
        "openai",
        "MISTRAL_API_KEY",
        "mistral-medium-3-5",
        "mistral",
    ),
    "moonshot": Provider(
        "Moonshot",
        ("moonshot.ai", "moonshot.cn", "kimi.com"),
        "https://api.moonshot.ai/v1",
        "openai",
        "MOONSHOT_API_KEY",
        "kimi-k3",
        "moonshotai",
    ),
    "openai": Provider(
        "OpenAI",
        ("api.openai.com",),
        "https://api.openai.com/v1",
        "responses",
        "OPENAI_API_KEY",
        "gpt-6.2-sol",
        "openai",
    ),
    "openrouter": Provider(
        "OpenRouter",
        ("openrouter.ai",),
        "https://openrouter.ai/api/v1",
        "openai",
        "OPENROUTER_API_KEY",
        "anthropic/claude-sonnet-5.6",
        "openrouter",
    ),
    "xai": Provider("xAI", ("api.x.ai",), "https://api.x.ai/v1", "openai", "XAI_API_KEY", "grok-4.7", "x-ai"),
}
_API_BY_ENDING = {
    "/responses": "responses",
    "/messages": "anthropic",
    "/anthropic": "anthropic",
    "/chat/completions": "openai",
}


@lru_cache(maxsize=64)
def completed(entry: ModelSettings) -> ModelSettings:
    """The entry, with what its provider or its address implies in place of what the user left unset."""
    if entry.api == "embedded":
        return entry
    address = Address(entry.base_url or "")
    name = entry.provider or next((name for name, provider in PROVIDERS.items() if provider.owns(address)), None)
    if name:
        entry = _with_defaults(entry, PROVIDERS[name])
    parts = urlsplit(entry.base_url or "")
    path = parts.path.rstrip("/")
    stated = next((api for ending, api in _API_BY_ENDING.items() if path.endswith(ending)), None)
    if name is None:
        # An Ollama behind `/v1/chat/completions` is still to be found by asking.
        return entry if entry.api or stated in (None, "openai") else entry.model_copy(update={"api": stated})
    usual: str = PROVIDERS[name].api
    base_url = entry.base_url
    if name == "azure" and path in ("", "/openai"):
        base_url = parts._replace(path="/openai/v1", query="").geturl()
    elif name == "azure" and not path.endswith("/openai/v1"):
        usual = "openai"  # A deployment's own address has only chat completions.
    elif not path and PROVIDERS[name].owns(address):
        base_url = parts._replace(path=urlsplit(PROVIDERS[name].base_url or "").path).geturl()
    return entry.model_copy(update={"provider": name, "base_url": base_url, "api": entry.api or stated or usual})


def is_local(entry: ModelSettings) -> bool:
    """Whether an entry's requests stay on the user's own machines, as far as the entry tells."""
    if entry.provider or is_ollama_cloud_name(entry.name):
        return False
    return entry.base_url is None or Address(entry.base_url).is_local


def _with_defaults(entry: ModelSettings, provider: Provider) -> ModelSettings:
    base_url = entry.base_url or provider.base_url
    defaults = {"base_url": base_url}
    if entry.name == AUTO_MODEL and provider.default_model:
        defaults["name"] = provider.default_model
    has_credentials = entry.api_key or entry.api_key_env or any(map(_is_key_header, entry.headers))
    # The provider's key goes to no other address unless the user says so.
    if not has_credentials and provider.owns(address := Address(base_url or "")) and address.is_tls:
        defaults["api_key_env"] = provider.key_variable
    return entry.model_copy(update=defaults)


def _is_key_header(name: str) -> bool:
    return name.lower() == "authorization" or name.lower().endswith("api-key")
