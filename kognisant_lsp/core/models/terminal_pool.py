"""Reads `models_pool.json`, the pool of the Kognisant terminal program. The file is never written."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, SecretStr, ValidationError

from kognisant_lsp.core.base.errors import KognisantError
from kognisant_lsp.core.base.settings import ModelSettings
from kognisant_lsp.core.models.decoding.loose_json import count, mapping, string
from kognisant_lsp.core.models.servers.address import Address


class _Provider(BaseModel):
    provider: str = ""
    api_key: str | None = None
    models: list[dict[str, Any]] = []


class _Pool(BaseModel):
    selected_models: list[_Provider] = []
    default_model: Any = None


def read_terminal_pool(path: Path) -> list[ModelSettings]:
    """The models that can be used, the pool's default first."""
    try:
        pool = _Pool.model_validate_json(path.read_text(encoding="utf-8-sig"))
    except (FileNotFoundError, NotADirectoryError):
        return []
    except OSError as error:
        raise KognisantError(f"{path} cannot be read ({error.strerror}); check its permissions.") from error
    except ValueError as error:
        # Not the error's own text, which quotes the file, keys and all.
        problems = error.errors() if isinstance(error, ValidationError) else []
        detail = "; ".join(f"{'.'.join(map(str, problem['loc']))} {problem['msg']}".strip() for problem in problems)
        raise KognisantError(f"{path} is not a valid model pool; mend or remove it.", detail=detail) from None
    entries = [(provider, entry) for provider in pool.selected_models for entry in provider.models]
    entries.sort(key=lambda pair: not _is_default(pair[0], pair[1], mapping(pool.default_model)))
    return [settings for provider, entry in entries if (settings := _settings(provider, entry))]


def _is_default(provider: _Provider, entry: dict[str, Any], default: dict[str, Any]) -> bool:
    named = bool(default.get("name")) and default["name"] in (entry.get("name"), entry.get("model_id"))
    return named and default.get("provider") in (None, provider.provider)


def _settings(provider: _Provider, entry: dict[str, Any]) -> ModelSettings | None:
    key = (provider.api_key or "").strip()
    key = "" if "your-" in key.lower() else key
    window = count(entry.get("context_window")) or 0
    try:
        settings = ModelSettings(
            name=string(entry.get("model_id") or entry.get("name")),
            base_url=string(entry.get("api_base_url")),
            # Anything else is left to the probe, which also finds an Ollama behind an entry that says "openai".
            api="ollama" if entry.get("protocol") == "ollama" else None,
            api_key=SecretStr(key) if key else None,
            context_tokens=window if window >= 512 else None,
        )
    except ValidationError:
        return None  # An entry with no name or address does not cost the user the others.
    return settings if key or Address(settings.base_url or "").is_local else None
