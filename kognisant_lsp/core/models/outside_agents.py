"""The outside agents that can be chosen in place of a model, and the settings that we ship for four of them."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from kognisant_lsp.core.base.programs import find_program
from kognisant_lsp.core.base.settings import AgentSettings, Settings


@dataclass(frozen=True)
class OutsideAgent:
    name: str
    settings: AgentSettings
    package: str | None = None
    """The npm package that has its program."""
    sign_in: str = "sign in with its own program"
    """What to do if it wants a sign-in."""


def _passed_on(*names: str) -> dict[str, str]:
    return {name: f"${{{name}:-}}" for name in names}


def _within(folder: str, *names: str) -> list[str]:
    return [f"{folder}/{name}" for name in names]


_CLAUDE, _CODEX, _GEMINI = "${CLAUDE_CONFIG_DIR:-~/.claude}", "${CODEX_HOME:-~/.codex}", "${GEMINI_CLI_HOME:-~}/.gemini"
# `read` names what can start a program or steer the agent the next time that the user runs it with no sandbox.
_SHIPPED: dict[str, dict[str, Any]] = {
    "claude-code": {
        "package": "@agentclientprotocol/claude-agent-acp",
        "sign_in": "run `claude` in a terminal and sign in, or set ANTHROPIC_API_KEY",
        "command": "claude-agent-acp",
        "env": _passed_on("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "CLAUDE_CODE_OAUTH_TOKEN"),
        "state": [_CLAUDE],
        "read": [
            "~/.claude.json",
            *_within(_CLAUDE, "settings.json", "CLAUDE.md", "agents", "commands", "hooks", "plugins", "skills"),
        ],
    },
    "codex-cli": {
        "package": "@agentclientprotocol/codex-acp",
        "sign_in": "run `codex login` in a terminal",
        "command": "codex-acp",
        # It stores its sessions' whole paths, and on a restricted copy the home folder has a new one in each run.
        "env": _passed_on("CODEX_API_KEY", "OPENAI_API_KEY") | {"CODEX_HOME": _CODEX},
        "state": [_CODEX],
        "read": _within(_CODEX, "config.toml", "AGENTS.md", "hooks.json", "rules"),
    },
    "gemini-cli": {
        "package": "@google/gemini-cli",
        "sign_in": "run `gemini` in a terminal and sign in, or set GEMINI_API_KEY",
        "command": "gemini",
        "args": ["--acp"],
        "env": _passed_on("GEMINI_API_KEY", "GOOGLE_API_KEY"),
        "state": [_GEMINI],
        "read": _within(_GEMINI, "settings.json", "GEMINI.md", "commands", "extensions", "policies", "skills"),
    },
    "opencode": {
        "package": "opencode-ai",
        "sign_in": "run `opencode auth login` in a terminal",
        "command": "opencode",
        "args": ["acp"],
        "env": _passed_on("XDG_CONFIG_HOME", "XDG_DATA_HOME", "XDG_STATE_HOME", "XDG_CACHE_HOME"),
        "state": [
            "${XDG_DATA_HOME:-~/.local/share}/opencode",
            "${XDG_STATE_HOME:-~/.local/state}/opencode",
            "${XDG_CACHE_HOME:-~/.cache}/opencode",
        ],
        "read": ["${XDG_CONFIG_HOME:-~/.config}/opencode"],
    },
}


def agent_named(name: str, settings: Settings) -> OutsideAgent | None:
    """Give one of the user's or a shipped one, installed or not. The user's keys stand above the shipped ones."""
    if (known := next((each for each in (*settings.agents, *_SHIPPED) if each.lower() == name.lower()), None)) is None:
        return None
    own = settings.agents.get(known) or AgentSettings()
    by_program = (each for each in _SHIPPED.values() if each["command"] == Path(own.command or "").name)
    values = dict(_SHIPPED.get(known.lower()) or next(by_program, {}))
    remarks = {key: values.pop(key) for key in ("package", "sign_in") if key in values}
    shipped = AgentSettings(**values)
    values |= own.model_dump(exclude_unset=True)
    values |= {"env": shipped.env | own.env, "state": shipped.state + own.state, "read": shipped.read + own.read}
    return OutsideAgent(known, AgentSettings(**values), **remarks)


def agents_to_offer(settings: Settings, environ: Mapping[str, str]) -> list[OutsideAgent]:
    """Give the user's own and, unless `discover` is empty, the shipped ones that are installed. It blocks."""
    sought = {} if settings.discover == [] else _SHIPPED
    installed = [name for name, each in sought.items() if find_program(each["command"], environ.get("PATH"))]
    agents = filter(None, (agent_named(name, settings) for name in (*settings.agents, *installed)))
    return list({agent.name: agent for agent in agents}.values())
