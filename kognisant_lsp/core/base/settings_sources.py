"""Reading settings from their sources. A bad value costs that one key, and is reported."""

import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from kognisant_lsp.core.base.settings import Settings
from kognisant_lsp.core.base.wire import first_fault

AUTO_MODEL = "auto"
NEVER_FROM_A_PROJECT = frozenset(
    {"models", "model", "discover", "autonomy", "allow_cloud_failover", "allow_commands", "sandbox_network", "trusted"}
    | {"allow_mcp_tools", "sandbox", "sandbox_read", "sandbox_memory_gb", "sandbox_processes", "sandbox_copy_gb"}
    | {"ask_before_commands", "turn_budget_dollars", "turn_budget_tokens", "agents"}
)
_CHOICE_KEYS = frozenset({"mode", "autonomy", "api", "tool_protocol", "kind", "type", "sandbox"})
_TABLES_BY_NAME = ("mcp_servers", "agents")
_MOST_BYTES = 1_000_000


@dataclass
class LoadedSettings:
    """The settings that were read, with the problems that their sources had."""

    settings: Settings = field(default_factory=Settings)
    problems: list[str] = field(default_factory=list)
    models_problem: str | None = None
    """Why the models that the user meant to set are unknown. No other model is then used in their place."""
    project_servers: set[str] = field(default_factory=set)
    """The MCP servers that the project's file set, which ask before they start."""

    def add(self, source: str, values: Mapping[str, Any], forbidden: frozenset[str] = frozenset()) -> None:
        for key, value in _tidied(values).items():
            if key in forbidden:
                self.problems.append(f"{source}: {key} cannot be set there, so it is ignored.")
                continue
            if key in _TABLES_BY_NAME and isinstance(value, Mapping):
                self._add_by_name(source, key, value, is_projects=forbidden == NEVER_FROM_A_PROJECT)
                continue
            try:
                checked = getattr(Settings.model_validate({key: value}), key)
            except ValidationError as error:
                self.problems.append(f"{source}: {first_fault(error)}.")
                self.models_problem = self.problems[-1] if key == "models" else self.models_problem
            else:
                self.settings = self.settings.model_copy(update={key: checked})
                self.models_problem = None if key == "models" else self.models_problem

    def add_file(self, path: Path, forbidden: frozenset[str]) -> None:
        try:
            if path.stat().st_size > _MOST_BYTES:
                raise ValueError("it is larger than 1 MB")
            values = tomllib.loads(path.read_text("utf-8-sig"))
        except (FileNotFoundError, NotADirectoryError):
            return
        except (OSError, ValueError, RecursionError) as error:
            self.problems.append(f"{path} cannot be read as UTF-8 TOML: {getattr(error, 'strerror', error)}.")
            self.models_problem = self.models_problem if "models" in forbidden else self.problems[-1]
        else:
            self.add(str(path), values, forbidden)

    def _add_by_name(self, source: str, key: str, entries: Mapping[str, Any], *, is_projects: bool) -> None:
        """Add a source's MCP servers or agents to those of lower sources, name by name. A bad one costs only itself."""
        for name, entry in entries.items():
            try:
                checked = getattr(Settings.model_validate({key: {name: entry}}), key)
            except ValidationError as error:
                self.problems.append(f"{source}: {first_fault(error)}.")
                continue
            self.settings = self.settings.model_copy(update={key: getattr(self.settings, key) | checked})
            if key == "mcp_servers":
                (self.project_servers.add if is_projects else self.project_servers.discard)(name)


def home_folder(environ: Mapping[str, str]) -> Path:
    return Path(environ.get("KOGNISANT_HOME") or "~/.kognisant_core").expanduser().absolute()


def load_settings(
    home: Path, project_file: Path | None, environ: Mapping[str, str], overrides: Mapping[str, Mapping[str, Any]]
) -> LoadedSettings:
    """Read the settings from all their sources.

    `project_file` is a trusted project's. `overrides` are named sources, lowest first, above the environment.
    """
    loaded = LoadedSettings()
    loaded.add_file(home / "config.toml", frozenset({"trusted"}))
    if project_file is not None:
        loaded.add_file(project_file, NEVER_FROM_A_PROJECT)
    name = environ.get("KOGNISANT_MODEL") or None
    provider, base_url = environ.get("KOGNISANT_PROVIDER") or None, environ.get("KOGNISANT_BASE_URL") or None
    if provider or base_url:
        key = environ.get("KOGNISANT_API_KEY") or None
        model = {"name": name or AUTO_MODEL, "provider": provider, "base_url": base_url, "api_key": key}
        loaded.settings = loaded.settings.model_copy(update={"model": None})
        source = " and ".join(filter(environ.get, ("KOGNISANT_PROVIDER", "KOGNISANT_BASE_URL")))
        loaded.add(source, {"models": [model]})
    else:
        loaded.add("KOGNISANT_MODEL", {"model": name})
    for source, values in overrides.items():
        loaded.add(source, values)
    return loaded


def _tidied(value: Any, key: str = "", depth: int = 0) -> Any:
    """`value` without nulls, which editors send for what is unset, and with keys and choices in lower case."""
    if key in _TABLES_BY_NAME and depth == 1:
        return _tidied_by_name(value)
    if depth < 3 and isinstance(value, Mapping):
        return {
            name.lower(): _tidied(item, name.lower(), depth + 1) for name, item in value.items() if item is not None
        }
    if depth < 3 and isinstance(value, list):
        return [_tidied(item, key, depth + 1) for item in value]
    return value.strip().lower() if key in _CHOICE_KEYS and isinstance(value, str) else value


def _tidied_by_name(entries: Any) -> Any:
    """The settings of MCP servers or agents, tidied.

    Their names, and those of variables and headers, keep their case. Lua sends an empty table as a list.
    """
    if not isinstance(entries, Mapping):
        return {} if entries == [] else entries
    tidy = {name: _tidied({} if each == [] else each, depth=2) for name, each in entries.items() if each is not None}
    return {
        name: {key: item for key, item in each.items() if item != []} if isinstance(each, dict) else each
        for name, each in tidy.items()
    }
